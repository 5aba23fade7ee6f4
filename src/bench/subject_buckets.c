#include "bench/subject_buckets.h"

#include "exec/buckets/in_place.h"
#include "exec/buckets/placing.h"

/* Without any where they are of no use to this join. */
static jb_bucketing buckets_of(const jb_subject *subject, jb_side side) {
    const jb_source *source = subject->sources[side];
    const jb_join *join = &subject->join;
    jb_bucketing buckets = {.count = subject->settings->buckets};
    for (size_t i = 0; i < join->term_count && buckets.key_count < JB_MOST_BUCKET_KEYS; i++)
        if (join->terms[i].op == JB_EQUAL)
            buckets.keys[buckets.key_count++] = join->terms[i].columns[side]->name;
    if (buckets.count == 0 && subject->tables[side].total_rows == source->rows)
        buckets = source->buckets;
    const jb_column *keys[JB_MOST_BUCKET_KEYS];
    for (size_t i = 0; i < buckets.key_count; i++)
        keys[i] = jb_schema_find(&source->schema, buckets.keys[i]);
    return buckets.key_count > 0 && jb_joins_by(join, side, keys, buckets.key_count)
               ? buckets
               : (jb_bucketing){0};
}

void jb_expect_buckets(jb_subject *subject) {
    jb_workload *workload = &subject->step.initial.workload;
    uint64_t left = buckets_of(subject, JB_FACT).count, right = buckets_of(subject, JB_DIM).count;
    workload->is_placed[JB_FACT] = left >= workload->ranks;
    workload->is_placed[JB_DIM] = right >= workload->ranks;
    workload->joins_in_place = left == right && left >= workload->ranks;
}

jb_status jb_place_tables(jb_subject *subject) {
    jb_step *step = &subject->step;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_bucketing buckets = buckets_of(subject, side);
        if (subject->settings->buckets > 0 && buckets.count == 0)
            return jb_fail(JB_USAGE,
                           "--buckets needs equalities of up to %d columns that are stored alike, "
                           "and without very long strings",
                           JB_MOST_BUCKET_KEYS);
        if (subject->settings->buckets > 0 && buckets.count < step->initial.workload.ranks)
            return jb_fail(JB_USAGE, "--buckets must be at least the number of ranks");
        if (buckets.count > 0)
            JB_TRY(subject->settings->buckets
                       ? jb_make_buckets(&subject->tables[side], buckets,
                                         &subject->bucket_layouts[side])
                       : jb_place_buckets(&subject->tables[side], &subject->bucket_layouts[side]));
    }
    jb_describe_placement(&subject->join, step->inputs, &step->initial.workload);
    jb_choose_holdings(step, subject->settings->reuse);
    return JB_OK;
}
