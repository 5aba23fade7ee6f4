/* Partitioning for ranks and caches in one pass, from lanes.
 *
 * Rows gather in chunks that together stay in the cache, and only full chunks move on. Those can be
 * written to memory without first reading the lines that they replace, which takes a third of the
 * time. That goes for slots too: another core has read their lines last, and is slow to give them
 * back unless the two share an L3 cache. A few rows at a time are mixed, packed and placed, so
 * reading the lanes, computing and writing all overlap. */
#pragma once

#include "kernel/variant/scatter.h"

enum { CHUNKED_ROWS = 64, LANE_AHEAD = 2 * STREAM_AHEAD };

/* Not inlined, which leaves the registers to the rows between two chunks. */
static __attribute__((noinline)) jb_status move_chunk(const jb_chunks *chunks, size_t chunk,
                                                      const uint64_t *rows, size_t words) {
    size_t rank = chunk >> chunks->partition_bits;
    jb_bin *const ways[2] = {&chunks->slots[rank],
                             &chunks->pages[chunk - (rank << chunks->partition_bits)]};
    jb_bin *to = ways[rank == chunks->rank]; /* a branch could not be predicted */
    if (to->next == to->end)
        JB_TRY(chunks->make_room(chunks->self, chunk));
    uint64_t *place = to->next;
    to->next += words;
#pragma GCC unroll 1
    for (size_t line = 0; line < words; line += LINE_WORDS)
        for (size_t i = 0; i < LINE_WORDS; i += VEC_WORDS)
            vec_stream(place + line + i, vec_load(rows + line + i));
    return JB_OK;
}

static jb_status store_chunks(const uint64_t *rows, size_t words, size_t count,
                              const jb_chunks *chunks) {
    size_t first = (size_t)chunks->rank << chunks->partition_bits, size = chunks->rows * words;
    for (size_t at = 0; at < count * words; at += size)
        JB_TRY(move_chunk(chunks, first + (rows[at] >> (64 - chunks->partition_bits)), rows + at,
                          size));
    return JB_OK;
}

/* Returns the keys' codes. */
SPECIALISED vec choose_chunks(vec keys, bool is_unmixed, const jb_chunks *chunks,
                              uint64_t *chosen) {
    vec code = is_unmixed ? vec_two_rounds(keys, multipliers) : keys;
    vec rank = vec_shift_right(vec_multiply_halves(code, vec_splat(chunks->ranks)), 32);
    unsigned bits = chunks->partition_bits;
    vec partition = vec_shift_right(vec_shift_right(code, 1), 63 - bits); /* of no bits too */
    vec_store(chosen, vec_add(vec_shift_left(rank, bits), partition));
    return code;
}

/* Packs `count` rows from `first` on, and chooses their chunks. */
SPECIALISED void prepare_rows(size_t words, jb_word_lanes in, size_t first, size_t count,
                              const jb_chunks *chunks, uint64_t *restrict chosen,
                              uint64_t *restrict rows) {
    _Alignas(64) uint64_t codes[CHUNKED_ROWS];
    const uint64_t *keys = in.lanes[0] + first;
    const jb_chunks own = *chunks; /* out of the reach of the stores */
#pragma GCC unroll 1
    for (size_t line = 0; line < count; line += LINE_WORDS) {
        for (size_t word = 0; word < words; word++)
            prefetch_to_l2(beyond(in.lanes[word] + first + line, LANE_AHEAD));
        for (size_t i = line; i < line + LINE_WORDS && i < count; i += VEC_WORDS) {
            vec some = count == CHUNKED_ROWS
                           ? vec_load(keys + i)
                           : vec_load_first(keys + i, jb_min(count - i, VEC_WORDS));
            vec_store(codes + i, choose_chunks(some, in.is_unmixed, &own, chosen + i));
        }
    }
    pack_from(in.lanes, words, first, count, rows);
    for (size_t i = 0; in.is_unmixed && i < count; i++)
        rows[i * words] = in_register(codes[i]);
}

SPECIALISED jb_status place_rows(size_t words, const uint64_t *rows, size_t count,
                                 const uint64_t *chosen, const jb_chunks *chunks) {
    char *room = chunks->room;
    uint32_t *next = chunks->next;
    size_t within = chunks->stride - 1, chunk_words = words * chunks->rows;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t chunk = chosen[i], at = next[chunk];
        /* Stores would fetch their lines one after another. */
        __builtin_prefetch(room + at, 1);
        copy_row((uint64_t *)(room + at), rows + i * words, words);
        at += 8 * words;
        next[chunk] = (uint32_t)at;
        if (__builtin_expect((at & within) == 0, 0)) {
            at -= 8 * chunk_words;
            next[chunk] = (uint32_t)at;
            JB_TRY(move_chunk(chunks, chunk, (const uint64_t *)(room + at), chunk_words));
        }
    }
    return JB_OK;
}

SPECIALISED jb_status fill_from(size_t words, const jb_word_lanes *in, size_t first, size_t count,
                                const jb_chunks *chunks) {
    _Alignas(64) uint64_t chosen[CHUNKED_ROWS];
    prepare_rows(words, *in, first, count, chunks, chosen, chunks->scratch);
    return place_rows(words, chunks->scratch, count, chosen, chunks);
}

/* Rows of two words go a line at a time, round a ring: the core then has the arithmetic of later
 * rows in view while the stores of earlier ones wait. `count` is a multiple of CHUNKED_ROWS. */
static __attribute__((noinline)) jb_status fill_pairs(jb_word_lanes in, size_t count,
                                                      const jb_chunks *chunks) {
    _Alignas(64) uint64_t chosen[CHUNKED_ROWS], rows[2 * CHUNKED_ROWS];
    const uint64_t *keys = in.lanes[0], *values = in.lanes[1];
    const jb_chunks own = *chunks; /* out of the reach of the stores */
    for (size_t front = 0; front < count + CHUNKED_ROWS / 2; front += LINE_WORDS) {
        size_t row = front, at = row % CHUNKED_ROWS;
        if (row < count) {
            prefetch_to_l2(beyond(keys + row, LANE_AHEAD));
            prefetch_to_l2(beyond(values + row, LANE_AHEAD));
            for (size_t i = 0; i < LINE_WORDS; i += VEC_WORDS) {
                vec code =
                    choose_chunks(vec_load(keys + row + i), in.is_unmixed, &own, chosen + at + i);
                vec_store_pairs(rows + 2 * (at + i), code, vec_load(values + row + i));
            }
        }
        row -= CHUNKED_ROWS / 2; /* wraps round at first */
        at = row % CHUNKED_ROWS;
        if (row < count)
            JB_TRY(place_rows(2, rows + 2 * at, LINE_WORDS, chosen + at, chunks));
    }
    return JB_OK;
}

static jb_status fill_chunks(const jb_word_lanes *rows, const jb_chunks *chunks) {
    size_t first = rows->words == 2 ? rows->count - rows->count % CHUNKED_ROWS : 0;
    if (first > 0)
        JB_TRY(fill_pairs(*rows, first, chunks));
    for (; first + CHUNKED_ROWS <= rows->count; first += CHUNKED_ROWS)
        JB_TRY(BY_WORDS(fill_from, rows->words, rows, first, CHUNKED_ROWS, chunks));
    return fill_from(rows->words, rows, first, rows->count % CHUNKED_ROWS, chunks);
}
