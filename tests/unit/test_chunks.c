/* The one-pass partitioning of every variant that this CPU runs, against a plain loop. */
#include "base/numbers.h"
#include "kernel/kernels.h"
#include "unit.h"

#include <string.h>

enum {
    ROWS = 5000,
    MOST_WORDS = 19,
    BITS = 2,
    PARTITIONS = 1 << BITS,
    MOST_RANKS = 3,
    MOST_STRIDE = 2048
};

static const jb_kernels *variant;
static uint64_t data[MOST_WORDS][ROWS], codes[ROWS];

/* Slots and pages that are given room for one chunk at a time. */
typedef struct {
    _Alignas(64) uint64_t sent[MOST_RANKS][ROWS * MOST_WORDS];
    _Alignas(64) uint64_t stored[PARTITIONS][ROWS * MOST_WORDS];
    char room[MOST_RANKS * PARTITIONS * MOST_STRIDE];
    uint64_t scratch[JB_BATCH_ROWS * MOST_WORDS];
    uint32_t next[MOST_RANKS * PARTITIONS];
    jb_bin slots[MOST_RANKS], pages[PARTITIONS];
    jb_chunks chunks;
    size_t words, rooms_left;
} sender;

static jb_status make_room(void *self, size_t chunk) {
    sender *s = self;
    size_t rank = chunk / PARTITIONS;
    jb_bin *bin = rank == s->chunks.rank ? &s->pages[chunk % PARTITIONS] : &s->slots[rank];
    assert_ptr_equal(bin->next, bin->end);
    if (s->rooms_left-- == 0)
        return JB_FAILED;
    bin->end += s->chunks.rows * s->words;
    return JB_OK;
}

static size_t chunk_start(const sender *s, size_t chunk) {
    return (chunk + 1) * s->chunks.stride - 8 * s->words * s->chunks.rows;
}

static void open_sender(size_t words, uint32_t ranks, sender *s) {
    size_t stride = (size_t)1 << jb_bits_for(jb_max(512, 64 * words));
    s->words = words;
    s->rooms_left = SIZE_MAX;
    s->chunks = (jb_chunks){.room = s->room,
                            .next = s->next,
                            .rows = stride / (64 * words) * 8,
                            .stride = stride,
                            .ranks = ranks,
                            .partition_bits = BITS,
                            .scratch = s->scratch,
                            .rank = ranks / 2,
                            .slots = s->slots,
                            .pages = s->pages,
                            .make_room = make_room,
                            .self = s};
    for (size_t i = 0; i < JB_COUNT_OF(s->next); i++)
        s->next[i] = (uint32_t)chunk_start(s, i);
    for (size_t i = 0; i < MOST_RANKS; i++)
        s->slots[i] = (jb_bin){s->sent[i], s->sent[i]};
    for (size_t i = 0; i < PARTITIONS; i++)
        s->pages[i] = (jb_bin){s->stored[i], s->stored[i]};
}

static jb_status send_all(sender *s, bool is_unmixed) {
    const size_t counts[] = {0, 1, 7, 63, 64, 65, 500, JB_BATCH_ROWS - 1, JB_BATCH_ROWS};
    const uint64_t *lanes[MOST_WORDS];
    for (size_t first = 0, turn = 0; first < ROWS; turn++) {
        size_t count = jb_min(counts[turn % JB_COUNT_OF(counts)], ROWS - first);
        for (size_t word = 0; word < MOST_WORDS; word++)
            lanes[word] = (word == 0 && !is_unmixed ? codes : data[word]) + first;
        JB_TRY(
            variant->fill_chunks(&(jb_word_lanes){lanes, s->words, count, is_unmixed}, &s->chunks));
        first += count;
    }
    return JB_OK;
}

/* Each partition of `rank` has its rows in their order, first on its page and then in its chunk. */
static void check_rank(const sender *s, size_t rank) {
    for (size_t partition = 0; partition < PARTITIONS; partition++) {
        size_t chunk = rank * PARTITIONS + partition;
        const uint64_t *rest = (const uint64_t *)(s->room + chunk_start(s, chunk));
        const uint64_t *page = s->stored[partition];
        for (size_t i = 0; i < ROWS; i++) {
            if (jb_bin_of(codes[i], 0, s->chunks.ranks) != rank ||
                codes[i] >> (64 - BITS) != partition)
                continue;
            const uint64_t **row = page < s->pages[partition].next ? &page : &rest;
            for (size_t word = 0; word < s->words; word++)
                assert_int_equal(*(*row)++, word == 0 ? codes[i] : data[word][i]);
        }
        assert_ptr_equal(page, s->pages[partition].next);
        assert_ptr_equal(rest, s->room + s->next[chunk]);
    }
}

/* Takes the part of the rank that a slot was for. */
static void receive(sender *s, uint32_t rank) {
    s->chunks.rank = rank;
    for (size_t i = 0; i < PARTITIONS; i++)
        s->pages[i] = (jb_bin){s->stored[i], s->stored[i]};
    size_t count = (size_t)(s->slots[rank].next - s->sent[rank]) / s->words;
    assert_int_equal(variant->store_chunks(s->sent[rank], s->words, count, &s->chunks), JB_OK);
}

TEST(rows_reach_their_partitions_in_order) {
    static sender s;
    for (size_t trial = 0; trial < (size_t)MOST_WORDS * MOST_RANKS * 2; trial++) {
        uint32_t ranks = (uint32_t)(1 + trial / 2 % MOST_RANKS);
        open_sender(1 + trial / 2 / MOST_RANKS, ranks, &s);
        assert_int_equal(send_all(&s, trial % 2), JB_OK);
        uint32_t own = s.chunks.rank;
        check_rank(&s, own);
        for (uint32_t rank = 0; rank < ranks; rank++) {
            if (rank == own)
                continue;
            receive(&s, rank);
            check_rank(&s, rank);
        }
    }
}

TEST(a_lack_of_room_stops_the_rows) {
    static sender s;
    open_sender(2, 2, &s);
    s.rooms_left = 20;
    assert_int_equal(send_all(&s, false), JB_FAILED);
}

int main(void) {
    for (size_t word = 0; word < MOST_WORDS; word++)
        for (size_t i = 0; i < ROWS; i++)
            data[word][i] = jb_scramble(word * ROWS + i);
    for (size_t i = 0; i < ROWS; i++)
        jb_kernels_for(JB_SIMD_PORTABLE)->mix(&data[0][i], NULL, 1, false, &codes[i]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_reach_their_partitions_in_order),
                                       cmocka_unit_test(a_lack_of_room_stops_the_rows)};
    int failures = 0;
    for (jb_simd simd = JB_SIMD_PORTABLE; simd < JB_SIMD_CHOICES; simd++) {
        variant = jb_kernels_for(simd);
        if (variant)
            failures += cmocka_run_group_tests_name(variant->name, tests, NULL, NULL);
    }
    return failures;
}
