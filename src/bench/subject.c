#include "bench/loaded_join.h"

#include "base/units.h"
#include "comm/launch.h"
#include "stats/statistics_file.h"

#include <math.h>
#include <string.h>

static jb_status check_sides_of_terms(const jb_loaded_join *join) {
    const jb_condition *on = &join->settings->request.on;
    const jb_table_file *fact = join->files[JB_FACT], *dim = join->files[JB_DIM];
    for (const jb_term *term = on->terms; term < on->terms + on->count; term++)
        if (!jb_table_has_column(fact, term->left) && jb_table_has_column(dim, term->left) &&
            jb_table_has_column(fact, term->right))
            return jb_fail(JB_FAILED,
                           "%s has no column '%s', but %s has; in --on, write the first table's "
                           "column, '%s', on the left",
                           join->settings->tables[JB_FACT], term->left,
                           join->settings->tables[JB_DIM], term->right);
    return JB_OK;
}

static jb_status choose_columns(jb_loaded_join *join, jb_side side) {
    const jb_request *request = &join->settings->request;
    jb_words names = jb_named_columns(request, side);
    jb_status status =
        jb_table_choose(join->files[side], &names,
                        jb_uses_all_columns(request, side) ? JB_ALL_COLUMNS : JB_NAMED_COLUMNS);
    jb_words_free(&names);
    return status;
}

static jb_status bind(jb_loaded_join *join) {
    const jb_schema *schemas[JB_SIDES] = {jb_table_schema(join->files[JB_FACT]),
                                          jb_table_schema(join->files[JB_DIM])};
    jb_query_free(&join->query);
    return jb_query_bind(&join->settings->request, schemas, &join->query);
}

/* Of the carried columns. Variable-length strings count as `statistics` say, where they do. */
static double row_bytes(const jb_query *query, jb_side side,
                        const jb_table_statistics *statistics) {
    double bytes = 0;
    for (size_t i = 0; i < query->schemas[side]->count; i++) {
        const jb_column *column = &query->schemas[side]->columns[i];
        double mean = statistics && column->variable_length
                          ? jb_mean_string_bytes(statistics, column->name)
                          : -1;
        if (query->carried[side][i])
            bytes += mean >= 0 ? mean : (double)column->width;
    }
    return bytes;
}

static jb_status estimate(jb_loaded_join *join, jb_side side) {
    const jb_settings *settings = join->settings;
    jb_table_statistics *statistics = NULL;
    JB_TRY(jb_load_statistics(&join->job->comm, join->files[side], settings->statistics,
                              &statistics, &join->statistics[side]));
    double width = row_bytes(&join->query, side, statistics), rows = (double)join->rows[side];
    join->table_bytes[side] = (uint64_t)round(rows * width);
    if (statistics)
        rows = ceil(rows * jb_filter_selectivity(statistics, &join->query.filters[side].as_text));
    jb_table_statistics_free(statistics);

    int64_t given = settings->estimates[side];
    join->policy.estimated.bytes[side] =
        given < 0 ? (uint64_t)round(rows * width) : (uint64_t)given;
    join->order.workload.rows[side] =
        (uint64_t)(given < 0 ? rows : fmin((double)given / fmax(width, 1), JB_MAX_ROWS));
    return JB_OK;
}

static uint64_t input_bytes(const jb_loaded_join *join, jb_side side, bool streamed) {
    return jb_input_bytes(join->query.schemas[side], join->rows[side], join->order.workload.ranks,
                          streamed);
}

static uint64_t least_memory(const jb_loaded_join *join) {
    return jb_round_up(jb_working_minimum(&join->order.workload) +
                           input_bytes(join, JB_FACT, true) + input_bytes(join, JB_DIM, true),
                       JB_MIB);
}

static jb_holding resident_holding(const jb_loaded_join *join, jb_side side) {
    jb_reuse reuse = join->settings->reuse;
    bool is_reused = reuse == JB_REUSE_QUICKLY_READ ? !jb_table_is_slow_to_read(join->files[side])
                                                    : reuse == JB_REUSE_ALL;
    return is_reused ? JB_REUSED : JB_KEPT;
}

/* Tables may take half of what the limit has above the minimum, the smaller first: a shuffle can
 * need as much again, and streaming an input is cheaper than spilling it. */
static void choose_holdings(jb_loaded_join *join) {
    jb_workload *workload = &join->order.workload;
    uint64_t room =
        (workload->memory_limit - jb_min(workload->memory_limit, least_memory(join))) / 2;
    jb_side side =
        input_bytes(join, JB_FACT, false) < input_bytes(join, JB_DIM, false) ? JB_FACT : JB_DIM;
    workload->input_bytes = workload->reusable_bytes = 0;
    for (int i = 0; i < JB_SIDES; i++, side = jb_other_side(side)) {
        uint64_t extra = input_bytes(join, side, false) - input_bytes(join, side, true);
        bool streamed = extra > room;
        uint64_t bytes = input_bytes(join, side, streamed);
        join->holdings[side] = streamed ? JB_STREAMED : resident_holding(join, side);
        room -= streamed ? 0 : extra;
        workload->input_bytes += bytes;
        workload->reusable_bytes += join->holdings[side] == JB_REUSED ? bytes : 0;
    }
}

