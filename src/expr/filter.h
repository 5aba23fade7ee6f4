/* A filter, bound to the columns of its table. */
#pragma once

#include "expr/condition.h"

/* Comparisons of columns with the one row of `literals`. */
typedef struct {
    jb_comparison *terms;
    size_t count;
    jb_condition as_text; /* in terms of the stored numbers, for statistics */
    jb_schema literal_schema;
    jb_batch literals;
    const struct jb_expr *predicate; /* in place of all that; or NULL */
} jb_filter;

static inline bool jb_passes_all(const jb_filter *filter) {
    return filter->count == 0 && !filter->predicate;
}

/* `schema` must hold the named columns. Free the filter even on failure. */
jb_status jb_filter_bind(const jb_condition *condition, const jb_schema *schema, jb_filter *filter);
void jb_filter_free(jb_filter *filter);
