/* Looks a batch of codes up through an index's directory.
 *
 * A lookup is cut into stages without branches. Some only go to the table, and those between them
 * vectorise. Each works on other rows, a little behind the stage before, so the core computes while
 * many cache misses are in flight. Gather instructions would gain little, and microcode has made
 * them slower than plain loads on many CPUs. */
#pragma once

#include "kernel/variant/entries.h"
#include "kernel/variant/guess.h"

/* What passes between stages goes round rings, which stay in the L1 cache as tables stream by. A
 * stage takes few rows, so that the core always has both loads and arithmetic in view. */
enum { STAGE_ROWS = GUESSED_ROWS, RING_ROWS = 256 };

typedef struct {
    _Alignas(64) uint32_t buckets[RING_ROWS], bits[RING_ROWS];
    uint32_t offsets[RING_ROWS]; /* of entries, in words: an address cannot scale by 16 */
} rings;

/* Where a table lies, which decides what is prefetched, and how many rows before its load. */
typedef enum { WITHIN_L2, AROUND_L2, FAR_FROM_L2 } distance;
enum { NEAR_LAG = 16 + STAGE_ROWS, FAR_LAG = 64 };

/* On Skylake's server cores, a prefetch to L2 waits for one of L1's ten places for misses, and
 * holds it until the line has come. Asking twice then only takes a place from another line. */
static inline bool prefetches_queue_in_l1(void) {
#if defined(JB_USE_AVX2) || defined(JB_USE_AVX512)
    return __builtin_cpu_is("skylake-avx512") || __builtin_cpu_is("cascadelake");
#else
    return false;
#endif
}

/* Asks for each line a batch ahead, and again shortly before its use: amid the table's misses, many
 * of the first requests come to nothing. */
SPECIALISED void prefetch_next_batch(const jb_lookup *lookup, size_t row) {
    ptrdiff_t again = -8 * (ptrdiff_t)(lookup->count - lookup->count / 8);
    for (size_t k = 0; k < JB_COUNT_OF(lookup->upcoming); k++) {
        if (!lookup->upcoming[k])
            continue;
        for (size_t i = 0; i < STAGE_ROWS; i += LINE_WORDS) {
            const void *line = beyond(lookup->upcoming[k], 8 * (ptrdiff_t)(row + i));
            prefetch_to_l2(line);
            if (!prefetches_queue_in_l1())
                prefetch_to_l2(beyond(line, again));
        }
    }
}

SPECIALISED void prefetch_words(bool to_l2, const uint64_t *words, const uint32_t *picks) {
    for (size_t i = 0; i < STAGE_ROWS; i++) {
        if (to_l2)
            prefetch_to_l2(words + picks[i]);
        else
            __builtin_prefetch(words + picks[i]);
    }
}

SPECIALISED void put_stage_bits(uint64_t *bitmap, size_t row, uint64_t bits) {
    memcpy((char *)bitmap + row / 8, &bits, STAGE_ROWS / 8);
}

SPECIALISED void find_slots(const jb_index *table, const jb_lookup *lookup, size_t row,
                            uint64_t *codes, uint32_t *restrict buckets, uint32_t *restrict bits) {
    vec places[STAGE_ROWS / VEC_WORDS];
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
        vec code = lookup->stride == 1 ? vec_load(lookup->codes + row + i)
                                       : vec_codes((const jb_entry *)lookup->codes + row + i);
        if (lookup->is_unmixed)
            code = vec_two_rounds(code, multipliers);
        vec_store(codes + row + i, code);
        places[i / VEC_WORDS] = vec_spread(code, table->shared_bits, table->buckets);
    }
    split_places(places, buckets, bits);
}

/* Takes the entries' values, and marks the rows that match. */
SPECIALISED void compare_entries(const jb_entry *entries, const uint32_t *offsets,
                                 const uint64_t *codes, size_t row, jb_found *found) {
    uint64_t equal = 0;
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
        vec theirs[2];
        vec_fetch_pairs(&entries->code, offsets + i, theirs);
        vec_store(found->values + row + i, theirs[1]);
        equal |= vec_equal(theirs[0], vec_load(codes + row + i)) << i;
    }
    put_stage_bits(found->matched, row, equal);
}

