/* ORDER BY and LIMIT over all ranks. It ends one stage, as a sink, and starts the next. */
#pragma once

#include "exec/session.h"
#include "expr/expression.h"

/* Rows that tie on the keys are ordered by their other columns, so that the result depends on
 * neither ranks nor plans. */
typedef struct {
    const jb_schema *schema; /* of what comes in and goes out; keys satisfy jb_sorts_as_stored */
    const jb_sort_key *keys;
    size_t key_count;
    uint64_t limit;        /* UINT64_MAX for none */
    bool starts_with_rank; /* the first key is unsigned, and names the rank that gets the row */
} jb_ordering;

typedef struct jb_sorting jb_sorting;

/* Takes at most `allowance` bytes of the budget, or the least that it can work with, and spills the
 * rest. The schema must outlast it. Close it even on failure. */
jb_status jb_sorting_open(jb_session *session, const jb_ordering *ordering, uint64_t allowance,
                          jb_sorting **sorting);
/* Consuming is not collective. */
jb_sink jb_sorting_sink(jb_sorting *sorting);
/* After the last row. Gives back what it has not taken of its allowance. */
void jb_sorting_seal(jb_sorting *sorting);
/* Collective. Gives `sink` this rank's rows in order; those of lower ranks come before them. It may
 * take all free memory meanwhile. Every rank returns the same status. */
jb_status jb_sorting_finish(jb_sorting *sorting, jb_sink sink);
/* Takes NULL too. */
void jb_sorting_close(jb_sorting *sorting);
