#include "bench/findings.h"

#include "exec/match_rate.h"
#include "files/json_file.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

JB_PRINTF(2) static void say(json_t *sentences, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(sentences, json_vsprintf(format, arguments));
    va_end(arguments);
}

static jb_label size_in(const json_t *object, const char *path) {
    return jb_size_text(jb_count_field(object, path));
}

/* Some of a series' sizes, which are added in rising order. */
typedef struct {
    size_t count;
    uint64_t first, last;
} some_sizes;

static void add_size(some_sizes *some, const jb_size_point *point) {
    some->first = some->count++ ? some->first : point->bytes;
    some->last = point->bytes;
}

typedef struct {
    char text[128];
} phrase;

static phrase where(const some_sizes *some) {
    phrase p;
    if (some->count == 1)
        snprintf(p.text, sizeof p.text, "at %s", jb_size_text(some->first).text);
    else
        snprintf(p.text, sizeof p.text, "at %zu sizes from %s to %s", some->count,
                 jb_size_text(some->first).text, jb_size_text(some->last).text);
    return p;
}

bool jb_has_empty_table(const json_t *entry) {
    return jb_count_field(entry, "largest_bytes") == 0 || jb_count_field(entry, "fact_rows") == 0;
}

static void tell_crossing(const json_t *entry, const char *field, const char *who,
                          const char *rival, json_t *sentences) {
    const json_t *crossing = jb_field(jb_field(entry, "crossings"), field);
    int clear = (int)jb_count_field(jb_field(entry, "clear_sizes"), field);
    const char *outcome = jb_text_field(crossing, "outcome");
    const char *verb = strstr(outcome, "always") ? "wins" : "loses";
    bool has_low = json_is_integer(jb_field(crossing, "low")),
         has_high = json_is_integer(jb_field(crossing, "high"));
    if (!*outcome)
        return;
    if (clear == 0)
        say(sentences, "Against %s, %s cannot be told from noise at any size.", rival, who);
    else if (has_low && has_high)
        say(sentences, "Against %s, %s stops winning at %s (interval: %s to %s).", rival, who,
            size_in(crossing, "bytes").text, size_in(crossing, "low").text,
            size_in(crossing, "high").text);
    else if (has_low || has_high)
        say(sentences, "Against %s, %s %s at %s; at no %s size does it %s beyond noise.", rival,
            who, has_low ? "wins" : "loses", size_in(crossing, has_low ? "low" : "high").text,
            has_low ? "larger" : "smaller", has_low ? "lose" : "win");
    else if (jb_count_field(entry, "sizes") == 1)
        say(sentences, "Against %s, %s %s at the one size measured, %s.", rival, who, verb,
            size_in(entry, "largest_bytes").text);
    else if (strcmp(outcome, "crossing") == 0)
        say(sentences, "Against %s, no one size divides %s's wins from its losses.", rival, who);
    else
        say(sentences,
            "Against %s, there is no crossing from %s to %s: %s %s overall, and the two "
            "differ beyond noise at %d of %d sizes.",
            rival, size_in(entry, "smallest_bytes").text, size_in(entry, "largest_bytes").text, who,
            verb, clear, (int)jb_count_field(entry, "sizes"));
}

static bool broadcasts_fact(const jb_pick *pick) {
    return pick->broadcasts && pick->plan % JB_SIDES == JB_FACT;
}

void jb_tell_crossings(const jb_series *series, const json_t *entry, json_t *sentences) {
    some_sizes unfit = {0};
    bool picks_fact = false, has_other_shuffle = !series->policy.estimated.has_equality;
    for (size_t i = 0; i < series->count; i++) {
        const json_t *const *runs = series->points[i].runs;
        for (size_t j = 0; j < series->picks[i].count; j++)
            picks_fact |= broadcasts_fact(&series->picks[i].picks[j]);
        has_other_shuffle |= runs[jb_plan_number(JB_SHUFFLE_HASH, JB_DIM)] ||
                             runs[jb_plan_number(JB_SHUFFLE_HASH, JB_FACT)];
    }
    /* The crossing is dim's, which is then not the only broadcast that the verdict weighs. */
    const char *who = picks_fact ? "dim's broadcast" : "broadcast";
    for (const jb_size_point *p = series->points; p < series->points + series->count; p++) {
        const json_t *run = p->runs[jb_plan_number(JB_BROADCAST_HASH, JB_DIM)];
        if (run && !jb_field(run, "seconds.join"))
            add_size(&unfit, p);
    }
    if (!jb_has_empty_table(entry) && unfit.count < series->count) {
        tell_crossing(entry, "sort_merge", who, "sort-merge", sentences);
        if (has_other_shuffle)
            tell_crossing(entry, "best_shuffle", who,
                          series->policy.estimated.has_equality ? "the best shuffle"
                                                                : "the cartesian product",
                          sentences);
    }
    if (unfit.count)
        say(sentences, "A broadcast of dim did not fit in memory %s.", where(&unfit).text);
}

static void tell_planner_bytes(const jb_series *s, json_t *sentences) {
    const jb_size_point *last = &s->points[s->count - 1];
    uint64_t compared = last->planner_bytes[JB_DIM];
    if (fabs((double)compared - (double)last->bytes) > 0.01 * (double)last->bytes)
        say(sentences,
            "The threshold is in the bytes that the planner compares%s: there, a dim of %s counts "
            "as %s.",
            jb_field(s->example, "point.options.dim-filter") ? ", after filters" : "",
            jb_size_text(last->bytes).text, jb_size_text(compared).text);
}

