/* What the planner of a query is told of its tables: their stored statistics, or a sample of their
 * rows. */
#pragma once

#include "exec/relation.h"
#include "plan/query/planning.h"
#include "stats/statistics.h"

typedef struct {
    jb_table_statistics *statistics; /* or NULL; owned */
    jb_relation *sampled;            /* NULL where no row may be read */
    const char *basis;               /* a phrase such as those of jb_load_statistics */
} jb_table_knowledge;

/* Start one with the first two fields. */
typedef struct {
    jb_session *session;
    jb_table_knowledge *tables; /* by their number in the catalog */

    jb_region region;
    struct jb_remembered *answers;
} jb_estimates;

/* Where any table is sampled, planning is collective. It serves one planning: free its region
 * after. */
jb_estimator jb_estimator_of(jb_estimates *estimates);
