/* GROUP BY over all ranks. It ends one stage, as a sink, and starts the next. */
#pragma once

#include "exec/session.h"
#include "expr/aggregate_function.h"

typedef struct {
    const jb_schema *input; /* has the keys and the arguments, and perhaps more */
    jb_attributes keys;     /* with none, there is one group even of no rows */
    const jb_aggregate_call *calls;
    size_t call_count;
} jb_grouping;

typedef struct jb_aggregation jb_aggregation;

/* Takes at most `allowance` bytes of the budget, or the least that it can work with, and spills the
 * rest. What `grouping` points to must outlast it. Close it even on failure. */
jb_status jb_aggregation_open(jb_session *session, const jb_grouping *grouping, uint64_t allowance,
                              jb_aggregation **aggregation);
/* The keys as they are stored, then the results, each under its attribute's key. */
const jb_schema *jb_aggregation_schema(const jb_aggregation *aggregation);
/* Consuming is not collective. */
jb_sink jb_aggregation_sink(jb_aggregation *aggregation);
/* Collective. Gives each group to `sink` on one rank. It may take `allowance` bytes more meanwhile.
 * Every rank returns the same status. */
jb_status jb_aggregation_finish(jb_aggregation *aggregation, uint64_t allowance, jb_sink sink);
/* Takes NULL too. */
void jb_aggregation_close(jb_aggregation *aggregation);
