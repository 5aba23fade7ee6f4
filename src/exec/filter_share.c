#include "exec/filter_share.h"

#include "expr/typing.h"

#include <math.h>
#include <string.h>

/* Statistics of a decimal's doubles, say, cannot judge a filter on its unscaled integers. */
static double share_of_comparisons(const jb_table_statistics *statistics, const jb_filter *filter) {
    for (size_t i = 0; i < filter->count; i++) {
        const jb_column *column = filter->terms[i].columns[0];
        for (size_t c = 0; c < statistics->count; c++)
            if (statistics->columns[c].kind != column->kind &&
                strcmp(statistics->columns[c].name, column->name) == 0)
                return 1;
    }
    return jb_filter_selectivity(statistics, &filter->as_text);
}

typedef struct {
    jb_region *region;
    const jb_table_statistics *statistics;
    const jb_schema *schema;
} judge;

static bool add_term(const judge *j, const jb_expr *column, jb_operator op, const jb_expr *value,
                     jb_condition *terms) {
    if (column->op != JB_COLUMN_OP || value->op != JB_CONSTANT_OP || value->constant->is_null)
        return false;
    terms->terms = jb_region_grow(j->region, terms->terms, terms->count, sizeof *terms->terms);
    terms->terms[terms->count++] =
        (jb_term){.left = (char *)column->attribute->name,
                  .right = (char *)jb_constant_text(j->region, value->type, value->constant),
                  .op = op,
                  .is_quoted = value->type.kind == JB_TEXT_TYPE};
    return true;
}

/* These give 1 for what statistics cannot judge. */
static double share_of_terms(const judge *j, const jb_condition *terms) {
    jb_filter filter = {0};
    double share = jb_filter_bind(terms, j->schema, &filter) == JB_OK
                       ? share_of_comparisons(j->statistics, &filter)
                       : 1;
    jb_filter_free(&filter);
    return share;
}

static double share_of(const judge *j, const jb_expr *predicate) {
    const jb_expr *const *operands = predicate->operands.items;
    jb_condition terms = {0};
    double share = 0;
    if (predicate->op == JB_NOT_OP) {
        share = share_of(j, operands[0]);
        return share < 1 ? 1 - share : 1;
    }
    if (predicate->op == JB_OR_OP || predicate->op == JB_IN_OP) {
        for (size_t i = predicate->op == JB_IN_OP; i < predicate->operands.count && share < 1;
             i++, terms = (jb_condition){0})
            share += predicate->op == JB_OR_OP ? share_of(j, operands[i])
                     : add_term(j, operands[0], JB_EQUAL, operands[i], &terms)
                         ? share_of_terms(j, &terms)
                         : 1;
        return fmin(share, 1);
    }
    jb_exprs conjuncts = {0};
    jb_split_expr(j->region, JB_AND_OP, predicate, &conjuncts);
    share = 1;
    for (size_t i = 0; i < conjuncts.count; i++) {
        const jb_expr *conjunct = conjuncts.items[i];
        operands = conjunct->operands.items;
        if (conjunct->op == JB_COMPARE_OP &&
            !add_term(j, operands[0], conjunct->comparison, operands[1], &terms))
            add_term(j, operands[1], jb_mirror(conjunct->comparison), operands[0], &terms);
        else if (conjunct->op != JB_COMPARE_OP && conjunct != predicate)
            share *= share_of(j, conjunct);
    }
    return share * share_of_terms(j, &terms);
}

double jb_share_passing(const jb_table_statistics *statistics, const jb_schema *schema,
                        const jb_filter *filter) {
    jb_region region = {0};
    double share = filter->predicate
                       ? share_of(&(judge){&region, statistics, schema}, filter->predicate)
                       : share_of_comparisons(statistics, filter);
    jb_region_free(&region);
    return share;
}
