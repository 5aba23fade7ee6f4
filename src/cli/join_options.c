#include "cli/join_options.h"

#include "base/numbers.h"
#include "bench/calibration_file.h"
#include "cli/options.h"
#include "cli/values.h"
#include "files/json_file.h"
#include "files/spill_file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 10000 };

static jb_status read_request(const json_t *options, bool needs_tables, jb_settings *settings) {
    static const char *const selects[] = {"fact-select", "dim-select"}, *const filters[] = {
                                                                            "fact-filter",
                                                                            "dim-filter"};
    jb_request *request = &settings->request;
    const char *on = jb_text_option(options, "on");
    if (needs_tables) {
        JB_TRY(jb_required_option(options, "fact", "the table FACT", &settings->tables[JB_FACT]));
        JB_TRY(jb_required_option(options, "dim", "the table DIM", &settings->tables[JB_DIM]));
        JB_TRY(jb_required_option(options, "on", "--on, the join condition,", &on));
    }
    JB_TRY(jb_parse_join_condition(on ? on : "key", &request->on));
    int how = JB_INNER;
    JB_TRY(jb_choice_option(options, "how", jb_join_type_names, JB_JOIN_TYPES, &how));
    request->how = (jb_join_type)how;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const char *select = jb_text_option(options, selects[side]),
                   *filter = jb_text_option(options, filters[side]);
        request->select_all[side] = !select;
        if (select)
            JB_TRY(jb_parse_column_list(select, &request->selected[side]));
        if (filter && *filter)
            JB_TRY(jb_parse_filter(filter, &request->filters[side]));
    }
    return JB_OK;
}

/* NAME or NAME:SIDE */
static jb_status read_sided(const char *what, const char *text, const char *const *names,
                            size_t count, int *choice, jb_side *side) {
    size_t length = strcspn(text, ":");
    char *name = jb_format("%.*s", (int)length, text);
    int chosen_side = JB_DIM;
    jb_status status = jb_choose_word(what, name, names, count, choice);
    free(name);
    if (status == JB_OK && text[length])
        status = jb_choose_word("side", text + length + 1, jb_side_names, JB_SIDES, &chosen_side);
    *side = (jb_side)chosen_side;
    return status;
}

static jb_status read_overrides(const json_t *options, jb_policy *policy) {
    const json_t *hints = json_object_get(options, "hint");
    int choice = 0;
    for (size_t i = 0; i < json_array_size(hints); i++) {
        jb_side side = JB_DIM;
        JB_TRY(read_sided("hint", json_string_value(json_array_get(hints, i)), jb_hint_names,
                          JB_HINTS, &choice, &side));
        policy->estimated.hints[choice][side] = true;
    }
    const char *strategy = jb_text_option(options, "strategy");
    policy->forced = strategy != NULL;
    if (!strategy)
        return JB_OK;
    JB_TRY(read_sided("strategy", strategy, jb_strategy_names, JB_STRATEGIES, &choice,
                      &policy->forced_side));
    policy->forced_strategy = (jb_strategy)choice;
    return jb_check_strategy(&policy->estimated, policy->forced_strategy);
}

static jb_status read_compared(const json_t *options, jb_settings *settings) {
    jb_words names = jb_list_option(options, "strategies");
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < names.count; i++) {
        int strategy = 0;
        status =
            jb_choose_word("strategy", names.items[i], jb_strategy_names, JB_STRATEGIES, &strategy);
        if (status == JB_OK)
            status = jb_check_strategy(&settings->policy.estimated, (jb_strategy)strategy);
        settings->strategies[strategy] = true;
    }
    jb_words_free(&names);
    return status;
}

