/* Every variant that this CPU runs, against plain loops or against its portable twin. */
#include "base/numbers.h"
#include "join/block.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum { N = JB_BATCH_ROWS, MOST_WORDS = 19 };

static const size_t counts[] = {0, 1, 7, 63, 64, 65, 500, N - 1, N};
static const jb_kernels *variant, *portable;
static uint64_t data[MOST_WORDS][N];

static uint64_t next_random(void) {
    static uint64_t counter;
    return jb_scramble(++counter);
}

static void codes_round_trip(size_t count) {
    uint64_t codes[N], twin[N];
    portable->mix(data[0], data[1], count, false, twin);
    for (int reads_ahead = 0; reads_ahead < 2; reads_ahead++) {
        variant->mix(data[0], data[1], count, reads_ahead, codes);
        assert_memory_equal(codes, twin, 8 * count);
    }
    variant->unmix(codes, data[1], count, codes);
    assert_memory_equal(codes, data[0], 8 * count);
    portable->mix(data[0], NULL, count, false, codes);
    variant->unmix(codes, NULL, count, codes);
    assert_memory_equal(codes, data[0], 8 * count);
    variant->rotate(data[0], 5, 13, 0, count, codes);
    variant->rotate(codes, 0, 64 - 13, 5, count, codes);
    assert_memory_equal(codes, data[0], 8 * count);
}

static void lanes_round_trip(size_t count) {
    uint64_t words[N], items[N];
    for (size_t width = 1; width <= 4; width *= 2) {
        variant->deposit(data[0], width, 0, count, words);
        variant->deposit(data[1], width, 32, count, words);
        for (size_t lane = 0; lane < 2; lane++) {
            variant->extract(words, 32 * (unsigned)lane, width, count, items);
            assert_memory_equal(items, data[lane], width * count);
        }
    }
}

/* Picks that rise in small steps, with a jump or a step back now and then. */
static void gather_takes_the_picks(size_t count) {
    uint32_t picks[N];
    uint64_t out[N];
    for (size_t trial = 0; trial < 16; trial++) {
        size_t width = (size_t)1 << trial % 4, kept = 0;
        for (size_t i = 0; i < count; i++)
            if (next_random() % 8 >= trial / 4)
                picks[kept++] = (uint32_t)(next_random() % 50 ? i : next_random() % count);
        variant->gather(data[0], width, picks, kept, out);
        for (size_t i = 0; i < kept; i++)
            assert_memory_equal((char *)out + i * width, (char *)data[0] + picks[i] * width, width);
    }
}

static void rows_round_trip(size_t count) {
    static uint64_t rows[MOST_WORDS * N], out[MOST_WORDS][N];
    const uint64_t *lanes[MOST_WORDS];
    uint64_t *out_lanes[MOST_WORDS];
    uint32_t picks[N];
    uint64_t numbers[N];
    for (size_t i = 0; i < count; i++) {
        picks[i] = (uint32_t)(next_random() % count);
        numbers[i] = next_random() % count;
    }
    for (size_t words = 1; words <= MOST_WORDS; words++) {
        lanes[words - 1] = data[words - 1];
        out_lanes[words - 1] = out[words - 1];
        variant->pack(lanes, words, count, rows);
        for (size_t i = 0; i < count * words; i++)
            assert_int_equal(rows[i], data[i % words][i / words]);
        jb_packed packed = {.data = rows, .stride = words};
        variant->unpack(&packed, NULL, count, 0, words, out_lanes);
        for (size_t word = 0; word < words; word++)
            assert_memory_equal(out[word], data[word], 8 * count);
        variant->unpack(&packed, picks, count, words / 2, words, out_lanes);
        for (size_t word = words / 2; word < words; word++)
            for (size_t i = 0; i < count; i++)
                assert_int_equal(out[word][i], data[word][picks[i]]);
        packed.numbers = numbers;
        packed.is_far = count % 2;
        variant->unpack(&packed, picks, count, 0, words, out_lanes);
        for (size_t i = 0; i < count * words; i++)
            assert_int_equal(out[i % words][i / words], data[i % words][numbers[picks[i / words]]]);
    }
}

