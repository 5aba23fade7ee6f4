#include "plan/planner.h"

#include "base/numbers.h"
#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const jb_strategy_names[JB_STRATEGIES] = {"broadcast_hash", "sort_merge",
                                                      "shuffle_hash",   "broadcast_nested_loop",
                                                      "cartesian",      "broadcast_range"};
const char *const jb_spark_join_names[JB_STRATEGIES] = {
    "BroadcastHashJoin",       "SortMergeJoin",    "ShuffledHashJoin",
    "BroadcastNestedLoopJoin", "CartesianProduct", "BroadcastRangeJoin"};
const char *const jb_hint_names[JB_HINTS] = {"broadcast", "merge", "shuffle_hash",
                                             "shuffle_replicate_nl", "range"};

/* A test of one side. It appends to `why` what decided it, whichever way. */
typedef bool side_test(const jb_situation *s, jb_side side, char *why);

JB_PRINTF(3) static bool because(bool outcome, char *why, const char *format, ...) {
    size_t length = strlen(why);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why + length, JB_REASON_SIZE - length, format, arguments);
    va_end(arguments);
    return outcome;
}

void jb_give_hint(jb_situation *situation, jb_hint hint, jb_side side) {
    bool is_first = true;
    for (jb_hint other = 0; other < JB_HINTS; other++)
        is_first &= other == hint || !situation->hints[other][side];
    (is_first ? situation->hints : situation->later_hints)[hint][side] = true;
}

bool jb_may_broadcast(jb_join_type how, jb_side side) {
    return how == JB_INNER ||
           (how != JB_FULL_OUTER && side == (how == JB_RIGHT_OUTER ? JB_LEFT : JB_RIGHT));
}

static bool may_build(jb_join_type how, jb_side side) {
    return side == JB_RIGHT || !jb_is_existence_join(how);
}

static bool allows(bool allowed, const char *verb, const jb_situation *s, jb_side side, char *why) {
    return allowed ||
           because(false, why, "%s may not be %s in a%s %s join", jb_name_of_side(s, side), verb,
                   s->how == JB_ANTI ? "n" : "", jb_join_type_names[s->how]);
}

static bool fits(const jb_situation *s, jb_side side, char *why) {
    return !s->too_big[side] || because(false, why, ", but its hash table would not fit in memory");
}

static bool hinted(const jb_situation *s, jb_hint hint, jb_side side, char *why) {
    bool given = s->hints[hint][side];
    return because(given, why, "%s has %s %s hint", jb_name_of_side(s, side), given ? "a" : "no",
                   jb_hint_names[hint]);
}

static bool small(const jb_situation *s, jb_side side, char *why) {
    if (s->threshold < 0)
        return because(false, why, "%s is never small, with a threshold of -1",
                       jb_name_of_side(s, side));
    uint64_t threshold = (uint64_t)s->threshold, bytes = s->bytes[side];
    because(true, why, "%s (%s) is %s the threshold (%s)", jb_name_of_side(s, side),
            jb_size_text(bytes).text, bytes <= threshold ? "at or below" : "above",
            jb_size_text(threshold).text);
    if (bytes > threshold && strcmp(jb_size_text(bytes).text, jb_size_text(threshold).text) == 0)
        because(true, why, " by %s", jb_size_text(bytes - threshold).text);
    return bytes <= threshold;
}

static bool broadcast_hint(const jb_situation *s, jb_side side, char *why) {
    return hinted(s, JB_HINT_BROADCAST, side, why);
}

static bool usable_broadcast_hint(const jb_situation *s, jb_side side, char *why) {
    return allows(jb_may_broadcast(s->how, side), "broadcast", s, side, why) &&
           broadcast_hint(s, side, why) && fits(s, side, why);
}

static bool merge_hint(const jb_situation *s, jb_side side, char *why) {
    return hinted(s, JB_HINT_MERGE, side, why);
}

static bool usable_shuffle_hash_hint(const jb_situation *s, jb_side side, char *why) {
    return allows(may_build(s->how, side), "built", s, side, why) &&
           hinted(s, JB_HINT_SHUFFLE_HASH, side, why);
}

