/* Broadcasts one side in blocks that fit, and tests every pair of rows. */
#include "base/numbers.h"
#include "exec/joins/strategy.h"
#include "exec/long_texts.h"
#include "exec/replica.h"

/* Every batch of the other side passes over the whole block, so a larger one gains nothing. */
static const uint64_t largest_block = 16 * JB_MIB;

jb_status jb_broadcast_nested_loop_join(jb_run *run, jb_side build_side) {
    JB_TRY(jb_broadcast_long_texts(run, build_side, JB_BROADCAST,
                                   jb_budget_free(&run->session->budget) / 2));
    uint64_t bytes = jb_min(jb_budget_free(&run->session->budget) / 2, largest_block);
    return jb_broadcast_and_match(run, build_side, JB_BY_LOOP, bytes);
}