static void scatter_keeps_order_and_stops_at_a_full_bin(size_t count) {
    enum { MOST_BINS = 37, ROOM = 300 };
    static uint64_t room[MOST_BINS][ROOM * MOST_WORDS];
    const uint32_t bin_counts[] = {1, 2, 3, 4, MOST_BINS};
    for (size_t trial = 0; trial < JB_COUNT_OF(bin_counts) * MOST_WORDS; trial++) {
        size_t words = 1 + trial % MOST_WORDS, filled[MOST_BINS] = {0};
        jb_bin bins[MOST_BINS];
        jb_bins all = {bins, bin_counts[trial / MOST_WORDS], trial % 2 ? 0 : 32, NULL};
        for (size_t bin = 0; bin < all.count; bin++)
            bins[bin] = (jb_bin){room[bin], room[bin] + ROOM * words};
        const uint64_t *rows = (const uint64_t *)data;
        size_t placed = variant->scatter(rows, words, count, &all);
        for (size_t i = 0; i < placed; i++, rows += words) {
            size_t bin = jb_bin_of(rows[0], all.shift, all.count);
            assert_memory_equal(room[bin] + filled[bin]++ * words, rows, 8 * words);
        }
        for (size_t bin = 0; bin < all.count; bin++)
            assert_true(filled[bin] <= ROOM && bins[bin].next == room[bin] + filled[bin] * words);
        assert_true(placed == count || filled[jb_bin_of(rows[0], all.shift, all.count)] == ROOM);
    }
}

static void bitmaps_match_plain_tests(size_t count) {
    int64_t a[N], b[N];
    uint8_t bytes[N];
    for (size_t i = 0; i < N; i++) {
        a[i] = (int64_t)(data[0][i] % 3 << 62);
        b[i] = (int64_t)(data[1][i] % 3 << 62);
        bytes[i] = (uint8_t)(data[2][i] % 3 * 0x80);
    }
    for (int scalar = 0; scalar < 2; scalar++) {
        uint64_t less[N / 64] = {0}, equal[N / 64];
        memset(equal, 0xff, sizeof equal);
        variant->compare(a, b, scalar, count, less, equal);
        for (size_t i = 0; i < count; i++)
            assert_true(jb_bit(less, i) == (a[i] < b[scalar ? 0 : i]) &&
                        jb_bit(equal, i) == (a[i] == b[scalar ? 0 : i]));
    }
    uint64_t bits[N / 64] = {0};
    uint32_t picks[JB_PICKS_SIZE];
    variant->mark_nonzero(bytes, count, bits);
    for (int wanted = 0; wanted < 2; wanted++) {
        size_t listed = variant->list_bits(bits, count, wanted, picks), next = 0;
        for (size_t i = 0; i < count; i++)
            if ((bytes[i] != 0) == wanted)
                assert_int_equal(picks[next++], i);
        assert_int_equal(listed, next);
    }
}

static uint64_t fold_all_types(const jb_kernels *kernels, size_t count) {
    uint64_t sums[N] = {0};
    for (jb_kind kind = JB_SIGNED; kind <= JB_FLOAT; kind++) {
        for (size_t width = kind == JB_FLOAT ? 4 : 1; width <= 8; width *= 2) {
            const uint8_t *valid = kind == JB_UNSIGNED ? (const uint8_t *)data[9] : NULL;
            jb_folded_lane lane = {data[width], valid,           width,
                                   kind,        data[10][width], data[11][width]};
            kernels->fold(&lane, count, sums);
        }
    }
    jb_plain_lanes plain = {(const uint64_t *[]){data[0], data[3]}, data[12], 2};
    return kernels->total(&plain, sums, count, NULL) +
           3 * kernels->total(&plain, NULL, count, NULL);
}

