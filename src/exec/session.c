#include "exec/session.h"

#include "base/simulation.h"
#include "comm/launch.h"
#include "files/spill_file.h"

#include <stdlib.h>
#include <string.h>

static uint64_t default_limit(const jb_comm *comm) {
    if (!jb_simulated())
        return jb_default_memory_limit(comm);
    return jb_memory_share(jb_simulated()->node_memory, (uint64_t)comm->fullest_node);
}

jb_status jb_session_open(const jb_comm *comm, const jb_table_format *format, jb_session *session) {
    *session = (jb_session){.comm = comm,
                            .format = format,
                            .tuning = {.kernels = jb_kernels_for(JB_SIMD_AUTO),
                                       .spill_folder = jb_default_spill_folder(),
                                       .overlaps = true,
                                       .handles_skew = true}};
    JB_TRY(jb_check_launch(comm));
    session->budget.limit = default_limit(comm);
    return jb_topology_discover(comm, &session->topology);
}

void jb_session_close(jb_session *session) {
    jb_window_free(&session->window);
    jb_budget_trim(&session->budget);
    jb_topology_free(&session->topology);
    jb_watch_clear(&session->inputs);
}

jb_session jb_session_part(const jb_session *whole, const jb_comm *part) {
    jb_session session = {.comm = part,
                          .format = whole->format,
                          .topology = whole->topology,
                          .tuning = whole->tuning,
                          .budget = {.limit = jb_budget_free(&whole->budget)}};
    session.topology.ranks = NULL;
    return session;
}

void jb_session_start_meter(jb_session *session, uint64_t *sent_to) {
    memset(sent_to, 0, (size_t)session->comm->size * sizeof *sent_to);
    session->budget.peak = session->budget.used;
    jb_comm_barrier(session->comm);
    session->meter =
        (jb_meter){.phase = JB_PHASE_WAIT, .phase_start = jb_now(), .sent_to = sent_to};
}

jb_status jb_open_table(jb_session *session, const char *table, const char *side,
                        jb_source **source) {
    JB_TRY(jb_require_format(session->format, table));
    JB_TRY(session->format->open(session->comm, table, side, source));
    jb_watch_files(session->comm, (*source)->files, &session->inputs);
    return JB_OK;
}

jb_machine jb_session_machine(const jb_session *session) {
    return (jb_machine){.ranks = (uint64_t)session->comm->size,
                        .nodes = (uint64_t)session->comm->nodes,
                        .fullest_node = (uint64_t)session->comm->fullest_node,
                        .emptiest_node = (uint64_t)session->comm->emptiest_node,
                        .l2_bytes = session->topology.l2_share,
                        .l3_bytes = session->topology.l3_share,
                        .round_bytes = session->tuning.round_bytes,
                        .exchange = session->tuning.exchange,
                        .overlaps = session->tuning.overlaps};
}

jb_workload jb_session_workload(const jb_session *session) {
    const jb_comm *comm = session->comm;
    bool per_node = session->tuning.broadcasts_per_node;
    return (jb_workload){.ranks = (uint64_t)comm->size,
                         .nodes = (uint64_t)comm->nodes,
                         .sharers = per_node ? (uint64_t)comm->emptiest_node : 1,
                         .per_node = per_node,
                         .machine = jb_session_machine(session),
                         .memory_limit = session->budget.limit,
                         .window_room = per_node ? jb_window_room(comm) : 0};
}
