#include "exec/aggregate/groups.h"

#include "base/numbers.h"

#include <string.h>

enum { FEWEST_BITS = 10, SLOTS_PER_GROUP = 4 };

jb_groups jb_groups_take(jb_arena *arena, size_t key_words, size_t words, uint64_t bytes,
                         size_t fewest) {
    size_t capacity = jb_max(bytes / (8 * words + SLOTS_PER_GROUP * sizeof(uint32_t)), fewest);
    jb_groups groups = {.rows = jb_take(arena, capacity, 8 * words),
                        .key_words = key_words,
                        .words = words,
                        .capacity = capacity,
                        .bits = FEWEST_BITS,
                        .most_bits = (unsigned)jb_max(jb_bits_for(2 * capacity), FEWEST_BITS)};
    groups.slots = jb_take(arena, (size_t)1 << groups.most_bits, sizeof *groups.slots);
    if (groups.slots)
        jb_groups_clear(&groups);
    return groups;
}

void jb_groups_clear(jb_groups *groups) {
    groups->count = 0;
    memset(groups->slots, 0, sizeof *groups->slots << groups->bits);
}

/* The codes of one partition of one rank share their top bits, and those of their low half. */
static size_t slot_of(uint64_t code, unsigned bits) {
    return code * 0x9e3779b97f4a7c15U >> (64 - bits);
}

static void add_slots(jb_groups *groups, size_t count) {
    unsigned bits = (unsigned)jb_min(jb_bits_for(SLOTS_PER_GROUP * count), groups->most_bits);
    if (bits <= groups->bits)
        return;
    groups->bits = bits;
    memset(groups->slots, 0, sizeof *groups->slots << bits);
    for (size_t i = 0; i < groups->count; i++) {
        size_t slot = slot_of(groups->rows[i * groups->words], bits);
        while (groups->slots[slot])
            slot = (slot + 1) & (((size_t)1 << bits) - 1);
        groups->slots[slot] = (uint32_t)i + 1;
    }
}

static uint64_t *add_group(jb_groups *groups, const uint64_t *key, size_t slot) {
    if (groups->count == groups->capacity)
        return NULL;
    uint64_t *row = groups->rows + groups->count++ * groups->words;
    groups->slots[slot] = (uint32_t)groups->count;
    for (size_t word = 0; word < groups->words; word++)
        row[word] = word < groups->key_words ? key[word] : 0;
    return row;
}

void jb_find_groups(jb_groups *groups, const uint64_t *keys, size_t stride, size_t count,
                    uint64_t **found) {
    add_slots(groups, groups->count + count);
    const size_t words = groups->words, key_words = groups->key_words;
    const unsigned bits = groups->bits;
    const uint32_t *slots = groups->slots;
    uint64_t *rows = groups->rows;
    for (size_t i = 0; i < count; i++, keys += stride) {
        for (size_t slot = slot_of(*keys, bits);; slot = (slot + 1) & (((size_t)1 << bits) - 1)) {
            if (!slots[slot]) {
                found[i] = add_group(groups, keys, slot);
                break;
            }
            found[i] = rows + (slots[slot] - 1) * words;
            uint64_t difference = *found[i] ^ *keys;
            for (size_t word = 1; word < key_words; word++)
                difference |= found[i][word] ^ keys[word];
            if (!difference)
                break;
        }
    }
}
