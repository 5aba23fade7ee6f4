/* Timed runs of one query under one policy. */
#pragma once

#include "bench/query/subject.h"
#include "bench/timing.h"
#include "exec/query/execution.h"

enum { JB_SHOWN_ROWS = 20 };

/* This rank's, in one run. */
typedef struct {
    jb_node_work *nodes;
    jb_stage_work *stages;
} jb_query_work;

/* Must stay where it is. */
typedef struct {
    jb_query_subject *subject;
    jb_query query;
    jb_execution execution; /* its joins and its count of stages are those of every run */
    jb_timing timing;
    jb_query_work *works;         /* by run */
    json_t *columns, *first_rows; /* the second has this rank's, as text */
    double plan_seconds, write_seconds;
} jb_query_trial;

/* Collective. Plans the query. Close it even on failure. */
jb_status jb_query_trial_open(jb_query_subject *subject, const jb_policy *policy,
                              jb_query_trial *trial);
void jb_query_trial_close(jb_query_trial *trial);

/* Collective. Adds one run, and fails if its result is not that of the runs before. */
jb_status jb_query_trial_run(jb_query_trial *trial);
/* Collective. Runs the query once more, into the group /result of a new file. */
jb_status jb_query_trial_write(jb_query_trial *trial, const char *path, bool force);
