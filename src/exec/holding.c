#include "exec/holding.h"

#include "base/numbers.h"

static uint64_t input_bytes(const jb_step *step, jb_side side, bool streamed) {
    return jb_relation_bytes(step->inputs[side], step->initial.workload.ranks, streamed);
}

static uint64_t least_memory(const jb_step *step) {
    return jb_round_up(jb_working_minimum(&step->initial.workload) +
                           input_bytes(step, JB_LEFT, true) + input_bytes(step, JB_RIGHT, true),
                       JB_MIB);
}

static jb_holding resident_holding(const jb_source *source, jb_reuse reuse) {
    bool is_reused =
        reuse == JB_REUSE_QUICKLY_READ ? !source->is_slow_to_read : reuse == JB_REUSE_ALL;
    return is_reused ? JB_REUSED : JB_KEPT;
}

/* Tables may take half of what the limit has above the minimum, the smaller first: a shuffle can
 * need as much again, and streaming an input is cheaper than spilling it. */
void jb_choose_holdings(jb_step *step, jb_reuse reuse) {
    jb_workload *workload = &step->initial.workload;
    uint64_t room =
        (workload->memory_limit - jb_min(workload->memory_limit, least_memory(step))) / 2;
    jb_side side =
        input_bytes(step, JB_LEFT, false) < input_bytes(step, JB_RIGHT, false) ? JB_LEFT : JB_RIGHT;
    workload->input_bytes = workload->reusable_bytes = 0;
    for (int i = 0; i < JB_SIDES; i++, side = jb_other_side(side)) {
        jb_relation *input = step->inputs[side];
        uint64_t extra = input_bytes(step, side, false) - input_bytes(step, side, true);
        bool streamed = extra > room;
        uint64_t bytes = input_bytes(step, side, streamed);
        input->holding = streamed ? JB_STREAMED : resident_holding(input->source, reuse);
        room -= streamed ? 0 : extra;
        workload->input_bytes += bytes;
        workload->reusable_bytes += input->holding == JB_REUSED ? bytes : 0;
    }
}

jb_status jb_check_memory_limit(const jb_step *step) {
    uint64_t least = least_memory(step);
    if (step->initial.workload.memory_limit >= least)
        return JB_OK;
    return jb_fail(
        step->session->has_given_limit ? JB_USAGE : JB_FAILED,
        "the memory limit is too small to work with: the minimum for these columns and ranks "
        "is %lluMiB per rank; raise --memory-limit",
        (unsigned long long)(least / JB_MIB));
}
