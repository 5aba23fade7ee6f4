/* Builds expressions by Spark's ANSI rules: checks the operands' types, adds the casts that make
 * them agree, and folds what is constant. A failure is JB_USAGE, with a message that names the
 * types; the caller adds the place. */
#pragma once

#include "expr/expression.h"

/* Any op from JB_NEGATE_OP on, but those that follow. */
jb_status jb_make_call(jb_region *region, jb_op op, jb_exprs given, const jb_expr **call);
jb_status jb_make_comparison(jb_region *region, const jb_expr *left, jb_operator op,
                             const jb_expr *right, const jb_expr **comparison);
jb_status jb_make_extract(jb_region *region, jb_time_field field, const jb_expr *time,
                          const jb_expr **part);
/* Gives `value` itself where it has that type. A cast of constant text makes a typed literal. */
jb_status jb_make_cast(jb_region *region, const jb_expr *value, jb_type type, const jb_expr **cast);
/* An unsigned literal: 12 is an integer, 1.25 a decimal, and 1e3 a double. */
jb_status jb_make_number(jb_region *region, const char *text, const jb_expr **number);

/* Makes a bare NULL a boolean, and refuses any other type. */
jb_status jb_expect_condition(jb_region *region, const jb_expr **condition);

/* Parts of the above. The first sets the type of a call, and may replace its operands. The second
 * checks the size of a typed one, and folds it. */
jb_status jb_type_arithmetic(jb_region *region, jb_expr *call);
jb_status jb_finish_expr(jb_region *region, jb_expr expr, const jb_expr **made);

/* For a tree whose operands were replaced: folds it again. */
const jb_expr *jb_fold(jb_region *region, const jb_expr *expr);
/* Whether ordinary values make it an error, as a divisor of 0 does, so that it must not meet rows
 * that the query keeps from it. Overflow does not count. */
bool jb_can_fail(const jb_expr *expr);

/* As SQL, cut short after 1,000 bytes. */
const char *jb_operator_text(jb_operator op);
const char *jb_expr_text(jb_region *region, const jb_expr *expr);
