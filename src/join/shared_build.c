#include "join/shared_build.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

/* Enough to even out the builders' loads, though dense keys may fill only half of the pieces. */
enum { PIECES_PER_BUILDER = 8 };

typedef struct {
    size_t first, end;
} range;

static range share_of(const jb_shared_build *build, size_t total) {
    return (range){jb_share_start(total, build->builder, build->builders),
                   jb_share_start(total, build->builder + 1, build->builders)};
}

static jb_stretch own_entries(const jb_shared_build *build) {
    range rows = share_of(build, build->block->count);
    return (jb_stretch){build->block->unsorted + rows.first, rows.end - rows.first};
}

void jb_build_count(jb_shared_build *build) {
    jb_block *block = build->block;
    range rows = share_of(build, block->count);
    jb_block_list_entries(block, rows.first, rows.end);
    block->index.count = (uint32_t)block->count;
    block->index.shared_bits = 0;
    block->index.cache_entries = build->cache_entries;
    build->bits = jb_piece_bits(
        jb_max(2 * block->count / build->cache_entries, PIECES_PER_BUILDER * build->builders));
    build->kernels->count_pieces(own_entries(build), build->bits, build->counts);
}

void jb_build_split(jb_shared_build *build, const uint32_t *so_far, const uint32_t *totals) {
    uint32_t ends[JB_MOST_PIECES];
    build->starts[0] = 0;
    for (size_t piece = 0; piece < (size_t)1 << build->bits; piece++) {
        ends[piece] = build->starts[piece] + so_far[piece];
        build->starts[piece + 1] = build->starts[piece] + totals[piece];
    }
    build->kernels->move_to_pieces(own_entries(build), build->bits, ends,
                                   build->block->index.entries);
}

static size_t first_piece_from(const jb_shared_build *build, size_t row) {
    size_t piece = 0;
    while (build->starts[piece] < row)
        piece++;
    return piece;
}

bool jb_build_sort(const jb_shared_build *build) {
    jb_index own = build->block->index;
    range rows = share_of(build, own.count);
    size_t first = first_piece_from(build, rows.first), end = first_piece_from(build, rows.end);
    uint64_t largest = 0;
    for (size_t piece = first; piece < end; piece++)
        largest = jb_max(largest, build->starts[piece + 1] - build->starts[piece]);
    /* The sort's scratch, which stays under 1 MiB, cannot be the directory that all share. */
    own.directory = jb_new(jb_directory_bytes(jb_min(largest, JB_MOST_SLOTTED_ROWS)), 1);
    own.counters = (uint32_t *)own.directory;
    own.unique = true;
    build->kernels->sort_pieces(build->starts + first, end - first, build->bits,
                                build->block->unsorted + build->starts[first], &own);
    free(own.directory);
    if (build->builder == 0)
        jb_place_sentinels(&own);
    return !own.unique;
}

void jb_build_hash(const jb_shared_build *build, jb_coding coding, bool repeats) {
    jb_index *index = &build->block->index;
    build->block->sorted = true;
    index->unique = !repeats;
    index->has_slots = false;
    jb_block_hash_part(build->kernels, coding, build->builder, build->builders, build->block);
}
