/* The two strategies that broadcast one side and leave the other where it is. The hash join holds
 * the whole table, which the planner has checked; the nested loop takes it in blocks that fit. */
#include "base/numbers.h"
#include "exec/replica.h"

static jb_status join(jb_run *run, jb_side build_side, jb_method method, uint64_t bytes) {
    jb_replica replica = {.run = run,
                          .side = build_side,
                          .source = jb_scan_source(&run->scans[build_side]),
                          .method = method,
                          .traffic = JB_BROADCAST,
                          .per_node = run->engine->broadcasts_per_node};
    run->scans[jb_other_side(build_side)].leaves_unmixed = method == JB_BY_HASH;
    jb_source probe = jb_scan_source(&run->scans[jb_other_side(build_side)]);
    jb_status status = jb_replica_join(&replica, bytes, &probe);
    if (build_side == JB_DIM)
        run->engine->meter.rows_probed += probe.most_rows - run->scans[JB_FACT].unmatchable_rows;
    return status;
}

/* Stops at the first batch that shows the keys to be sparse. */
static jb_status find_key_range(jb_run *run, jb_side side, int64_t range[2]) {
    size_t seen = 0;
    for (uint64_t first = 0; first < run->engine->inputs[side].rows; first += seen) {
        jb_rows rows;
        JB_TRY(jb_scan_peek(&run->scans[side], first, run->layout.batch_rows, &rows, &seen));
        if (rows.count > 0)
            run->engine->kernels->widen_range(rows.key_words[0], rows.count, range);
        if (range[0] < range[1] && !jb_coding_for(range, run->total_rows[side]).rotation)
            break;
    }
    return JB_OK;
}

static jb_status choose_coding(jb_run *run, jb_side build_side) {
    if (run->layout.key_words != 1)
        return JB_OK;
    int64_t range[2] = {INT64_MAX, INT64_MIN};
    run->coding = (jb_coding){.rotation = 64}; /* a full turn: the codes are the keys */
    JB_TRY(jb_agree(run->engine->comm, find_key_range(run, build_side, range)));
    range[0] = ~range[0]; /* reverses the order, so that one reduction finds both ends */
    MPI_Allreduce(MPI_IN_PLACE, range, 2, MPI_INT64_T, MPI_MAX, run->engine->comm->all);
    range[0] = ~range[0];
    run->coding = jb_coding_for(range, run->total_rows[build_side]);
    return JB_OK;
}

jb_status jb_broadcast_hash_join(jb_run *run, jb_side build_side) {
    jb_meter_enter(&run->engine->meter, JB_PHASE_BUILD);
    JB_TRY(choose_coding(run, build_side));
    return join(run, build_side, JB_BY_HASH, UINT64_MAX);
}

jb_status jb_broadcast_nested_loop_join(jb_run *run, jb_side build_side) {
    /* Every batch of the other side passes over the whole block, so a larger one gains nothing. */
    uint64_t bytes = jb_min(jb_budget_free(run->engine->budget) / 2, 16 * JB_MIB);
    return join(run, build_side, JB_BY_LOOP, bytes);
}
