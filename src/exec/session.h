/* What outlasts one join: the ranks, the machine under them, this rank's memory, and how joins are
 * to be carried out. */
#pragma once

#include "comm/collectives.h"
#include "comm/topology.h"
#include "comm/window.h"
#include "files/watch.h"
#include "kernel/kernels.h"
#include "plan/footprint.h"
#include "source/format.h"

/* The same on all ranks. */
typedef struct {
    const jb_kernels *kernels;
    uint64_t round_bytes; /* that a rank sends in a round of an exchange; 0 to suit the cache */
    jb_exchange_kind exchange;
    const char *spill_folder;
    bool overlaps, handles_skew, broadcasts_per_node;
} jb_tuning;

typedef struct {
    const jb_comm *comm;           /* not owned */
    const jb_table_format *format; /* NULL in a program that has none */
    jb_topology topology;
    jb_tuning tuning;
    jb_budget budget;
    bool has_given_limit; /* the budget's is the user's, and not the default */
    jb_meter meter;       /* of the run at hand */
    jb_window window;
    jb_watch inputs;        /* the files of every table that was opened */
    const char *trace_file; /* where timelines are to go, or NULL; not owned */
} jb_session;

/* Collective, both. The session starts with the default tuning and memory limit. Close it even on
 * failure. */
jb_status jb_session_open(const jb_comm *comm, const jb_table_format *format, jb_session *session);
void jb_session_close(jb_session *session);

/* A session like `whole` on `part` of its ranks, with a budget of its own. Close it too. */
jb_session jb_session_part(const jb_session *whole, const jb_comm *part);

/* Collective. Starts all ranks' meters together. `sent_to` has a count for each rank. */
void jb_session_start_meter(jb_session *session, uint64_t *sent_to);

/* Collective. Opens `FILE` or `FILE:/path`, as `open` in jb_table_format does. */
jb_status jb_open_table(jb_session *session, const char *table, const char *side,
                        jb_source **source);

jb_machine jb_session_machine(const jb_session *session);
/* Collective. The job as launched, without any rows. */
jb_workload jb_session_workload(const jb_session *session);

static inline size_t jb_cache_rows(const jb_session *session, size_t words) {
    return jb_rows_within_cache(session->topology.l2_share, words);
}
