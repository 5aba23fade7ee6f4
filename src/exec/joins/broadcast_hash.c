/* Gives every rank the whole of one side as a hash table, which the planner has checked to fit, and
 * leaves the other side where it is. */
#include "exec/joins/strategy.h"
#include "exec/long_texts.h"
#include "exec/replica.h"

/* Stops at the first batch that shows the keys to be sparse. */
static jb_status find_key_range(jb_run *run, jb_side side, int64_t range[2]) {
    size_t seen = 0;
    for (uint64_t first = 0; first < run->step->inputs[side]->rows; first += seen) {
        jb_rows rows;
        JB_TRY(jb_scan_peek(&run->scans[side], first, run->packing.batch_rows, &rows, &seen));
        if (rows.count > 0)
            run->session->tuning.kernels->widen_range(rows.key_words[0], rows.count, range);
        if (range[0] < range[1] && !jb_coding_for(range, run->total_rows[side]).rotation)
            break;
    }
    return JB_OK;
}

static jb_status choose_coding(jb_run *run, jb_side build_side) {
    if (run->packing.key_words != 1)
        return JB_OK;
    int64_t range[2] = {INT64_MAX, INT64_MIN};
    run->coding = (jb_coding){.rotation = 64}; /* a full turn: the codes are the keys */
    jb_status status = find_key_range(run, build_side, range);
    range[0] = ~range[0]; /* reverses the order, so that one reduction finds both ends */
    JB_TRY(jb_agree_on_maxima(run->session->comm, status, range, 2));
    range[0] = ~range[0];
    run->coding = jb_coding_for(range, run->total_rows[build_side]);
    return JB_OK;
}

jb_status jb_prepare_broadcast(jb_run *run, jb_side build_side) {
    jb_meter_enter(&run->session->meter, JB_PHASE_BUILD);
    JB_TRY(jb_broadcast_long_texts(run, build_side, JB_BROADCAST, UINT64_MAX));
    return choose_coding(run, build_side);
}

jb_status jb_broadcast_hash_join(jb_run *run, jb_side build_side) {
    JB_TRY(jb_prepare_broadcast(run, build_side));
    return jb_broadcast_and_match(run, build_side, JB_BY_HASH, UINT64_MAX);
}