static void only_selected_rows_count(size_t count) {
    const uint64_t *selected = data[5];
    uint64_t sums[N] = {0}, expected = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t sum[N] = {sums[i] = data[1][i]};
        jb_plain_lanes row = {(const uint64_t *[]){data[0] + i}, data[12], 1};
        expected += jb_bit(selected, i) ? portable->total(&row, sum, 1, NULL) : 0;
    }
    jb_plain_lanes plain = {(const uint64_t *[]){data[0]}, data[12], 1};
    assert_int_equal(variant->total(&plain, sums, count, selected), expected);
    assert_memory_equal(sums, (uint64_t[N]){0}, sizeof sums);
}

TEST(batch_kernels) {
    for (size_t i = 0; i < JB_COUNT_OF(counts); i++) {
        codes_round_trip(counts[i]);
        lanes_round_trip(counts[i]);
        gather_takes_the_picks(counts[i]);
        rows_round_trip(counts[i]);
        scatter_keeps_order_and_stops_at_a_full_bin(counts[i]);
        bitmaps_match_plain_tests(counts[i]);
        only_selected_rows_count(counts[i]);
        assert_int_equal(fold_all_types(variant, counts[i]), fold_all_types(portable, counts[i]));
    }
}

static int by_code_then_value(const void *left, const void *right) {
    const jb_entry *a = left, *b = right;
    return a->code != b->code ? (a->code > b->code) - (a->code < b->code)
                              : (a->value > b->value) - (a->value < b->value);
}

enum { KINDS = 6 };

static uint64_t code_of_kind(int kind) {
    uint64_t random = next_random();
    switch (kind) {
    case 0:
        return random;
    case 1: /* repeats */
        return jb_scramble(random % 700);
    case 2: /* one bucket */
        return random % 5000;
    case 3: /* a rare repeat */
        return jb_scramble(random % 1000000);
    case 4: /* a few of each */
        return jb_scramble(random % 9000);
    default: /* the extremes */
        return random % 2 ? random % 5 : UINT64_MAX - random % 5;
    }
}

static void check_lookups(const jb_index *index, const jb_entry *probes, size_t count) {
    static jb_found found[4];
    uint64_t lane[N];
    jb_lookup lookup = {.codes = &probes->code, .stride = JB_ENTRY_WORDS, .count = count};
    variant->probe(index, &lookup, &found[0]);
    variant->merge(index, &lookup, &found[1]);
    for (size_t i = 0; i < count; i++)
        lane[i] = probes[i].code;
    lookup = (jb_lookup){.codes = lane, .stride = 1, .count = count};
    variant->probe(index, &lookup, &found[2]);
    portable->unmix(lane, NULL, count, lane);
    lookup.is_unmixed = true;
    variant->probe(index, &lookup, &found[3]);
    for (size_t i = 0, at = 0; i < N; i++) {
        while (i < count && at < index->count && index->entries[at].code < probes[i].code)
            at++;
        bool is_there = i < count && at < index->count && index->entries[at].code == probes[i].code;
        for (size_t k = 0; k < JB_COUNT_OF(found); k++) {
            assert_int_equal(jb_bit(found[k].matched, i), is_there);
            assert_true(i >= count || index->count == 0 || found[k].values[i] < index->count);
            assert_true(!is_there ||
                        (found[k].positions[i] == at && found[k].codes[i] == probes[i].code &&
                         found[k].values[i] == index->entries[at].value));
        }
    }
}

/* Gives entries in uneven batches, with gaps between some. The first `lasting` stay in place. */
typedef struct {
    const jb_entry *entries;
    jb_entry *room;
    size_t given, count, lasting;
} entry_source;

static jb_status next_entries(void *self, jb_rows *rows) {
    entry_source *source = self;
    size_t count = jb_min(1 + next_random() % N, source->count - source->given);
    size_t gap = next_random() % 4 != 0 && count > 0;
    memcpy(source->room + gap, source->entries + source->given, count * sizeof(jb_entry));
    *rows = jb_packed_rows((const uint64_t *)(source->room + gap), JB_ENTRY_WORDS, count);
    rows->lasts = source->given < source->lasting;
    source->room += rows->lasts ? gap + count : 0;
    source->given += count;
    return JB_OK;
}

