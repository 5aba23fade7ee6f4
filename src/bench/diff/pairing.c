#include "bench/diff/pairing.h"

#include "bench/diff/runs.h"
#include "files/json_file.h"

#include <math.h>
#include <stdlib.h>

static bool agree_on(const json_t *a, const json_t *b, const char *path) {
    return json_equal(jb_field(a, path), jb_field(b, path));
}

/* Stored tables may have been renamed, or be those that the other run generated. */
static bool have_same_data(const json_t *a, const json_t *b) {
    bool are_generated = jb_field(a, "data.keys") && jb_field(b, "data.keys");
    return agree_on(a, b, "data") ||
           (!are_generated && jb_count_field(a, "result.rows") > 0 && agree_on(a, b, "result"));
}

static bool may_pair(const json_t *a, const json_t *b) {
    bool are_alone = json_is_true(jb_field(a, "is_alone")) && json_is_true(jb_field(b, "is_alone"));
    return (are_alone || agree_on(a, b, "measured.strategy")) && have_same_data(a, b);
}

/* Each term outweighs those after it. */
static double distance(const json_t *a, const json_t *b) {
    json_t *differences = jb_setup_differences(jb_field(a, "setup"), jb_field(b, "setup"));
    double count = (double)json_object_size(differences);
    json_decref(differences);
    double doublings = fabs(log2(fmax(1, jb_real_field(a, "measured.ranks"))) -
                            log2(fmax(1, jb_real_field(b, "measured.ranks"))));
    return 1e12 * !agree_on(a, b, "setup.simulated") + 1e6 * ceil(1e3 * doublings) +
           1e5 * !agree_on(a, b, "measured.build_side") + 1e4 * !agree_on(a, b, "measured.label") +
           count;
}

static json_t *candidates_of(const json_t *before, const json_t *after) {
    json_t *by_join = json_object(), *candidates = json_array(), *run = NULL, *other = NULL;
    size_t i = 0, j = 0;
    json_array_foreach(before, i, run) {
        char *join = json_dumps(jb_field(run, "join"), JSON_COMPACT);
        if (!json_object_get(by_join, join))
            json_object_set_new(by_join, join, json_array());
        json_array_append(json_object_get(by_join, join), run);
        free(join);
    }
    json_array_foreach(after, i, run) {
        char *join = json_dumps(jb_field(run, "join"), JSON_COMPACT);
        json_array_foreach(json_object_get(by_join, join), j, other) {
            if (may_pair(other, run))
                json_array_append_new(candidates,
                                      json_pack("{s:O, s:O}", "before", other, "after", run));
        }
        free(join);
    }
    json_decref(by_join);
    return candidates;
}

static bool has_same_ranks(const json_t *pair) {
    return agree_on(jb_field(pair, "before"), jb_field(pair, "after"), "measured.ranks");
}

static void note_distance(json_t *run, double apart) {
    if (!jb_field(run, "nearest") || apart < jb_real_field(run, "nearest"))
        json_object_set_new(run, "nearest", json_real(apart));
}

json_t *jb_pair_runs(json_t *before, json_t *after) {
    json_t *candidates = candidates_of(before, after), *pairs = json_array(), *pair = NULL;
    size_t i = 0;
    /* Studies that share some rank counts are not meant to be compared across the others. */
    bool keeps_ranks = false;
    json_array_foreach(candidates, i, pair) {
        keeps_ranks |= has_same_ranks(pair);
    }
    json_array_foreach(candidates, i, pair) {
        if (keeps_ranks && !has_same_ranks(pair))
            continue;
        double apart = distance(jb_field(pair, "before"), jb_field(pair, "after"));
        json_object_set_new(pair, "distance", json_real(apart));
        note_distance(jb_field(pair, "before"), apart);
        note_distance(jb_field(pair, "after"), apart);
    }
    json_array_foreach(candidates, i, pair) {
        const json_t *apart = jb_field(pair, "distance");
        if (!json_equal(apart, jb_field(pair, "before.nearest")) ||
            !json_equal(apart, jb_field(pair, "after.nearest")))
            continue;
        json_object_set_new(jb_field(pair, "before"), "is_paired", json_true());
        json_object_set_new(jb_field(pair, "after"), "is_paired", json_true());
        json_array_append(pairs, pair);
    }
    json_decref(candidates);
    return pairs;
}

const char *jb_why_unpaired(const json_t *before, const json_t *after) {
    static const char *const parts[] = {"join", "data"};
    for (size_t i = 0; i < 2; i++) {
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach(jb_field(before, parts[i]), name, value) {
            const json_t *other = json_object_get(jb_field(after, parts[i]), name);
            if (!json_equal(value, other))
                return other ? name : "tables";
        }
    }
    return "strategy";
}
