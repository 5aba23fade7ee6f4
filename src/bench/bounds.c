#include "bench/bounds.h"

#include "comm/links.h"
#include "exec/shuffle/sizes.h"
#include "files/json_file.h"

#include <math.h>

/* The kernel that finds a range does next to nothing but read. */
static double time_reading(const jb_engine *engine) {
    int64_t range[2] = {0, 0};
    MPI_Barrier(engine->comm->all);
    double start = jb_now();
    for (const jb_input *input = engine->inputs; input < engine->inputs + JB_SIDES; input++)
        for (size_t lane = 0; lane < input->schema->lanes; lane++)
            engine->kernels->widen_range(input->held.lanes[lane],
                                         input->rows * input->schema->lane_widths[lane] / 8, range);
    double seconds = jb_now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, engine->comm->all);
    return seconds;
}

jb_status jb_add_bounds(jb_engine *engine, const jb_workload *workload, json_t *record) {
    jb_footprint shuffle = jb_predict_footprint(workload, JB_SORT_MERGE, JB_DIM);
    uint64_t bytes = (shuffle.shuffled[JB_FACT] + shuffle.shuffled[JB_DIM]) / workload->ranks;
    bool resident = !engine->inputs[JB_FACT].streamed && !engine->inputs[JB_DIM].streamed;
    double read = INFINITY, all_to_all = INFINITY;
    for (int i = 0; i < 3; i++) {
        double seconds = 0;
        JB_TRY(jb_time_all_to_all(engine->comm, engine->budget, bytes,
                                  jb_slot_bytes(engine, workload->memory_limit), &seconds));
        all_to_all = fmin(all_to_all, seconds);
        read = resident ? fmin(read, time_reading(engine)) : read;
    }
    json_object_set_new(
        jb_field(record, "seconds"), "bounds",
        json_pack("{s:o, s:f}", "read", jb_json_real(read), "all_to_all", all_to_all));
    return JB_OK;
}
