#include "exec/bloom_filter.h"

#include "base/numbers.h"
#include "comm/broadcast.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE = 1024, SAMPLED_TOGETHER = 8, PEEKED_ROWS = 64, SAMPLE_FILTER_WORDS = 4 * SAMPLE };
/* Where more match, the filter costs about as much as it saves. */
static const double highest_match_rate = 0.8;

typedef struct {
    uint64_t codes[SAMPLE]; /* sorted; 0 for none, so that key is never sampled */
    uint64_t is_found[SAMPLE / 64];
    uint64_t filter_words[SAMPLE_FILTER_WORDS];
    jb_key_filter filter;
} sample;

void jb_add_codes(const jb_kernels *kernels, void *filter, const jb_lookup *codes) {
    kernels->add_to_bloom(filter, codes);
}

static jb_status visit_codes(jb_scan *scan, jb_code_visitor *visit, void *self) {
    for (uint64_t first = 0; first < scan->input->rows;) {
        jb_rows rows;
        JB_TRY(jb_scan_ahead(scan, JB_FOR_ROUTING, &first, &rows));
        if (rows.count > 0)
            visit(scan->emitter->kernels, self,
                  &(jb_lookup){.codes = rows.key_words[0], .stride = 1, .count = rows.count});
    }
    return JB_OK;
}

