#include "bench/query/plans.h"

#include "base/units.h"
#include "bench/advice.h"
#include "files/json_file.h"
#include "plan/query/aliases.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Spark refuses to broadcast more. */
static const int64_t highest_threshold = 8 * (int64_t)JB_GIB;

jb_policy jb_policy_at(const jb_settings *settings, int64_t threshold) {
    jb_policy policy = settings->policy;
    if (!json_object_get(settings->config, "adaptive-threshold") ||
        json_is_null(json_object_get(settings->config, "adaptive-threshold")))
        policy.adaptive_threshold = threshold;
    policy.estimated.threshold = threshold;
    return policy;
}

/* Three letters for each node, which tell a join's strategy, its side and whether that came late.
 */
static const char *choices_of(jb_region *region, const jb_query_trial *trial, bool tells_lateness) {
    char *text = jb_region_new(region, 3 * trial->query.node_count + 1, 1);
    memset(text, '-', 3 * trial->query.node_count);
    for (size_t i = 0; i < trial->execution.join_count; i++) {
        const jb_join_outcome *join = &trial->execution.joins[i];
        char *letters = text + 3 * join->node->number;
        letters[0] = (char)('a' + join->final.strategy);
        letters[1] =
            "lr-"[jb_has_build_side(join->final.strategy) ? join->final.build_side : JB_SIDES];
        letters[2] = tells_lateness && join->is_late ? 'x' : '-';
    }
    return text;
}

/* Such as "broadcast d; sort-merge c". A join goes by its built side, or else its smaller one. */
static const char *plan_text(jb_region *region, const jb_execution *execution) {
    static const char *const verbs[JB_STRATEGIES] = {"broadcast",    "sort-merge",
                                                     "shuffle hash", "broadcast loop",
                                                     "cartesian",    "broadcast range"};
    const char *text = "";
    for (const jb_join_outcome *join = execution->joins;
         join < execution->joins + execution->join_count; join++) {
        const jb_node *node = join->node;
        jb_side side = jb_has_build_side(join->final.strategy)
                           ? join->final.build_side
                           : jb_smaller_side(&node->join.policy.estimated);
        text = jb_region_format(
            region, "%s%s%s %s%s", text, *text ? "; " : "", verbs[join->final.strategy],
            jb_aliases_text(region, node->inputs[side]), join->is_late ? " (late)" : "");
    }
    return *text ? text : "no join";
}

static jb_status run_once(jb_query_subject *subject, const jb_policy *policy,
                          jb_query_trial *trial) {
    JB_TRY(jb_query_trial_open(subject, policy, trial));
    return jb_query_trial_run(trial);
}

/* Returns the next threshold to try. */
static int64_t note_plan(const jb_query_trial *trial, int64_t threshold, json_t *ranges) {
    jb_region region = {0};
    const char *choices = choices_of(&region, trial, true);
    if (strcmp(choices,
               jb_text_field(json_array_get(ranges, json_array_size(ranges) - 1), "choices")) != 0)
        json_array_append_new(ranges,
                              json_pack("{s:I, s:s, s:o}", "from_threshold", (json_int_t)threshold,
                                        "choices", choices, "plan",
                                        jb_json_text(plan_text(&region, &trial->execution))));
    jb_region_free(&region);
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < trial->execution.join_count; i++)
        next = trial->execution.joins[i].next_threshold < next
                   ? trial->execution.joins[i].next_threshold
                   : next;
    return next;
}

jb_status jb_find_plans(jb_query_subject *subject, json_t **ranges) {
    jb_timing first = {0};
    jb_status status = JB_OK;
    *ranges = json_array();
    for (int64_t threshold = -1; status == JB_OK && threshold <= highest_threshold;) {
        jb_policy policy = jb_policy_at(subject->settings, threshold);
        jb_query_trial trial;
        status = run_once(subject, &policy, &trial);
        first = threshold < 0 ? trial.timing : first;
        status = status == JB_OK ? jb_check_same_result(&first, &trial.timing) : status;
        threshold = status == JB_OK ? note_plan(&trial, threshold, *ranges) : threshold;
        jb_query_trial_close(&trial);
        if (json_array_size(*ranges) > JB_MOST_PICKS)
            return jb_fail(JB_FAILED,
                           "the query has more than %d plans, which is the limit of a sweep; fix "
                           "some joins with hints",
                           JB_MOST_PICKS);
    }
    return status;
}

