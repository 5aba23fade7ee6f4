#include "bench/trace.h"

#include "base/numbers.h"
#include "base/simulation.h"
#include "files/json_file.h"
#include "files/whole_file.h"

#include <math.h>
#include <stdlib.h>

enum {
    TRACE_FORMAT = 1,
    /* Spans in one track: of a rank, and of all together. */
    MOST_RANK_SPANS = 8192,
    MOST_TRACE_SPANS = 1 << 17,
    /* Any repeat may turn out to be the median, so a rank keeps them all. */
    MOST_KEPT_SPANS = 1 << 17,
    /* In a record. */
    MOST_SHOWN_RANKS = 64,
    MOST_SHOWN_RANK_SPANS = 400,
    MOST_SHOWN_SPANS = 6400,
};

void jb_trace_runs(jb_timing *timing, uint64_t repeat) {
    const jb_session *session = timing->session;
    if (!session->trace_file)
        return;
    size_t share =
        jb_min(MOST_TRACE_SPANS / (size_t)session->comm->size, MOST_KEPT_SPANS / (repeat + 1));
    timing->most_spans = jb_max(jb_min(share, MOST_RANK_SPANS), JB_PHASES);
}

typedef struct {
    uint64_t *counts; /* by rank */
    jb_span *spans;   /* one rank's after another's */
} gathered_spans;

/* Collective. */
static gathered_spans gather_spans(const jb_comm *comm, const jb_timeline *own) {
    uint64_t count = own->count;
    size_t bytes = 0;
    gathered_spans all = {.counts = jb_comm_gather(comm, &count, sizeof count)};
    all.spans = jb_comm_gather_varying(comm, own->spans, count * sizeof(jb_span), &bytes);
    return all;
}

static void forget_spans(gathered_spans *all) {
    free(all->counts);
    free(all->spans);
}

/* Numbers start at 1, since Perfetto takes process and thread 0 for the idle task. */
static void print_name(FILE *out, const char *kind, int rank, long thread, const char *name) {
    json_t *event =
        json_pack("{s:s, s:s, s:i, s:I, s:{s:o}}", "name", kind, "ph", "M", "pid", rank + 1, "tid",
                  (json_int_t)thread, "args", "name", jb_json_text(name));
    json_dumpf(event, out, JSON_COMPACT);
    json_decref(event);
}

static void print_ranks(FILE *out, const jb_session *session) {
    for (int rank = 0; rank < session->comm->size; rank++) {
        char *name = jb_format("rank %d on %s", rank, session->topology.ranks[rank].host);
        fputs(rank > 0 ? ",\n" : "\n", out);
        print_name(out, "process_name", rank, rank + 1, name);
        free(name);
    }
}

/* Ends are rounded to nanoseconds, not lengths, so that neighbours neither overlap nor drift. */
static void print_track(FILE *out, const jb_timing *timing, size_t track,
                        const gathered_spans *all) {
    int ranks = timing->session->comm->size;
    const jb_span *span = all->spans;
    for (int rank = 0; rank < ranks; rank++) {
        long thread = (long)track * ranks + rank + 1;
        fputs(",\n", out);
        print_name(out, "thread_name", rank, thread, timing->name);
        double seconds = 0;
        for (const jb_span *end = span + all->counts[rank]; span < end; span++) {
            double from = round(1e9 * seconds);
            seconds += span->seconds;
            fprintf(out,
                    ",\n{\"name\":\"%s\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%ld,"
                    "\"ts\":%.3f,\"dur\":%.3f}",
                    jb_phase_names[span->phase], timing->name, rank + 1, thread, from / 1e3,
                    (round(1e9 * seconds) - from) / 1e3);
        }
    }
}

jb_status jb_write_trace(const jb_session *session, const jb_timing *const *tracks, size_t count) {
    if (!session->trace_file)
        return JB_OK;
    const jb_comm *comm = session->comm;
    char *text = NULL;
    size_t length = 0;
    /* Printed, since as a tree of JSON values a large trace would take ten times the memory. */
    FILE *out = comm->rank == 0 ? open_memstream(&text, &length) : NULL;
    if (out) {
        fprintf(out, "{\"format\":%d,\"kind\":\"trace\",\"simulated\":%s,\"traceEvents\":[",
                TRACE_FORMAT, jb_simulated() ? "true" : "false");
        print_ranks(out, session);
    }
    for (size_t i = 0; i < count; i++) {
        if (!tracks[i])
            continue;
        gathered_spans all = gather_spans(comm, &jb_typical_run(tracks[i])->timeline);
        if (out)
            print_track(out, tracks[i], i, &all);
        forget_spans(&all);
    }
    jb_status status = JB_OK;
    if (comm->rank == 0) {
        bool is_whole = out && fputs("\n]}\n", out) >= 0 && !ferror(out);
        if (out && fclose(out) == 0 && is_whole)
            status = jb_write_whole_file(session->trace_file, text);
        else
            status = jb_fail(JB_FAILED, "no memory is left to write %s", session->trace_file);
    }
    free(text);
    return jb_agree(comm, status);
}

/* Evenly spaced, from the first rank to the last. */
static bool is_shown(size_t rank, size_t ranks) {
    for (size_t i = 0; i < MOST_SHOWN_RANKS; i++)
        if (i * (ranks - 1) / (MOST_SHOWN_RANKS - 1) == rank)
            return true;
    return false;
}

static json_t *spans_json(const jb_span *spans, size_t count) {
    json_t *list = json_array();
    double start = 0;
    for (const jb_span *span = spans; span < spans + count; span++) {
        json_array_append_new(
            list, json_pack("[s, f, f]", jb_phase_names[span->phase], start, span->seconds));
        start += span->seconds;
    }
    return list;
}

json_t *jb_timeline_json(const jb_timing *timing) {
    if (timing->most_spans == 0)
        return NULL;
    const jb_comm *comm = timing->session->comm;
    size_t ranks = (size_t)comm->size;
    size_t most = jb_min(MOST_SHOWN_RANK_SPANS, MOST_SHOWN_SPANS / jb_min(ranks, MOST_SHOWN_RANKS));
    jb_timeline own = jb_timeline_shortened(&jb_typical_run(timing)->timeline, most);
    if (!is_shown((size_t)comm->rank, ranks))
        own.count = 0;
    gathered_spans all = gather_spans(comm, &own);
    jb_timeline_close(&own);

    json_t *timeline = comm->rank == 0 ? json_pack("{s:[], s:[]}", "ranks", "spans") : NULL;
    const jb_span *spans = all.spans;
    for (size_t rank = 0; timeline && rank < ranks; spans += all.counts[rank++]) {
        if (!is_shown(rank, ranks))
            continue;
        json_array_append_new(jb_field(timeline, "ranks"), jb_json_count(rank));
        json_array_append_new(jb_field(timeline, "spans"), spans_json(spans, all.counts[rank]));
    }
    forget_spans(&all);
    return timeline;
}