static int by_value(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static size_t first_with(const sample *s, uint64_t code) {
    size_t at = 0;
    for (size_t half = SAMPLE / 2; half > 0; half /= 2)
        at += s->codes[at + half - 1] < code ? half : 0;
    return at;
}

static void find_sampled(const jb_kernels *kernels, void *self, const jb_lookup *lookup) {
    sample *s = self;
    const uint64_t *codes = lookup->codes;
    uint32_t kept[JB_PICKS_SIZE];
    for (size_t i = kernels->sieve_codes(&s->filter, codes, lookup->count, kept); i-- > 0;) {
        size_t at = first_with(s, codes[kept[i]]);
        if (s->codes[at] == codes[kept[i]])
            jb_set_bit(s->is_found, at);
    }
}

/* Fills this rank's share of the sample from places all over its rows. */
static jb_status take_sample(const jb_comm *comm, jb_scan *scan, sample *s) {
    size_t first = jb_share_start(SAMPLE, (size_t)comm->rank, (size_t)comm->size);
    size_t end = jb_share_start(SAMPLE, (size_t)comm->rank + 1, (size_t)comm->size);
    size_t places = jb_min(jb_divide_up(end - first, SAMPLED_TOGETHER),
                           jb_divide_up(scan->input->rows, PEEKED_ROWS));
    for (size_t place = 0; place < places; place++) {
        jb_rows rows;
        JB_TRY(jb_scan_peek(scan, jb_share_start(scan->input->rows, place, places) / 8 * 8,
                            PEEKED_ROWS, &rows, &(size_t){0}));
        for (size_t i = 0; i < jb_min(rows.count, SAMPLED_TOGETHER) && first < end; i++)
            s->codes[first++] = rows.key_words[0][i * jb_max(rows.count / SAMPLED_TOGETHER, 1)];
    }
    return JB_OK;
}

/* Collective. 0 where the sample is empty. */
static jb_status look_for_sample(jb_run *run, jb_side pruned, sample *s, double *rate) {
    const jb_comm *comm = run->session->comm;
    s->filter = (jb_key_filter){.words = s->filter_words, .word_count = SAMPLE_FILTER_WORDS};
    JB_TRY(jb_agree(comm, take_sample(comm, &run->scans[pruned], s)));
    jb_merge_bitmaps(comm, s->codes, SAMPLE);
    qsort(s->codes, SAMPLE, sizeof *s->codes, by_value);
    for (size_t i = 0; i < SAMPLE; i++)
        jb_bloom_add(&s->filter, s->codes[i]);
    JB_TRY(jb_agree(comm, visit_codes(&run->scans[jb_other_side(pruned)], find_sampled, s)));
    jb_merge_bitmaps(comm, s->is_found, JB_COUNT_OF(s->is_found));
    size_t taken = 0, found = 0;
    for (size_t i = 0; i < SAMPLE; i++) {
        taken += s->codes[i] != 0;
        found += s->codes[i] != 0 && jb_bit(s->is_found, first_with(s, s->codes[i]));
    }
    *rate = (double)found / (double)jb_max(taken, 1);
    return JB_OK;
}

/* Collective. */
static jb_status measure_match_rate(jb_run *run, jb_bloom_outcome *outcome) {
    sample *s = jb_new(1, sizeof *s);
    jb_status status = look_for_sample(run, outcome->pruned, s, &outcome->match_rate);
    free(s);
    return status;
}

/* Collective. 0 where there is no room for one that is of use. */
static uint64_t filter_bytes(const jb_step *step, jb_side pruned) {
    const jb_budget *budget = &step->session->budget;
    uint64_t room =
        jb_comm_min(step->session->comm, jb_min(budget->limit, 4 * jb_budget_free(budget)));
    return jb_bloom_filter_bytes(step->final.workload.rows[jb_other_side(pruned)], room);
}

jb_status jb_reconsider_broadcast(jb_step *step, jb_filtering filterings[JB_SIDES]) {
    jb_decision *final = &step->final;
    jb_plan at_best = final->plan;
    jb_side pruned = jb_other_side(at_best.build_side);
    if (!jb_prefer_filtered_shuffle(&step->policy, &final->workload, 0, &at_best) ||
        filter_bytes(step, pruned) == 0)
        return JB_OK;
    jb_meter_enter(&step->session->meter, JB_PHASE_BLOOM);
    step->bloom = (jb_bloom_outcome){"too many rows match for a shuffle to beat the broadcast",
                                     .pruned = pruned};
    jb_arena arena = {.budget = &step->session->budget};
    jb_run run;
    jb_status status = jb_run_open(step, filterings, (jb_sink){0}, &arena, &run);
    if (status == JB_OK)
        status = measure_match_rate(&run, &step->bloom);
    jb_arena_release(&arena);
    jb_run_close(&run);
    if (status == JB_OK && step->bloom.match_rate <= highest_match_rate)
        (void)jb_prefer_filtered_shuffle(&step->policy, &final->workload, step->bloom.match_rate,
                                         &final->plan);
    return status;
}

static jb_side side_to_prune(const jb_step *step) {
    const jb_policy *policy = &step->policy;
    if (policy->bloom == JB_BLOOM_ON || policy->calibration)
        return jb_other_side(jb_smaller_side(&step->measured));
    bool is_filtered[JB_SIDES];
    uint64_t scanned[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        is_filtered[side] = !jb_passes_all(&step->join->filters[side]);
        scanned[side] =
            (uint64_t)((double)step->inputs[side]->total_rows * jb_carried_bytes(step->join, side));
    }
    return jb_pruned_by_rules(&step->measured, is_filtered, scanned);
}

static bool pays(const jb_step *step, jb_side pruned, double passing_share) {
    const jb_calibration *calibration = step->policy.calibration;
    const jb_decision *final = &step->final;
    return step->policy.bloom == JB_BLOOM_ON || !calibration ||
           jb_predict_with_bloom(calibration, &final->workload, final->plan.strategy, pruned,
                                 passing_share) < jb_predict_seconds(calibration, &final->workload,
                                                                     final->plan.strategy,
                                                                     final->plan.build_side);
}

/* Collective. */
static jb_status build(jb_run *run, jb_arena *arena) {
    jb_bloom_outcome *outcome = &run->step->bloom;
    jb_key_filter *filter = &run->scans[outcome->pruned].bloom_filter;
    jb_key_filter built = {jb_take_zeroed(arena, outcome->bytes, 1),
                           outcome->bytes / sizeof *built.words, .is_exact = false};
    JB_TRY(jb_agree(
        run->session->comm,
        built.words ? visit_codes(&run->scans[jb_other_side(outcome->pruned)], jb_add_codes, &built)
                    : arena->status));
    jb_merge_bitmaps(run->session->comm, built.words, built.word_count);
    *filter = built;
    outcome->false_positive_rate = jb_false_positive_rate(filter);
    return JB_OK;
}

jb_status jb_prepare_bloom_filter(jb_run *run, jb_arena *arena) {
    jb_step *step = run->step;
    jb_strategy strategy = step->final.plan.strategy;
    jb_side pruned = side_to_prune(step);
    if (step->policy.bloom == JB_BLOOM_OFF || !jb_needs_equality(strategy) ||
        jb_broadcasts(strategy) || pruned == JB_SIDES)
        return JB_OK;
    jb_bloom_outcome *outcome = &step->bloom;
    bool has_sampled = outcome->reason;
    *outcome = (jb_bloom_outcome){"it would not pay even if no row matched", .pruned = pruned,
                                  .match_rate = has_sampled ? outcome->match_rate : NAN};
    if (!pays(step, pruned, 0))
        return JB_OK;
    jb_meter_enter(&run->session->meter, JB_PHASE_BLOOM);
    uint64_t bytes = filter_bytes(step, pruned);
    outcome->reason = "one that is of use would take too much of the memory limit";
    if (bytes == 0)
        return JB_OK;
    JB_TRY(has_sampled ? JB_OK : measure_match_rate(run, outcome));
    bool drops_few = outcome->match_rate > highest_match_rate;
    outcome->is_used = !drops_few && pays(step, pruned, outcome->match_rate);
    outcome->reason = drops_few                           ? "nearly all rows match"
                      : !outcome->is_used                 ? "the predicted time is lower without it"
                      : step->policy.bloom == JB_BLOOM_ON ? "it was asked for"
                      : step->policy.calibration
                          ? "the predicted time is lower with it"
                          : "by Spark's rule, for a small filtered side and a very large other one";
    outcome->bytes = outcome->is_used ? bytes : 0;
    return outcome->is_used ? build(run, arena) : JB_OK;
}

void jb_finish_bloom_filter(jb_run *run) {
    jb_bloom_outcome *outcome = &run->step->bloom;
    if (outcome->is_used)
        outcome->dropped_rows =
            jb_comm_sum(run->session->comm, run->scans[outcome->pruned].ruled_out_rows);
}
