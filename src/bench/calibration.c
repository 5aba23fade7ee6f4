#include "bench/calibration.h"

#include "base/units.h"
#include "bench/loaded_join.h"
#include "bench/trial.h"
#include "comm/launch.h"
#include "comm/links.h"
#include "exec/shuffle/sizes.h"
#include "source/generator.h"

#include <math.h>

/* Sizes step by 3, so that they fall between the powers of two that people sweep. */
enum { SMALLEST_TABLE = 20 * 1024, SIZE_STEP = 3, REPEATS = 3 };
static const uint64_t largest_table = 512 * JB_MIB, largest_fact_per_rank = 96 * JB_MIB;
static const uint64_t payload_columns[JB_COSTED_WIDTHS] = {1, 6};

/* A slow machine gets shorter curves, not a longer wait. */
static const double seconds_per_curve = 6, seconds_per_link = 0.3;

typedef struct {
    jb_job *job;
    const jb_settings *settings;
    jb_comm node; /* kernels are timed within each node, with all its ranks at work */
    jb_calibration *calibration;
} calibrator;

static jb_status time_link(const calibrator *c, bool broadcast, uint64_t bytes, double *least) {
    const jb_comm *comm = &c->job->comm;
    jb_budget *budget = &c->job->budget;
    jb_engine engine = jb_make_engine(c->job, comm, c->settings, NULL);
    uint64_t slot = jb_min(jb_slot_bytes(&engine, budget->limit), bytes);
    *least = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        double seconds = 0;
        JB_TRY(broadcast ? jb_time_broadcast(comm, budget, bytes, &seconds)
                         : jb_time_all_to_all(comm, budget, bytes, slot, &seconds));
        *least = fmin(*least, seconds);
    }
    return JB_OK;
}

static jb_status measure_link(const calibrator *c, bool broadcast, jb_link_cost *link) {
    double ranks = c->job->comm.size, shortest = 0, seconds = 0;
    uint64_t bytes = 8 * (uint64_t)ranks;
    JB_TRY(time_link(c, broadcast, bytes, &shortest));
    for (bytes = JB_MIB / 4; seconds < seconds_per_link / 4 &&
                             bytes < jb_min(64 * JB_MIB, c->job->budget.limit / 16);) {
        bytes *= 4;
        JB_TRY(time_link(c, broadcast, bytes, &seconds));
    }
    double received = broadcast ? (double)bytes * (ranks - 1) / ranks : (double)bytes;
    link->latency = broadcast ? shortest / ranks : shortest;
    link->per_byte = ranks > 1 ? fmax(0, seconds - shortest) / received : 0;
    return JB_OK;
}

/* Other work on the machine only ever adds time, and one such spike would bend a whole curve. */
static const jb_timed_run *fastest_run(const jb_trial *trial) {
    const jb_timed_run *fastest = trial->runs;
    for (size_t i = 1; i < trial->run_count; i++)
        fastest = trial->runs[i].seconds < fastest->seconds ? &trial->runs[i] : fastest;
    return fastest;
}

/* Shares each phase among the rows that go through it. Time in MPI is left to the links. */
static jb_cost_point cost_of(const calibrator *c, const jb_trial *trial, double build_rows,
                             double probe_rows) {
    double seconds[JB_PHASES];
    const jb_meter *meter = &fastest_run(trial)->meter;
    MPI_Allreduce(meter->seconds, seconds, JB_PHASES, MPI_DOUBLE, MPI_SUM, c->node.all);
    double ranks = c->node.size;
    double per_row =
        (seconds[JB_PHASE_PARTITION] + seconds[JB_PHASE_SORT] + seconds[JB_PHASE_WAIT]) /
        (build_rows + probe_rows);
    return (jb_cost_point){
        .per_build_row = (per_row + seconds[JB_PHASE_BUILD] / build_rows) / ranks,
        .per_probe_row =
            (per_row + (seconds[JB_PHASE_PROBE] + seconds[JB_PHASE_MERGE]) / probe_rows) / ranks};
}

static jb_status time_strategy(const calibrator *c, jb_engine *engine, jb_strategy strategy,
                               jb_cost_point *point) {
    double ranks = c->node.size;
    jb_policy policy = {.estimated = {.has_equality = true}};
    jb_order order = {.policy = &policy,
                      .workload = {.ranks = (uint64_t)c->node.size,
                                   .nodes = 1,
                                   .sharers = 1,
                                   .memory_limit = c->job->budget.limit}};
    jb_describe_rows(engine->query, &order.workload);
    jb_trial trial;
    jb_trial_open(&order, &trial);
    jb_trial_force(&trial, strategy, JB_DIM);
    jb_status status = JB_OK;
    /* Long runs are steady, and short ones cheap to repeat. */
    while (status == JB_OK && trial.run_count <= REPEATS &&
           (trial.run_count < 2 || fastest_run(&trial)->seconds < 0.1))
        status = jb_trial_run(engine, &trial);
    if (status == JB_OK) {
        double build_rows =
            (double)engine->inputs[JB_DIM].total_rows / (jb_broadcasts(strategy) ? 1 : ranks);
        *point = cost_of(c, &trial, build_rows, (double)engine->inputs[JB_FACT].total_rows / ranks);
    }
    jb_trial_close(&trial);
    return status;
}

static jb_status generate_input(const calibrator *c, const jb_data_spec *spec, jb_side side,
                                jb_engine *engine) {
    jb_input *input = &engine->inputs[side];
    *input = jb_input_slice(&c->node, engine->query->schemas[side], NULL, spec->rows[side],
                            engine->budget);
    JB_TRY(jb_input_reserve(input));
    jb_generate_rows(spec, side, input->first_row, &input->held);
    return JB_OK;
}

