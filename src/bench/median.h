/* The median of timings, with an interval that assumes nothing of their distribution. */
#pragma once

#include <stddef.h>

typedef struct {
    double min, median, max;
    double low, high;
    double confidence; /* that the true median lies between; at least 0.95 from six samples up */
} jb_median;

/* Sorts `samples`. With none, every field is NaN. */
jb_median jb_median_of(double *samples, size_t count);
