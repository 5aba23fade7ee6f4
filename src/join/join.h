/* A join, bound to the columns of its two tables, and the schema of its result. */
#pragma once

#include "expr/expression.h"
#include "expr/filter.h"
#include "join/request.h"

/* Where a result column comes from: one side, or both for a key that appears once. */
typedef struct {
    const jb_column *from[JB_SIDES];
} jb_origin;

typedef struct {
    jb_join_type how;
    const jb_schema *schemas[JB_SIDES]; /* not owned */
    bool *carried[JB_SIDES];            /* by column; false where only a filter reads it */
    jb_comparison *terms;
    size_t term_count;
    const jb_expr *condition; /* what must hold beside the terms, or NULL; not owned */
    jb_filter filters[JB_SIDES];
    jb_schema result;
    jb_origin *origins; /* by result column */
} jb_join;

/* Each schema must hold the request's named columns. Free the join even on failure. */
jb_status jb_join_bind(const jb_request *request, const jb_schema *const schemas[JB_SIDES],
                       jb_join *join);
/* A join of a query. The sides share no name, and the result keeps the names. */
typedef struct {
    jb_join_type how;
    jb_condition on;
    const jb_expr *condition;
    jb_attributes read, result; /* by the condition, and for the result */
} jb_join_outline;

jb_status jb_join_bind_outline(const jb_join_outline *outline,
                               const jb_schema *const schemas[JB_SIDES], jb_join *join);
void jb_join_free(jb_join *join);
/* Warns of terms that are valid, but unlikely to mean what their writer thinks. */
void jb_warn_of_join(const jb_request *request, const jb_join *join);

/* What one row of a side weighs for the planner. */
double jb_carried_bytes(const jb_join *join, jb_side side);

/* Whether the join's condition reads `column`, which is one of that side's. */
bool jb_join_compares(const jb_join *join, jb_side side, const jb_column *column);
