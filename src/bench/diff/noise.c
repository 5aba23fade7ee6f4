#include "bench/diff/noise.h"

#include "bench/median.h"

#include <math.h>

enum { FEWEST_STEPS = 6, MOST_FREEDOM = 60 };

static const double risk = 0.05;
/* In standard deviations of a normal distribution. */
static const double quartile = 0.6745;
/* A median's standard error over that of a trimmed mean. */
static const double price_of_a_median = 1.15;

/* One sample's, with the fifth at each end pulled in, so that a spike does not hide a change. */
static jb_noise spread_of(double *values, size_t count) {
    if (count < 2)
        return (jb_noise){0, 0};
    jb_median_of(values, count);
    size_t cut = count / 5;
    double n = (double)count, kept = (double)(count - 2 * cut), sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double value = fmin(fmax(values[i], values[cut]), values[count - 1 - cut]) - values[cut];
        sum += value;
        squares += value * value;
    }
    return (jb_noise){sqrt(fmax(0, squares - sum * sum / n) * n / (kept * (kept - 1))), kept - 1};
}

jb_noise jb_noise_of_repeats(double *before, size_t before_count, double *after,
                             size_t after_count) {
    jb_noise a = spread_of(before, before_count), b = spread_of(after, after_count);
    /* A single time is taken to be as noisy as each of the other side's. */
    double first = a.freedom > 0 ? a.error : b.error, second = b.freedom > 0 ? b.error : a.error;
    double variance = first * first / fmax(1, (double)before_count) +
                      second * second / fmax(1, (double)after_count);
    double fewer = fmin(a.freedom, b.freedom);
    return (jb_noise){price_of_a_median * sqrt(variance),
                      fewer > 0 ? 2 * fewer : a.freedom + b.freedom};
}

jb_noise jb_noise_of_scatter(double *steps, size_t step_count, double *ratios, size_t ratio_count,
                             double limit) {
    if (step_count < FEWEST_STEPS)
        return (jb_noise){0, 0};
    double between_neighbours = jb_median_of(steps, step_count).median / quartile / sqrt(2);
    /* Noise scatters both ways. Where few ratios are within the limit, the steps are real. */
    jb_median_of(ratios, ratio_count);
    double at_most = fmax(0, limit - ratios[ratio_count / 4]) / quartile;
    return (jb_noise){fmin(between_neighbours, at_most), (double)step_count};
}

jb_noise jb_noise_of_mean(const double *ratios, size_t count, double *mean) {
    double n = (double)count, squares = 0;
    *mean = 0;
    for (size_t i = 0; i < count; i++)
        *mean += ratios[i] / n;
    for (size_t i = 0; i < count; i++)
        squares += (ratios[i] - *mean) * (ratios[i] - *mean);
    return count < 2 ? (jb_noise){0, 0} : (jb_noise){sqrt(squares / (n - 1) / n), n - 1};
}

bool jb_extremes_bound(size_t before_count, size_t after_count, size_t intervals) {
    double orders = 1;
    for (size_t i = 1; i <= after_count; i++)
        orders = orders * (double)(before_count + i) / (double)i;
    return orders * risk >= (double)intervals;
}

/* That Student's t lies within `tan(angle) * sqrt(freedom)` of 0, for an even `freedom`. */
static double chance_within(double angle, int freedom) {
    double term = 1, sum = 1, shrink = cos(angle) * cos(angle);
    for (int k = 2; k < freedom; k += 2) {
        term *= shrink * (k - 1) / k;
        sum += term;
    }
    return sin(angle) * sum;
}

double jb_margin(jb_noise noise, size_t intervals) {
    int freedom = (int)fmin(noise.freedom, MOST_FREEDOM) / 2 * 2;
    if (freedom == 0)
        return NAN;
    double low = 0, high = M_PI / 2;
    for (int i = 0; i < 30; i++) {
        double middle = (low + high) / 2;
        if (chance_within(middle, freedom) < 1 - risk / (double)intervals)
            low = middle;
        else
            high = middle;
    }
    return noise.error * tan(high) * sqrt(freedom);
}
