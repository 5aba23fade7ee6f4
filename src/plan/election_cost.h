/* What the search for hot keys exchanges where keys are uniform. With few keys for each rank,
 * chance lifts one to the first poll's quorum, and then most are nominated and counted. */
#pragma once

#include "table/schema.h"

/* Expected values. */
typedef struct {
    double collectives;
    double step_bytes;   /* that a rank trades in each step of them, summed over them */
    double pooled_bytes; /* that it receives beside those */
} jb_election_traffic;

/* Takes the smaller side to hold each key once. */
jb_election_traffic jb_predict_election(uint64_t ranks, const uint64_t rows[JB_SIDES]);
