/* Divides the caches and the free memory among the parts of a shuffle. */
#pragma once

#include "exec/joins/strategy.h"
#include "join/matching.h"

/* A partition that is too large is split again, this many ways and at most this deep. */
enum { JB_SPLIT_BITS = 4, JB_MOST_SPLITS = 4 };

/* As in jb_chunks; 0 rows where a side goes without. */
typedef struct {
    size_t rows, stride;
} jb_chunk_size;

typedef struct {
    uint64_t slot_bytes;     /* for each destination in a round */
    unsigned partition_bits; /* of this rank's rows */
    jb_chunk_size chunks[JB_SIDES];
    size_t page_bytes, slab_bytes;
    uint64_t page_allowance;
    uint64_t join_bytes; /* for the rows being hashed or sorted */
    uint64_t hot_bytes;  /* for the partners of hot keys */
} jb_shuffle_sizes;

/* What a rank sends each other rank in a round, where it has `room` bytes of memory. */
uint64_t jb_slot_bytes(const jb_engine *engine, uint64_t room);

/* Collective. The sizes are the same on all ranks. */
jb_shuffle_sizes jb_size_shuffle(const jb_run *run, jb_method method, jb_side build_side);