static void describe_rows(jb_loaded_join *join) {
    jb_describe_rows(&join->query, &join->order.workload);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        join->order.row_bytes[side] = (uint64_t)row_bytes(&join->query, side, NULL);
    choose_holdings(join);
}

void jb_join_plan_for(jb_loaded_join *join, uint64_t ranks, uint64_t nodes) {
    jb_workload *workload = &join->order.workload;
    workload->ranks = join->policy.estimated.ranks = ranks;
    workload->nodes = nodes;
    workload->sharers = workload->per_node ? ranks / nodes : 1;
    describe_rows(join);
    join->order.policy = &join->policy;
    join->order.initial = jb_initial_plan(&join->policy, workload);
}

static jb_status open_here(jb_loaded_join *join) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        JB_TRY(
            jb_table_open(join->settings->tables[side], jb_side_names[side], &join->files[side]));
    JB_TRY(check_sides_of_terms(join));
    JB_TRY(choose_columns(join, JB_FACT));
    JB_TRY(choose_columns(join, JB_DIM));
    return bind(join);
}

jb_status jb_join_open(jb_job *job, const jb_settings *settings, uint64_t most_dim_rows,
                       jb_loaded_join *join) {
    const jb_comm *comm = &job->comm;
    *join = (jb_loaded_join){.job = job, .settings = settings, .policy = settings->policy};
    JB_TRY(jb_agree(comm, open_here(join)));
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        uint64_t rows = jb_table_rows(join->files[side]);
        uint64_t shape = jb_scramble(rows) + jb_schema_row_bytes(join->query.schemas[side]);
        if (jb_comm_min(comm, shape) != jb_comm_max(comm, shape))
            return jb_fail(JB_FAILED,
                           "the ranks see different tables under the name %s; put it on a "
                           "file system that they share",
                           settings->tables[side]);
        join->rows[side] = side == JB_DIM ? jb_min(rows, most_dim_rows) : rows;
        JB_TRY(estimate(join, side));
    }
    jb_workload *workload = &join->order.workload;
    workload->per_node = settings->broadcasts_per_node;
    workload->window_room = workload->per_node ? jb_window_room(comm) : 0;
    workload->memory_limit =
        settings->memory_limit ? settings->memory_limit : jb_default_memory_limit(comm);
    jb_join_plan_for(join, (uint64_t)comm->size, (uint64_t)comm->nodes);
    if (workload->per_node)
        workload->sharers = jb_comm_min(comm, (uint64_t)comm->node_size);
    return JB_OK;
}

static jb_status check_memory_limit(const jb_loaded_join *join) {
    uint64_t limit = join->order.workload.memory_limit, least = least_memory(join);
    if (limit >= least)
        return JB_OK;
    return jb_fail(
        join->settings->memory_limit ? JB_USAGE : JB_FAILED,
        "the memory limit is too small to work with: the minimum for these columns and ranks "
        "is %lluMiB per rank; raise --memory-limit",
        (unsigned long long)(least / JB_MIB));
}

jb_engine jb_make_engine(jb_job *job, const jb_comm *comm, const jb_settings *settings,
                         const jb_query *query) {
    return (jb_engine){.comm = comm,
                       .kernels = settings->kernels,
                       .budget = &job->budget,
                       .l2_bytes = job->topology.l2_share,
                       .l3_bytes = job->topology.l3_share,
                       .round_bytes = settings->round_bytes,
                       .spill_folder = settings->spill_folder,
                       .handles_skew = settings->handles_skew,
                       .broadcasts_per_node = settings->broadcasts_per_node,
                       .query = query};
}

jb_status jb_join_load(jb_loaded_join *join) {
    jb_job *job = join->job;
    const jb_comm *comm = &job->comm;
    JB_TRY(check_memory_limit(join));
    jb_budget_trim(&job->budget);
    job->budget.limit = join->order.workload.memory_limit;
    MPI_Barrier(comm->all);
    double start = jb_now();
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        JB_TRY(jb_table_measure_strings(comm, join->files[side], join->rows[side]));
    JB_TRY(bind(join));
    describe_rows(join);
    JB_TRY(check_memory_limit(join));

    join->engine = jb_make_engine(job, comm, join->settings, &join->query);
    jb_status status = JB_OK;
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++) {
        jb_input *input = &join->engine.inputs[side];
        *input = jb_input_slice(comm, join->query.schemas[side], join->files[side],
                                join->rows[side], &job->budget);
        status = jb_input_load(input, join->holdings[side]);
    }
    status = jb_agree(comm, status);
    join->load_seconds = jb_now() - start;
    return status;
}

void jb_join_close(jb_loaded_join *join) {
    jb_window_free(&join->engine.window);
    jb_query_free(&join->query);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_input_free(&join->engine.inputs[side]);
        jb_table_close(join->files[side]);
    }
}

jb_words jb_join_input_files(const jb_loaded_join *join) {
    jb_words all = {0};
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const jb_words *files = jb_table_files(join->files[side]);
        for (size_t i = 0; i < files->count; i++)
            jb_words_add(&all, files->items[i], strlen(files->items[i]));
    }
    return all;
}
