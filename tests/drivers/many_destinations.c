/* Times one rank's share of a shuffle on a node with more ranks than this machine has cores.
 *
 * Each real rank acts alone, with the engine's sizes, kernels and store. It takes its own slots
 * back as if others had sent them, through a copy that stands for MPI. Prints the best nanoseconds
 * a row for sending, copying and receiving: first straight into the slots, then by way of chunks.
 *
 *     many_destinations RANKS ROWS */
#include "base/numbers.h"
#include "exec/shuffle/delivery.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 2, FACT_ROWS_PER_DIM_ROW = 4, REPEATS = 5 };
enum { SENDING, COPYING, RECEIVING, PARTS };

typedef struct {
    jb_session session;
    jb_shuffle_sizes sizes;
    uint32_t ranks;
    uint64_t rows, *lanes[WORDS], *outgoing, *incoming, *codes, *packed;
    size_t slot_words;
    jb_bin *slots;
    jb_chunks chunks;
    jb_store store;
    double copying, receiving;
} rank;

static uint64_t *slot_start(const rank *r, size_t slot) {
    return r->outgoing + slot * jb_slot_stride(r->slot_words);
}

static void empty_slots(rank *r) {
    for (size_t i = 0; i < r->ranks; i++)
        r->slots[i] = (jb_bin){slot_start(r, i), slot_start(r, i) + r->slot_words};
}

static jb_status run_round(void *self, size_t unused) {
    (void)unused;
    rank *r = self;
    size_t words = 0;
    double start = jb_now();
    jb_publish_chunks();
    for (size_t i = 0; i < r->ranks; i++) {
        size_t filled = (size_t)(r->slots[i].next - slot_start(r, i));
        memcpy(r->incoming + words, slot_start(r, i), filled * sizeof(uint64_t));
        words += filled;
    }
    empty_slots(r);
    double copied = jb_now();
    jb_status status = jb_store_append(&r->store, r->incoming, words / WORDS);
    r->copying += copied - start;
    r->receiving += jb_now() - copied;
    return status;
}

static jb_status send_batch(rank *r, uint64_t first, bool by_chunks) {
    const jb_kernels *kernels = r->session.tuning.kernels;
    const uint64_t *lanes[WORDS] = {r->lanes[0] + first, r->lanes[1] + first};
    if (by_chunks)
        return kernels->fill_chunks(&(jb_word_lanes){lanes, WORDS, JB_BATCH_ROWS, true},
                                    &r->chunks);
    jb_bins slots = {r->slots, r->ranks, 0, lanes[1] + JB_BATCH_ROWS};
    kernels->mix(lanes[0], NULL, JB_BATCH_ROWS, true, r->codes);
    lanes[0] = r->codes;
    kernels->pack(lanes, WORDS, JB_BATCH_ROWS, r->packed);
    for (size_t done = 0;;) {
        done += kernels->scatter(r->packed + done * WORDS, WORDS, JB_BATCH_ROWS - done, &slots);
        if (done == JB_BATCH_ROWS)
            return JB_OK;
        JB_TRY(run_round(r, 0));
    }
}

static jb_status shuffle(rank *r, bool by_chunks, double best[PARTS]) {
    jb_page_pool pool = {.session = &r->session,
                         .page_bytes = r->sizes.page_bytes,
                         .slab_bytes = r->sizes.slab_bytes,
                         .allowance = r->sizes.page_allowance};
    jb_pool_open(&pool);
    r->store = jb_store_open(&pool, WORDS, 0, r->sizes.partition_bits);
    r->copying = r->receiving = 0;
    empty_slots(r);
    jb_status status = jb_agree(r->session.comm, JB_OK);
    double start = jb_now();
    for (uint64_t first = 0; status == JB_OK && first < r->rows; first += JB_BATCH_ROWS)
        status = send_batch(r, first, by_chunks);
    if (status == JB_OK)
        status = run_round(r, 0);
    best[SENDING] = fmin(best[SENDING], jb_now() - start - r->copying - r->receiving);
    best[COPYING] = fmin(best[COPYING], r->copying);
    best[RECEIVING] = fmin(best[RECEIVING], r->receiving);
    jb_store_close(&r->store);
    jb_pool_close(&pool);
    return jb_agree(r->session.comm, status);
}

