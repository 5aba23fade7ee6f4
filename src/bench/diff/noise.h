/* How far a ratio of timings can be trusted. All values are natural logarithms of times. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A standard error, and its degrees of freedom; with none, it is unknown. */
typedef struct {
    double error, freedom;
} jb_noise;

/* Of the difference between two medians, from their repeats. Sorts both lists. */
jb_noise jb_noise_of_repeats(double *before, size_t before_count, double *after,
                             size_t after_count);

/* Of one ratio, including what differs from launch to launch and so escapes the repeats. `steps`
 * are the distances between the ratios at neighbouring sizes, which a real change moves together.
 * `limit` is the highest ratio that is tolerated. Sorts both lists. */
jb_noise jb_noise_of_scatter(double *steps, size_t step_count, double *ratios, size_t ratio_count,
                             double limit);

/* Of the mean of `ratios`, which goes to `*mean`. */
jb_noise jb_noise_of_mean(const double *ratios, size_t count, double *mean);

/* Whether so many repeats of one distribution seldom fall apart by chance, all of the later ones
 * above all of the earlier. If so, their extremes bound the ratio, however they are distributed. */
bool jb_extremes_bound(size_t before_count, size_t after_count, size_t intervals);

/* Half the width of an interval, such that `intervals` of them all hold with a chance of 95%. NaN
 * where the noise is unknown. */
double jb_margin(jb_noise noise, size_t intervals);
