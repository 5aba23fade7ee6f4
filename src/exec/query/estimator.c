#include "exec/query/estimator.h"

#include "exec/estimate.h"
#include "exec/query/sample.h"
#include "expr/typing.h"

#include <math.h>
#include <string.h>

/* The planner asks the same many times, and a sample takes collectives. */
typedef struct jb_remembered {
    const void *question;
    double answer;
    struct jb_remembered *earlier;
} remembered;

static remembered *recall(jb_estimates *self, const void *question, bool *is_new) {
    remembered *known = self->answers;
    while (known && known->question != question)
        known = known->earlier;
    *is_new = !known;
    if (!known)
        known = self->answers = jb_region_copy(
            &self->region, &(remembered){question, -1, self->answers}, 1, sizeof *known);
    return known;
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
        (jb_term){.left = column->attribute->stored->name,
                  .right = (char *)jb_constant_text(j->region, value->type, value->constant),
                  .op = op,
                  .is_quoted = value->type.kind == JB_TEXT_TYPE};
    return true;
}

/* These give 1 for what statistics cannot judge. */
static double share_of_terms(const judge *j, const jb_condition *terms) {
    jb_filter filter = {0};
    double share = jb_filter_bind(terms, j->schema, &filter) == JB_OK
                       ? jb_share_passing(j->statistics, &filter)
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

/* A scalar subquery has not run yet. */
static double share_of_sample(jb_region *region, jb_relation *table, const jb_expr *predicate) {
    jb_exprs conjuncts = {0}, known = {0};
    jb_split_expr(region, JB_AND_OP, predicate, &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++)
        if (!jb_contains_op(conjuncts.items[i], JB_PARAMETER_OP))
            jb_add_expr(region, &known, conjuncts.items[i]);
    return known.count > 0
               ? jb_sampled_selectivity(table, jb_combine_exprs(region, JB_AND_OP, known))
               : -1;
}

static double selectivity(void *estimates, const jb_table_info *table, const jb_expr *predicate) {
    jb_estimates *self = estimates;
    const jb_table_knowledge *known = &self->tables[table->number];
    bool is_new = false;
    remembered *share = recall(self, predicate, &is_new);
    if (is_new && known->sampled)
        share->answer = share_of_sample(&self->region, known->sampled, predicate);
    else if (is_new && known->statistics)
        share->answer =
            share_of(&(judge){&self->region, known->statistics, table->schema}, predicate);
    return share->answer;
}

static double mean_bytes(void *estimates, const jb_table_info *table, const jb_column *column) {
    const jb_table_knowledge *known = &((jb_estimates *)estimates)->tables[table->number];
    const jb_column *measured =
        known->sampled ? jb_schema_find(known->sampled->schema, column->name) : NULL;
    return measured            ? measured->mean_bytes
           : known->statistics ? jb_mean_string_bytes(known->statistics, column->name)
                               : -1;
}

static double distinct(void *estimates, const jb_table_info *table, const jb_column *column) {
    jb_estimates *self = estimates;
    const jb_table_knowledge *known = &self->tables[table->number];
    for (size_t i = 0; known->statistics && i < known->statistics->count; i++)
        if (strcmp(known->statistics->columns[i].name, column->name) == 0)
            return (double)known->statistics->columns[i].distinct;
    bool is_new = false;
    remembered *count = recall(self, column, &is_new);
    if (is_new && known->sampled)
        count->answer = jb_sampled_distinct(known->sampled, column->name);
    return count->answer;
}

jb_estimator jb_estimator_of(jb_estimates *estimates) {
    return (jb_estimator){selectivity, mean_bytes, distinct, estimates};
}
