/* Typed expressions. A tree lives in a region and never changes, so trees may share parts. */
#pragma once

#include "expr/type.h"
#include "table/comparison.h"

/* A column of a query, as distinct from all others, even of the same table under another alias. */
typedef struct {
    const char *name, *qualifier; /* for the user; the second may be NULL */
    const char *key;              /* its name in the schemas of batches */
    jb_type type;
    const jb_column *stored; /* the table's column, where it is one */
} jb_attribute;

typedef struct {
    const jb_attribute **items;
    size_t count;
} jb_attributes;

typedef struct {
    const jb_attribute *attribute;
    bool is_descending, has_nulls_first;
} jb_sort_key;

typedef enum {
    JB_COLUMN_OP,
    JB_CONSTANT_OP,
    JB_PARAMETER_OP, /* a constant that is known only once a scalar subquery has run */
    JB_SUBQUERY_OP,  /* planning removes these; see plan/query/tree.h */
    JB_CAST_OP,
    JB_NEGATE_OP,
    JB_ADD_OP, /* also of a time and an interval */
    JB_SUBTRACT_OP,
    JB_MULTIPLY_OP,
    JB_DIVIDE_OP,
    JB_REMAINDER_OP,
    JB_ABS_OP,
    JB_ROUND_OP, /* value, and a constant number of digits */
    JB_COMPARE_OP,
    JB_AND_OP, /* any number of operands; later ones see only the rows that are undecided */
    JB_OR_OP,
    JB_NOT_OP,
    JB_IS_NULL_OP,
    JB_IN_OP,       /* the value, then the list */
    JB_LIKE_OP,     /* text, pattern, and perhaps a constant escape character */
    JB_CASE_OP,     /* condition and result in turn, then the result for all other rows */
    JB_COALESCE_OP, /* any number of operands */
    JB_EXTRACT_OP,
    JB_SUBSTRING_OP, /* text, position, and perhaps length; in characters */
    JB_LENGTH_OP,
    JB_ONLY_ROW_OP, /* a scalar subquery's value and its count of rows; fails for more than one */
    JB_ROW_ID_OP,   /* an integer that no other row on any rank gets */
} jb_op;

typedef enum {
    JB_YEAR_FIELD,
    JB_QUARTER_FIELD,
    JB_MONTH_FIELD,
    JB_DAY_FIELD,
    JB_HOUR_FIELD,
    JB_MINUTE_FIELD,
    JB_SECOND_FIELD,
    JB_TIME_FIELDS
} jb_time_field;
extern const char *const jb_time_field_names[JB_TIME_FIELDS];

typedef struct jb_expr jb_expr;

typedef struct {
    const jb_expr **items;
    size_t count;
} jb_exprs;

struct jb_expr {
    jb_op op;
    jb_type type;
    jb_exprs operands;
    size_t size; /* its nodes, of which a shared one counts each time; see jb_new_expr */
    union {
        const jb_attribute *attribute;
        const jb_constant *constant; /* of a parameter too */
        const struct jb_subquery *subquery;
        jb_operator comparison;
        jb_time_field field;
    };
};

/* A list starts zeroed, and gets its items from these alone. Adding to a copy leaves it as it was.
 */
void jb_add_attribute(jb_region *region, jb_attributes *list, const jb_attribute *attribute);
void jb_add_expr(jb_region *region, jb_exprs *list, const jb_expr *expr);
/* `second` and `third` may be NULL. */
jb_exprs jb_exprs_of(jb_region *region, const jb_expr *first, const jb_expr *second,
                     const jb_expr *third);
/* `list.count` where it is not there. */
size_t jb_attribute_index(jb_attributes list, const jb_attribute *attribute);

static inline bool jb_has_attribute(jb_attributes list, const jb_attribute *attribute) {
    return jb_attribute_index(list, attribute) < list.count;
}

/* Sharing can make a short text a huge tree, so whoever builds on one checks its size. */
enum { JB_LARGEST_EXPR = 100000 };

/* A copy with its size filled in. It checks nothing; see typing.h. */
const jb_expr *jb_new_expr(jb_region *region, jb_expr expr);
const jb_expr *jb_column_expr(jb_region *region, const jb_attribute *attribute);
const jb_expr *jb_constant_expr(jb_region *region, jb_type type, jb_constant constant);
const jb_expr *jb_integer_expr(jb_region *region, int64_t value);
const jb_expr *jb_boolean_expr(jb_region *region, bool value);
const jb_expr *jb_null_expr(jb_region *region, jb_type type);
jb_exprs jb_column_exprs(jb_region *region, jb_attributes attributes);
/* A copy of `like` with other operands, of the same types as its own. */
const jb_expr *jb_with_operands(jb_region *region, const jb_expr *like, jb_exprs operands);

/* Adds what `expr`, which may be NULL, joins by `op`: JB_AND_OP or JB_OR_OP. */
void jb_split_expr(jb_region *region, jb_op op, const jb_expr *expr, jb_exprs *parts);
/* The reverse. NULL for no parts. */
const jb_expr *jb_combine_exprs(jb_region *region, jb_op op, jb_exprs parts);

/* Adds those that are not in the list yet. Takes NULL too, and does not look into subqueries. */
void jb_list_attributes(jb_region *region, const jb_expr *expr, jb_attributes *list);
bool jb_contains_op(const jb_expr *expr, jb_op op);
bool jb_reads_any(const jb_expr *expr, jb_attributes attributes);
bool jb_reads_only(const jb_expr *expr, jb_attributes allowed);
/* Replaces each of `attributes` with the expression at its index. */
const jb_expr *jb_substitute(jb_region *region, const jb_expr *expr, jb_attributes attributes,
                             jb_exprs replacements);
bool jb_exprs_equal(const jb_expr *a, const jb_expr *b);
/* `list.count` where none equals it. */
size_t jb_expr_index(jb_exprs list, const jb_expr *expr);

/* Whether its value is known before any row is read. */
static inline bool jb_is_fixed(const jb_expr *expr) {
    return expr->op == JB_CONSTANT_OP || expr->op == JB_PARAMETER_OP;
}
