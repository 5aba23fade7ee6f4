/* A query as a tree of relational operators. The binder makes it, planning rewrites it in place,
 * and running it changes nothing but the values of its scalars.
 *
 * An attribute comes from one node, and keeps its identity in each node above that passes it on. */
#pragma once

#include "expr/aggregate_function.h"
#include "plan/policy.h"

/* What is known of a stored or generated table before its rows are read. */
typedef struct {
    const char *name;
    size_t number;           /* in its catalog */
    const jb_schema *schema; /* all the columns that can be read */
    uint64_t rows;
} jb_table_info;

typedef enum {
    JB_SCAN_NODE,
    JB_ONE_ROW_NODE, /* under a SELECT without FROM; its one attribute is the integer 0 */
    JB_FILTER_NODE,
    JB_PROJECT_NODE,
    JB_JOIN_NODE,
    JB_AGGREGATE_NODE, /* also DISTINCT, which has no calls */
    JB_SORT_NODE,      /* also LIMIT, with keys or without */
    JB_UNION_NODE, /* UNION ALL of two; their attributes pair by position, and are of one type */
    JB_HINT_NODE,  /* planning moves these into the joins */
} jb_node_kind;

typedef struct {
    const jb_attribute *attributes[JB_SIDES];
    jb_operator op;
} jb_join_term;

#define JB_NO_LIMIT UINT64_MAX

enum { JB_MOST_TABLES = 64 }; /* that a query reads, each as often as it does */

typedef struct jb_node jb_node;

struct jb_node {
    jb_node_kind kind;
    jb_node *inputs[JB_SIDES]; /* none, the first or both */
    /* A projection has one for each expression, and an aggregate its keys and then its results.
     * After planning, the others may have fewer than their inputs give, but never none. */
    jb_attributes output;
    union {
        struct {
            const jb_table_info *table;
            const char *alias; /* the table's name where it has none */
            size_t hint_place; /* in the SQL, after the SELECT whose FROM names it */
        } scan;
        const jb_expr *predicate;
        jb_exprs exprs;
        struct {
            jb_join_type how;
            /* NULL for none. Planning moves what it can into `terms`, and leaves the rest. */
            const jb_expr *condition;
            jb_join_term *terms;
            size_t term_count;
            jb_policy policy; /* with the hints, and the sides' names and estimates */
            jb_plan initial;
        } join;
        struct {
            jb_attributes keys;
            jb_aggregate_call *calls;
            size_t call_count;
            bool is_by_row; /* the first key is a row's id, and the others only come along */
        } aggregate;
        struct {
            jb_sort_key *keys;
            size_t key_count;
            uint64_t limit;
        } sort;
        struct {
            jb_hint kind;
            const char *relation; /* as the query names it */
        } hint;
    };

    /* Set by planning. */
    size_t number; /* in the query's `nodes` */
    double estimated_rows, estimated_bytes;
    const jb_node *twin; /* of a join's input whose rows others have too: the first of them all */
};

typedef enum { JB_SCALAR_SUBQUERY, JB_EXISTS_SUBQUERY, JB_IN_SUBQUERY } jb_subquery_kind;

/* It is correlated where its expressions read attributes from outside it. For IN, the expression's
 * operand can be compared with the root's one attribute. */
typedef struct jb_subquery {
    jb_subquery_kind kind;
    jb_node *root;
} jb_subquery;

/* An uncorrelated subquery of one column and at most one row, which JB_PARAMETER_OP reads. */
typedef struct {
    jb_node *root;
    jb_constant *value;
} jb_scalar;

/* Starts zeroed. Its region holds all of it. */
typedef struct {
    jb_region region;
    jb_node *root;
    const char **names; /* of the result's columns */
    bool is_ordered;
    size_t attribute_count;
    const char **warnings; /* such as why a hint cannot be honoured */
    size_t warning_count;

    /* Set by planning. */
    jb_scalar *scalars; /* to be run in this order, before the root */
    size_t scalar_count;
    jb_node **nodes; /* the scalars' and the root's, each after its inputs */
    size_t node_count;
} jb_query;

/* `stored` and `qualifier` may be NULL. The names must last as long as the query. */
const jb_attribute *jb_new_attribute(jb_query *query, const char *qualifier, const char *name,
                                     jb_type type, const jb_column *stored);
void jb_add_warning(jb_query *query, const char *warning);

/* The output is all that the inputs give, which is right for a filter, a sort and a hint. */
jb_node *jb_new_node(jb_query *query, jb_node_kind kind, jb_node *left, jb_node *right);
/* `input` itself where `predicate` is NULL. */
jb_node *jb_new_filter(jb_query *query, jb_node *input, const jb_expr *predicate);
jb_node *jb_new_project(jb_query *query, jb_node *input, jb_exprs exprs, jb_attributes output);
jb_node *jb_new_join(jb_query *query, jb_join_type how, jb_node *left, jb_node *right,
                     const jb_expr *condition);
jb_node *jb_new_hint(jb_query *query, jb_node *input, jb_hint kind, const char *relation);
jb_node *jb_new_one_row(jb_query *query);
/* Without calls, until they are added. */
jb_node *jb_new_aggregate(jb_query *query, jb_node *input, jb_attributes keys);
void jb_add_call(jb_query *query, jb_node *aggregate, jb_aggregate_call call);
/* Returns the new attribute that it gives. */
const jb_attribute *jb_add_to_projection(jb_query *query, jb_node *projection, const jb_expr *expr);

/* An attribute with the value of `expr`: its own if it is a bare column, and otherwise a new one,
 * for which `*input` becomes a projection that adds it. */
const jb_attribute *jb_compute_attribute(jb_query *query, jb_node **input, const jb_expr *expr,
                                         const char *name);
/* The same for several, in one projection. Equal expressions share an attribute. */
jb_attributes jb_compute_attributes(jb_query *query, jb_node **input, jb_exprs exprs);

/* The expressions of a filter, a projection or a join, which may be replaced in place. */
jb_exprs jb_exprs_in(jb_node *node);
/* Gives a filter, a sort, a hint or a join all that its inputs now give. */
void jb_refresh_output(jb_query *query, jb_node *node);
/* Follows an attribute down to the scan whose column it passes on; NULL where it is computed. */
const jb_node *jb_scan_of(const jb_node *node, const jb_attribute **attribute);

/* Whether a row of that side is in the result even without a partner. */
static inline bool jb_preserves(jb_join_type how, jb_side side) {
    return how == JB_FULL_OUTER ||
           (side == JB_LEFT ? how == JB_LEFT_OUTER || how == JB_ANTI : how == JB_RIGHT_OUTER);
}

static inline bool jb_is_inner_join(const jb_node *node) {
    return node->kind == JB_JOIN_NODE && node->join.how == JB_INNER;
}
