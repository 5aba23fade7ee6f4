#include "bench/advice.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* How far rounding may move a crossing, and a bound that one measured size sets. */
static const double crossing_slack = 0.1, bound_slack = 0.03;
/* The same for the edge of a range in which no plan changes. */
static const double range_slack = 0.25;

typedef struct {
    const jb_picks *sizes;
    size_t count;
    int64_t in_force;
} evidence;

const jb_pick *jb_pick_at(const jb_picks *size, int64_t threshold) {
    size_t at = size->count - 1;
    while (at > 0 && size->picks[at].from_threshold > threshold)
        at--;
    return &size->picks[at];
}

/* How many sizes `threshold` makes faster beyond noise; -1 if it makes any slower, or changes a
 * pick to or from one that was not timed. */
static int gains(const evidence *e, int64_t threshold) {
    int faster = 0;
    for (const jb_picks *size = e->sizes; size < e->sizes + e->count; size++) {
        const jb_pick *before = jb_pick_at(size, e->in_force), *after = jb_pick_at(size, threshold);
        if (before->plan == after->plan)
            continue;
        if (!before->is_timed || !after->is_timed ||
            jb_is_clearly_faster(before->seconds, after->seconds))
            return -1;
        faster += jb_is_clearly_faster(after->seconds, before->seconds);
    }
    return faster;
}

/* The multiple of the coarsest of 100, 10 and 1 TiB, GiB and so on that lies in [least, most], is
 * next to `bytes` and gains at least `needed`; -1 for none. */
static int64_t roundest(const evidence *e, double bytes, double least, double most, int needed) {
    for (int shift = 40; shift >= 0; shift -= 10) {
        for (int64_t times = 100; times >= 1; times /= 10) {
            double step = (double)(times << shift), nearer = round(bytes / step) * step;
            double both[] = {nearer, nearer + (nearer < bytes ? step : -step)};
            for (size_t i = 0; i < 2; i++)
                if (both[i] >= least && both[i] <= most && gains(e, (int64_t)both[i]) >= needed)
                    return (int64_t)both[i];
        }
    }
    return -1;
}

static bool is_whole_units(int64_t bytes) {
    while (bytes >= 1024 && bytes % 1024 == 0)
        bytes /= 1024;
    return bytes < 1024;
}

/* Of the thresholds that gain the most, the nearest to the one in force. */
static int64_t nearest_that_agrees(const evidence *e) {
    int64_t best = e->in_force;
    int most = 0;
    for (const jb_picks *size = e->sizes; size < e->sizes + e->count; size++) {
        for (size_t i = 1; i < size->count; i++) {
            int64_t from = size->picks[i].from_threshold;
            int64_t candidate = from > e->in_force ? from : from - 1;
            int gained = candidate < 0 ? -1 : gains(e, candidate);
            if (gained > most ||
                (gained == most && llabs(candidate - e->in_force) < llabs(best - e->in_force))) {
                best = candidate;
                most = gained;
            }
        }
    }
    if (best == e->in_force || is_whole_units(best))
        return best;
    double exact = (double)best, slack = exact * bound_slack;
    return best > e->in_force ? roundest(e, exact, exact, exact + slack, most)
                              : roundest(e, exact, exact - slack, exact, most);
}

static int by_bytes(const void *left, const void *right) {
    double a = ((const jb_duel *)left)->bytes, b = ((const jb_duel *)right)->bytes;
    return (a > b) - (a < b);
}

/* A size's duel is at the threshold from which it is broadcast, against the pick just below. Where
 * there is none at all, `why_none` says why. */
static size_t find_duels(const evidence *e, jb_duel *duels, jb_grounds *why_none) {
    size_t count = 0;
    *why_none = JB_THRESHOLD_IS_IDLE;
    for (const jb_picks *size = e->sizes; size < e->sizes + e->count; size++) {
        size_t at = 1;
        while (at < size->count && !size->picks[at].broadcasts)
            at++;
        if (at == size->count)
            continue;
        const jb_pick *broadcast = &size->picks[at], *rival = broadcast - 1;
        if (!rival->is_timed)
            *why_none = JB_RIVAL_NOT_TIMED;
        else if (!broadcast->is_timed)
            *why_none = JB_BROADCAST_NOT_TIMED;
        else if (broadcast->from_threshold > 0)
            duels[count++] =
                (jb_duel){(double)broadcast->from_threshold, broadcast->seconds, rival->seconds};
    }
    qsort(duels, count, sizeof *duels, by_bytes);
    return count;
}

