/* The timelines of the median repeat: all ranks' as a trace for Perfetto, and a few for a record.
 */
#pragma once

#include "bench/trial.h"

#include <jansson.h>

/* Before the first run. Where the session has a trace file, makes the trial keep timelines. */
void jb_trace_trial(jb_trial *trial, uint64_t repeat);

/* Collective. Writes the session's trace file, if it has one, with a track for each trial. */
jb_status jb_write_trace(const jb_session *session, const jb_trial *trials, size_t count);

/* Collective. The record's `timeline` on rank 0; NULL elsewhere, and where none was kept. */
json_t *jb_timeline_json(const jb_trial *trial);