static bool inner_replicate_hint(const jb_situation *s, jb_side side, char *why) {
    return hinted(s, JB_HINT_REPLICATE, side, why) &&
           (s->how == JB_INNER || because(false, why, ", but the join is not inner"));
}

static bool range_hint(const jb_situation *s, jb_side side, char *why) {
    return hinted(s, JB_HINT_RANGE, side, why);
}

static bool small_and_broadcastable(const jb_situation *s, jb_side side, char *why) {
    return allows(jb_may_broadcast(s->how, side), "broadcast", s, side, why) &&
           small(s, side, why) && fits(s, side, why);
}

static bool suits_shuffle_hash(const jb_situation *s, jb_side side, char *why) {
    if (s->prefer_sort_merge)
        return because(false, why, "sort-merge is preferred");
    if (!allows(may_build(s->how, side), "built", s, side, why))
        return false;
    const char *name = jb_name_of_side(s, side);
    if (s->threshold < 0 || s->bytes[side] / s->ranks >= (uint64_t)s->threshold)
        return because(false, why, "%s is not below threshold x ranks", name);
    bool much_smaller = s->bytes[side] <= s->bytes[jb_other_side(side)] / 3;
    return because(much_smaller, why, "%s is below threshold x ranks %s a third of the other side",
                   name, much_smaller ? "and at most" : "but more than");
}

static bool inner(const jb_situation *s, jb_side side, char *why) {
    (void)side;
    return because(s->how == JB_INNER, why, "the join is %sinner and has no equality",
                   s->how == JB_INNER ? "" : "not ");
}

static bool always(const jb_situation *s, jb_side side, char *why) {
    (void)s;
    (void)side;
    return because(true, why, "no other rule applies");
}

typedef struct {
    const char *name;
    side_test *test;
    jb_strategy strategy;
    bool is_hint;
} rule;

/* The first rule that holds for a side wins. */
static const rule rules_with_equality[] = {
    {"broadcast hint", usable_broadcast_hint, JB_BROADCAST_HASH, true},
    {"merge hint", merge_hint, JB_SORT_MERGE, true},
    {"shuffle_hash hint", usable_shuffle_hash_hint, JB_SHUFFLE_HASH, true},
    {"shuffle_replicate_nl hint", inner_replicate_hint, JB_CARTESIAN, true},
    {"broadcast by size", small_and_broadcastable, JB_BROADCAST_HASH, false},
    {"shuffle hash by size", suits_shuffle_hash, JB_SHUFFLE_HASH, false},
    {"sort-merge by default", always, JB_SORT_MERGE, false},
};

static const rule rules_without_equality[] = {
    {"broadcast hint", broadcast_hint, JB_BROADCAST_NESTED_LOOP, true},
    {"shuffle_replicate_nl hint", inner_replicate_hint, JB_CARTESIAN, true},
    {"broadcast by size", small, JB_BROADCAST_NESTED_LOOP, false},
    {"cartesian product", inner, JB_CARTESIAN, false},
    {"nested loop by default", always, JB_BROADCAST_NESTED_LOOP, false},
};

jb_side jb_smaller_side(const jb_situation *situation) {
    return situation->bytes[JB_LEFT] < situation->bytes[JB_RIGHT] ? JB_LEFT : JB_RIGHT;
}

/* The side that is built where a rule holds for both. */
static jb_side default_side(const jb_situation *s) {
    if (s->has_equality || s->how == JB_INNER || s->how == JB_FULL_OUTER)
        return jb_smaller_side(s);
    return s->how == JB_RIGHT_OUTER ? JB_LEFT : JB_RIGHT;
}

