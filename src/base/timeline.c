#include "base/timeline.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One addition can end a stretch, and the last stretch has to fit as well. */
enum { HEADROOM = 2 * JB_PHASES + 1 };

void jb_timeline_open(size_t most, jb_timeline *timeline) {
    *timeline = (jb_timeline){.capacity = jb_max(most, HEADROOM)};
    timeline->spans = jb_resize(NULL, timeline->capacity + HEADROOM, sizeof(jb_span));
    memset(timeline->spans, 0, (timeline->capacity + HEADROOM) * sizeof(jb_span));
}

void jb_timeline_close(jb_timeline *timeline) {
    free(timeline->spans);
    *timeline = (jb_timeline){0};
}

static void append(jb_timeline *timeline, jb_phase phase, double seconds) {
    if (timeline->count > 0 && timeline->spans[timeline->count - 1].phase == phase)
        timeline->spans[timeline->count - 1].seconds += seconds;
    else
        timeline->spans[timeline->count++] = (jb_span){seconds, phase};
}

static void end_stretch(jb_timeline *timeline) {
    for (jb_phase phase = 0; timeline->pending_seconds > 0 && phase < JB_PHASES; phase++) {
        if (timeline->pending[phase] > 0)
            append(timeline, phase, timeline->pending[phase]);
        timeline->pending[phase] = 0;
    }
    timeline->pending_seconds = 0;
}

static void take(jb_timeline *timeline, jb_span span) {
    if (span.seconds >= timeline->grain) {
        end_stretch(timeline);
        append(timeline, span.phase, span.seconds);
        return;
    }
    timeline->pending[span.phase] += span.seconds;
    timeline->pending_seconds += span.seconds;
    if (timeline->pending_seconds >= timeline->grain)
        end_stretch(timeline);
}

/* In place, since a stretch never gives more spans than it took. */
static void shorten(jb_timeline *timeline, size_t most) {
    end_stretch(timeline);
    double total = 0;
    for (size_t i = 0; i < timeline->count; i++)
        total += timeline->spans[i].seconds;
    while (timeline->count > jb_max(most, JB_PHASES)) {
        timeline->grain = fmax(2 * timeline->grain, total / (double)timeline->count);
        size_t count = timeline->count;
        timeline->count = 0;
        for (size_t i = 0; i < count; i++)
            take(timeline, timeline->spans[i]);
        end_stretch(timeline);
    }
}

void jb_timeline_add(jb_timeline *timeline, jb_phase phase, double seconds) {
    if (seconds > 0)
        take(timeline, (jb_span){seconds, phase});
    if (timeline->count >= timeline->capacity)
        shorten(timeline, timeline->capacity / 2);
}

jb_timeline jb_timeline_shortened(const jb_timeline *timeline, size_t most) {
    jb_timeline copy = *timeline;
    copy.spans = jb_new(timeline->count + JB_PHASES, sizeof(jb_span));
    memcpy(copy.spans, timeline->spans, timeline->count * sizeof(jb_span));
    shorten(&copy, most);
    copy.capacity = copy.count;
    copy.spans = jb_resize(copy.spans, copy.count + 1, sizeof(jb_span));
    return copy;
}
