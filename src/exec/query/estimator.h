/* What the planner of a query is told of its tables: stored statistics, those of ANALYZE TABLE, or
 * for the cost planner a sample. */
#pragma once

#include "exec/session.h"
#include "plan/query/planning.h"

typedef struct {
    /* NULL where the query does not name it. Its schema is that of the jb_table_info. No row is
     * read from it: the table is opened again for that. */
    const jb_source *source;
    bool is_analyzed; /* by ANALYZE TABLE, in memory; no file is read or written */
} jb_estimated_table;

typedef struct jb_estimates jb_estimates;

/* Collective. `tables` go by their number in the catalog, and their sources must outlast the
 * estimates. `statistics_file` is NULL for the one beside each table. Close even on failure. */
jb_status jb_estimates_open(jb_session *session, const jb_estimated_table *tables, size_t count,
                            const char *statistics_file, jb_estimates **estimates);
/* Takes NULL too. */
void jb_estimates_close(jb_estimates *estimates);

/* Serves any number of plannings. Under the cost planner it may read samples, so jb_plan_query is
 * then collective. */
jb_estimator jb_estimator_of(jb_estimates *estimates);

/* After planning, what a table's estimates rest on: a phrase with static storage, such as those of
 * jb_load_statistics. */
const char *jb_estimate_basis(const jb_estimates *estimates, size_t number);
