#include "bench/calibration.h"

#include "base/numbers.h"
#include "base/units.h"
#include "bench/link_calibration.h"
#include "bench/subject.h"
#include "bench/trial.h"
#include "source/generated.h"

#include <math.h>
#include <string.h>

/* Sizes step by 3, so that they fall between the powers of two that people sweep. */
enum { SMALLEST_TABLE = 20 * 1024, SIZE_STEP = 3, REPEATS = 3 };
static const uint64_t largest_table = 512 * JB_MIB, largest_fact_per_rank = 96 * JB_MIB;
static const uint64_t payload_columns[JB_COSTED_WIDTHS] = {1, 6};

/* A slow machine gets shorter curves, not a longer wait. */
static const double seconds_per_curve = 5.5, seconds_per_variant = 1.8;

/* The usual rows have sparse keys that all match. The others get fewer sizes, and narrow rows. */
typedef enum { USUAL_ROWS, DENSE_KEYS, UNMATCHED_ROWS } row_kind;

/* The curve of the broadcast, or those of both shuffles. */
typedef struct {
    row_kind rows;
    size_t width;
    bool broadcast;
} series;

typedef struct {
    jb_session *session;
    jb_session node; /* kernels are timed within the first node, with all its ranks at work */
    jb_calibration *calibration;
} calibrator;

/* Other work on the machine only ever adds time, and one such spike would bend a whole curve. */
static const jb_timed_run *fastest_run(const jb_trial *trial) {
    const jb_timed_run *fastest = trial->timing.runs;
    for (size_t i = 1; i < trial->timing.run_count; i++)
        fastest =
            trial->timing.runs[i].seconds < fastest->seconds ? &trial->timing.runs[i] : fastest;
    return fastest;
}

/* Shares each phase among the rows that go through it. Time in MPI is left to the links. */
static jb_cost_point cost_of(calibrator *c, const jb_trial *trial, double build_rows,
                             double probe_rows) {
    double seconds[JB_PHASES];
    const jb_meter *meter = &fastest_run(trial)->meter;
    memcpy(seconds, meter->seconds, sizeof seconds);
    jb_comm_real_sums(c->node.comm, seconds, JB_PHASES);
    double ranks = c->node.comm->size;
    double per_row =
        (seconds[JB_PHASE_PARTITION] + seconds[JB_PHASE_SORT] + seconds[JB_PHASE_WAIT]) /
        (build_rows + probe_rows);
    return (jb_cost_point){
        .per_build_row = (per_row + seconds[JB_PHASE_BUILD] / build_rows) / ranks,
        .per_probe_row =
            (per_row + (seconds[JB_PHASE_PROBE] + seconds[JB_PHASE_MERGE]) / probe_rows) / ranks};
}

static jb_status time_strategy(calibrator *c, const jb_step *step, jb_strategy strategy,
                               jb_cost_point *point) {
    double ranks = c->node.comm->size;
    jb_trial trial;
    jb_trial_open(step, &trial);
    jb_step_force(&trial.step, strategy, JB_DIM);
    jb_status status = JB_OK;
    /* Long runs are steady, and short ones cheap to repeat. */
    while (status == JB_OK && trial.timing.run_count <= REPEATS &&
           (trial.timing.run_count < 2 || fastest_run(&trial)->seconds < 0.1))
        status = jb_trial_run(&trial);
    if (status == JB_OK) {
        double build_rows =
            (double)step->inputs[JB_DIM]->total_rows / (jb_broadcasts(strategy) ? 1 : ranks);
        *point = cost_of(c, &trial, build_rows, (double)step->inputs[JB_FACT]->total_rows / ranks);
    }
    jb_trial_close(&trial);
    return status;
}

static uint64_t fact_bytes_per_rank(calibrator *c) {
    return jb_min(largest_fact_per_rank, c->session->budget.limit / 8);
}

static jb_cost_curve *curve_of(jb_calibration *calibration, series s, jb_strategy strategy) {
    return s.rows == DENSE_KEYS       ? &calibration->dense
           : s.rows == UNMATCHED_ROWS ? &calibration->unmatched[strategy]
                                      : &calibration->curves[strategy][s.width];
}

static jb_status add_points(calibrator *c, const jb_step *step, series s, uint64_t table_bytes) {
    for (jb_strategy strategy = 0; strategy < (jb_strategy)JB_COSTED_STRATEGIES; strategy++) {
        if (jb_broadcasts(strategy) != s.broadcast)
            continue;
        jb_cost_point point = {0};
        JB_TRY(time_strategy(c, step, strategy, &point));
        jb_cost_curve *curve = curve_of(c->calibration, s, strategy);
        point.table_bytes = (double)table_bytes;
        curve->points[curve->count++] = point;
    }
    return JB_OK;
}

