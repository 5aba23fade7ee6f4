/* A sample of one side's keys on this rank, sorted so that they can be counted. */
#pragma once

#include "exec/run.h"
#include "join/block.h"

typedef struct {
    jb_run *run;
    jb_side side;
    jb_block block; /* of entries: a code, and the row at which its stretch starts */
    size_t stretch; /* rows taken side by side */
    size_t median_hits;
    size_t outlier_hits, outliers; /* from how many hits a key is one, and how many keys are */
    bool is_mostly_hot;            /* by the lenient test for outliers that such a side gets */
} jb_sample;

/* How many rows to sample on this rank, for a first look or a closer one. */
uint64_t jb_sample_size(const jb_relation *input, bool is_closer);
/* The same table, rank count and size always give the same sample. */
jb_status jb_take_sample(jb_run *run, jb_side side, uint64_t size, jb_arena *arena,
                         jb_sample *sample);

/* How many entries, from position `at` on, have the code of that one. */
size_t jb_sample_run(const jb_sample *sample, size_t at);
size_t jb_sample_count(const jb_sample *sample, uint64_t code);

/* Writes the key that has `code`, which must be in the sample, as text. */
jb_status jb_name_sampled_key(const jb_sample *sample, uint64_t code, char text[JB_KEY_TEXT_SIZE]);
