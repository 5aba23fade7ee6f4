#include "exec/sort/ranges.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_ROWS_FOR_RANK = 4096, SAMPLES_FOR_RANK = 64, MOST_SAMPLE_BYTES = 32 * 1024 * 1024 };

typedef struct {
    const jb_word_format *format;
    uint64_t gap, number; /* one row in so many is taken, by a hash of its number */
    uint64_t *rows;
    size_t count;
} sample;

static jb_status sample_rows(void *self, const uint64_t *rows, size_t count) {
    sample *s = self;
    size_t words = s->format->words;
    for (size_t i = 0; i < count; i++) {
        if (jb_scramble(s->number++) > UINT64_MAX / s->gap)
            continue;
        s->rows = jb_resize(s->rows, (s->count + 1) * words, sizeof *rows);
        jb_shorten_long_texts(s->format, memcpy(s->rows + s->count++ * words, rows + i * words,
                                                words * sizeof *rows));
    }
    return JB_OK;
}

static int compare_rows(const void *a, const void *b, void *format) {
    return jb_compare_word_rows(format, a, b);
}

jb_status jb_choose_ranges(jb_stash *stash, const jb_word_format *format, jb_ranges *ranges) {
    const jb_comm *comm = stash->session->comm;
    size_t row_bytes = format->words * sizeof(uint64_t), bytes = 0;
    uint64_t total = jb_comm_sum(comm, jb_store_rows(&stash->store, 0));
    uint64_t most_samples = jb_max(MOST_SAMPLE_BYTES / row_bytes, 2);
    uint64_t ranks =
        jb_clamp(jb_min(total / FEWEST_ROWS_FOR_RANK, most_samples / 2), 1, (uint64_t)comm->size);
    *ranges = (jb_ranges){format, jb_new(ranks - 1, row_bytes), ranks - 1, total};
    if (ranks == 1)
        return JB_OK;
    sample own = {format, total / jb_min(ranks * SAMPLES_FOR_RANK, most_samples),
                  .number = (uint64_t)comm->rank * JB_MAX_ROWS};
    jb_status status = jb_stash_visit(stash, (jb_row_sink){sample_rows, &own});
    char *all = jb_comm_gather_varying(comm, own.rows, own.count * row_bytes, &bytes);
    size_t count = comm->rank == 0 ? bytes / row_bytes : 0;
    if (count > 0)
        qsort_r(all, count, row_bytes, compare_rows, (void *)format);
    for (size_t i = 0; count > 0 && i < ranges->bound_count; i++)
        memcpy((char *)ranges->bounds + i * row_bytes, all + (i + 1) * count / ranks * row_bytes,
               row_bytes);
    jb_comm_share(comm, 0, ranges->bounds, ranges->bound_count * row_bytes);
    free(all);
    free(own.rows);
    return jb_agree(comm, status);
}

/* How many bounds are below the row, or with `least_order` 0 not above it. */
static size_t count_bounds(const jb_ranges *ranges, const uint64_t *row, int least_order) {
    size_t low = 0, high = ranges->bound_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (jb_compare_word_rows(ranges->format, row,
                                 ranges->bounds + middle * ranges->format->words) >= least_order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int jb_rank_in_order(const void *ranges, const uint64_t *row, uint64_t number) {
    const jb_ranges *own = ranges;
    size_t first = count_bounds(own, row, 1), words = own->format->words;
    if (first == own->bound_count ||
        memcmp(row, own->bounds + first * words, words * sizeof *row) != 0)
        return (int)first;
    size_t end = jb_max(count_bounds(own, row, 0), first + 1);
    return (int)(first + number % (end - first + 1));
}
