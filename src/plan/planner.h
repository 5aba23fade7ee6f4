/* Chooses a strategy by Apache Spark's rules. Pure: sizes and options in, a plan and its reasons
 * out. */
#pragma once

#include "join/request.h"

typedef enum {
    JB_BROADCAST_HASH,
    JB_SORT_MERGE,
    JB_SHUFFLE_HASH,
    JB_BROADCAST_NESTED_LOOP,
    JB_CARTESIAN,
    JB_BROADCAST_RANGE, /* which Spark lacks */
    JB_STRATEGIES,
} jb_strategy;
extern const char *const jb_strategy_names[JB_STRATEGIES];
extern const char *const jb_spark_join_names[JB_STRATEGIES];

static inline bool jb_needs_equality(jb_strategy strategy) {
    return strategy <= JB_SHUFFLE_HASH;
}

static inline bool jb_broadcasts(jb_strategy strategy) {
    return strategy == JB_BROADCAST_HASH || strategy == JB_BROADCAST_NESTED_LOOP ||
           strategy == JB_BROADCAST_RANGE;
}

static inline bool jb_has_build_side(jb_strategy strategy) {
    return strategy != JB_SORT_MERGE && strategy != JB_CARTESIAN;
}

typedef enum {
    JB_HINT_BROADCAST,
    JB_HINT_MERGE,
    JB_HINT_SHUFFLE_HASH,
    JB_HINT_REPLICATE,
    JB_HINT_RANGE,
    JB_HINTS,
} jb_hint;
extern const char *const jb_hint_names[JB_HINTS];

/* All that the rules look at. */
typedef struct {
    jb_join_type how;
    bool has_equality, has_inequality; /* the second is any of < <= > >= */
    uint64_t bytes[JB_SIDES];
    int64_t threshold; /* negative: never */
    bool prefer_sort_merge;
    uint64_t ranks;
    bool hints[JB_HINTS][JB_SIDES];
    bool later_hints[JB_HINTS][JB_SIDES]; /* not first on their side, and so without effect */
    bool too_big[JB_SIDES];               /* for memory to hold as a broadcast hash table */
    const char *names[JB_SIDES];          /* for the reasons; NULL for fact and dim */
} jb_situation;

static inline const char *jb_name_of_side(const jb_situation *situation, jb_side side) {
    return situation->names[side] ? situation->names[side] : jb_side_names[side];
}

static inline void jb_note_operator(jb_situation *situation, jb_operator op) {
    situation->has_equality |= op == JB_EQUAL;
    situation->has_inequality |= op != JB_EQUAL && op != JB_NOT_EQUAL;
}

/* Of two on one side, the first stays. */
void jb_give_hint(jb_situation *situation, jb_hint hint, jb_side side);

enum { JB_REASON_SIZE = 480, JB_MOST_RULES = 8 };

typedef struct {
    jb_strategy strategy;
    jb_side build_side; /* for a strategy that has none, the smaller side */
    bool hinted;
    char reason[JB_REASON_SIZE];
    struct {
        const char *rule;
        char why[JB_REASON_SIZE];
    } passed_over[JB_MOST_RULES];
    size_t passed_over_count;
} jb_plan;

/* The side with fewer bytes; dim on a tie. */
jb_side jb_smaller_side(const jb_situation *situation);

/* Whether the rules may broadcast this side of a join with an equality. */
bool jb_may_broadcast(jb_join_type how, jb_side side);

jb_plan jb_plan_by_rules(const jb_situation *situation);

/* Whether `plan` is a nested loop that the hint `range` would shorten. */
bool jb_range_would_help(const jb_situation *situation, const jb_plan *plan);

/* Why `plan` does not follow a hint that was given, or NULL if it does or none was. */
const char *jb_why_hint_ignored(const jb_situation *situation, const jb_plan *plan, jb_hint hint,
                                jb_side side);
