/* The phases of one rank's run in order, in a bounded number of spans.
 *
 * When they no longer fit, each stretch of short spans is replaced by one span for each of its
 * phases. So a phase's total stays right, and long spans stay where they were. */
#pragma once

#include "base/meter.h"

#include <stddef.h>

/* A span starts where the one before it ends. */
typedef struct {
    double seconds;
    jb_phase phase;
} jb_span;

struct jb_timeline {
    jb_span *spans; /* owned */
    size_t count, capacity;
    double grain;              /* spans shorter than this are merged */
    double pending[JB_PHASES]; /* of the stretch at hand */
    double pending_seconds;
};

/* Room for `most` spans or more, already touched, so that adding one takes no page fault. */
void jb_timeline_open(size_t most, jb_timeline *timeline);
void jb_timeline_close(jb_timeline *timeline);
void jb_timeline_add(jb_timeline *timeline, jb_phase phase, double seconds);

/* A finished copy of at most `most` spans, or of one for each phase if that is more. Close it. */
jb_timeline jb_timeline_shortened(const jb_timeline *timeline, size_t most);
