#include "plan/footprint.h"

#include "base/numbers.h"
#include "join/range_index.h"
#include "table/text_form.h"

/* The rows being sorted or hashed, as caches of common sizes make them. */
static const uint64_t typical_join_buffers = 2 * JB_MIB;
static const uint64_t typical_l2 = JB_MIB, typical_l3 = 4 * JB_MIB;

void jb_describe_rows(const jb_join *join, jb_workload *workload) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        workload->long_values[side] = workload->long_bytes[side] = 0;
        for (size_t i = 0; i < join->schemas[side]->count; i++) {
            const jb_column *column = &join->schemas[side]->columns[i];
            workload->long_values[side] += join->carried[side][i] ? column->long_share : 0;
            workload->long_bytes[side] += join->carried[side][i] ? column->long_bytes : 0;
        }
    }
    workload->buffer_bytes = 0;
    for (int keyed = 0; keyed < 2; keyed++) {
        jb_packing packing;
        jb_packing_make(join, keyed, &packing);
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            (keyed ? workload->keyed_words : workload->loop_words)[side] =
                packing.formats[side].words;
        if (!keyed)
            workload->range_index_row_bytes = jb_range_index_bytes(&packing, 1 << 20) >> 20;
        workload->buffer_bytes = jb_max(workload->buffer_bytes, jb_packing_buffer_bytes(&packing));
        jb_packing_free(&packing);
    }
}

uint64_t jb_working_minimum(const jb_workload *workload) {
    uint64_t row_bytes =
        8 * jb_max(workload->keyed_words[JB_LEFT], workload->keyed_words[JB_RIGHT]);
    uint64_t per_peer = 16 * row_bytes + 256;
    return jb_round_up(workload->buffer_bytes + 4 * JB_MIB + 1536 * row_bytes +
                           workload->ranks * per_peer,
                       JB_MIB);
}

static uint64_t times(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) || product > INT64_MAX ? INT64_MAX : product;
}

static jb_machine machine_of(const jb_workload *workload) {
    jb_machine machine = workload->machine;
    machine.ranks = workload->ranks;
    machine.nodes = workload->nodes;
    if (machine.ranks != workload->machine.ranks || machine.nodes != workload->machine.nodes) {
        machine.fullest_node = jb_divide_up(machine.ranks, machine.nodes);
        machine.emptiest_node = machine.ranks / machine.nodes;
    }
    machine.l2_bytes = machine.l2_bytes ? machine.l2_bytes : typical_l2;
    machine.l3_bytes = machine.l3_bytes ? machine.l3_bytes : typical_l3;
    return machine;
}

jb_shuffle_sizes jb_predict_shuffle(const jb_workload *workload, jb_strategy strategy,
                                    jb_side build_side) {
    const jb_workload *w = workload;
    jb_machine machine = machine_of(w);
    jb_shuffle_shape shape = {.rows = {w->rows[JB_LEFT], w->rows[JB_RIGHT]},
                              .words = {w->keyed_words[JB_LEFT], w->keyed_words[JB_RIGHT]},
                              .build_side = build_side,
                              .sorts_both = strategy == JB_SORT_MERGE};
    uint64_t taken = jb_min(w->memory_limit, w->input_bytes + w->buffer_bytes);
    return jb_size_shuffle(&machine, &shape, w->memory_limit - taken);
}

/* The slots of the exchange, and the rows being joined. */
static uint64_t shuffle_buffers(const jb_workload *workload, jb_strategy strategy,
                                jb_side build_side) {
    jb_machine machine = machine_of(workload);
    jb_shuffle_sizes sizes = jb_predict_shuffle(workload, strategy, build_side);
    jb_shuffle_sizes slots_alone = {
        .exchange = sizes.exchange, .overlaps = sizes.overlaps, .slot_bytes = sizes.slot_bytes};
    return jb_shuffle_fixed_bytes(&machine, &slots_alone) + typical_join_buffers;
}

static jb_long_values long_values_of(const jb_workload *workload, jb_side side) {
    double rows = (double)workload->rows[side];
    return (jb_long_values){(uint64_t)(rows * workload->long_values[side]),
                            (uint64_t)(rows * workload->long_bytes[side])};
}

jb_footprint jb_predict_footprint(const jb_workload *workload, jb_strategy strategy,
                                  jb_side build_side) {
    const jb_workload *w = workload;
    const size_t *words = jb_needs_equality(strategy) ? w->keyed_words : w->loop_words;
    uint64_t bytes[JB_SIDES] = {8 * words[JB_LEFT] * w->rows[JB_LEFT],
                                8 * words[JB_RIGHT] * w->rows[JB_RIGHT]};
    uint64_t base = w->input_bytes + w->buffer_bytes, rows = w->rows[build_side];
    jb_footprint footprint = {.fits = true};
    jb_long_values texts[JB_SIDES] = {long_values_of(w, JB_LEFT), long_values_of(w, JB_RIGHT)};
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        bytes[side] += texts[side].bytes;

    if (jb_broadcasts(strategy)) {
        bool hashed = strategy == JB_BROADCAST_HASH;
        uint64_t block = jb_block_bytes(rows, words[build_side], hashed);
        footprint.broadcast = times(bytes[build_side], (w->per_node ? w->nodes : w->ranks) - 1);
        footprint.memory = base + block / w->sharers + rows / 8 + 64 * w->ranks +
                           (strategy == JB_BROADCAST_RANGE ? rows * w->range_index_row_bytes : 0) +
                           (texts[build_side].count ? jb_text_store_bytes(texts[build_side]) : 0);
        footprint.fits =
            !hashed || (footprint.memory <= w->memory_limit && rows < JB_MAX_BLOCK_ROWS &&
                        (!w->per_node || block <= w->window_room));
    } else if (strategy == JB_CARTESIAN) {
        footprint.shuffled[build_side] = times(bytes[build_side], w->ranks - 1);
        footprint.memory = base + 2 * bytes[build_side] / w->ranks;
    } else {
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            footprint.shuffled[side] =
                w->is_placed[side] ? 0 : bytes[side] - bytes[side] / w->ranks;
        uint64_t stored = w->joins_in_place ? 0 : (bytes[JB_LEFT] + bytes[JB_RIGHT]) / w->ranks;
        /* The first pages are opened before any input is finished with. */
        uint64_t reused = jb_min(w->reusable_bytes, stored - stored / 8);
        footprint.memory = base + stored - reused + shuffle_buffers(w, strategy, build_side);
        if (footprint.memory > w->memory_limit)
            footprint.spilled = jb_min(times(footprint.memory - w->memory_limit / 2, w->ranks),
                                       bytes[JB_LEFT] + bytes[JB_RIGHT]);
    }
    if (footprint.fits)
        footprint.memory = jb_min(footprint.memory, w->memory_limit);
    return footprint;
}
