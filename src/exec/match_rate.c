#include "exec/match_rate.h"

#include <math.h>
#include <stdlib.h>

static jb_status count_rows(void *self, const jb_batch *batch) {
    *(uint64_t *)self += batch->rows;
    return JB_OK;
}

/* Collective. The user's hints and forced strategy may not suit a semi join, so it has none. */
static jb_status run_semi_join(const jb_step *of, const jb_join *semi, double *rate) {
    const jb_comm *comm = of->session->comm;
    jb_policy policy = {.estimated.threshold = of->policy.estimated.threshold,
                        .adaptive = true,
                        .bloom = JB_BLOOM_OFF,
                        .adaptive_threshold = of->policy.adaptive_threshold};
    jb_step step = jb_step_of(semi, of->inputs[JB_LEFT], of->inputs[JB_RIGHT], &policy);
    step.has_run = true; /* a long nested loop has been warned of */
    uint64_t matched = 0, *sent_to = jb_new((size_t)comm->size, sizeof *sent_to);
    jb_session_start_meter(of->session, sent_to);
    jb_status status = jb_step_run(&step, (jb_sink){.consume = count_rows, .self = &matched});
    free(sent_to);
    JB_TRY(status);
    uint64_t passing = step.final.workload.rows[JB_LEFT];
    matched = jb_comm_sum(comm, matched);
    *rate = passing ? (double)matched / (double)passing : NAN;
    return JB_OK;
}

jb_status jb_measure_match_rate(const jb_step *step, const jb_request *request, double *rate) {
    jb_request keys_alone = {.how = JB_SEMI,
                             .on = request->on,
                             .filters = {request->filters[JB_LEFT], request->filters[JB_RIGHT]}};
    jb_join semi;
    jb_status status = jb_join_bind(&keys_alone, step->join->schemas, &semi);
    for (jb_side side = JB_LEFT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_relation_restore(step->inputs[side]);
    status = jb_agree(step->session->comm, status);
    if (status == JB_OK)
        status = run_semi_join(step, &semi, rate);
    jb_join_free(&semi);
    return status;
}

bool jb_match_rates_differ(double a, double b) {
    return fabs(a - b) > fmax(a, b) / 20;
}