/* The table that a side is, filtered or grouped as it may be; NULL where it has several. */
static const jb_node *only_table(const jb_node *node) {
    while (node->inputs[JB_LEFT] && !node->inputs[JB_RIGHT])
        node = node->inputs[JB_LEFT];
    return node->kind == JB_SCAN_NODE ? node : NULL;
}

static const char *quoted_name(jb_region *region, const char *sql, const char *name) {
    bool is_plain =
        isalpha((unsigned char)*name) && !strstr(sql, jb_region_format(region, "`%s`", name));
    const char *quoted = "";
    for (const char *c = name; *c; c++) {
        is_plain &= isalnum((unsigned char)*c) || *c == '_';
        quoted = jb_region_format(region, "%s%s%c", quoted, *c == '`' ? "`" : "", *c);
    }
    return is_plain ? name : jb_region_format(region, "`%s`", quoted);
}

/* The hints that belong at one place of the text. */
static const char *hints_at(jb_region *region, const jb_query_trial *trial, size_t place,
                            size_t *next_place) {
    static const char *const names[JB_STRATEGIES] = {
        "BROADCAST", "MERGE", "SHUFFLE_HASH", "BROADCAST", "SHUFFLE_REPLICATE_NL", "RANGE"};
    const char *hints = "";
    for (size_t i = 0; i < trial->execution.join_count; i++) {
        const jb_join_outcome *join = &trial->execution.joins[i];
        const jb_node *table = only_table(join->node->inputs[join->final.build_side]);
        if (!table && !jb_has_build_side(join->final.strategy))
            table = only_table(join->node->inputs[jb_other_side(join->final.build_side)]);
        if (!table || join->final.hinted || table->scan.hint_place < place)
            continue;
        const char *hint = jb_region_format(
            region, "%s(%s)", names[join->final.strategy],
            quoted_name(region, trial->subject->request.script->text, table->scan.alias));
        if (table->scan.hint_place > place)
            *next_place =
                table->scan.hint_place < *next_place ? table->scan.hint_place : *next_place;
        else if (!strstr(hints, hint))
            hints = jb_region_format(region, "%s%s%s", hints, *hints ? ", " : "", hint);
    }
    return *hints ? jb_region_format(region, " /*+ %s */", hints) : "";
}

static const char *with_hints(jb_region *region, const jb_query_trial *trial) {
    const char *sql = trial->subject->request.script->text, *text = "";
    for (size_t place = 0, next = 0, length = strlen(sql); place < length; place = next) {
        next = length;
        const char *hints = hints_at(region, trial, place, &next);
        text = jb_region_format(region, "%s%s%.*s", text, hints, (int)(next - place), sql + place);
    }
    return text;
}

static jb_status check_hints(jb_region *region, const jb_query_trial *wanted, const char *sql,
                             bool *agrees) {
    jb_query_subject *subject = wanted->subject;
    const jb_script *given = subject->request.script;
    jb_script script;
    jb_query_trial trial = {0};
    jb_status status = JB_OK;
    *agrees = jb_parse_script(sql, &script) == JB_OK;
    if (*agrees) {
        subject->request.script = &script;
        status = run_once(subject, &subject->settings->policy, &trial);
        *agrees = status == JB_OK &&
                  strcmp(choices_of(region, &trial, false), choices_of(region, wanted, false)) == 0;
        jb_query_trial_close(&trial);
        subject->request.script = given;
    }
    jb_script_free(&script);
    return status;
}

/* No hint can name a side that is itself a join, and such a plan gets its threshold instead. */
jb_status jb_hinted_sql(const jb_query_trial *trial, int64_t threshold, char **sql) {
    const jb_script *script = trial->subject->request.script;
    jb_region region = {0};
    const char *hinted = with_hints(&region, trial);
    bool agrees = false;
    jb_status status = check_hints(&region, trial, hinted, &agrees);
    *sql = agrees ? jb_format("%s", hinted)
                  : jb_format("%.*sSET spark.sql.autoBroadcastJoinThreshold = %lld;\n%s",
                              (int)script->query_start, script->text, (long long)threshold,
                              script->text + script->query_start);
    jb_region_free(&region);
    return status;
}
