#include "cli/join_options.h"

#include "base/numbers.h"
#include "bench/calibration_file.h"
#include "bench/filters.h"
#include "cli/cluster_options.h"
#include "files/json_file.h"
#include "files/spill_file.h"
#include "plan/spelling.h"

#include <stdlib.h>
#include <string.h>

static jb_status read_request(const jb_options *options, jb_request *request) {
    if (!options->generates) {
        JB_TRY(jb_require(options->tables[JB_FACT], "the table FACT"));
        JB_TRY(jb_require(options->tables[JB_DIM], "the table DIM"));
        JB_TRY(jb_require(options->on, "--on, the join condition,"));
    }
    JB_TRY(jb_parse_join_condition(options->on ? options->on : "key", &request->on));
    request->how = (jb_join_type)options->how;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const char *select = options->selects[side];
        request->select_all[side] = !select;
        if (select)
            JB_TRY(jb_parse_column_list(select, &request->selected[side]));
    }
    return JB_OK;
}

static jb_status read_overrides(const jb_options *options, jb_policy *policy) {
    for (size_t i = 0; i < options->hints.count; i++)
        JB_TRY(jb_add_hint(options->hints.items[i], &policy->estimated));
    return options->strategy ? jb_force_strategy(options->strategy, policy) : JB_OK;
}

static jb_status read_compared(const jb_options *options, jb_settings *settings) {
    for (size_t i = 0; i < options->strategies.count; i++) {
        int strategy = 0;
        JB_TRY(jb_choose_word("strategy", options->strategies.items[i], jb_strategy_names,
                              JB_STRATEGIES, &strategy));
        JB_TRY(jb_check_strategy(&settings->policy.estimated, (jb_strategy)strategy));
        settings->strategies[strategy] = true;
    }
    return JB_OK;
}

static jb_status read_policy(const jb_options *options, jb_settings *settings) {
    jb_policy *policy = &settings->policy;
    policy->estimated.how = settings->request.how;
    policy->estimated.has_equality = jb_has_equality(&settings->request.on);
    JB_TRY(read_overrides(options, policy));
    return read_compared(options, settings);
}

static jb_status read_calibration(const jb_comm *comm, const jb_options *options,
                                  jb_settings *settings) {
    const char *path = options->calibration;
    bool by_cost = options->plans_by_cost;
    if (!path)
        return by_cost ? jb_fail(JB_USAGE, "--planner cost needs --calibration FILE; joinbench "
                                           "calibrate --output FILE makes one")
                       : JB_OK;
    json_t *json = NULL;
    JB_TRY(jb_read_json(comm, "calibration", path, &json));
    jb_status status = jb_calibration_from_json(json, &settings->calibration);
    json_decref(json);
    if (status != JB_OK)
        return jb_fail(status, "cannot use %s: %s; run joinbench calibrate again", path,
                       jb_message());
    settings->policy.calibration = by_cost ? &settings->calibration : NULL;
    return JB_OK;
}

jb_status jb_tune_session(const jb_options *options, jb_session *session) {
    session->has_given_limit = options->memory_limit >= 0;
    if (session->has_given_limit)
        session->budget.limit = jb_max((uint64_t)options->memory_limit, 1);
    session->tuning.round_bytes =
        options->round_size < 0 ? 0 : jb_max((uint64_t)options->round_size, 1);
    session->tuning.kernels = jb_kernels_for((jb_simd)options->simd);
    return jb_agree(session->comm,
                    session->tuning.kernels
                        ? JB_OK
                        : jb_fail(JB_FAILED, "this CPU cannot run the %s kernels; use --simd auto",
                                  jb_simd_names[options->simd]));
}

static jb_status tune_for_joins(const jb_options *options, jb_session *session) {
    jb_tuning *tuning = &session->tuning;
    JB_TRY(jb_tune_session(options, session));
    tuning->exchange = (jb_exchange_kind)options->exchange;
    tuning->overlaps = options->overlap;
    tuning->handles_skew = options->skew;
    tuning->broadcasts_per_node = options->broadcasts_per_node;
    tuning->spill_folder = options->spill_dir ? options->spill_dir : tuning->spill_folder;
    return JB_OK;
}

static int64_t estimate_of(const jb_options *options, jb_side side) {
    return options->estimates[side] == JB_UNSET ? -1 : options->estimates[side];
}

static jb_reuse reuse_of(const jb_options *options) {
    bool never_reloads = options->repeat == 0 && !options->output;
    return options->reuse_inputs == JB_REUSE_QUICKLY_READ && never_reloads
               ? JB_REUSE_ALL
               : (jb_reuse)options->reuse_inputs;
}

static jb_status read_shared(jb_session *session, const jb_options *options,
                             jb_settings *settings) {
    *settings =
        (jb_settings){.config = options->config,
                      .tables = {options->tables[JB_FACT], options->tables[JB_DIM]},
                      .estimates = {estimate_of(options, JB_FACT), estimate_of(options, JB_DIM)},
                      .statistics = options->statistics,
                      .node_memory = jb_given_or(options->node_memory, 0),
                      .buckets = jb_given_or(options->buckets, 0),
                      .repeat = jb_given_or(options->repeat, 0),
                      .reuse = reuse_of(options)};
    if (options->node_memory == 0)
        return jb_fail(JB_USAGE, "--node-memory must be more than 0");
    jb_policy *policy = &settings->policy;
    policy->estimated.threshold = options->threshold;
    policy->estimated.prefer_sort_merge = options->prefer_sort_merge;
    policy->adaptive = options->adaptive;
    policy->bloom = (jb_bloom_mode)options->bloom_filter;
    policy->adaptive_threshold =
        options->adaptive_threshold == JB_UNSET ? options->threshold : options->adaptive_threshold;
    return tune_for_joins(options, session);
}

jb_status jb_read_query_settings(jb_session *session, const jb_options *options,
                                 jb_settings *settings) {
    JB_TRY(read_shared(session, options, settings));
    settings->policy.estimated.has_equality = true;
    if (options->strategy)
        JB_TRY(jb_agree(session->comm, jb_force_strategy(options->strategy, &settings->policy)));
    JB_TRY(read_calibration(session->comm, options, settings));
    return jb_read_network(session, options, settings);
}

jb_status jb_read_join_settings(jb_session *session, const jb_options *options,
                                jb_settings *settings) {
    JB_TRY(read_shared(session, options, settings));
    jb_status status = read_request(options, &settings->request);
    JB_TRY(jb_agree(session->comm, status == JB_OK ? read_policy(options, settings) : status));
    JB_TRY(read_calibration(session->comm, options, settings));
    return jb_read_network(session, options, settings);
}

jb_status jb_read_filters(jb_session *session, const jb_options *options, jb_settings *settings) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        if (options->filters[side] && *options->filters[side])
            JB_TRY(jb_read_filter(session, options->filters[side], side, settings));
    return JB_OK;
}

jb_status jb_check_spill_option(const jb_comm *comm, const jb_options *options) {
    return jb_agree(comm, options->spill_dir ? jb_spill_check(options->spill_dir) : JB_OK);
}

void jb_settings_free(jb_settings *settings) {
    jb_request_free(&settings->request);
    jb_region_free(&settings->region);
}

jb_status jb_require_repeats(const jb_settings *settings) {
    return settings->repeat > 0
               ? JB_OK
               : jb_fail(JB_USAGE, "--repeat must be at least 1 to compare strategies");
}
