/* The tree that the parser makes of a text. Private to this layer. */
#pragma once

#include "base/region.h"

#include <stdint.h>

enum { JB_DEEPEST_SQL = 200 };

/* Bytes of the text. */
typedef struct {
    size_t start, end;
} jb_span_of_text;

/* The comments list the parts; one in brackets may be NULL. */
typedef enum {
    JB_LIST_SYNTAX,
    JB_NAME_SYNTAX,

    JB_SET_SYNTAX,     /* its text is NAME = VALUE */
    JB_VIEW_SYNTAX,    /* alias, query; also for WITH */
    JB_ANALYZE_SYNTAX, /* name */
    JB_EXPLAIN_SYNTAX, /* query */

    JB_QUERY_SYNTAX,  /* [views], body, [orders], [limit] */
    JB_UNION_SYNTAX,  /* two queries; the detail is set for ALL */
    JB_SELECT_SYNTAX, /* see jb_select_part; the detail is set for DISTINCT */
    JB_HINT_SYNTAX,   /* name, [arguments] */
    JB_ITEM_SYNTAX,   /* expression, [name] */
    JB_STAR_SYNTAX,   /* [qualifier] */
    JB_ORDER_SYNTAX,  /* expression, [the word after NULLS]; the detail is set for DESC */
    JB_ALIAS_SYNTAX,  /* name, [names of columns] */
    JB_TABLE_SYNTAX,  /* name or query, [alias] */
    JB_JOIN_SYNTAX,   /* left, right, [condition], [names of USING]; the detail is a jb_join_type */

    JB_COLUMN_SYNTAX, /* name, [qualifier] */
    JB_NUMBER_SYNTAX,
    JB_STRING_SYNTAX, /* the detail is its length */
    JB_NULL_SYNTAX,
    JB_BOOLEAN_SYNTAX,    /* the detail is its value */
    JB_INTERVAL_SYNTAX,   /* string or number, [unit]; the detail is its sign */
    JB_CAST_SYNTAX,       /* expression, name of the type, [numbers] */
    JB_OPERATOR_SYNTAX,   /* operands; the detail is a jb_op */
    JB_COMPARISON_SYNTAX, /* two operands; the detail is a jb_operator */
    JB_BETWEEN_SYNTAX,    /* value, least, most */
    JB_IS_SYNTAX,         /* value, boolean */
    JB_CASE_SYNTAX,       /* [value], conditions and results in turn, [other result] */
    JB_CALL_SYNTAX,       /* name, [arguments]; the detail is a jb_call_form */
    JB_SUBQUERY_SYNTAX,   /* query, [value]; the detail is a jb_subquery_kind */
} jb_syntax_kind;

typedef enum {
    JB_HINTS_PART,
    JB_ITEMS_PART,
    JB_FROM_PART,
    JB_WHERE_PART,
    JB_GROUP_PART,
    JB_HAVING_PART
} jb_select_part;

typedef enum { JB_PLAIN_CALL, JB_DISTINCT_CALL, JB_STAR_CALL, JB_FROM_CALL } jb_call_form;

typedef struct jb_syntax {
    jb_syntax_kind kind;
    jb_span_of_text span;
    const char *text; /* of a name, a number or a string, without quotes */
    int64_t detail;
    struct jb_syntax **parts;
    size_t count, depth;
} jb_syntax;

/* Takes a NULL list too. */
static inline size_t jb_count_of_parts(const jb_syntax *list) {
    return list ? list->count : 0;
}

/* Puts the line and column of `span` before the message, and marks it in the excerpt. */
jb_status jb_place_fault(const char *text, jb_span_of_text span);
#define jb_fail_at(text, span, ...)                                                                \
    (jb_set_message(__VA_ARGS__), jb_place_fault(text, span), JB_USAGE)
