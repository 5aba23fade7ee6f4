/* A join, bound to the columns of its two tables, and the schema of its result. */
#pragma once

#include "table/order.h"

typedef enum { JB_INNER, JB_LEFT, JB_RIGHT, JB_FULL, JB_SEMI, JB_ANTI, JB_JOIN_TYPES } jb_join_type;
extern const char *const jb_join_type_names[JB_JOIN_TYPES];

static inline bool jb_is_existence_join(jb_join_type how) {
    return how == JB_SEMI || how == JB_ANTI;
}

/* A join as the user wrote it. */
typedef struct {
    jb_join_type how;
    jb_condition on, filters[JB_SIDES];
    bool select_all[JB_SIDES];
    jb_words selected[JB_SIDES];
} jb_request;

/* The columns that the request names on one side. The caller frees them. */
jb_words jb_named_columns(const jb_request *request, jb_side side);
/* Whether one side's unnamed columns are needed too. */
bool jb_uses_all_columns(const jb_request *request, jb_side side);
/* Whether the condition or the result needs a column, and so it counts towards its side's size. */
bool jb_carries_column(const jb_request *request, jb_side side, const char *name);
void jb_request_free(jb_request *request);

/* Comparisons of columns with the one row of `literals`. */
typedef struct {
    jb_comparison *terms;
    size_t count;
    jb_condition as_text; /* as requested, but with dates turned into numbers */
    jb_schema literal_schema;
    jb_batch literals;
} jb_filter;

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
    jb_filter filters[JB_SIDES];
    jb_schema result;
    jb_origin *origins; /* by result column */
} jb_query;

/* Each schema must hold the request's named columns. Free the query even on failure. */
jb_status jb_query_bind(const jb_request *request, const jb_schema *const schemas[JB_SIDES],
                        jb_query *query);
void jb_query_free(jb_query *query);

/* Whether the join's condition reads `column`, which is one of that side's. */
bool jb_query_compares(const jb_query *query, jb_side side, const jb_column *column);
