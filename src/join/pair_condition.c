#include "join/pair_condition.h"

jb_status jb_pair_condition_open(jb_arena *arena, const jb_fetcher fetchers[JB_SIDES],
                                 jb_pair_condition *condition) {
    const jb_packing *packing = fetchers->packing;
    const jb_join *join = packing->join;
    *condition = (jb_pair_condition){0};
    if (!join->condition)
        return JB_OK;
    jb_attributes read = {0};
    jb_list_attributes(&condition->region, join->condition, &read);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        condition->wanted[side] = jb_want_nothing(arena, &fetchers[side]);
        JB_TRY(arena->status);
        for (size_t i = 0; i < read.count; i++) {
            const jb_column *column = jb_schema_find(join->schemas[side], read.items[i]->key);
            if (!column)
                continue;
            jb_want_column(&fetchers[side], column, &condition->wanted[side]);
            jb_schema_add(&condition->schema, column);
        }
    }
    condition->batch.lanes =
        jb_region_new(&condition->region, condition->schema.lanes, sizeof(void *));
    jb_evaluation evaluation = {&condition->region,  arena, fetchers->kernels, &condition->schema,
                                packing->batch_rows, 0};
    return jb_selector_open(&evaluation, join->condition, &condition->selector);
}

void jb_pair_condition_close(jb_pair_condition *condition) {
    jb_schema_free(&condition->schema);
    jb_region_free(&condition->region);
}

jb_status jb_test_condition(jb_pair_condition *condition, jb_fetcher fetchers[JB_SIDES],
                            const jb_pairs *pairs, jb_selection_vector *passing) {
    void **lane = condition->batch.lanes;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_wanted *wanted = &condition->wanted[side];
        const jb_batch *batch =
            jb_fetch(&fetchers[side], wanted, pairs->rows[side], pairs->picks[side], pairs->count);
        for (size_t i = 0; i < wanted->lane_count; i++)
            *lane++ = batch->lanes[wanted->lanes[i]];
        condition->batch.texts[side] = batch->texts[0];
    }
    condition->batch.rows = pairs->count;
    return jb_select(condition->selector, &condition->batch, passing);
}
