/* The record of a query, which docs/queries.md describes. */
#pragma once

#include "bench/query/trial.h"

/* Collective; NULL but on rank 0. Of a trial without runs, it has only the initial plan. */
json_t *jb_query_record(const jb_query_trial *trial);
