/* The crossing, and each strategy's time and memory, for jobs that were not run.
 * docs/predictions.md gives the record. */
#pragma once

#include "bench/subject.h"

typedef struct {
    uint64_t ranks, nodes, fact_rows;
} jb_planned_job;

/* `subject` is of generated tables and has a calibration. It is left fit only to be closed. */
json_t *jb_prediction_record(jb_subject *subject, const jb_planned_job *jobs, size_t count);