static void tell_fact_broadcasts(const jb_series *s, json_t *sentences) {
    some_sizes all = {0}, untimed = {0};
    for (size_t i = 0; i < s->count; i++) {
        const jb_pick *pick = jb_pick_at(&s->picks[i], s->policy.estimated.threshold);
        if (!broadcasts_fact(pick))
            continue;
        add_size(&all, &s->points[i]);
        if (!pick->is_timed)
            add_size(&untimed, &s->points[i]);
    }
    if (all.count)
        say(sentences, "The planner broadcasts fact, not dim, %s%s.", where(&all).text,
            untimed.count ? "; where that plan was not timed, it is left out of the loss" : "");
}

static void tell_loss(const json_t *loss, json_t *sentences) {
    if (jb_count_field(loss, "compared_sizes") == 0)
        return;
    phrase who = {"The cost planner"}, worst = {""};
    bool by_threshold = strcmp(jb_text_field(loss, "against"), "thresholds") == 0;
    if (by_threshold)
        snprintf(who.text, sizeof who.text, "The %s rule",
                 json_integer_value(jb_field(loss, "threshold")) < 0
                     ? "never-broadcast"
                     : size_in(loss, "threshold").text);
    else if (strcmp(jb_text_field(loss, "planner"), "cost") != 0)
        who = (phrase){"The planner"};
    if (jb_count_field(loss, "clear_sizes") == 0) {
        say(sentences, "%s lost nothing that can be told from noise, against %s.", who.text,
            by_threshold ? "the plans of other thresholds" : "the other strategies");
        return;
    }
    if (json_is_integer(jb_field(loss, "worst_bytes")))
        snprintf(worst.text, sizeof worst.text, "; at worst it took %.2f times as long, at %s",
                 jb_real_field(loss, "worst_ratio"), size_in(loss, "worst_bytes").text);
    say(sentences, "%s lost %s over these sizes, against %s for the best %s at each%s.", who.text,
        jb_seconds_text(jb_real_field(loss, "seconds")).text,
        jb_seconds_text(jb_real_field(loss, "best_seconds")).text,
        by_threshold ? "threshold" : "strategy", worst.text);
}

static bool beats_the_rest(const jb_series *s, const jb_size_point *point, int plan) {
    size_t beaten = 0;
    for (int other = 0; other < JB_PLANS; other++) {
        if (other == plan || !point->runs[other])
            continue;
        if (!jb_is_clearly_faster(jb_interval_of(s, point->runs[plan]),
                                  jb_interval_of(s, point->runs[other])))
            return false;
        beaten++;
    }
    return beaten > 0;
}

/* Of a strategy that the rules seldom or never pick. */
static void tell_outsider(const jb_series *s, jb_strategy strategy, jb_side side,
                          json_t *sentences) {
    bool is_range = strategy == JB_BROADCAST_RANGE;
    int plan = jb_plan_number(strategy, side);
    some_sizes wins = {0};
    for (size_t i = 0; i < s->count; i++)
        if (s->points[i].runs[plan] && beats_the_rest(s, &s->points[i], plan) &&
            jb_pick_at(&s->picks[i], s->policy.estimated.threshold)->plan != plan)
            add_size(&wins, &s->points[i]);
    if (wins.count == 0)
        return;
    jb_situation hinted = s->policy.estimated;
    bool has_hint = jb_plan_by_rules(&hinted).hinted;
    hinted.hints[is_range ? JB_HINT_RANGE : JB_HINT_SHUFFLE_HASH][side] = hinted.has_inequality =
        true;
    bool hint_works = !s->policy.forced && !has_hint && jb_plan_by_rules(&hinted).hinted;
    say(sentences, "%s beats every other plan %s; %s %s selects it.",
        is_range ? "The range join" : "Shuffle hash", where(&wins).text,
        hint_works ? "--hint" : "--strategy",
        jb_plan_name(plan).text + (is_range && hint_works ? strlen("broadcast_") : 0));
}

static void tell_match_rate(const jb_series *s, json_t *sentences) {
    double least = INFINITY, most = -INFINITY;
    for (const jb_size_point *point = s->points; point < s->points + s->count; point++) {
        const json_t *rate = jb_field(point->record, "point.measured_match_rate");
        least = json_is_number(rate) ? fmin(least, json_number_value(rate)) : least;
        most = json_is_number(rate) ? fmax(most, json_number_value(rate)) : most;
    }
    if (most > least && jb_match_rates_differ(least, most))
        say(sentences,
            "The match rate moves with the size, between %.0f%% and %.0f%%, since each size is a "
            "prefix of dim; --resize scale holds it.",
            100 * least, 100 * most);
}

void jb_tell_findings(const jb_series *series, const json_t *entry, json_t *sentences) {
    if (jb_has_empty_table(entry))
        return;
    tell_planner_bytes(series, sentences);
    tell_fact_broadcasts(series, sentences);
    tell_loss(jb_field(entry, "planner_loss"), sentences);
    tell_outsider(series, JB_SHUFFLE_HASH, JB_DIM, sentences);
    tell_outsider(series, JB_SHUFFLE_HASH, JB_FACT, sentences);
    tell_outsider(series, JB_BROADCAST_RANGE, JB_DIM, sentences);
    if (!jb_field(entry, "tables") ||
        strcmp(jb_text_field(series->example, "config.resize"), "scale") == 0)
        return;
    tell_match_rate(series, sentences);
    if (jb_count_field(entry, "largest_bytes") > jb_count_field(entry, "fact_bytes"))
        say(sentences,
            "DIM is larger than FACT here; if the tables are swapped, name the large one first.");
}
