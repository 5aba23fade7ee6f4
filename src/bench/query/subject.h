/* What the trials of a query measure: its text over its tables, opened from metadata, then loaded.
 */
#pragma once

#include "bench/job_plan.h"
#include "bench/query/catalog.h"
#include "exec/query/estimator.h"

typedef struct {
    jb_hint kind;
    const char *alias;
} jb_table_hint;

/* What the options say beside the jb_settings. */
typedef struct {
    const jb_script *script;
    const jb_words *sources;
    const jb_ssb_spec *ssb; /* or NULL */
    const jb_table_hint *hints;
    size_t hint_count;
} jb_query_request;

/* Must stay where it is. The arrays go by a table's number. */
typedef struct {
    jb_session *session;
    const jb_settings *settings;
    jb_query_request request;
    jb_table_list list;
    jb_workload workload; /* of the job that is planned for */
    jb_query first_plan;  /* without estimates; it says which columns are read */
    jb_source **sources;  /* NULL, as its relation is, for a table that the query does not read */
    jb_relation **tables;
    jb_bucket_layout *bucket_layouts;
    jb_table_knowledge *knowledge;
    bool is_measured;
    double load_seconds;
} jb_query_subject;

/* Collective. Reads no rows. Close it even on failure. */
jb_status jb_query_subject_open(jb_session *session, const jb_settings *settings,
                                const jb_query_request *request, jb_query_subject *subject);
/* Collective. Gives the strings their forms, once. */
jb_status jb_measure_tables(jb_query_subject *subject);
/* Unloads a table, which from then on is the first `rows` rows of `source`. */
void jb_use_source(jb_query_subject *subject, size_t number, jb_source *source, uint64_t rows);
/* Collective. Loads each table that fits; any other is streamed in each run. */
jb_status jb_query_subject_load(jb_query_subject *subject);
void jb_query_subject_close(jb_query_subject *subject);

/* Collective. Reads a sample of each table that is analyzed, or that the cost planner has no
 * statistics of. Free the query's region even on failure. */
jb_status jb_plan_subject(jb_query_subject *subject, const jb_policy *policy, jb_query *query);

/* Collective. Adds `runs` runs of the query to the plan of a job of another size. */
jb_status jb_plan_query_job(jb_query_subject *subject, uint64_t runs, jb_job_plan *plan);
