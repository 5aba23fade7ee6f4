#include "exec/scale/selection.h"

#include "source/random.h"

#include <math.h>
#include <stdlib.h>

enum {
    EXACT_CLASSES = 8,
    STRATA = JB_ROW_CLASSES * 2 * JB_ROW_CLASSES,
    MOST_PINNED = 1024,
    SAMPLE_STREAM = 1,
};

/* Of the keys that are not pinned. */
typedef struct {
    uint64_t keys, rows, fact_rows, quota;
} stratum;

/* The keys of which no row passes the filter, or the others. */
typedef struct {
    double rows, pinned_rows;
} group;

typedef struct {
    uint64_t number, fact_rows;
} hot_key;

/* Small counts have a class each, and the others two for each doubling. */
static size_t class_of(uint64_t rows) {
    if (rows <= EXACT_CLASSES)
        return rows;
    return jb_min(EXACT_CLASSES + (size_t)ceil(2 * log2((double)rows / EXACT_CLASSES)),
                  JB_ROW_CLASSES - 1);
}

static size_t stratum_of(const jb_counted_key *key) {
    return (class_of(key->passing_dim_rows) * 2 + (key->passing_fact_rows > 0)) * JB_ROW_CLASSES +
           class_of(key->dim_rows);
}

static size_t passing_class(size_t stratum_number) {
    return stratum_number / JB_ROW_CLASSES / 2;
}

static bool is_matched(size_t stratum_number) {
    return stratum_number / JB_ROW_CLASSES % 2;
}

/* `hottest` has room for one more than it keeps. */
static void rank_hot_key(hot_key *hottest, size_t *count, hot_key key) {
    size_t at = *count;
    for (; at > 0 && hottest[at - 1].fact_rows < key.fact_rows; at--)
        hottest[at] = hottest[at - 1];
    hottest[at] = key;
    *count = jb_min(*count + 1, MOST_PINNED);
}

/* Pinned keys may take half of their group's rows, which leaves the rest for heirs. */
static void pin_hot_keys(jb_census *census, double share, bool shrinks, group groups[2]) {
    hot_key *hottest = jb_new(MOST_PINNED + 1, sizeof *hottest);
    size_t count = 0;
    for (uint64_t number = 0; number < census->key_count; number++) {
        jb_counted_key *key = jb_paged_edit(&census->keys, number);
        key->is_pinned = false;
        groups[key->passing_dim_rows > 0].rows += (double)key->dim_rows;
        if (shrinks && jb_is_hot_key(census, key))
            rank_hot_key(hottest, &count, (hot_key){number, key->passing_fact_rows});
    }
    for (size_t i = 0; i < count; i++) {
        jb_counted_key *key = jb_paged_edit(&census->keys, hottest[i].number);
        group *own = &groups[key->passing_dim_rows > 0];
        key->is_pinned = own->pinned_rows + (double)key->dim_rows <= share * own->rows / 2;
        own->pinned_rows += key->is_pinned ? (double)key->dim_rows : 0;
    }
    free(hottest);
}

/* The one that must keep a key, however small the table: that with most matches, if any has one. */
static size_t vital_stratum(const stratum *strata) {
    size_t best = STRATA;
    uint64_t most = 0;
    for (size_t i = 0; i < STRATA; i++) {
        uint64_t matches = passing_class(i) > 0 ? strata[i].fact_rows : 0;
        if (strata[i].keys > 0 && (best == STRATA || matches > most)) {
            best = i;
            most = matches;
        }
    }
    return best;
}

/* What rounding takes from one stratum goes to the next, from the largest keys down. */
static void set_quotas(stratum *strata, const group groups[2], double share, bool shrinks) {
    size_t vital = shrinks ? vital_stratum(strata) : STRATA;
    double owed = 0;
    for (size_t turn = 0; turn <= STRATA; turn++) {
        /* The vital one goes first, so that the others make up for a key that it is not due. */
        size_t i = turn == 0 ? vital : STRATA - turn;
        if (i == STRATA || strata[i].keys == 0 || (turn > 0 && i == vital))
            continue;
        stratum *s = &strata[i];
        const group *own = &groups[passing_class(i) > 0];
        double key_rows = (double)s->rows / (double)s->keys;
        owed += (double)s->rows * (share * own->rows - own->pinned_rows) /
                (own->rows - own->pinned_rows);
        s->quota = (uint64_t)fmin(fmax(round(owed / key_rows), i == vital), (double)s->keys);
        owed -= (double)s->quota * key_rows;
    }
}