static void check_index(size_t rows, int kind, size_t cache_entries, size_t lasting) {
    jb_budget budget = {.limit = JB_GIB};
    jb_arena arena = {.budget = &budget};
    jb_block block = jb_block_take(&arena, rows, JB_ENTRY_WORDS, true);
    jb_entry *expected = jb_take(&arena, rows, sizeof *expected), probes[N];
    for (size_t i = 0; i < rows; i++)
        expected[i] = (jb_entry){code_of_kind(kind), i};
    entry_source given = {expected, jb_take(&arena, 2 * rows, sizeof *expected), 0, rows, lasting};
    jb_fetcher packer = {.packing = &(jb_packing){.batch_rows = N},
                         .format = &(jb_row_format){.words = JB_ENTRY_WORDS}};
    jb_stream source = {.next = next_entries, .self = &given};
    assert_int_equal(jb_block_fill_to_sort(&block, &packer, &source, &(uint64_t){rows}), JB_OK);
    jb_block_sort(variant, 0, cache_entries, &block);
    if (kind == 0 && rows <= jb_min(cache_entries, JB_MOST_SLOTTED_ROWS))
        assert_true(block.index.has_slots);
    jb_block_hash(variant, (jb_coding){0}, &block);
    qsort(expected, rows, sizeof *expected, by_code_then_value);
    assert_memory_equal(block.index.entries, expected, rows * sizeof *expected);
    bool unique = true;
    for (size_t i = 1; i < rows; i++)
        unique &= expected[i].code != expected[i - 1].code;
    assert_int_equal(block.index.unique, unique);

    for (size_t c = 0; c < JB_COUNT_OF(counts); c++) {
        for (size_t i = 0; i < counts[c]; i++)
            probes[i].code = rows && i % 3 ? expected[next_random() % rows].code
                                           : code_of_kind((int)(i % KINDS));
        for (size_t i = 0; i < counts[c]; i++)
            probes[i].value = 0;
        qsort(probes, counts[c], sizeof *probes, by_code_then_value);
        check_lookups(&block.index, probes, counts[c]);
    }
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
}

TEST(sort_probe_and_merge) {
    const size_t sizes[] = {
        0, 1, 2, 30, 1000, 20000, JB_MOST_SLOTTED_ROWS, JB_MOST_SLOTTED_ROWS + 1};
    for (size_t i = 0; i < JB_COUNT_OF(sizes); i++)
        for (int kind = 0; kind < KINDS; kind++) {
            check_index(sizes[i], kind, 500, sizes[i] / 2);
            check_index(sizes[i], kind, sizes[i] / 4 + 500, 0);
            check_index(sizes[i], kind, JB_MIB, kind % 3 == 1 ? 0 : sizes[i]);
        }
}

/* Wherever the two come from, and however far they have to move. */
TEST(sort_sees_a_single_repeat) {
    enum { ROWS = 200 };
    jb_budget budget = {.limit = JB_GIB};
    jb_arena arena = {.budget = &budget};
    jb_block block = jb_block_take(&arena, ROWS, JB_ENTRY_WORDS, true);
    for (size_t trial = 0; trial < 4000; trial++) {
        jb_block_clear(&block);
        for (; block.count < ROWS; block.count++)
            block.unsorted[block.count] = (jb_entry){next_random() >> trial % 6, block.count};
        size_t from = next_random() % ROWS, to = trial % 5 ? next_random() % ROWS : from;
        block.unsorted[to] = block.unsorted[from];
        jb_block_sort(variant, 0, ROWS, &block);
        assert_int_equal(block.index.unique, from == to);
    }
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
}

