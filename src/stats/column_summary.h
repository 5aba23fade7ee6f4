/* Turns the sketch of a whole column into its statistics. */
#pragma once

#include "stats/column_sketch.h"
#include "stats/statistics.h"

/* `sketch` is rank 0's, after jb_sketch_merge; `rows` counts nulls too. */
jb_column_statistics jb_summarize_column(const jb_column_sketch *sketch, uint64_t rows);
