#include "bench/prediction.h"

#include "bench/crossing.h"
#include "bench/extrapolation.h"
#include "bench/plan_record.h"
#include "files/json_file.h"

#include <math.h>
#include <stdlib.h>

/* The crossing is sought on a finer grid of sizes than the record keeps. */
enum { STEPS_IN_DOUBLING = 8, SMALLEST_DIM = 1024, LARGEST_DIM_TIMES_FACT = 4 };
static const uint64_t least_largest_dim = JB_GIB;

/* Two predicted times closer than this ratio are too close to call. */
static const double usual_tolerance = 1.3;

typedef struct {
    jb_subject *subject;
    uint64_t dim_row_bytes;
    size_t sizes;
    double tolerance;
} predictor;

typedef struct {
    double seconds[JB_COSTED_STRATEGIES]; /* infinite where it does not fit */
} times;

static double size_at(size_t step) {
    return SMALLEST_DIM * exp2((double)step / STEPS_IN_DOUBLING);
}

static void plan_with(jb_subject *subject, const jb_planned_job *job, uint64_t dim_rows) {
    const uint64_t rows[JB_SIDES] = {job->fact_rows, dim_rows};
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        subject->tables[side].total_rows = subject->step.initial.workload.rows[side] = rows[side];
    jb_subject_plan_for(subject, job->ranks, job->nodes);
}

static times times_at(const predictor *p, const jb_planned_job *job, double dim_bytes) {
    const jb_workload *workload = &p->subject->step.initial.workload;
    plan_with(p->subject, job, (uint64_t)ceil(dim_bytes / (double)p->dim_row_bytes));
    times at;
    for (jb_strategy strategy = 0; jb_needs_equality(strategy); strategy++)
        at.seconds[strategy] =
            jb_predict_footprint(workload, strategy, JB_DIM).fits
                ? jb_predict_seconds(&p->subject->settings->calibration, workload, strategy, JB_DIM)
                : INFINITY;
    return at;
}

static jb_interval timing_of(const predictor *p, double seconds) {
    return (jb_interval){seconds, seconds / sqrt(p->tolerance), seconds * sqrt(p->tolerance)};
}

static json_t *size_json(double bytes) {
    return isfinite(bytes) ? jb_json_count((uint64_t)bytes) : json_null();
}

/* Against the faster of two shuffles, which may be the same one. */
static json_t *crossing_json(const predictor *p, const times *curve, jb_strategy one,
                             jb_strategy other) {
    jb_duel *duels = jb_new(p->sizes, sizeof *duels);
    for (size_t i = 0; i < p->sizes; i++)
        duels[i] = (jb_duel){size_at(i), timing_of(p, curve[i].seconds[JB_BROADCAST_HASH]),
                             timing_of(p, fmin(curve[i].seconds[one], curve[i].seconds[other]))};
    jb_crossing crossing = jb_find_crossing(duels, p->sizes);
    const char *outcome = crossing.wins == 0                             ? "never_wins"
                          : crossing.wins == p->sizes                    ? "always_wins"
                          : isinf(duels[crossing.wins].broadcast.median) ? "wins_while_it_fits"
                                                                         : "crosses";
    free(duels);
    return json_pack("{s:s, s:o, s:o, s:o}", "outcome", outcome, "bytes", size_json(crossing.bytes),
                     "low", size_json(crossing.low), "high", size_json(crossing.high));
}

static json_t *curves_json(const predictor *p, const times *curve) {
    json_t *curves = json_object();
    for (jb_strategy strategy = 0; jb_needs_equality(strategy); strategy++) {
        json_t *seconds = json_array();
        for (size_t i = 0; i < p->sizes; i += STEPS_IN_DOUBLING)
            json_array_append_new(seconds, jb_json_real(curve[i].seconds[strategy]));
        json_object_set_new(curves, jb_strategy_names[strategy], seconds);
    }
    return curves;
}

