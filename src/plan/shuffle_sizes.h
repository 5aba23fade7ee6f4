/* Divides the caches and the free memory among the parts of a shuffle. Pure, like the planner. */
#pragma once

#include "table/schema.h"

/* A partition that is too large is split again, this many ways and at most this deep. */
enum { JB_SPLIT_BITS = 4, JB_MOST_SPLITS = 4 };

/* Rank to rank, or combined within each node first. */
typedef enum {
    JB_EXCHANGE_AUTO,
    JB_EXCHANGE_FLAT,
    JB_EXCHANGE_NODE,
    JB_EXCHANGES
} jb_exchange_kind;
extern const char *const jb_exchange_names[JB_EXCHANGES];

/* As in jb_chunks; 0 rows where a side goes without. */
typedef struct {
    size_t rows, stride;
    unsigned partition_bits; /* the shuffle's, or 0 where the receiver picks the partition */
} jb_chunk_size;

jb_chunk_size jb_chunk_size_for(size_t row_bytes);

typedef struct {
    jb_exchange_kind exchange; /* never JB_EXCHANGE_AUTO */
    bool overlaps;             /* a round travels while the next is partitioned */
    uint64_t slot_bytes;       /* for each destination in a round */
    unsigned partition_bits;   /* of this rank's rows */
    jb_chunk_size chunks[JB_SIDES];
    size_t page_bytes, slab_bytes;
    uint64_t page_allowance;
    uint64_t join_bytes; /* for the rows being hashed or sorted */
    uint64_t hot_bytes;  /* for the partners of hot keys */
} jb_shuffle_sizes;

/* What sizing decisions know of a job. */
typedef struct {
    uint64_t ranks, nodes;
    uint64_t fullest_node, emptiest_node; /* their ranks */
    uint64_t l2_bytes, l3_bytes;          /* one rank's share */
    uint64_t round_bytes;                 /* as the user gave it; 0 to suit the caches */
    jb_exchange_kind exchange;            /* as the user gave it */
    bool overlaps;
} jb_machine;

typedef struct {
    uint64_t rows[JB_SIDES];       /* on all ranks */
    uint64_t most_rows[JB_SIDES];  /* on one rank; 0 where they are spread evenly */
    size_t words[JB_SIDES];        /* of a packed row */
    double spared_share[JB_SIDES]; /* of the rows, which skew keeps out of the partitions */
    size_t batch_rows;
    jb_side build_side;
    bool sorts_both;
} jb_shuffle_shape;

/* `room` is the memory that every rank has free. */
jb_shuffle_sizes jb_size_shuffle(const jb_machine *machine, const jb_shuffle_shape *shape,
                                 uint64_t room);

/* The most that a shuffle of these sizes holds at once, beside the pages of its allowance. */
uint64_t jb_shuffle_fixed_bytes(const jb_machine *machine, const jb_shuffle_sizes *sizes);
