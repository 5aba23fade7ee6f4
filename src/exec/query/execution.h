/* Runs a planned query, stage by stage, and keeps what its latest run did. */
#pragma once

#include "exec/step.h"
#include "plan/query/tree.h"

/* What this rank did for one node, its inputs aside. */
typedef struct {
    size_t stage; /* the one in which its rows come out */
    uint64_t rows, bytes;
    uint64_t broadcast, shuffled, spilled; /* bytes */
    double seconds;
    size_t sieves;           /* the joins whose keys dropped some of its rows beforehand */
    bool has_run, is_reused; /* the second where a twin ran in its place */
    bool stays_in_place;     /* of an aggregate that needed no exchange */
} jb_node_work;

/* The same on all ranks. */
typedef struct {
    const jb_node *node;
    jb_plan final;
    jb_situation measured;
    bool is_measured[JB_SIDES]; /* a side that flowed through has only its estimate in `measured` */
    const jb_node *reuses;      /* the join whose broadcast it probed, or NULL */
    bool is_late;               /* a broadcast of the side that ran second */
    int64_t next_threshold;     /* the least above the policy's at which any of this may change */
    jb_bloom_outcome bloom;
    bool is_placed[JB_SIDES], joins_in_place; /* as in a jb_workload */
    size_t hot_keys;
    jb_exchange_kind exchange; /* JB_EXCHANGE_AUTO where nothing was shuffled */
} jb_join_outcome;

/* This rank's. The steps are the nodes of that stage, and then `end`. */
typedef struct {
    const jb_node *end; /* the node that takes its rows; NULL for a result */
    uint64_t rows_in, rows_out;
    uint64_t broadcast, shuffled, spilled;
    double seconds;
} jb_stage_work;

/* Where a result goes. Its schema has the query's names, and lasts until the next run. */
typedef struct {
    jb_status (*open)(void *self, const jb_schema *schema, jb_sink *sink);
    void *self;
} jb_result_taker;

/* Must stay where it is. */
typedef struct {
    /* Set by the caller. */
    jb_session *session;
    const jb_query *query;
    jb_relation *const *tables; /* by number; NULL where the query uses none */
    size_t table_count;

    jb_node_work *nodes;    /* by number */
    jb_join_outcome *joins; /* in order of execution */
    size_t join_count;
    jb_stage_work *stages; /* the same */
    size_t stage_count;
    struct jb_running *running;
} jb_execution;

/* Sets the holding of each table that is not NULL; those that are kept must then be loaded. Fails
 * where the workload's memory limit is too small even with all of them streamed. */
jb_status jb_choose_query_holdings(const jb_workload *workload, jb_relation *const *tables,
                                   size_t count);

/* Collective. Keeps nothing of the data for the next run. Where the query is ordered, each rank's
 * rows are, and those of lower ranks come first. The caller starts and reads the session's meter.
 */
jb_status jb_execute(jb_execution *execution, jb_result_taker taker);
/* Collective. Takes one that has not run too. */
void jb_execution_close(jb_execution *execution);
