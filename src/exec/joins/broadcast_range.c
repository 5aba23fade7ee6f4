/* Broadcasts one side in blocks that fit, and searches a range index of each for the other's rows.
 */
#include "base/numbers.h"
#include "exec/joins/strategy.h"
#include "exec/long_texts.h"
#include "exec/replica.h"

jb_status jb_broadcast_range_join(jb_run *run, jb_side build_side) {
    const jb_budget *budget = &run->session->budget;
    JB_TRY(jb_broadcast_long_texts(run, build_side, JB_BROADCAST, jb_budget_free(budget) / 2));
    const uint64_t rows = 1 << 20;
    double block = (double)jb_block_bytes(rows, run->packing.formats[build_side].words, false);
    double share = block / (block + (double)jb_range_index_bytes(&run->packing, rows));
    return jb_broadcast_and_match(run, build_side, JB_BY_RANGE,
                                  (uint64_t)(share * (double)jb_budget_free(budget) / 2));
}
