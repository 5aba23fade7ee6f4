#include "bench/median.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* That exactly `below` of `count` samples fall below the true median: a fair binomial. */
static double chance(size_t below, size_t count) {
    double n = (double)count, k = (double)below;
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2));
}

jb_median jb_median_of(double *samples, size_t count) {
    if (count == 0)
        return (jb_median){NAN, NAN, NAN, NAN, NAN, NAN};
    qsort(samples, count, sizeof *samples, ascending);
    size_t dropped = 0;
    double tail = chance(0, count);
    while (dropped + 1 < count / 2 && tail + chance(dropped + 1, count) <= 0.025)
        tail += chance(++dropped, count);
    return (jb_median){.min = samples[0],
                       .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
                       .max = samples[count - 1],
                       .low = samples[dropped],
                       .high = samples[count - 1 - dropped],
                       .confidence = 1 - 2 * tail};
}
