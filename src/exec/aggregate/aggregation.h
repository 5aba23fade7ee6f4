/* GROUP BY over all ranks. It ends one stage, as a sink, and starts the next. */
#pragma once

#include "exec/session.h"
#include "expr/aggregate_function.h"

typedef struct {
    /* Has the keys and the arguments, and perhaps more. That of a sum stores doubles or plain
     * integers, and that of a least or greatest value satisfies jb_sorts_as_stored. */
    const jb_schema *input;
    jb_attributes keys; /* with none, there is one group even of no rows */
    const jb_aggregate_call *calls;
    size_t call_count;
} jb_grouping;

typedef struct jb_aggregation jb_aggregation;

/* Takes at most `allowance` bytes of the budget, or the least that it can work with, and spills the
 * rest. The calls and the input's schema must outlast it. Close it even on failure. */
jb_status jb_aggregation_open(jb_session *session, const jb_grouping *grouping, uint64_t allowance,
                              jb_aggregation **aggregation);
/* The keys as they are stored, then the results, each under its attribute's key. */
const jb_schema *jb_aggregation_schema(const jb_aggregation *aggregation);
/* Consuming is not collective. */
jb_sink jb_aggregation_sink(jb_aggregation *aggregation);
/* After the last row. Gives back what it has not taken of its allowance. */
void jb_aggregation_seal(jb_aggregation *aggregation);
/* Before finishing, where each group's rows were all on one rank. None is then sent. */
void jb_aggregation_stay(jb_aggregation *aggregation);
/* Collective. Gives each group to `sink` on one rank. It may take all free memory meanwhile. Every
 * rank returns the same status. */
jb_status jb_aggregation_finish(jb_aggregation *aggregation, jb_sink sink);
/* Takes NULL too. */
void jb_aggregation_close(jb_aggregation *aggregation);
