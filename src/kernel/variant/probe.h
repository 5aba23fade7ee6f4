/* Looks a batch of codes up through an index's directory.
 *
 * A lookup is cut into stages without branches. Some only go to the table, and those between them
 * vectorise. Each works on other rows, a little behind the stage before, so the core computes while
 * many cache misses are in flight. Gather instructions would gain little, and microcode has made
 * them slower than plain loads on many CPUs. */
#pragma once

#include "kernel/variant/directory.h"
#include "kernel/variant/entries.h"

/* What passes between stages goes round rings, which stay in the L1 cache as tables stream by. */
enum { STAGE_ROWS = 16, RING_ROWS = 256 };
/* The rows between a prefetch and its load, for a table within the L2 cache and beyond it. */
enum { NEAR_LAG = 2 * STAGE_ROWS, FAR_LAG = 4 * STAGE_ROWS };

typedef struct {
    _Alignas(64) uint32_t buckets[RING_ROWS], bits[RING_ROWS];
    uint32_t offsets[RING_ROWS]; /* of entries, in words: an address cannot scale by 16 */
    uint64_t words[RING_ROWS];
} rings;

/* Written out, since few instruction sets can count bits in vectors. */
static inline uint32_t count_ones_in_half(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f;
    x += x >> 8;
    return (x + (x >> 16)) & 0x3f;
}

/* Asks for each line a batch ahead, and again shortly before its use: amid the table's misses, many
 * of the first requests come to nothing. */
SPECIALISED void prefetch_next_batch(const jb_lookup *lookup, size_t row) {
    ptrdiff_t again = -8 * (ptrdiff_t)(lookup->count - lookup->count / 8);
    for (size_t k = 0; k < JB_COUNT_OF(lookup->upcoming); k++) {
        for (size_t i = 0; lookup->upcoming[k] && i < STAGE_ROWS; i += LINE_WORDS) {
            const void *line = beyond(lookup->upcoming[k], 8 * (ptrdiff_t)(row + i));
            prefetch_to_l2(line);
            prefetch_to_l2(beyond(line, again));
        }
    }
}

SPECIALISED void prefetch_from(bool is_far, const void *place) {
    if (is_far)
        prefetch_to_l2(place);
    else
        __builtin_prefetch(place);
}

SPECIALISED void find_slots(const jb_index *table, const jb_lookup *lookup, size_t row,
                            uint64_t *codes, uint32_t *restrict buckets, uint32_t *restrict bits) {
    _Alignas(64) uint64_t places[STAGE_ROWS];
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
        vec code = lookup->stride == 1 ? vec_load(lookup->codes + row + i)
                                       : vec_codes((const jb_entry *)lookup->codes + row + i);
        if (lookup->is_unmixed)
            code = vec_two_rounds(code, multipliers);
        vec_store(codes + row + i, code);
        vec_store(places + i, vec_spread(code, table->shared_bits, table->buckets));
    }
#pragma GCC unroll 1
    for (size_t i = 0; i < STAGE_ROWS; i++) {
        buckets[i] = (uint32_t)(places[i] >> 32);
        bits[i] = (uint32_t)1 << own_slot(places[i]);
    }
}

/* Gives a code's position or, where a smaller one has taken its slot, one a little before it; or
 * `last`, if its slot is free. */
SPECIALISED void guess_positions(const uint64_t *words, const uint32_t *bits, uint32_t last,
                                 uint32_t *restrict positions, uint32_t *restrict offsets) {
#pragma GCC unroll 1
    for (size_t i = 0; i < STAGE_ROWS; i++) {
        uint32_t taken = (uint32_t)words[i], first = (uint32_t)(words[i] >> 32);
        uint32_t guess = first + count_ones_in_half(taken & (bits[i] - 1));
        positions[i] = taken & bits[i] ? guess : last;
        offsets[i] = JB_ENTRY_WORDS * positions[i];
    }
}

/* Takes the entries' values, and marks the rows that match. Returns those whose entry is below. */
SPECIALISED uint64_t compare_entries(const jb_entry *entries, const uint32_t *offsets, size_t row,
                                     jb_found *restrict found) {
    uint64_t equal = 0, below = 0;
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
        vec theirs[2], ours = vec_load(found->codes + row + i);
        vec_fetch_entries(entries, offsets + i, theirs);
        vec_store(found->values + row + i, theirs[1]);
        equal |= vec_equal(theirs[0], ours) << i;
        below |= vec_below(theirs[0], ours) << i;
    }
    put_16_bits(found->matched, row, equal);
    return below;
}