static jb_status read_policy(const json_t *options, jb_settings *settings) {
    jb_policy *policy = &settings->policy;
    jb_situation *situation = &policy->estimated;
    situation->how = settings->request.how;
    situation->has_equality = jb_has_equality(&settings->request.on);
    JB_TRY(jb_threshold_option(options, "threshold", &situation->threshold));
    policy->adaptive_threshold = situation->threshold;
    JB_TRY(jb_threshold_option(options, "adaptive-threshold", &policy->adaptive_threshold));
    JB_TRY(jb_switch_option(options, "adaptive", "off", "on", &policy->adaptive));
    JB_TRY(
        jb_switch_option(options, "prefer-sort-merge", "off", "on", &situation->prefer_sort_merge));
    settings->estimates[JB_FACT] = settings->estimates[JB_DIM] = -1;
    JB_TRY(jb_size_option(options, "fact-estimate", &settings->estimates[JB_FACT]));
    JB_TRY(jb_size_option(options, "dim-estimate", &settings->estimates[JB_DIM]));
    settings->statistics = jb_text_option(options, "statistics");
    JB_TRY(read_overrides(options, policy));
    return read_compared(options, settings);
}

static jb_status read_calibration(const jb_comm *comm, const json_t *options,
                                  jb_settings *settings) {
    const char *path = jb_text_option(options, "calibration");
    bool by_cost = false;
    JB_TRY(jb_switch_option(options, "planner", "spark", "cost", &by_cost));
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

static jb_status choose_kernels(const json_t *options, jb_settings *settings) {
    int simd = JB_SIMD_AUTO;
    JB_TRY(jb_choice_option(options, "simd", jb_simd_names, JB_SIMD_CHOICES, &simd));
    settings->kernels = jb_kernels_for((jb_simd)simd);
    return settings->kernels
               ? JB_OK
               : jb_fail(JB_FAILED, "this CPU cannot run the %s kernels; use --simd auto",
                         jb_simd_names[simd]);
}

static jb_status read_reuse(const json_t *options, jb_settings *settings) {
    static const char *const names[] = {
        [JB_REUSE_NONE] = "off", [JB_REUSE_ALL] = "on", [JB_REUSE_QUICKLY_READ] = "auto"};
    int reuse = JB_REUSE_NONE;
    JB_TRY(jb_choice_option(options, "reuse-inputs", names, JB_COUNT_OF(names), &reuse));
    bool never_reloads = settings->repeat == 0 && !jb_text_option(options, "output");
    settings->reuse =
        reuse == JB_REUSE_QUICKLY_READ && never_reloads ? JB_REUSE_ALL : (jb_reuse)reuse;
    return JB_OK;
}

jb_status jb_read_engine_settings(const jb_job *job, const json_t *options, jb_settings *settings) {
    *settings = (jb_settings){.config = jb_options_for_record(options), .handles_skew = true};
    const char *given = jb_text_option(options, "spill-dir"), *temporary = getenv("TMPDIR");
    settings->spill_folder = given ? given : temporary && *temporary ? temporary : "/tmp";
    JB_TRY(jb_auto_size_option(options, "memory-limit", &settings->memory_limit));
    JB_TRY(jb_auto_size_option(options, "round-size", &settings->round_bytes));
    JB_TRY(jb_switch_option(options, "skew", "off", "on", &settings->handles_skew));
    JB_TRY(jb_switch_option(options, "broadcast-scope", "rank", "node",
                            &settings->broadcasts_per_node));
    JB_TRY(jb_count_option(options, "repeat", 0, MOST_REPEATS, &settings->repeat));
    JB_TRY(read_reuse(options, settings));
    JB_TRY(jb_agree(&job->comm, choose_kernels(options, settings)));
    bool only_plans = json_object_get(options, "ranks") != NULL;
    return jb_agree(&job->comm, given && !only_plans ? jb_spill_check(given) : JB_OK);
}

jb_status jb_read_join_settings(const jb_job *job, const json_t *options, bool needs_tables,
                                jb_settings *settings) {
    JB_TRY(jb_read_engine_settings(job, options, settings));
    /* Agreed, since a launcher can give each rank its own arguments. */
    jb_status status = read_request(options, needs_tables, settings);
    JB_TRY(jb_agree(&job->comm, status == JB_OK ? read_policy(options, settings) : status));
    return read_calibration(&job->comm, options, settings);
}

void jb_settings_free(jb_settings *settings) {
    json_decref(settings->config);
    jb_request_free(&settings->request);
}

jb_status jb_require_repeats(const jb_settings *settings) {
    return settings->repeat > 0
               ? JB_OK
               : jb_fail(JB_USAGE, "--repeat must be at least 1 to compare strategies");
}
