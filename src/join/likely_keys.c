#include "join/likely_keys.h"

#include "base/numbers.h"

enum { SLOTS_PER_KEY = 2 }; /* at least */

/* The cache knows no positions, which further entries of a key and marks on the block go by. */
static bool suits(const jb_matching *matching, size_t count, uint64_t bytes) {
    const jb_block *block = matching->block;
    return matching->emitter->packing->key_words == 1 && block->index.unique &&
           !matching->build_marks && count <= JB_KEY_CACHE_SLOTS / SLOTS_PER_KEY &&
           jb_block_bytes(block->capacity, block->words, true) + sizeof(jb_key_cache) <= bytes;
}

static void enter(jb_matching *matching, jb_entry entry) {
    if (!matching->likely_keys) {
        matching->likely_keys = jb_take(matching->arena, 1, sizeof(jb_key_cache));
        for (size_t slot = 0; matching->likely_keys && slot < JB_KEY_CACHE_SLOTS; slot++)
            matching->likely_keys->slots[slot] = entry;
    }
    if (matching->likely_keys)
        matching->likely_keys->slots[jb_key_cache_slot(entry.code)] = entry;
}

void jb_cache_likely_keys(jb_matching *matching, const uint64_t *codes, size_t count,
                          uint64_t bytes) {
    const jb_index *index = &matching->block->index;
    if (!suits(matching, count, bytes))
        return;
    /* Backwards, so that the likelier key keeps a slot. */
    for (size_t i = count; i-- > 0;) {
        size_t at = jb_lower_bound(index->entries, 0, index->count, codes[i]);
        if (at == index->count || index->entries[at].code != codes[i])
            continue;
        jb_entry entry = index->entries[at];
        matching->emitter->kernels->unmix(&codes[i], NULL, 1, &entry.code);
        enter(matching, entry);
    }
}
