#include "exec/shuffle/bare.h"

#include "base/numbers.h"
#include "comm/links.h"
#include "exec/shuffle/delivery.h"

jb_status jb_time_bare_shuffle(jb_session *session, uint64_t bytes, double *seconds) {
    jb_machine machine = jb_session_machine(session);
    /* With the rows that would stay. */
    uint64_t rows = bytes / 8 / jb_max(machine.ranks - 1, 1) * machine.ranks * machine.ranks;
    jb_shuffle_shape shape = {.rows = {rows}, .words = {1, 1}, .batch_rows = JB_BATCH_ROWS};
    jb_shuffle_sizes sizes = jb_size_shuffle(
        &machine, &shape, jb_comm_min(session->comm, jb_budget_free(&session->budget)));
    return jb_time_all_to_all(session->comm, &session->budget, bytes,
                              jb_exchange_form_of(&sizes, 1), seconds);
}
