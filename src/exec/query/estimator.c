#include "exec/query/estimator.h"

#include "exec/filter_share.h"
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
        share->answer = jb_share_passing(known->statistics, table->schema,
                                         &(jb_filter){.predicate = predicate});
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
