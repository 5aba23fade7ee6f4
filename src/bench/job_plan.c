#include "bench/job_plan.h"

#include "bench/comparison.h"
#include "bench/extrapolation.h"
#include "bench/plan_record.h"
#include "comm/launch.h"
#include "files/json_file.h"

#include <math.h>

/* A calibration times no file system and no launcher, so a time limit assumes these. */
static const double node_file_rate = 100e6, most_file_rate = 2e9, start_seconds = 120,
                    time_margin = 2;

static jb_status add_points(jb_job_plan *plan, jb_subject *subject, uint64_t count) {
    jb_subject_plan_for(subject, jb_job_ranks(plan), plan->nodes);
    if (plan->knows_memory)
        JB_TRY(jb_check_memory_limit(&subject->step));
    plan->memory_limit = subject->step.initial.workload.memory_limit;
    plan->calibrated_ranks = subject->settings->calibration.ranks;
    plan->lacks_network = jb_lacks_network(subject);
    plan->points += count;
    return JB_OK;
}

/* A table is read for each run where it is streamed, or where a shuffle overwrites it. */
static double bytes_read(const jb_subject *subject, jb_strategy strategy, uint64_t runs) {
    double bytes = 0;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_holding holding = subject->tables[side].holding;
        bool rereads = holding == JB_STREAMED || (holding == JB_REUSED && !jb_broadcasts(strategy));
        bytes += (double)subject->estimates[side].whole_bytes * (rereads ? (double)runs : 0);
    }
    return bytes;
}

static void add_loads(jb_job_plan *plan, const jb_subject *subject, uint64_t count) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        plan->file_bytes += (double)count * (double)subject->estimates[side].whole_bytes;
}

static void add_runs(jb_job_plan *plan, const jb_subject *subject, jb_strategy strategy,
                     jb_side side, uint64_t runs) {
    const jb_workload *workload = &subject->step.initial.workload;
    const jb_calibration *calibration = &subject->settings->calibration;
    jb_footprint footprint = jb_predict_footprint(workload, strategy, side);
    if (!footprint.fits) {
        plan->unfit_strategies++;
        plan->rank_memory =
            jb_max(plan->rank_memory, jb_min(workload->input_bytes, plan->memory_limit));
        return;
    }
    plan->runs += runs;
    plan->rank_memory = jb_max(plan->rank_memory, footprint.memory);
    plan->spill_bytes = jb_max(plan->spill_bytes, footprint.spilled);
    plan->file_bytes +=
        bytes_read(subject, strategy, runs) + 2 * (double)footprint.spilled * (double)runs;
    plan->join_seconds +=
        calibration->ranks && jb_needs_equality(strategy)
            ? (double)runs * jb_predict_seconds(calibration, workload, strategy, side)
            : NAN;
}

static jb_plan expected_plan(const jb_step *step) {
    jb_situation expected =
        jb_measured_situation(&step->policy, &step->initial.workload, step->policy.estimated.bytes);
    return jb_final_plan(&step->policy, &step->initial.plan, &step->initial.workload, &expected);
}

jb_status jb_plan_run(jb_job_plan *plan, jb_subject *subject, uint64_t runs) {
    JB_TRY(add_points(plan, subject, 1));
    jb_plan pick = expected_plan(&subject->step);
    add_loads(plan, subject, 1);
    add_runs(plan, subject, pick.strategy, pick.build_side, runs);
    return JB_OK;
}

jb_status jb_plan_comparisons(jb_job_plan *plan, jb_subject *subject, bool in_sweep,
                              uint64_t count) {
    JB_TRY(add_points(plan, subject, count));
    jb_plan pick = expected_plan(&subject->step);
    add_loads(plan, subject, count);
    const jb_situation *sizes = &subject->step.policy.estimated;
    uint64_t runs = count * (subject->settings->repeat + 1);
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++) {
        if (!jb_is_compared(subject, strategy))
            continue;
        add_runs(plan, subject, strategy, jb_compared_side(&pick, sizes, strategy, in_sweep), runs);
        if (in_sweep && jb_times_fact_broadcast(&pick, sizes, strategy))
            add_runs(plan, subject, strategy, JB_FACT, runs);
    }
    return JB_OK;
}

static json_t *predicted_json(const jb_job_plan *plan) {
    bool is_timed = plan->calibrated_ranks && isfinite(plan->join_seconds);
    double join_seconds = is_timed ? plan->join_seconds : NAN;
    double file_seconds =
        plan->file_bytes / fmin(node_file_rate * (double)plan->nodes, most_file_rate);
    double limit = 60 * ceil((start_seconds + time_margin * (join_seconds + file_seconds)) / 60);
    uint64_t node_memory = plan->ranks_per_node * (plan->rank_memory + JB_MEMORY_OVERHEAD);
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:b, s:b, s:o?, s:o, s:f, s:o, s:o}", "points",
                     (json_int_t)plan->points, "runs", (json_int_t)plan->runs, "unfit_strategies",
                     (json_int_t)plan->unfit_strategies, "memory_per_node", (json_int_t)node_memory,
                     "spill_per_node", (json_int_t)jb_divide_up(plan->spill_bytes, plan->nodes),
                     "shared_scratch", (json_int_t)plan->scratch_bytes, "assumes_this_machine",
                     !plan->knows_memory, "lacks_network", plan->lacks_network, "calibrated_ranks",
                     plan->calibrated_ranks ? jb_json_count(plan->calibrated_ranks) : NULL,
                     "join_seconds", jb_json_real(join_seconds), "file_seconds", file_seconds,
                     "time_limit", jb_json_real(limit), "node_hours",
                     jb_json_real(limit / 3600 * (double)plan->nodes));
}

json_t *jb_job_plan_record(const jb_job_plan *plan, const json_t *config) {
    /* As a --config, the record then runs the job that it describes. */
    json_t *of_the_job = json_deep_copy(config);
    json_object_set_new(of_the_job, "plan-for", json_null());
    return json_pack("{s:i, s:s, s:o, s:I, s:I, s:I, s:o}", "format", JB_RECORD_FORMAT, "kind",
                     "job_plan", "config", of_the_job, "ranks", (json_int_t)jb_job_ranks(plan),
                     "nodes", (json_int_t)plan->nodes, "memory_limit",
                     (json_int_t)plan->memory_limit, "predicted", predicted_json(plan));
}
