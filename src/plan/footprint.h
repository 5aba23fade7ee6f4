/* The bytes that a strategy would move and the memory that it would take, from sizes alone. */
#pragma once

#include "join/packing.h"
#include "plan/planner.h"
#include "plan/shuffle_sizes.h"

/* A join, after its filters, on a job of some size. Memory is per rank. */
typedef struct {
    uint64_t rows[JB_SIDES];
    size_t keyed_words[JB_SIDES], loop_words[JB_SIDES]; /* of a packed row, by kind of strategy */
    double long_values[JB_SIDES], long_bytes[JB_SIDES]; /* of the strings that a row carries */
    uint64_t ranks, nodes;
    uint64_t sharers; /* the ranks that share one broadcast copy: 1, or the fewest on any node */
    bool per_node;
    uint64_t memory_limit, input_bytes, buffer_bytes;
    uint64_t reusable_bytes; /* of the inputs', which a shuffle may store rows in */
    uint64_t window_room;
    jb_machine machine;     /* for its caches and tuning; the ranks and nodes above count */
    double unmatched_share; /* of the left side's rows, as far as is known */
    bool has_dense_keys;    /* on the right side, as far as is known */
    uint64_t range_index_row_bytes;
    bool is_placed[JB_SIDES]; /* by buckets, where a shuffle would send its rows */
    bool joins_in_place;      /* both are, in as many buckets */
} jb_workload;

typedef struct {
    uint64_t broadcast, shuffled[JB_SIDES], spilled; /* over all ranks */
    uint64_t memory;
    bool fits;
} jb_footprint;

/* Of one side on all ranks, as a keyed strategy moves it. */
static inline double jb_packed_bytes(const jb_workload *workload, jb_side side) {
    return (8 * (double)workload->keyed_words[side] + workload->long_bytes[side]) *
           (double)workload->rows[side];
}

/* Fills in what follows from the columns: the words, and the buffers. */
void jb_describe_rows(const jb_join *join, jb_workload *workload);

/* How a run would size its shuffle. */
jb_shuffle_sizes jb_predict_shuffle(const jb_workload *workload, jb_strategy strategy,
                                    jb_side build_side);

jb_footprint jb_predict_footprint(const jb_workload *workload, jb_strategy strategy,
                                  jb_side build_side);

/* The least memory, beside resident inputs, with which every strategy but a broadcast hash join
 * gets through tables of any size. */
uint64_t jb_working_minimum(const jb_workload *workload);
