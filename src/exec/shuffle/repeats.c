#include "exec/shuffle/repeats.h"

#include "base/numbers.h"

#include <string.h>

enum { TABLE_BYTES = 64 * 1024, FEWEST_SLOTS = 16 };

/* A hash set that forgets everything when it is half full. */
typedef struct {
    uint64_t *keys, *taken;
    size_t key_words, slots, count;
} recent_keys;

static bool add_if_new(recent_keys *recent, const uint64_t *key) {
    size_t words = recent->key_words, slot = key[0] % recent->slots;
    if (recent->count == recent->slots / 2) {
        memset(recent->taken, 0, jb_bitmap_words(recent->slots) * sizeof *recent->taken);
        recent->count = 0;
    }
    for (; jb_bit(recent->taken, slot); slot = (slot + 1) % recent->slots)
        if (memcmp(recent->keys + slot * words, key, words * sizeof *key) == 0)
            return false;
    memcpy(recent->keys + slot * words, key, words * sizeof *key);
    jb_set_bit(recent->taken, slot);
    recent->count++;
    return true;
}

static jb_status copy_new_rows(const jb_stream *stream, recent_keys *recent, jb_store *store) {
    for (;;) {
        jb_rows rows;
        JB_TRY(stream->next(stream->self, &rows));
        if (rows.count == 0)
            return JB_OK;
        for (size_t i = 0; i < rows.count; i++) {
            const uint64_t *row = rows.packed.data + i * store->words;
            if (add_if_new(recent, row))
                JB_TRY(jb_store_append(store, row, 1));
        }
    }
}

jb_status jb_copy_without_repeats(const jb_stream *stream, size_t key_words, jb_store *store) {
    jb_arena arena = {.budget = &store->pool->session->budget};
    recent_keys recent = {.key_words = key_words,
                          .slots = jb_max(TABLE_BYTES / 8 / key_words, FEWEST_SLOTS)};
    recent.keys = jb_take(&arena, recent.slots * key_words, sizeof(uint64_t));
    recent.taken = jb_take_zeroed(&arena, jb_bitmap_words(recent.slots), sizeof(uint64_t));
    jb_status status = arena.status;
    if (status == JB_OK)
        status = copy_new_rows(stream, &recent, store);
    jb_arena_release(&arena);
    return status;
}
