#include "kernel/entry.h"

#include "base/numbers.h"

/* More slots make fewer wrong guesses. A directory can afford many while it is well within the L1
 * cache, and fewest where it competes with its entries for L2. */
uint64_t jb_directory_buckets(uint64_t rows) {
    uint64_t tiny = jb_min(2 * rows, 1024), slotted = jb_min(rows, JB_MOST_SLOTTED_ROWS) / 4;
    return jb_max(jb_max(tiny, slotted), rows / 6) + 1;
}

/* Fewer counters would leave more entries to insert, and more would crowd them out of the cache. */
unsigned jb_counting_bits(uint64_t rows) {
    return (unsigned)jb_clamp(jb_bits_for(rows + rows / 3), 4, 17);
}

unsigned jb_piece_bits(uint64_t pieces) {
    return jb_bits_for(jb_clamp(pieces, JB_FEWEST_PIECES, JB_MOST_PIECES));
}

uint64_t jb_directory_bytes(uint64_t rows) {
    uint64_t slotted = jb_min(rows, JB_MOST_SLOTTED_ROWS);
    uint64_t counters = ((uint64_t)1 << jb_counting_bits(rows)) + 1; /* and the last one's end */
    return jb_max(sizeof(uint64_t) * jb_directory_buckets(rows) + sizeof(uint32_t) * slotted,
                  sizeof(uint32_t) * counters);
}

uint64_t jb_block_bytes(uint64_t rows, size_t words, bool indexed) {
    if (!indexed)
        return rows * words * 8;
    /* Rows of two words are entries already; others need unsorted entries beside the sorted. */
    size_t entries_per_row = words == JB_ENTRY_WORDS ? 1 : 2;
    return rows * (words * 8 + entries_per_row * sizeof(jb_entry)) + jb_directory_bytes(rows) + 512;
}

uint64_t jb_block_rows_within(uint64_t bytes, size_t words, bool indexed) {
    uint64_t rows = 0;
    for (uint64_t step = JB_MAX_BLOCK_ROWS / 2; step > 0; step /= 2)
        if (jb_block_bytes(rows + step, words, indexed) <= bytes)
            rows += step;
    return rows;
}

size_t jb_rows_within_cache(uint64_t bytes, size_t words) {
    size_t row_bytes = jb_block_bytes(1 << 16, words, true) >> 16;
    return bytes * 3 / 4 / row_bytes + 64;
}
