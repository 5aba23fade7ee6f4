#include "join/likely_keys.h"

#include "base/numbers.h"

enum { SLOTS_PER_KEY = 4, FEWEST_SLOTS = 1024, MOST_SLOTS = 32768 };

/* The cache knows no positions, which further entries of a key and marks on the block go by. */
static bool suits(const jb_matching *matching, size_t slots, uint64_t bytes) {
    const jb_block *block = matching->block;
    return matching->emitter->packing->key_words == 1 && block->index.unique &&
           !matching->build_marks && slots <= MOST_SLOTS &&
           jb_block_bytes(block->capacity, block->words, true) + slots * sizeof(jb_entry) <= bytes;
}

static void enter(jb_arena *arena, jb_key_cache *cache, jb_entry entry) {
    if (!cache->slots) {
        cache->slots = jb_take(arena, (size_t)1 << cache->bits, sizeof entry);
        for (size_t slot = 0; cache->slots && slot < (size_t)1 << cache->bits; slot++)
            cache->slots[slot] = entry;
    }
    if (cache->slots)
        *jb_key_cache_slot(cache, entry.code) = entry;
}

void jb_cache_likely_keys(jb_matching *matching, const uint64_t *codes, size_t count,
                          uint64_t bytes) {
    const jb_index *index = &matching->block->index;
    jb_key_cache *cache = &matching->likely_keys;
    cache->bits = jb_bits_for(jb_max(SLOTS_PER_KEY * count, FEWEST_SLOTS));
    if (!suits(matching, (size_t)1 << cache->bits, bytes))
        return;
    /* Backwards, so that the likelier key keeps a slot. */
    for (size_t i = count; i-- > 0;) {
        size_t at = jb_lower_bound(index->entries, 0, index->count, codes[i]);
        if (at == index->count || index->entries[at].code != codes[i])
            continue;
        jb_entry entry = index->entries[at];
        matching->emitter->kernels->unmix(&codes[i], NULL, 1, &entry.code);
        enter(matching->arena, cache, entry);
    }
}
