/* The timelines of the median repeat: all ranks' as a trace for Perfetto, and a few for a record.
 */
#pragma once

#include "bench/timing.h"

#include <jansson.h>

/* Before the first run. Where the session has a trace file, makes the runs keep timelines. */
void jb_trace_runs(jb_timing *timing, uint64_t repeat);

/* Collective. Writes the session's trace file, if it has one. A track may be NULL. */
jb_status jb_write_trace(const jb_session *session, const jb_timing *const *tracks, size_t count);

/* Collective. The record's `timeline` on rank 0; NULL elsewhere, and where none was kept. */
json_t *jb_timeline_json(const jb_timing *timing);
