#include "bench/bounds.h"

#include "exec/shuffle/bare.h"
#include "files/json_file.h"
#include "plan/shuffle_sizes.h"

#include <math.h>

/* The kernel that finds a range does next to nothing but read. */
static double time_reading(const jb_step *step) {
    const jb_session *session = step->session;
    int64_t range[2] = {0, 0};
    jb_comm_barrier(session->comm);
    double start = jb_now();
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const jb_relation *input = step->inputs[side];
        for (size_t lane = 0; lane < input->schema->lanes; lane++)
            session->tuning.kernels->widen_range(input->segments->lanes[lane],
                                                 input->rows * input->schema->lane_widths[lane] / 8,
                                                 range);
    }
    return jb_comm_slowest(session->comm, jb_now() - start);
}

jb_status jb_add_bounds(const jb_step *step, json_t *record) {
    jb_session *session = step->session;
    const jb_workload *workload = &step->final.workload;
    jb_footprint shuffle = jb_predict_footprint(workload, JB_SORT_MERGE, JB_DIM);
    uint64_t bytes = (shuffle.shuffled[JB_FACT] + shuffle.shuffled[JB_DIM]) / workload->ranks;
    bool resident = step->inputs[JB_FACT]->holding != JB_STREAMED &&
                    step->inputs[JB_DIM]->holding != JB_STREAMED;
    double read = INFINITY, all_to_all = INFINITY;
    for (int i = 0; i < 3; i++) {
        double seconds = 0;
        JB_TRY(jb_time_bare_shuffle(session, bytes, &seconds));
        all_to_all = fmin(all_to_all, seconds);
        read = resident ? fmin(read, time_reading(step)) : read;
    }
    json_object_set_new(
        jb_field(record, "seconds"), "bounds",
        json_pack("{s:o, s:f}", "read", jb_json_real(read), "all_to_all", all_to_all));
    return JB_OK;
}