/* The range may start anywhere, and a key may be off by any amount. */
TEST(keys_that_fill_a_range_are_found_by_their_offsets) {
    enum { ROWS = 3000, SHIFT = 64 - 12 };
    static jb_found found;
    const uint64_t bases[] = {1, (uint64_t)-1500, (uint64_t)INT64_MIN, INT64_MAX - ROWS + 1};
    for (size_t trial = 0; trial < 2 * JB_COUNT_OF(bases) * JB_COUNT_OF(counts); trial++) {
        jb_index index = {.count = ROWS,
                          .cache_entries = trial % 2 ? ROWS : 100,
                          .direct_shift = SHIFT,
                          .direct_base = bases[trial / 2 % JB_COUNT_OF(bases)],
                          .values = (uint64_t *)data};
        size_t count = counts[trial / 2 / JB_COUNT_OF(bases)];
        uint64_t offsets[N], keys[N];
        for (size_t i = 0; i < N; i++) {
            const uint64_t kinds[] = {next_random() % ROWS, ROWS - 1, ROWS, UINT64_MAX,
                                      (uint64_t)1 << i % 64};
            offsets[i] = kinds[next_random() % JB_COUNT_OF(kinds)];
            keys[i] = index.direct_base + offsets[i];
        }
        variant->probe(&index, &(jb_lookup){keys, 1, count, .is_unmixed = true}, &found);
        for (size_t i = 0; i < N; i++) {
            bool is_there = i < count && offsets[i] < ROWS;
            assert_int_equal(jb_bit(found.matched, i), is_there);
            assert_true(!is_there || (found.positions[i] == offsets[i] &&
                                      found.codes[i] == offsets[i] << SHIFT &&
                                      found.values[i] == index.values[offsets[i]]));
        }
    }
}

TEST(a_key_cache_finds_what_its_slots_hold) {
    static jb_entry slots[1 << 11];
    jb_key_cache cache = {slots, 11};
    static jb_found found;
    uint64_t keys[N];
    for (size_t slot = 0; slot < JB_COUNT_OF(slots); slot++)
        cache.slots[slot] = (jb_entry){0, 7};
    for (size_t i = 0; i < N; i++) {
        keys[i] = code_of_kind((int)(i % KINDS));
        if (i % 5)
            *jb_key_cache_slot(&cache, keys[i]) = (jb_entry){keys[i], i};
    }
    for (size_t count = 0; count <= N; count += count < 130 ? 1 : 6) {
        variant->probe_cache(&cache, &(jb_lookup){keys, 1, count, .is_unmixed = true}, &found);
        for (size_t i = 0; i < N; i++) {
            jb_entry held = *jb_key_cache_slot(&cache, keys[i]);
            assert_int_equal(jb_bit(found.matched, i), i < count && held.code == keys[i]);
            assert_true(i >= count || found.values[i] == held.value);
        }
    }
}

TEST(small_integers_are_divided_as_a_cast_would) {
    int64_t words[N];
    double quotients[N];
    for (size_t i = 0; i < N; i++)
        words[i] = (int64_t)next_random() >> (13 + i % 50);
    for (size_t count = 1; count <= N; count += 31) {
        assert_true(variant->divide(words, count, 100, quotients));
        for (size_t i = 0; i < count; i++)
            assert_true(quotients[i] == (double)words[i] / 100);
    }
    words[40] = (int64_t)1 << 51;
    assert_false(variant->divide(words, N, 100, quotients));
}

int main(void) {
    for (size_t word = 0; word < MOST_WORDS; word++)
        for (size_t i = 0; i < N; i++)
            data[word][i] = next_random();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batch_kernels),
        cmocka_unit_test(sort_probe_and_merge),
        cmocka_unit_test(sort_sees_a_single_repeat),
        cmocka_unit_test(small_integers_are_divided_as_a_cast_would),
        cmocka_unit_test(keys_that_fill_a_range_are_found_by_their_offsets),
        cmocka_unit_test(a_key_cache_finds_what_its_slots_hold)};
    int failures = 0;
    portable = jb_kernels_for(JB_SIMD_PORTABLE);
    for (jb_simd simd = JB_SIMD_PORTABLE; simd < JB_SIMD_CHOICES; simd++) {
        variant = jb_kernels_for(simd);
        if (variant)
            failures += cmocka_run_group_tests_name(variant->name, tests, NULL, NULL);
    }
    return failures;
}
