/* Expressions as SQL, for plans and messages. */
#include "expr/typing.h"

#include "expr/type_facts.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_TEXT = 1000 };

static const struct {
    const char *before, *between, *after;
    int binding; /* an operand that binds less tightly gets parentheses; 0 for a function */
} spellings[] = {
    [JB_NEGATE_OP] = {"-", "", "", 7},
    [JB_ADD_OP] = {"", " + ", "", 5},
    [JB_SUBTRACT_OP] = {"", " - ", "", 5},
    [JB_MULTIPLY_OP] = {"", " * ", "", 6},
    [JB_DIVIDE_OP] = {"", " / ", "", 6},
    [JB_REMAINDER_OP] = {"", " % ", "", 6},
    [JB_ABS_OP] = {"abs(", "", ")", 0},
    [JB_ROUND_OP] = {"round(", ", ", ")", 0},
    [JB_COMPARE_OP] = {"", "", "", 4},
    [JB_AND_OP] = {"", " AND ", "", 2},
    [JB_OR_OP] = {"", " OR ", "", 1},
    [JB_NOT_OP] = {"NOT ", "", "", 3},
    [JB_IS_NULL_OP] = {"", "", " IS NULL", 4},
    [JB_IN_OP] = {"", ", ", ")", 4},
    [JB_LIKE_OP] = {"", " ESCAPE ", "", 4},
    [JB_CASE_OP] = {"CASE WHEN ", "", " END", 0},
    [JB_COALESCE_OP] = {"coalesce(", ", ", ")", 0},
    [JB_EXTRACT_OP] = {"(", "", ")", 0},
    [JB_SUBSTRING_OP] = {"substring(", ", ", ")", 0},
    [JB_LENGTH_OP] = {"length(", "", ")", 0},
    [JB_ONLY_ROW_OP] = {"only_row(", ", ", ")", 0},
    [JB_ROW_ID_OP] = {"row_id(", "", ")", 0},
    [JB_CAST_OP] = {"CAST(", "", "", 0},
    [JB_PARAMETER_OP] = {"scalar_subquery(", "", ")", 0},
    [JB_SUBQUERY_OP] = {"subquery(", ", ", ")", 0},
};

const char *jb_operator_text(jb_operator op) {
    static const char *const symbols[] = {
        [JB_LESS] = "<",        [JB_EQUAL] = "=",      [JB_GREATER] = ">",
        [JB_LESS_EQUAL] = "<=", [JB_NOT_EQUAL] = "<>", [JB_GREATER_EQUAL] = ">="};
    return symbols[op];
}

static void print_separator(FILE *out, const jb_expr *expr, size_t next) {
    if (expr->op == JB_COMPARE_OP)
        fprintf(out, " %s ", jb_operator_text(expr->comparison));
    else if (expr->op == JB_CASE_OP)
        fputs(next % 2 ? " THEN " : next + 1 < expr->operands.count ? " WHEN " : " ELSE ", out);
    else if (next == 1 && (expr->op == JB_IN_OP || expr->op == JB_LIKE_OP))
        fputs(expr->op == JB_IN_OP ? " IN (" : " LIKE ", out);
    else
        fputs(spellings[expr->op].between, out);
}

static void print_constant(FILE *out, jb_region *region, const jb_expr *expr) {
    jb_type type = expr->type;
    bool is_quoted = !expr->constant->is_null && (type.kind == JB_TEXT_TYPE || jb_is_instant(type));
    const char *prefix = !jb_is_instant(type)        ? ""
                         : type.kind == JB_DATE_TYPE ? "DATE "
                                                     : "TIMESTAMP ";
    const char *text = jb_constant_text(region, type, expr->constant);
    if (is_quoted)
        fprintf(out, "%s'%.*s'", prefix, LONGEST_TEXT, text);
    else
        fputs(text, out);
}

static void print(FILE *out, jb_region *region, const jb_expr *expr, int needed) {
    if (expr->op == JB_COLUMN_OP) {
        const char *qualifier = expr->attribute->qualifier;
        fprintf(out, "%s%s%s", qualifier ? qualifier : "", qualifier ? "." : "",
                expr->attribute->name);
        return;
    }
    if (expr->op == JB_CONSTANT_OP) {
        print_constant(out, region, expr);
        return;
    }
    int binding = spellings[expr->op].binding;
    bool is_enclosed = binding && binding < needed;
    fprintf(out, "%s%s%s", is_enclosed ? "(" : "",
            expr->op == JB_EXTRACT_OP ? jb_time_field_names[expr->field] : "",
            spellings[expr->op].before);
    for (size_t i = 0; i < expr->operands.count && ftell(out) <= LONGEST_TEXT; i++) {
        if (i > 0)
            print_separator(out, expr, i);
        print(out, region, expr->operands.items[i], binding + (i > 0 || expr->operands.count == 1));
    }
    if (expr->op == JB_CAST_OP)
        fprintf(out, " AS %s)", jb_type_text(expr->type).text);
    fprintf(out, "%s%s", spellings[expr->op].after, is_enclosed ? ")" : "");
}

const char *jb_expr_text(jb_region *region, const jb_expr *expr) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return "?";
    print(out, region, expr, 0);
    fclose(out);
    const char *kept = jb_shortened(region, text, LONGEST_TEXT);
    free(text);
    return kept;
}
