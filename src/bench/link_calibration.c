#include "bench/link_calibration.h"

#include "comm/links.h"
#include "comm/network_link.h"
#include "exec/shuffle/bare.h"

#include <math.h>

enum { REPEATS = 3 };
static const double seconds_per_link = 0.3;

static jb_status time_link(jb_session *session, bool broadcast, uint64_t bytes, double *least) {
    const jb_comm *comm = session->comm;
    jb_budget *budget = &session->budget;
    *least = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        double seconds = 0;
        JB_TRY(broadcast ? jb_time_broadcast(comm, budget, bytes, &seconds)
                         : jb_time_bare_shuffle(session, bytes, &seconds));
        *least = fmin(*least, seconds);
    }
    return JB_OK;
}

static jb_status measure_link(jb_session *session, bool broadcast, jb_link_cost *link) {
    double ranks = session->comm->size, shortest = 0, seconds = 0;
    uint64_t bytes = 8 * (uint64_t)ranks;
    JB_TRY(time_link(session, broadcast, bytes, &shortest));
    for (bytes = JB_MIB / 4; seconds < seconds_per_link / 4 &&
                             bytes < jb_min(64 * JB_MIB, session->budget.limit / 16);) {
        bytes *= 4;
        JB_TRY(time_link(session, broadcast, bytes, &seconds));
    }
    double received = broadcast ? (double)bytes * (ranks - 1) / ranks : (double)bytes;
    link->latency = shortest;
    link->per_byte = ranks > 1 ? fmax(0, seconds - shortest) / received : 0;
    return JB_OK;
}

jb_status jb_measure_collectives(jb_session *session, jb_collective_costs *costs) {
    JB_TRY(measure_link(session, true, &costs->broadcast));
    return measure_link(session, false, &costs->all_to_all);
}

jb_status jb_measure_network(jb_session *session, jb_link_cost *link) {
    const jb_comm *comm = session->comm;
    double shortest = INFINITY, least = 0;
    for (int i = 0; i < REPEATS; i++)
        shortest = fmin(shortest, jb_time_network_message(comm));
    uint64_t most = jb_min(64 * JB_MIB, session->budget.limit / 16) * (uint64_t)comm->emptiest_node;
    uint64_t bytes = JB_MIB / 4;
    while (least < seconds_per_link / 4 && bytes < most) {
        bytes *= 4;
        least = INFINITY;
        for (int i = 0; i < REPEATS; i++) {
            double seconds = 0;
            JB_TRY(jb_time_network_transfer(comm, &session->budget, bytes, &seconds));
            least = fmin(least, seconds);
        }
    }
    *link = (jb_link_cost){shortest / JB_LINKS_IN_ROUTE,
                           fmax(least / 2, least - 2 * shortest) / (double)bytes};
    return JB_OK;
}
