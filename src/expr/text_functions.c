/* LIKE, substring and length, which count the characters of UTF-8. */
#include "expr/operation.h"

#include <string.h>

static const char *next_character(const char *at, const char *end) {
    do
        at++;
    while (at < end && (*at & 0xc0) == 0x80);
    return at;
}

static const char *skip_characters(const char *at, const char *end, jb_wide count) {
    for (; count > 0 && at < end; count--)
        at = next_character(at, end);
    return at;
}

static int64_t count_characters(jb_text text) {
    int64_t count = 0;
    for (const char *at = text.bytes, *end = at + text.length; at < end; count++)
        at = next_character(at, end);
    return count;
}

static size_t plain_length(const char *at, const char *end, char escape) {
    const char *start = at;
    while (at < end && *at != '%' && *at != '_' && *at != escape)
        at++;
    return (size_t)(at - start);
}

/* On a mismatch, only the latest % takes one more character: giving an earlier one more cannot
 * help.
 */
static bool is_like(jb_text text, jb_text pattern, char escape) {
    const char *at = text.bytes, *end = at + text.length;
    const char *wanted = pattern.bytes, *last = wanted + pattern.length;
    const char *after_percent = NULL, *taken_to = NULL;
    while (at < end || wanted < last) {
        bool is_escaped = last - wanted > 1 && *wanted == escape;
        if (wanted < last && *wanted == '%' && !is_escaped) {
            after_percent = ++wanted;
            if (wanted == last)
                return true;
            taken_to = at;
        } else if (at < end && wanted < last && *wanted == '_' && !is_escaped) {
            at = next_character(at, end);
            wanted++;
            continue;
        } else if (at < end && wanted < last && wanted[is_escaped] == *at) {
            at++;
            wanted += 1 + is_escaped;
            continue;
        } else if (!after_percent || taken_to == end) {
            return false;
        } else {
            taken_to = next_character(taken_to, end);
        }
        size_t plain = plain_length(after_percent, last, escape);
        taken_to = memmem(taken_to, (size_t)(end - taken_to), after_percent, plain);
        if (!taken_to)
            return false;
        at = taken_to + plain;
        wanted = after_percent + plain;
    }
    return true;
}

static jb_text operand_text(const jb_operation *self, size_t number, size_t i) {
    return self->operands[number]->text_at(self->operands[number], i);
}

static jb_status like_row(jb_operation *self, size_t i) {
    const char *escape = self->operand_count > 2 ? operand_text(self, 2, i).bytes : "\\";
    jb_text text = operand_text(self, 0, i);
    ((int64_t *)self->room)[i] = is_like(text, operand_text(self, 1, i), *escape);
    return JB_OK;
}

static jb_status length_row(jb_operation *self, size_t i) {
    ((int64_t *)self->room)[i] = count_characters(operand_text(self, 0, i));
    return JB_OK;
}

/* Positions count from 1, or back from the end; 0 is the start too. */
static jb_text substring(jb_operation *self, size_t i) {
    jb_text whole = operand_text(self, 0, i);
    const char *end = whole.bytes + whole.length;
    jb_wide position = self->operands[1]->low[i];
    jb_wide first = position < 0 ? count_characters(whole) + position : position - (position > 0);
    const char *start = skip_characters(whole.bytes, end, first);
    if (self->operand_count > 2)
        end = skip_characters(start, end, self->operands[2]->low[i] + (first < 0 ? first : 0));
    return (jb_text){start, (size_t)(end - start)};
}

void jb_prepare_text_function(const jb_evaluation *evaluation, jb_operation *self) {
    jb_prepare_operands(evaluation, NULL, self);
    self->compute_row = self->expr->op == JB_LIKE_OP ? like_row : length_row;
    self->text_at = substring;
    if (self->expr->op == JB_SUBSTRING_OP)
        self->compute = jb_compute_operands;
}