static json_t *job_json(const predictor *p, const jb_planned_job *job) {
    jb_subject *subject = p->subject;
    times *curve = jb_new(p->sizes, sizeof *curve);
    for (size_t i = 0; i < p->sizes; i++)
        curve[i] = times_at(p, job, size_at(i));

    plan_with(subject, job, subject->settings->data.rows[JB_DIM]);
    json_t *strategies = json_object();
    for (jb_strategy strategy = 0; jb_needs_equality(strategy); strategy++)
        json_object_set_new(strategies, jb_strategy_names[strategy],
                            jb_strategy_prediction(
                                subject, &(jb_plan){.strategy = strategy, .build_side = JB_DIM}));
    json_t *json =
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:{s:o, s:o, s:o}, s:o, s:o}", "ranks",
                  (json_int_t)job->ranks, "nodes", (json_int_t)job->nodes, "memory_limit",
                  (json_int_t)subject->step.initial.workload.memory_limit, "fact_rows",
                  (json_int_t)job->fact_rows, "strategies", strategies, "crossings", "best_shuffle",
                  crossing_json(p, curve, JB_SORT_MERGE, JB_SHUFFLE_HASH), "sort_merge",
                  crossing_json(p, curve, JB_SORT_MERGE, JB_SORT_MERGE), "shuffle_hash",
                  crossing_json(p, curve, JB_SHUFFLE_HASH, JB_SHUFFLE_HASH), "seconds_by_size",
                  curves_json(p, curve), "extrapolated", jb_extrapolations(subject));
    free(curve);
    return json;
}

/* All jobs get the same sizes, so that their times make one map. */
static size_t count_sizes(const jb_data_spec *data, const jb_planned_job *jobs, size_t count) {
    uint64_t largest = least_largest_dim;
    for (size_t i = 0; i < count; i++)
        largest = jb_max(largest, LARGEST_DIM_TIMES_FACT * jobs[i].fact_rows *
                                      jb_generated_row_bytes(data, JB_FACT));
    largest = jb_min(largest, JB_MAX_ROWS * jb_generated_row_bytes(data, JB_DIM) / 2);
    return (size_t)STEPS_IN_DOUBLING * jb_bits_for(largest / SMALLEST_DIM) + 1;
}

json_t *jb_prediction_record(jb_subject *subject, const jb_planned_job *jobs, size_t count) {
    const jb_settings *settings = subject->settings;
    const jb_calibration *calibration = &settings->calibration;
    predictor p = {.subject = subject,
                   .dim_row_bytes = jb_generated_row_bytes(&settings->data, JB_DIM),
                   .sizes = count_sizes(&settings->data, jobs, count),
                   .tolerance = fmax(usual_tolerance, settings->fit.worst_ratio)};
    json_t *sizes = json_array(), *predicted = json_array();
    for (size_t i = 0; i < p.sizes; i += STEPS_IN_DOUBLING)
        json_array_append_new(sizes, size_json(size_at(i)));
    for (size_t i = 0; i < count; i++)
        json_array_append_new(predicted, job_json(&p, &jobs[i]));
    return json_pack("{s:i, s:s, s:b, s:O, s:{s:I, s:I, s:b}, s:o, s:o, s:I, s:I, s:o, s:o}",
                     "format", JB_RECORD_FORMAT, "kind", "prediction", "predicted", true, "config",
                     settings->config, "calibration", "ranks", (json_int_t)calibration->ranks,
                     "nodes", (json_int_t)calibration->nodes, "simulated",
                     calibration->is_simulated, "network", jb_network_json(settings), "tolerance",
                     jb_json_real(p.tolerance), "fact_row_bytes",
                     (json_int_t)jb_generated_row_bytes(&settings->data, JB_FACT), "dim_bytes",
                     (json_int_t)settings->data.rows[JB_DIM] * (json_int_t)p.dim_row_bytes,
                     "dim_sizes", sizes, "jobs", predicted);
}