static uint64_t fact_bytes_per_rank(const calibrator *c) {
    return jb_min(largest_fact_per_rank, c->job->budget.limit / 8);
}

/* Adds a point to the curve of the broadcast, or to those of both shuffles. */
static jb_status measure_size(const calibrator *c, const jb_query *query, jb_data_spec spec,
                              size_t width, bool broadcast, uint64_t table_bytes) {
    uint64_t row_bytes = c->calibration->row_bytes[width], ranks = (uint64_t)c->node.size;
    spec.rows[JB_FACT] = fact_bytes_per_rank(c) / row_bytes * ranks;
    spec.rows[JB_DIM] = table_bytes / row_bytes * (broadcast ? 1 : ranks);
    jb_engine engine = jb_make_engine(c->job, &c->node, c->settings, query);
    jb_status status = generate_input(c, &spec, JB_FACT, &engine);
    status = jb_agree(&c->job->comm,
                      status == JB_OK ? generate_input(c, &spec, JB_DIM, &engine) : status);
    for (jb_strategy strategy = 0; status == JB_OK && strategy < (jb_strategy)JB_COSTED_STRATEGIES;
         strategy++) {
        if (jb_broadcasts(strategy) != broadcast)
            continue;
        jb_cost_point point = {0};
        status = jb_agree(&c->job->comm, time_strategy(c, &engine, strategy, &point));
        jb_cost_curve *curve = &c->calibration->curves[strategy][width];
        point.table_bytes = (double)table_bytes;
        curve->points[curve->count++] = point;
    }
    jb_input_free(&engine.inputs[JB_FACT]);
    jb_input_free(&engine.inputs[JB_DIM]);
    return status;
}

/* A larger table is never quicker to probe, so a point above the next one was disturbed. */
static void level_spikes(jb_cost_curve *curve) {
    for (size_t i = curve->count; i > 1; i--)
        curve->points[i - 2].per_probe_row =
            fmin(curve->points[i - 2].per_probe_row, curve->points[i - 1].per_probe_row);
}

static jb_status measure_curves(const calibrator *c, const jb_query *query,
                                const jb_data_spec *spec, size_t width, bool broadcast) {
    uint64_t largest =
        jb_min(broadcast ? largest_table : largest_table / 2, c->job->budget.limit / 8);
    double start = jb_now();
    /* Below this a shuffle's time is all the fact table's. */
    uint64_t smallest = (uint64_t)SMALLEST_TABLE * (broadcast ? 1 : SIZE_STEP * SIZE_STEP);
    for (uint64_t bytes = smallest; bytes <= largest; bytes *= SIZE_STEP) {
        double before = jb_now();
        JB_TRY(measure_size(c, query, *spec, width, broadcast, bytes));
        double fact = (double)fact_bytes_per_rank(c), dim = (double)bytes;
        double growth = (fact + SIZE_STEP * dim) / (fact + dim);
        double expected_end = jb_now() + growth * (jb_now() - before);
        if (jb_comm_max(&c->job->comm, expected_end - start > seconds_per_curve))
            break;
    }
    if (broadcast)
        level_spikes(&c->calibration->curves[JB_BROADCAST_HASH][width]);
    jb_budget_trim(&c->job->budget);
    return JB_OK;
}

static jb_status measure_width(const calibrator *c, size_t width) {
    jb_data_spec spec = {.payload_columns = {payload_columns[width], payload_columns[width]},
                         .match_rate = 1,
                         .dim_duplicates = 1,
                         .seed = 1};
    c->calibration->row_bytes[width] = jb_generated_row_bytes(&spec, JB_DIM);
    jb_notice("calibrate: joins on rows of %s",
              jb_size_text(c->calibration->row_bytes[width]).text);
    jb_schema fact = {0}, dim = {0};
    jb_generated_schema(&spec, JB_FACT, &fact);
    jb_generated_schema(&spec, JB_DIM, &dim);
    jb_request request = {.select_all = {true, true}};
    jb_query query = {0};
    jb_status status = jb_parse_join_condition("key", &request.on);
    if (status == JB_OK)
        status = jb_query_bind(&request, (const jb_schema *[]){&fact, &dim}, &query);
    for (int broadcast = 0; status == JB_OK && broadcast < 2; broadcast++)
        status = measure_curves(c, &query, &spec, width, broadcast);
    jb_query_free(&query);
    jb_request_free(&request);
    jb_schema_free(&fact);
    jb_schema_free(&dim);
    return status;
}

jb_status jb_calibrate(jb_job *job, const jb_settings *settings, jb_calibration *calibration) {
    job->budget.limit =
        settings->memory_limit ? settings->memory_limit : jb_default_memory_limit(&job->comm);
    if (job->budget.limit < 32 * JB_MIB)
        return jb_fail(JB_USAGE,
                       "the minimum memory limit for calibrate is 32MiB; raise --memory-limit");
    *calibration =
        (jb_calibration){.ranks = (uint64_t)job->comm.size, .nodes = (uint64_t)job->comm.nodes};
    calibrator c = {.job = job, .settings = settings, .calibration = calibration};
    jb_notice("calibrate: broadcast and all-to-all");
    JB_TRY(measure_link(&c, true, &calibration->broadcast));
    JB_TRY(measure_link(&c, false, &calibration->all_to_all));

    jb_comm_open(job->comm.node, &c.node);
    jb_status status = JB_OK;
    for (size_t width = 0; status == JB_OK && width < JB_COSTED_WIDTHS; width++)
        status = measure_width(&c, width);
    jb_comm_close(&c.node);
    return status;
}
