/* Join conditions, filters and column lists, as the command line writes them. */
#pragma once

#include "base/words.h"
#include "table/order.h"

typedef struct {
    char *left;  /* a column: the left table's, in a join condition */
    char *right; /* the right table's column, or a filter's literal without its quotes */
    jb_operator op;
    bool bare_name; /* written as `key`, not `key=key` */
    bool is_quoted; /* of a literal */
} jb_term;

typedef struct {
    jb_term *terms; /* owned; all must hold */
    size_t count;
    const struct jb_expr *predicate; /* a filter in SQL, in place of terms; not owned */
} jb_condition;

/* These fail with JB_USAGE, and the caller frees the output either way. */
jb_status jb_parse_join_condition(const char *text, jb_condition *condition);
jb_status jb_parse_filter(const char *text, jb_condition *condition);
jb_status jb_parse_column_list(const char *text, jb_words *names);

/* Reads a filter's literal as an 8-byte number of `*kind`; false if it is not one. An integer stays
 * one, so that values past 2^53 compare exactly. */
bool jb_parse_literal(const char *text, jb_kind *kind, uint64_t *bits);

bool jb_has_equality(const jb_condition *condition);
void jb_condition_free(jb_condition *condition);