static jb_status prepare(rank *r, jb_arena *arena) {
    jb_machine machine = jb_session_machine(&r->session);
    machine.ranks = machine.fullest_node = machine.emptiest_node = r->ranks;
    uint64_t all = r->rows * r->ranks;
    jb_shuffle_shape shape = {.rows = {all, all / FACT_ROWS_PER_DIM_ROW},
                              .words = {WORDS, WORDS},
                              .batch_rows = JB_BATCH_ROWS,
                              .build_side = JB_RIGHT};
    r->sizes = jb_size_shuffle(&machine, &shape, jb_budget_free(&r->session.budget));
    jb_chunk_size chunk = jb_chunk_size_for(WORDS * sizeof(uint64_t));
    r->slot_words = r->sizes.slot_bytes / chunk.stride * chunk.rows * WORDS;
    r->outgoing = jb_take(arena, r->ranks * jb_slot_stride(r->slot_words), sizeof(uint64_t));
    r->incoming = jb_take(arena, r->ranks * r->slot_words, sizeof(uint64_t));
    r->codes = jb_take(arena, JB_BATCH_ROWS, sizeof(uint64_t));
    r->packed = jb_take(arena, WORDS * JB_BATCH_ROWS, sizeof(uint64_t));
    r->slots = jb_take(arena, r->ranks, sizeof *r->slots);
    r->chunks = (jb_chunks){.rows = chunk.rows,
                            .stride = chunk.stride,
                            .ranks = r->ranks,
                            .scratch = r->packed,
                            .rank = JB_NO_RANK,
                            .slots = r->slots,
                            .pages = r->slots,
                            .make_room = run_round,
                            .self = r};
    jb_take_chunks(arena, WORDS, &r->chunks);
    for (size_t word = 0; word < WORDS; word++) {
        r->lanes[word] = jb_take(arena, r->rows, sizeof(uint64_t));
        for (uint64_t i = 0; r->lanes[word] && i < r->rows; i++)
            r->lanes[word][i] = jb_scramble(word * r->rows + i);
    }
    return jb_agree(r->session.comm, arena->status);
}

static jb_status measure(rank *r, jb_arena *arena) {
    double best[2][PARTS] = {{INFINITY, INFINITY, INFINITY}, {INFINITY, INFINITY, INFINITY}};
    JB_TRY(prepare(r, arena));
    for (int turn = 0; turn < 2 * REPEATS; turn++)
        JB_TRY(shuffle(r, turn % 2, best[turn % 2]));
    for (int i = 0; r->session.comm->rank == 0 && i < 2 * PARTS; i++)
        printf("%.3f\n", 1e9 * best[i / PARTS][i % PARTS] / (double)r->rows);
    return JB_OK;
}

int main(int argc, char **argv) {
    jb_comm world;
    jb_comm_start(&world);
    rank r = {.ranks = argc == 3 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0,
              .rows = argc == 3 ? jb_round_up(strtoull(argv[2], NULL, 10), JB_BATCH_ROWS) : 0};
    jb_status status = jb_session_open(&world, NULL, &r.session);
    jb_arena arena = {.budget = &r.session.budget};
    if (r.ranks == 0 || r.rows == 0)
        status = jb_fail(JB_USAGE, "the counts of ranks and of rows are needed");
    if (status == JB_OK)
        status = measure(&r, &arena);
    if (status != JB_OK)
        jb_notice("%s", jb_message());
    jb_arena_release(&arena);
    jb_session_close(&r.session);
    jb_comm_stop(&world);
    return status != JB_OK;
}
