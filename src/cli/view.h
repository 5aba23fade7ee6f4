/* Pieces of terminal output that several commands share. All print from a record, so that the text
 * and the JSON cannot disagree. */
#pragma once

#include "base/units.h"
#include "files/json_file.h"

jb_label jb_size_field(const json_t *record, const char *path);
jb_label jb_seconds_field(const json_t *record, const char *path);
/* "broadcast_hash:dim", from an object with `strategy` and `build_side`. */
jb_label jb_plan_label(const json_t *plan);

typedef struct {
    char text[160];
} jb_job_text;

/* "2 ranks on 1 node", or "64 simulated ranks on 4 nodes (100gbit, 1us, compute on)" */
jb_job_text jb_job_label(const json_t *record);

/* The plan as a tree with Spark's node names, and the reason for it. */
void jb_print_plan(const json_t *record);

/* Lines of the summary of a run. `runs` is such as `seconds.join`. */
void jb_print_result(const json_t *record);
void jb_print_runs(const char *label, const json_t *runs);
void jb_print_outputs(const json_t *record);
void jb_print_memory(const json_t *record);