static jb_status measure_size(calibrator *c, jb_settings settings, series s, uint64_t table_bytes) {
    uint64_t row_bytes = c->calibration->row_bytes[s.width], ranks = (uint64_t)c->node.comm->size;
    settings.data.rows[JB_FACT] = fact_bytes_per_rank(c) / row_bytes * ranks;
    settings.data.rows[JB_DIM] = table_bytes / row_bytes * (s.broadcast ? 1 : ranks);
    jb_subject subject;
    jb_status status = jb_subject_open(&c->node, &settings, UINT64_MAX, &subject);
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_relation_load(&subject.tables[side]);
    status = jb_agree(c->node.comm, status);
    if (status == JB_OK)
        status = add_points(c, &subject.step, s, table_bytes);
    jb_subject_close(&subject);
    return status;
}

/* A larger table is never quicker to probe, so a point above the next one was disturbed. */
static void level_spikes(jb_cost_curve *curve) {
    for (size_t i = curve->count; i > 1; i--)
        curve->points[i - 2].per_probe_row =
            fmin(curve->points[i - 2].per_probe_row, curve->points[i - 1].per_probe_row);
}

static jb_status measure_curves(calibrator *c, const jb_settings *settings, series s) {
    uint64_t largest =
        jb_min(s.broadcast ? largest_table : largest_table / 2, c->session->budget.limit / 8);
    uint64_t step = s.rows == USUAL_ROWS ? SIZE_STEP : SIZE_STEP * SIZE_STEP;
    double start = jb_now(),
           allowed = s.rows == USUAL_ROWS ? seconds_per_curve : seconds_per_variant;
    /* Below this a shuffle's time is all the fact table's. */
    uint64_t smallest = (uint64_t)SMALLEST_TABLE * (s.broadcast ? 1 : SIZE_STEP * SIZE_STEP);
    for (uint64_t bytes = smallest; bytes <= largest; bytes *= step) {
        double before = jb_now();
        JB_TRY(measure_size(c, *settings, s, bytes));
        double fact = (double)fact_bytes_per_rank(c), dim = (double)bytes;
        double growth = (fact + (double)step * dim) / (fact + dim);
        double expected_end = jb_now() + growth * (jb_now() - before);
        if (jb_comm_max(c->node.comm, expected_end - start > allowed))
            break;
    }
    if (s.broadcast)
        level_spikes(curve_of(c->calibration, s, JB_BROADCAST_HASH));
    jb_budget_trim(&c->node.budget);
    return JB_OK;
}

static jb_status measure_rows(calibrator *c, row_kind rows, size_t width) {
    static const char *const kinds[] = {"", " with dense keys", " that do not match"};
    jb_data_spec spec = {.payload_columns = {payload_columns[width], payload_columns[width]},
                         .keys = rows == DENSE_KEYS ? JB_DENSE_KEYS : JB_SPARSE_KEYS,
                         .match_rate = rows != UNMATCHED_ROWS,
                         .dim_duplicates = 1,
                         .seed = 1};
    c->calibration->row_bytes[width] = jb_generated_row_bytes(&spec, JB_DIM);
    jb_notice("calibrate: joins on rows of %s%s",
              jb_size_text(c->calibration->row_bytes[width]).text, kinds[rows]);
    jb_settings settings = {
        .data = spec, .request = {.select_all = {true, true}}, .estimates = {-1, -1}};
    jb_status status = jb_parse_join_condition("key", &settings.request.on);
    /* A shuffle hashes dense keys as it does any others. */
    for (int broadcast = rows == DENSE_KEYS; status == JB_OK && broadcast < 2; broadcast++)
        status = measure_curves(c, &settings, (series){rows, width, broadcast});
    jb_request_free(&settings.request);
    return status;
}

static jb_status measure_node(calibrator *c) {
    if (c->session->comm->nodes > 1)
        JB_TRY(jb_measure_collectives(&c->node, &c->calibration->within_node));
    for (size_t width = 0; width < JB_COSTED_WIDTHS; width++)
        JB_TRY(measure_rows(c, USUAL_ROWS, width));
    JB_TRY(measure_rows(c, DENSE_KEYS, 0));
    return measure_rows(c, UNMATCHED_ROWS, 0);
}

jb_status jb_calibrate(jb_session *session, jb_calibration *calibration) {
    if (session->budget.limit < 32 * JB_MIB)
        return jb_fail(JB_USAGE,
                       "the minimum memory limit for calibrate is 32MiB; raise --memory-limit");
    *calibration = (jb_calibration){.ranks = (uint64_t)session->comm->size,
                                    .nodes = (uint64_t)session->comm->nodes,
                                    .l2_bytes = session->topology.l2_share,
                                    .l3_bytes = session->topology.l3_share};
    calibrator c = {.session = session, .calibration = calibration};
    jb_notice("calibrate: broadcast and all-to-all");
    JB_TRY(jb_measure_collectives(session, &calibration->all_ranks));
    if (calibration->nodes > 1)
        JB_TRY(jb_measure_network(session, &calibration->network));

    jb_budget_trim(&session->budget);
    jb_comm node;
    jb_comm_open_node(session->comm, &node);
    c.node = jb_session_part(session, &node);
    bool is_first_node = session->comm->node_of[session->comm->rank] == 0;
    jb_status status = jb_agree(session->comm, is_first_node ? measure_node(&c) : JB_OK);
    jb_session_close(&c.node);
    jb_comm_close(&node);
    return status;
}
