/* Shows where in a text a fault is. */
#include "sql/syntax.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

enum { SHOWN_BEFORE = 60, SHOWN_FROM = 50 };

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static size_t characters_in(const char *start, const char *end) {
    size_t count = 0;
    for (; start < end; start++)
        count += starts_character(*start);
    return count;
}

static void mark(const char *line, const char *place, const char *place_end) {
    const char *first = place - jb_min((size_t)(place - line), SHOWN_BEFORE);
    const char *line_end = place + strcspn(place, "\r\n");
    const char *end = place + jb_min((size_t)(line_end - place), SHOWN_FROM);
    while (first < place && !starts_character(*first))
        first++;
    while (end > place && !starts_character(*end))
        end--;
    const char *cut = first > line ? "..." : "";
    jb_excerpt *excerpt = jb_message_excerpt();
    *excerpt = (jb_excerpt){0};
    snprintf(excerpt->line, sizeof excerpt->line, "%s%.*s%s", cut, (int)(end - first), first,
             end < line_end ? "..." : "");
    for (char *tab = strchr(excerpt->line, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    size_t before = strlen(cut) + characters_in(first, place);
    memset(excerpt->marks, ' ', before);
    memset(excerpt->marks + before, '^',
           jb_max(characters_in(place, place_end < end ? place_end : end), 1));
}

jb_status jb_place_fault(const char *text, jb_span_of_text span) {
    const char *line = text, *place = text + span.start;
    size_t number = 1;
    for (const char *at = text; at < place; at++) {
        number += *at == '\n';
        line = *at == '\n' ? at + 1 : line;
    }
    mark(line, place, text + span.end);
    return jb_fail(JB_USAGE, "line %zu, column %zu: %s", number, characters_in(line, place) + 1,
                   jb_message());
}
