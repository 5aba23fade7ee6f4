#include "exec/shuffle/sample.h"

#include "base/numbers.h"
#include "plan/election.h"
#include "table/decimal.h"
#include "table/values.h"

#include <stdio.h>
#include <string.h>

enum {
    FEWEST_SAMPLES = 1024,
    MOST_SAMPLES = 16384,
    MOST_CLOSER_SAMPLES = 131072,
    ROWS_PER_SAMPLE = 256,
    STRETCHES_AHEAD = 4,
};
/* A cache line's worth from memory; from a file, enough to be worth the call. */
enum { RESIDENT_STRETCH = 8, STREAMED_STRETCH = 64, MOST_STREAMED_SAMPLES = 4096 };

uint64_t jb_sample_size(const jb_relation *input, bool is_closer) {
    uint64_t most = input->holding == JB_STREAMED ? MOST_STREAMED_SAMPLES
                    : is_closer                   ? MOST_CLOSER_SAMPLES
                                                  : MOST_SAMPLES;
    return jb_clamp(input->rows / ROWS_PER_SAMPLE, FEWEST_SAMPLES, most);
}

static size_t median_run(const jb_sample *sample) {
    size_t runs_of[64] = {0}, runs = 0, length = 0;
    for (size_t at = 0; at < sample->block.count; at += length, runs++) {
        length = jb_sample_run(sample, at);
        runs_of[jb_min(length, JB_COUNT_OF(runs_of) - 1)]++;
    }
    size_t median = 1;
    for (size_t shorter = runs_of[1]; 2 * shorter < runs; shorter += runs_of[median])
        median++;
    return median + 1 == JB_COUNT_OF(runs_of) ? sample->block.count : median;
}

static void count_outliers(jb_sample *sample) {
    bool is_unique = sample->block.index.unique;
    sample->median_hits = is_unique ? 1 : median_run(sample);
    sample->outlier_hits = jb_outlier_hits(sample->median_hits, false);
    size_t frequent_hits = jb_outlier_hits(sample->median_hits, true), frequent_rows = 0;
    for (size_t at = 0, length = 0; !is_unique && at < sample->block.count; at += length) {
        length = jb_sample_run(sample, at);
        sample->outliers += length >= sample->outlier_hits;
        frequent_rows += length >= frequent_hits ? length : 0;
    }
    sample->is_mostly_hot = frequent_rows > sample->block.count / 2;
}

/* One stretch from each even share, at a place that no period in the data lines up with. */
static uint64_t place_of(const jb_relation *input, uint64_t places, uint64_t i,
                         uint64_t stretches) {
    uint64_t start = jb_share_start(places, i, stretches);
    uint64_t choices = jb_share_start(places, i + 1, stretches) - start;
    return start + jb_scramble(input->first_row + i) % choices;
}

jb_status jb_take_sample(jb_run *run, jb_side side, uint64_t size, jb_arena *arena,
                         jb_sample *sample) {
    const jb_relation *input = run->step->inputs[side];
    size_t stretch = input->holding == JB_STREAMED ? STREAMED_STRETCH : RESIDENT_STRETCH;
    uint64_t places = jb_divide_up(input->rows, stretch),
             stretches = jb_min(places, size / stretch);
    *sample = (jb_sample){.run = run, .side = side, .stretch = stretch};
    sample->block = jb_block_take(arena, stretches * stretch, JB_ENTRY_WORDS, true);
    JB_TRY(arena->status);

    for (uint64_t i = 0; i < stretches; i++) {
        uint64_t first = stretch * place_of(input, places, i, stretches);
        if (i + STRETCHES_AHEAD < stretches)
            jb_scan_prefetch_keys(&run->scans[side],
                                  stretch *
                                      place_of(input, places, i + STRETCHES_AHEAD, stretches));
        jb_rows rows;
        size_t seen = 0;
        JB_TRY(jb_scan_peek(&run->scans[side], first, stretch, &rows, &seen));
        for (size_t row = 0; row < rows.count; row++)
            sample->block.unsorted[sample->block.count++] =
                (jb_entry){rows.key_words[0][row], first};
    }
    jb_block_sort(run->session->tuning.kernels, 0, MOST_CLOSER_SAMPLES, &sample->block);
    count_outliers(sample);
    return JB_OK;
}

size_t jb_sample_run(const jb_sample *sample, size_t at) {
    const jb_entry *entries = sample->block.index.entries;
    size_t end = at + 1;
    while (end < sample->block.count && entries[end].code == entries[at].code)
        end++;
    return end - at;
}

/* The first entry whose code is not below `code`, which may be a sentinel. */
static size_t find(const jb_sample *sample, uint64_t code) {
    return jb_lower_bound(sample->block.index.entries, 0, sample->block.count, code);
}

size_t jb_sample_count(const jb_sample *sample, uint64_t code) {
    size_t at = find(sample, code);
    bool is_there = at < sample->block.count && sample->block.index.entries[at].code == code;
    return is_there ? jb_sample_run(sample, at) : 0;
}

static void print_value(FILE *out, const jb_schema *schema, const jb_column *column,
                        const jb_batch *batch, size_t row) {
    char room[JB_WIDEST_STRING];
    jb_value_text number;
    jb_text text;
    if (column->kind == JB_STRING) {
        text = jb_text_at(schema, column, batch, row, room);
    } else {
        long double stored = jb_stored_number(column, batch, row);
        number = jb_is_wide(column)
                     ? jb_decimal_text(jb_unscaled_at(column, batch, row), column->meaning.scale)
                     : jb_meaning_text(column, stored);
        if (!*number.text)
            snprintf(number.text, sizeof number.text, "%.*Lg", column->kind == JB_FLOAT ? 15 : 20,
                     stored);
        text = (jb_text){number.text, strlen(number.text)};
    }
    for (size_t i = 0; i < jb_min(text.length, JB_KEY_TEXT_SIZE); i++)
        fputc((unsigned char)text.bytes[i] < ' ' ? '?' : text.bytes[i], out);
}

jb_status jb_name_sampled_key(const jb_sample *sample, uint64_t code, char text[JB_KEY_TEXT_SIZE]) {
    const jb_packing *packing = &sample->run->packing;
    uint64_t first = sample->block.index.entries[find(sample, code)].value;
    jb_rows rows;
    size_t seen = 0, row = 0;
    JB_TRY(jb_scan_peek(&sample->run->scans[sample->side], first, sample->stretch, &rows, &seen));
    while (row + 1 < rows.count && rows.key_words[0][row] != code)
        row++;
    memset(text, 0, JB_KEY_TEXT_SIZE);
    FILE *out = rows.count ? fmemopen(text, JB_KEY_TEXT_SIZE - 1, "w") : NULL;
    for (size_t i = 0; out && i < packing->key_count; i++) {
        fputs(i ? ", " : "", out);
        print_value(out, packing->formats[sample->side].schema,
                    packing->keys[i].columns[sample->side], rows.batch, row);
    }
    if (out)
        fclose(out);
    return JB_OK;
}