static void draw_sample(jb_census *census, stratum *strata, jb_selection *selection) {
    uint64_t heirs = 0;
    for (size_t i = 0; i < STRATA; i++) {
        if (i % ((size_t)2 * JB_ROW_CLASSES) == 0)
            selection->classes[passing_class(i)].first_heir = heirs;
        heirs += is_matched(i) ? strata[i].quota : 0;
    }
    for (uint64_t number = 0; number < census->key_count; number++) {
        jb_counted_key *key = jb_paged_edit(&census->keys, number);
        stratum *s = &strata[stratum_of(key)];
        size_t class = class_of(key->passing_dim_rows);
        bool is_drawn = !key->is_pinned &&
                        jb_random_below(jb_random(SAMPLE_STREAM, number), s->keys--) < s->quota;
        s->quota -= is_drawn;
        key->is_selected = key->is_pinned || is_drawn;
        if (!key->is_selected) {
            key->place = selection->classes[class].orphans;
            selection->classes[class].orphans += key->passing_fact_rows;
            continue;
        }
        key->place = selection->sampled_keys;
        selection->sampled_keys += key->words > 0;
        selection->rows += key->dim_rows;
        if (is_drawn && key->passing_fact_rows > 0)
            jb_set_paged_word(
                &census->heirs,
                selection->classes[class].first_heir + selection->classes[class].heirs++, number);
    }
}

jb_selection jb_select_keys(jb_census *census, uint64_t rows) {
    uint64_t own_rows = census->sources[JB_DIM]->rows;
    jb_selection selection = {.whole_copies = rows / own_rows, .rows = rows - rows % own_rows};
    double share = (double)(rows % own_rows) / (double)own_rows;
    group groups[2] = {{0}};
    pin_hot_keys(census, share, rows < own_rows, groups);
    stratum *strata = jb_new(STRATA, sizeof *strata);
    for (uint64_t number = 0; number < census->key_count; number++) {
        jb_counted_key key = jb_key_number(census, number);
        if (key.is_pinned)
            continue;
        stratum *s = &strata[stratum_of(&key)];
        s->keys++;
        s->rows += key.dim_rows;
        s->fact_rows += key.passing_fact_rows;
    }
    set_quotas(strata, groups, share, rows < own_rows);
    draw_sample(census, strata, &selection);
    free(strata);
    return selection;
}

/* The nearest that has heirs, but never across the filter, which would change the match rate. */
static size_t inheriting_class(const jb_selection *selection, size_t class) {
    for (size_t distance = 0; class > 0 && distance < JB_ROW_CLASSES; distance++) {
        if (class > distance && selection->classes[class - distance].heirs)
            return class - distance;
        if (class + distance < JB_ROW_CLASSES && selection->classes[class + distance].heirs)
            return class + distance;
    }
    return class;
}

/* Orphans are dealt evenly and in dim's order, so that neighbouring keys stay neighbours. */
uint64_t jb_heir_of(jb_census *census, const jb_selection *selection, const jb_counted_key *lost,
                    uint64_t random) {
    size_t class = class_of(lost->passing_dim_rows), other = inheriting_class(selection, class);
    uint64_t heirs = selection->classes[other].heirs;
    if (heirs == 0 || lost->passing_fact_rows == 0)
        return JB_NO_KEY;
    double position =
        ((double)lost->place + jb_random_fraction(random) * (double)lost->passing_fact_rows) /
        (double)selection->classes[class].orphans;
    return jb_paged_word(&census->heirs,
                         selection->classes[other].first_heir +
                             jb_min((uint64_t)(position * (double)heirs), heirs - 1));
}
