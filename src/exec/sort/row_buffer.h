/* Rows of words in memory, and a radix sort of them. */
#pragma once

#include "exec/word_format.h"

typedef struct {
    const jb_word_format *format;
    uint64_t *rows;
    jb_entry *order; /* each row's number is a value; and as many entries again, to sort with */
    size_t capacity, count;
} jb_row_buffer;

uint64_t jb_buffered_row_bytes(const jb_word_format *format);
/* Check the arena's status before use. */
jb_row_buffer jb_row_buffer_take(jb_arena *arena, const jb_word_format *format, size_t capacity);
/* Returns how many of the rows there was room for. */
size_t jb_buffer_rows(jb_row_buffer *buffer, const uint64_t *rows, size_t count);
void jb_sort_buffer(jb_row_buffer *buffer);

static inline uint64_t *jb_sorted_row(const jb_row_buffer *buffer, size_t position) {
    return buffer->rows + buffer->order[position].value * buffer->format->words;
}
