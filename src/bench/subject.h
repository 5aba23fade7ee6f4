/* A join over tables in files: opened and estimated from metadata, then loaded. */
#pragma once

#include "bench/job.h"
#include "bench/settings.h"
#include "exec/execute.h"

typedef struct {
    jb_job *job;
    const jb_settings *settings;
    jb_table_file *files[JB_SIDES];
    uint64_t rows[JB_SIDES], table_bytes[JB_SIDES]; /* before filters, of the columns used */
    const char *statistics[JB_SIDES];               /* whether they were used, or why not */
    jb_query query;
    jb_policy policy;
    jb_order order;
    jb_holding holdings[JB_SIDES];
    jb_engine engine;
    double load_seconds;
} jb_loaded_join;

/* Collective. Reads no rows. Uses at most `most_dim_rows` rows of dim. Close it even on failure. */
jb_status jb_join_open(jb_job *job, const jb_settings *settings, uint64_t most_dim_rows,
                       jb_loaded_join *join);

/* Plans for a job of another size. */
void jb_join_plan_for(jb_loaded_join *join, uint64_t ranks, uint64_t nodes);

/* Collective, both. Loads each table that fits, and prepares to stream any other. */
jb_status jb_join_load(jb_loaded_join *join);
void jb_join_close(jb_loaded_join *join);

/* The files that the join reads. The caller frees the list. */
jb_words jb_join_input_files(const jb_loaded_join *join);

/* An engine on the ranks of `comm`, which are some or all of the job's, with no inputs yet. */
jb_engine jb_make_engine(jb_job *job, const jb_comm *comm, const jb_settings *settings,
                         const jb_query *query);
