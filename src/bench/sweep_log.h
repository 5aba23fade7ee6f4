/* runs.jsonl: a line for each run, added a point at a time. Callers hold the folder's lock. */
#pragma once

#include "files/growing_file.h"

#include <jansson.h>

typedef struct {
    char *path;
    jb_bookmark mark; /* after the last whole point that was read */
    size_t lines;     /* before the mark */
} jb_sweep_log;

typedef void jb_run_handler(void *context, json_t *record);

/* Gives `handle` the runs of the whole points past the mark, without their data by rank, and moves
 * the mark. With `repairs`, also cuts off a point that a killed job left half written. */
jb_status jb_sweep_log_read(jb_sweep_log *log, bool repairs, jb_run_handler *handle, void *context);

/* Writes one point's records at the mark, which a repairing read has just left at the end. */
jb_status jb_sweep_log_append(const jb_sweep_log *log, const json_t *records);
