/* Finds where broadcasting stops winning, from timings at several dimension sizes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A median and its interval; all infinite for a strategy that did not fit. */
typedef struct {
    double median, low, high;
} jb_interval;

static inline bool jb_is_clearly_faster(jb_interval one, jb_interval other) {
    return one.high < other.low;
}

typedef struct {
    double bytes;
    jb_interval broadcast, rival;
} jb_duel;

typedef struct {
    /* Broadcasting wins the first `wins` duels: none, all, or there is a crossing. */
    size_t wins;
    double bytes; /* interpolated between the two duels around it */
    /* The nearest sizes on either side at which the intervals do not overlap; NaN for none. */
    double low, high;
} jb_crossing;

/* `duels` are by rising size. Noise can make the curves cross more than once, so this takes the one
 * threshold that would have lost the least, each size counting by the ratio of its times. */
jb_crossing jb_find_crossing(const jb_duel *duels, size_t count);