SPECIALISED void try_guesses(bool is_far, jb_index table, jb_lookup lookup, size_t count,
                             uint64_t *restrict behind, jb_found *restrict found) {
    size_t lag = is_far ? FAR_LAG : NEAR_LAG, depth = 3 * STAGE_ROWS + 2 * lag;
    /* Prefetching would only slow a directory that is in the L2 cache. */
    bool directory_is_far = is_far && table.buckets > 4 * table.cache_entries;
    rings r;
    for (size_t front = 0; front < count + depth; front += STAGE_ROWS) {
        size_t row = front; /* wraps round for the stages that have not started */
        if (row < count) {
            prefetch_next_batch(&lookup, row);
            find_slots(&table, &lookup, row, found->codes, r.buckets + row % RING_ROWS,
                       r.bits + row % RING_ROWS);
        }
        if ((row -= STAGE_ROWS) < count && directory_is_far)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                prefetch_to_l2(&table.directory[r.buckets[row % RING_ROWS + i]]);
        if ((row -= lag) < count)
            for (size_t i = 0, at = row % RING_ROWS; i < STAGE_ROWS; i++)
                r.words[at + i] = in_register(table.directory[r.buckets[at + i]]);
        if ((row -= STAGE_ROWS) < count)
            guess_positions(r.words + row % RING_ROWS, r.bits + row % RING_ROWS, table.count - 1,
                            found->positions + row, r.offsets + row % RING_ROWS);
        if ((row -= STAGE_ROWS) < count)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                prefetch_from(is_far, &table.entries->code + r.offsets[row % RING_ROWS + i]);
        size_t halfway = row - lag / 2; /* their entries have reached L2, and go on to L1 */
        if (halfway < count)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                __builtin_prefetch(&table.entries->code + r.offsets[halfway % RING_ROWS + i]);
        if ((row -= lag) < count)
            put_16_bits(behind, row,
                        compare_entries(table.entries, r.offsets + row % RING_ROWS, row, found));
    }
}

/* The first position after `at` whose code is not below `code`, in time logarithmic in the way. */
static size_t search_onward(const jb_index *index, size_t at, uint64_t code) {
    size_t step = 1;
    for (; at + step < index->count && index->entries[at + step].code < code; step *= 2)
        at += step;
    return jb_lower_bound(index->entries, at + 1, jb_min(at + step, index->count), code);
}

/* The sentinels' code is a legal one too, so the position is checked. */
static inline void move_to(const jb_index *index, size_t at, size_t row, jb_found *restrict found) {
    found->positions[row] = (uint32_t)at;
    found->values[row] = index->entries[at].value;
    bool matches = (index->entries[at].code == found->codes[row]) & (at < index->count);
    found->matched[row / 64] |= (uint64_t)matches << row % 64;
}

static void correct_guesses(const jb_index *index, size_t count, const uint64_t *behind,
                            jb_found *restrict found) {
    const jb_entry *entries = index->entries;
    const uint64_t *codes = found->codes;
    uint32_t rows[JB_PICKS_SIZE];
    size_t pending = list_bits(behind, count, true, rows), far_behind = 0;
    for (size_t k = 0; k < pending; k++)
        prefetch_to_l2(&entries[found->positions[rows[k]] + 1]);
    for (size_t k = 0; k < pending; k++) {
        size_t i = rows[k], at = found->positions[i] + 1;
        at += entries[at].code < codes[i];
        move_to(index, at, i, found);
        rows[far_behind] = (uint32_t)i;
        far_behind += entries[at].code < codes[i];
    }
    for (size_t k = 0; k < far_behind; k++) {
        size_t i = rows[k];
        move_to(index, search_onward(index, found->positions[i], codes[i]), i, found);
    }
}

static void find_by_directory(const jb_index *index, const jb_lookup *lookup, size_t count,
                              jb_found *found) {
    uint64_t behind[JB_BATCH_ROWS / 64];
    if (jb_is_far(index, JB_ENTRY_WORDS))
        try_guesses(true, *index, *lookup, count, behind, found);
    else
        try_guesses(false, *index, *lookup, count, behind, found);
    correct_guesses(index, count, behind, found);
}

/* Keys that fill a range are their own positions, and only their values need be read. */
static void find_directly(const jb_index *index, const jb_lookup *lookup, size_t count,
                          jb_found *restrict found) {
    const uint64_t *codes = found->codes, *values = index->values;
    unsigned shift = index->direct_shift;
    uint64_t last = index->count - 1;
    bool is_far = index->count / 2 > index->cache_entries;
    for (size_t i = 0; i < count; i++)
        found->positions[i] = (uint32_t)jb_min(codes[i] >> shift, last);
    for (size_t row = 0; row < count; row += STAGE_ROWS) {
        uint64_t equal = 0;
        prefetch_next_batch(lookup, row);
        for (size_t i = 0; is_far && row + FAR_LAG < count && i < STAGE_ROWS; i++)
            prefetch_to_l2(&values[found->positions[row + FAR_LAG + i]]);
        for (size_t i = 0; i < STAGE_ROWS; i++)
            found->values[row + i] = in_register(values[found->positions[row + i]]);
        for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
            vec code = vec_load(codes + row + i), position = vec_shift_right(code, shift);
            equal |= (vec_equal(vec_shift_left(position, shift), code) &
                      vec_below(position, vec_splat(last + 1)))
                     << i;
        }
        put_16_bits(found->matched, row, equal);
    }
}

static void probe(const jb_index *index, const jb_lookup *lookup, jb_found *found) {
    size_t rows = index->count ? lookup->count : 0, count = jb_round_up(rows, 64);
    jb_lookup whole = *lookup;
    if (count != lookup->count || lookup->stride > JB_ENTRY_WORDS || index->direct_shift) {
        copy_codes(lookup, found->codes);
        whole.codes = found->codes;
        whole.stride = 1;
        whole.is_unmixed = false;
    }
    if (count > 0)
        (index->direct_shift ? find_directly : find_by_directory)(index, &whole, count, found);
    unmark_from(rows, found);
}