static bool apply(const rule *r, const jb_situation *s, jb_plan *plan) {
    jb_side sides[] = {default_side(s), jb_other_side(default_side(s))};
    char whys[JB_SIDES][JB_REASON_SIZE] = {"", ""};
    for (size_t i = 0; i < JB_SIDES; i++) {
        if (!r->test(s, sides[i], whys[i]))
            continue;
        plan->strategy = r->strategy;
        plan->build_side = jb_has_build_side(r->strategy) ? sides[i] : jb_smaller_side(s);
        plan->hinted = r->is_hint;
        return because(true, plan->reason, "%s: %s", r->name, whys[i]);
    }
    plan->passed_over[plan->passed_over_count].rule = r->name;
    char *why = plan->passed_over[plan->passed_over_count++].why;
    because(false, why, "%s", whys[0]);
    return strcmp(whys[0], whys[1]) != 0 && because(false, why, "; %s", whys[1]);
}

jb_plan jb_plan_by_rules(const jb_situation *situation) {
    static const rule beyond_spark = {"range hint", range_hint, JB_BROADCAST_RANGE, true};
    jb_plan plan = {0};
    if (!situation->has_equality && situation->has_inequality &&
        apply(&beyond_spark, situation, &plan))
        return plan;
    plan.passed_over_count = 0;
    const rule *next = situation->has_equality ? rules_with_equality : rules_without_equality;
    while (!apply(next, situation, &plan))
        next++;
    /* The default is only as interesting as what kept the broadcast away. */
    for (size_t i = 0; next->test == always && i < plan.passed_over_count; i++)
        if (strcmp(plan.passed_over[i].rule, "broadcast by size") == 0)
            because(true, plan.reason, "; %s", plan.passed_over[i].why);
    return plan;
}

bool jb_range_would_help(const jb_situation *situation, const jb_plan *plan) {
    return !situation->has_equality && situation->has_inequality &&
           plan->strategy != JB_BROADCAST_RANGE;
}

static const char *why_not_broadcast(jb_join_type how, bool is_named) {
    if (how == JB_FULL_OUTER)
        return "Spark's rules broadcast neither side of a full join";
    if (how == JB_RIGHT_OUTER)
        return is_named ? "Spark's rules broadcast only the left side of a right join"
                        : "Spark's rules broadcast only fact in a right join";
    return is_named ? "Spark's rules broadcast only the right side of a left, semi or anti join"
                    : "Spark's rules broadcast only dim in a left, semi or anti join";
}

const char *jb_why_hint_ignored(const jb_situation *situation, const jb_plan *plan, jb_hint hint,
                                jb_side side) {
    static const jb_strategy asks_for[JB_HINTS] = {
        JB_BROADCAST_HASH, JB_SORT_MERGE, JB_SHUFFLE_HASH, JB_CARTESIAN, JB_BROADCAST_RANGE};
    jb_join_type how = situation->how;
    bool equality = situation->has_equality, broadcast = hint == JB_HINT_BROADCAST;
    bool is_named = situation->names[side] != NULL;
    jb_strategy wanted = broadcast && !equality ? JB_BROADCAST_NESTED_LOOP : asks_for[hint];
    bool followed =
        plan->strategy == wanted && (!jb_has_build_side(wanted) || plan->build_side == side);
    if (situation->later_hints[hint][side] && !followed)
        return "another hint comes first on that side";
    if (!situation->hints[hint][side] || followed)
        return NULL;
    if (!equality && jb_needs_equality(wanted))
        return "that strategy needs an equality in the condition";
    if (hint == JB_HINT_RANGE && (equality || !situation->has_inequality))
        return equality
                   ? "with an equality, a hash or merge join searches the ranges of each key itself"
                   : "the condition compares no two columns by < or >";
    if (hint == JB_HINT_REPLICATE && how != JB_INNER)
        return "a cartesian product does only inner joins";
    if (wanted == JB_BROADCAST_HASH && !jb_may_broadcast(how, side))
        return why_not_broadcast(how, is_named);
    if (hint == JB_HINT_SHUFFLE_HASH && !may_build(how, side))
        return is_named ? "Spark's rules build only the right side of a semi or anti join"
                        : "Spark's rules build only dim in a semi or anti join";
    if (wanted == JB_BROADCAST_HASH && situation->too_big[side])
        return "its hash table would not fit in memory";
    return plan->hinted ? "another hint comes first" : "--strategy bypasses hints";
}
