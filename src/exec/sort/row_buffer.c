/* The sort splits on the highest byte in which a range's words differ, and so skips what they
 * share. */
#include "exec/sort/row_buffer.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 256, FEWEST_SPLIT = 32, DEEPEST_SPLIT = 24 };

uint64_t jb_buffered_row_bytes(const jb_word_format *format) {
    return format->words * sizeof(uint64_t) + 2 * sizeof(jb_entry);
}

jb_row_buffer jb_row_buffer_take(jb_arena *arena, const jb_word_format *format, size_t capacity) {
    return (jb_row_buffer){format, jb_take(arena, capacity, format->words * sizeof(uint64_t)),
                           jb_take(arena, capacity, 2 * sizeof(jb_entry)), capacity, 0};
}

size_t jb_buffer_rows(jb_row_buffer *buffer, const uint64_t *rows, size_t count) {
    size_t words = buffer->format->words;
    count = jb_min(count, buffer->capacity - buffer->count);
    memcpy(buffer->rows + buffer->count * words, rows, count * words * sizeof *rows);
    buffer->count += count;
    return count;
}

static int compare_entries(const void *first, const void *second, void *self) {
    const jb_row_buffer *buffer = self;
    const jb_entry *a = first, *b = second;
    size_t words = buffer->format->words;
    if (a->code != b->code)
        return a->code < b->code ? -1 : 1;
    return jb_compare_word_rows(buffer->format, buffer->rows + a->value * words,
                                buffer->rows + b->value * words);
}

static void insert_each(jb_row_buffer *buffer, jb_entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        jb_entry entry = entries[i];
        size_t at = i;
        for (; at > 0 && compare_entries(&entry, &entries[at - 1], buffer) < 0; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Those of a row before its first long string can be. */
static size_t words_in_order(const jb_word_format *format) {
    for (size_t i = 0; format->orders_long_texts && i < format->count; i++)
        if (format->columns[i].column->overflows)
            return format->columns[i].fields->word;
    return format->words;
}

/* The entries have the word before `next`, and agree on all earlier ones. */
static void sort_range(jb_row_buffer *buffer, jb_entry *entries, size_t count, size_t next,
                       unsigned depth) {
    const size_t words = buffer->format->words, end = words_in_order(buffer->format);
    uint64_t difference = 0;
    if (count < FEWEST_SPLIT) {
        insert_each(buffer, entries, count);
        return;
    }
    for (;; next++) {
        for (size_t i = 1; i < count; i++)
            difference |= entries[i].code ^ entries->code;
        if (difference || next == end)
            break;
        for (size_t i = 0; i < count; i++)
            entries[i].code = buffer->rows[entries[i].value * words + next];
    }
    if (!difference || depth == DEEPEST_SPLIT) {
        if (difference || end < words)
            qsort_r(entries, count, sizeof *entries, compare_entries, buffer);
        return;
    }
    unsigned shift = (unsigned)(56 - jb_min(56, (unsigned)__builtin_clzll(difference)));
    size_t ends[BUCKETS + 1] = {0};
    jb_entry *spare = entries + buffer->capacity;
    for (size_t i = 0; i < count; i++)
        ends[(entries[i].code >> shift) % BUCKETS + 1]++;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[(entries[i].code >> shift) % BUCKETS]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t bucket = 0, start = 0; bucket < BUCKETS; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            sort_range(buffer, entries + start, ends[bucket] - start, next, depth + 1);
}

void jb_sort_buffer(jb_row_buffer *buffer) {
    for (size_t i = 0; i < buffer->count; i++)
        buffer->order[i] = (jb_entry){0, i};
    sort_range(buffer, buffer->order, buffer->count, 0, 0);
}