static jb_advice weigh(const evidence *e, const jb_duel *duels, size_t count) {
    double last_win = -INFINITY, first_loss = INFINITY;
    for (const jb_duel *duel = duels; duel < duels + count; duel++) {
        if (jb_is_clearly_faster(duel->broadcast, duel->rival))
            last_win = duel->bytes;
        if (jb_is_clearly_faster(duel->rival, duel->broadcast))
            first_loss = fmin(first_loss, duel->bytes);
    }
    if (isinf(last_win) && isinf(first_loss))
        return (jb_advice){.grounds = JB_TIE};

    int64_t nearest = nearest_that_agrees(e);
    jb_crossing c = jb_find_crossing(duels, count);
    if (c.low < c.high) {
        double slack = fmax(1, fmin(c.bytes * crossing_slack, (c.high - c.low) / 4));
        int64_t rounded = roundest(e, c.bytes, fmax(c.low, c.bytes - slack),
                                   fmin(c.high - 1, c.bytes + slack), gains(e, nearest));
        if (rounded >= 0)
            return (jb_advice){JB_AT_THE_CROSSING, rounded, c.low, c.high};
    }
    bool agrees = last_win <= (double)nearest && (double)nearest < first_loss;
    return (jb_advice){.grounds = agrees ? JB_NEAREST_THAT_AGREES : JB_EVIDENCE_CONFLICTS,
                       .threshold = nearest};
}

jb_advice jb_advise(const jb_picks *sizes, size_t count, int64_t in_force) {
    evidence e = {sizes, count, in_force};
    jb_duel *duels = jb_new(count, sizeof *duels);
    jb_advice advice = {0};
    size_t duel_count = find_duels(&e, duels, &advice.grounds);
    if (duel_count > 0)
        advice = weigh(&e, duels, duel_count);
    free(duels);
    return advice;
}

static double log_time(const evidence *e, int64_t threshold) {
    double sum = 0;
    for (const jb_picks *size = e->sizes; size < e->sizes + e->count; size++)
        if (jb_pick_at(size, threshold)->is_timed)
            sum += log(jb_pick_at(size, threshold)->seconds.median);
    return sum;
}

/* Of each range, the end that is nearer to the threshold in force. */
static size_t list_gaining_edges(const evidence *e, int64_t *edges) {
    size_t count = 0;
    for (const jb_picks *size = e->sizes; size < e->sizes + e->count; size++) {
        for (size_t i = 1; i < size->count; i++) {
            int64_t from = size->picks[i].from_threshold;
            edges[count] = from > e->in_force ? from : from - 1;
            count += gains(e, edges[count]) > 0;
        }
    }
    return count;
}

/* Away from the threshold in force, as far as the picks stay the same. */
static int64_t rounded_edge(const evidence *e, int64_t edge) {
    double exact = (double)edge, slack = exact * range_slack;
    double least = edge > e->in_force ? exact : exact - slack,
           most = edge > e->in_force ? exact + slack : exact;
    for (const jb_picks *size = e->sizes; size < e->sizes + e->count; size++) {
        const jb_pick *pick = jb_pick_at(size, edge);
        least = fmax(least, (double)pick->from_threshold);
        if (pick + 1 < size->picks + size->count)
            most = fmin(most, (double)(pick[1].from_threshold - 1));
    }
    return edge > 0 ? roundest(e, exact, least, most, 1) : edge;
}

int64_t jb_advise_among_plans(const jb_picks *sizes, size_t count, int64_t in_force) {
    evidence e = {sizes, count, in_force};
    int64_t *edges = jb_new(count * JB_MOST_PICKS, sizeof *edges), fastest = in_force;
    size_t edge_count = list_gaining_edges(&e, edges);
    for (size_t i = 0; i < edge_count; i++)
        fastest = i == 0 || log_time(&e, edges[i]) < log_time(&e, fastest) ? edges[i] : fastest;
    int64_t nearest = fastest;
    for (size_t i = 0; i < edge_count; i++)
        if (gains(&(evidence){sizes, count, fastest}, edges[i]) >= 0 &&
            llabs(edges[i] - in_force) < llabs(nearest - in_force))
            nearest = edges[i];
    free(edges);
    return nearest == in_force ? in_force : rounded_edge(&e, nearest);
}