/* Leaves a bit in `taken` for each row whose slot is. */
SPECIALISED void try_guesses(distance where, jb_index table, jb_lookup lookup, size_t count,
                             uint64_t *restrict taken, jb_found *restrict found) {
    bool is_far = where == FAR_FROM_L2;
    size_t lag = is_far ? FAR_LAG : NEAR_LAG, depth = 2 * STAGE_ROWS + 2 * lag;
    rings r;
    for (size_t front = 0; front < count + depth; front += STAGE_ROWS) {
        size_t row = front; /* wraps round for the stages that have not started */
        if (row < count) {
            prefetch_next_batch(&lookup, row);
            find_slots(&table, &lookup, row, found->codes, r.buckets + row % RING_ROWS,
                       r.bits + row % RING_ROWS);
        }
        if ((row -= STAGE_ROWS) < count && where != WITHIN_L2)
            prefetch_words(is_far, table.directory, r.buckets + row % RING_ROWS);
        if ((row -= lag) < count)
            put_stage_bits(taken, row,
                           guess_positions(table.directory, r.buckets + row % RING_ROWS,
                                           r.bits + row % RING_ROWS, found->positions + row,
                                           r.offsets + row % RING_ROWS));
        if ((row -= STAGE_ROWS) < count)
            prefetch_words(is_far, &table.entries->code, r.offsets + row % RING_ROWS);
        size_t halfway = row - lag / 2; /* their entries have reached L2, and go on to L1 */
        if (is_far && halfway < count)
            prefetch_words(false, &table.entries->code, r.offsets + halfway % RING_ROWS);
        if ((row -= lag) < count)
            compare_entries(table.entries, r.offsets + row % RING_ROWS, found->codes, row, found);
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

/* For the rows that found another code in their slot: theirs may come a little later. */
static void correct_guesses(const jb_index *index, size_t count, const uint64_t *doubtful,
                            jb_found *restrict found) {
    const jb_entry *entries = index->entries;
    const uint64_t *codes = found->codes;
    uint32_t rows[JB_PICKS_SIZE];
    size_t pending = list_bits(doubtful, count, true, rows), far_behind = 0;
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

SPECIALISED void try_by_distance(bool is_unmixed, const jb_index *index, jb_lookup lookup,
                                 size_t count, uint64_t *taken, jb_found *found) {
    lookup.is_unmixed = is_unmixed;
    lookup.stride = is_unmixed ? 1 : lookup.stride;
    if (index->count <= 2 * index->cache_entries)
        try_guesses(WITHIN_L2, *index, lookup, count, taken, found);
    else if (index->count <= 8 * index->cache_entries || prefetches_queue_in_l1())
        try_guesses(AROUND_L2, *index, lookup, count, taken, found);
    else
        try_guesses(FAR_FROM_L2, *index, lookup, count, taken, found);
}

static void find_by_directory(const jb_index *index, const jb_lookup *lookup, size_t count,
                              jb_found *found) {
    uint64_t doubtful[JB_BATCH_ROWS / 64];
    if (lookup->is_unmixed)
        try_by_distance(true, index, *lookup, count, doubtful, found);
    else
        try_by_distance(false, index, *lookup, count, doubtful, found);
    for (size_t word = 0; word < count / 64; word++)
        doubtful[word] &= ~found->matched[word];
    correct_guesses(index, count, doubtful, found);
}

/* Marks the rows whose keys are in the range, and leaves the others at position 0. */
SPECIALISED void find_offsets(const jb_index *table, const uint64_t *keys, size_t row,
                              uint64_t *offsets, jb_found *found) {
    uint64_t matched = 0;
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
        vec offset = vec_add(vec_load(keys + row + i), vec_splat(-table->direct_base));
        uint64_t within = vec_below(offset, vec_splat(table->count));
        vec_store(found->codes + row + i, vec_shift_left(offset, table->direct_shift));
        vec_store(offsets + i, vec_keep(offset, within));
        matched |= within << i;
    }
    put_stage_bits(found->matched, row, matched);
}

/* Keys that fill a range are their own positions, and only their values need be read. */
SPECIALISED void find_directly(distance where, jb_index table, jb_lookup lookup, size_t count,
                               jb_found *found) {
    _Alignas(64) uint64_t offsets[RING_ROWS];
    size_t lag = where == WITHIN_L2 ? 0 : FAR_LAG;
    for (size_t front = 0; front < count + STAGE_ROWS + lag; front += STAGE_ROWS) {
        size_t row = front; /* wraps round for the stages that have not started */
        if (row < count) {
            prefetch_next_batch(&lookup, row);
            find_offsets(&table, lookup.codes, row, offsets + row % RING_ROWS, found);
        }
        if ((row -= STAGE_ROWS) < count) {
            for (size_t i = 0; i < STAGE_ROWS; i++)
                found->positions[row + i] = (uint32_t)in_register(offsets[row % RING_ROWS + i]);
            if (where != WITHIN_L2)
                prefetch_words(where == FAR_FROM_L2, table.values, found->positions + row);
        }
        if ((row -= lag) < count)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                found->values[row + i] = in_register(table.values[found->positions[row + i]]);
    }
}

static void find_in_range(const jb_index *index, const jb_lookup *lookup, size_t count,
                          jb_found *found) {
    if (index->count / 2 <= index->cache_entries)
        find_directly(WITHIN_L2, *index, *lookup, count, found);
    else if (prefetches_queue_in_l1())
        find_directly(AROUND_L2, *index, *lookup, count, found);
    else
        find_directly(FAR_FROM_L2, *index, *lookup, count, found);
}

static void probe(const jb_index *index, const jb_lookup *lookup, jb_found *found) {
    size_t rows = index->count ? lookup->count : 0, count = jb_round_up(rows, 64);
    jb_lookup whole = *lookup;
    whole.is_unmixed &= !index->direct_shift;
    if (count != lookup->count || lookup->stride > (index->direct_shift ? 1 : JB_ENTRY_WORDS)) {
        copy_codes(&whole, found->codes);
        whole.codes = found->codes;
        whole.stride = 1;
        whole.is_unmixed = false;
    }
    if (count > 0)
        (index->direct_shift ? find_in_range : find_by_directory)(index, &whole, count, found);
    unmark_from(rows, found);
}
