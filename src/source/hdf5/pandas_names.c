/* A text pickle is a run of one-letter operations, some with an argument up to the end of the line.
 * The list ['key', 7] reads "(lp0\nVkey\np1\naI7\na.". Rather than build the objects, we collect
 * the plain values in the order in which they come. */
#include "source/hdf5/pandas_names.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Repeating remembered tuples could otherwise double the text with every few bytes. */
enum { DEEPEST_NESTING = 32, MOST_TEXT = 4 * 1024 * 1024 };
enum { ZONE_ARGUMENTS = 6 }; /* within which a pickled time zone has its name */

typedef struct {
    const char *next, *end;
    bool allow_objects; /* and note each list, dictionary or object as the value "" */
    jb_words values;
    size_t text_bytes;
    bool value_on_top;
    size_t marks[DEEPEST_NESTING], depth; /* how many values came before each open bracket */
    size_t nested_depth;                  /* brackets up to this depth hold more than values */
    char **memo;                          /* NULL for what is not a plain value */
    size_t memo_size;
} parser;

static bool read_line(parser *p, const char **line, size_t *length) {
    const char *end = memchr(p->next, '\n', (size_t)(p->end - p->next));
    if (!end)
        return false;
    *line = p->next;
    *length = (size_t)(end - p->next);
    p->next = end + 1;
    return true;
}

static bool add_value(parser *p, const char *text, size_t length) {
    p->text_bytes += length + 1;
    bool binary = memchr(text, '\0', length); /* no name, but perhaps the state of an object */
    if (p->text_bytes > MOST_TEXT || (binary && !p->allow_objects))
        return false;
    jb_words_add(&p->values, text, binary ? 0 : length);
    p->value_on_top = true;
    return true;
}

static bool add_container(parser *p) {
    bool added = !p->allow_objects || add_value(p, "", 0);
    p->value_on_top = false;
    p->nested_depth = p->depth;
    return added;
}

static bool read_digits(const char *text, size_t count, uint32_t base, uint32_t *number) {
    static const char digits[] = "0123456789abcdef";
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        bool upper = text[i] >= 'A' && text[i] <= 'F';
        const char *digit = memchr(digits, upper ? text[i] - 'A' + 'a' : text[i], base);
        if (!digit)
            return false;
        *number = *number * base + (uint32_t)(digit - digits);
    }
    return count > 0 && count <= 8;
}

static size_t put_utf8(uint32_t code, char *out) {
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    for (size_t i = following; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(lead[following] | code);
    return following + 1;
}

/* Latin-1, with \uXXXX and \UXXXXXXXX for all else. */
static bool add_unicode(parser *p, const char *line, size_t length) {
    char *text = jb_new(length + 1, 2);
    size_t written = 0;
    bool valid = true;
    for (size_t i = 0; valid && i < length; i++) {
        uint32_t code = (uint8_t)line[i];
        if (code == '\\' && i + 1 < length && (line[i + 1] == 'u' || line[i + 1] == 'U')) {
            size_t digits = line[i + 1] == 'u' ? 4 : 8;
            valid = length - i - 2 >= digits && read_digits(line + i + 2, digits, 16, &code) &&
                    code <= 0x10ffff;
            i += 1 + digits;
        }
        written += valid ? put_utf8(code, text + written) : 0;
    }
    valid = valid && add_value(p, text, written);
    free(text);
    return valid;
}

/* Python 2's strings: bytes in quotes, with backslash escapes. */
static bool add_quoted(parser *p, const char *line, size_t length) {
    if (length < 2 || line[0] != line[length - 1])
        return false;
    char *text = jb_new(length, 1);
    size_t written = 0, end = length - 1;
    for (size_t i = 1; i < end; i++) {
        uint32_t byte = (uint8_t)line[i], escaped = 0;
        if (byte == '\\' && i + 1 < end) {
            byte = (uint8_t)line[++i];
            if (byte == 'x' && end - i > 2 && read_digits(line + i + 1, 2, 16, &escaped)) {
                byte = escaped;
                i += 2;
            } else {
                byte = byte == 'n' ? '\n' : byte == 't' ? '\t' : byte == 'r' ? '\r' : byte;
            }
        }
        text[written++] = (char)byte;
    }
    bool added = add_value(p, text, written);
    free(text);
    return added;
}

static bool add_number(parser *p, const char *line, size_t length) {
    if (length == 2 && line[0] == '0') /* a bool is I00 or I01 */
        return line[1] == '0' ? add_value(p, "False", 5) : add_value(p, "True", 4);
    return length && add_value(p, line, length - (line[length - 1] == 'L'));
}

static bool remember_or_recall(parser *p, bool remember, const char *line, size_t length) {
    uint32_t slot = 0;
    if (!read_digits(line, length, 10, &slot) || slot >= p->memo_size)
        return false;
    if (!remember)
        return p->memo[slot] ? add_value(p, p->memo[slot], strlen(p->memo[slot]))
                             : add_container(p);
    free(p->memo[slot]);
    p->memo[slot] = p->value_on_top ? jb_format("%s", p->values.items[p->values.count - 1]) : NULL;
    p->text_bytes += p->memo[slot] ? strlen(p->memo[slot]) : 0;
    return p->text_bytes <= MOST_TEXT;
}

static bool join_values_from(parser *p, size_t first) {
    size_t length = 0;
    for (size_t i = first; i < p->values.count; i++)
        length += strlen(p->values.items[i]) + 1;
    char *joined = jb_new(length + 1, 1), *end = joined;
    for (size_t i = first; i < p->values.count; i++) {
        end = stpcpy(stpcpy(end, i > first ? "." : ""), p->values.items[i]);
        free(p->values.items[i]);
    }
    p->values.count = first;
    bool added = add_value(p, joined, (size_t)(end - joined));
    free(joined);
    return added;
}

static bool close_bracket(parser *p, bool tuple) {
    if (p->depth == 0)
        return false;
    bool only_values = p->depth > p->nested_depth;
    size_t first = p->marks[--p->depth];
    return tuple && only_values ? join_values_from(p, first) : add_container(p);
}

static bool run_operation(parser *p, char operation) {
    const char *line = "";
    size_t length = 0;
    if (operation && strchr("VSILFpgc", operation) && !read_line(p, &line, &length))
        return false;
    switch (operation) {
    case 'V':
        return add_unicode(p, line, length);
    case 'S':
        return add_quoted(p, line, length);
    case 'I':
    case 'L':
    case 'F':
        return add_number(p, line, length);
    case 'N':
        return add_value(p, "None", 4);
    case 'p':
    case 'g':
        return remember_or_recall(p, operation == 'p', line, length);
    case '(':
        if (p->depth == DEEPEST_NESTING)
            return false;
        p->marks[p->depth++] = p->values.count;
        p->value_on_top = false;
        return true;
    case 'l':
    case 'd':
    case 't':
        return close_bracket(p, operation == 't');
    case 'a': /* appends to a list */
    case 's': /* sets an entry of a dictionary */
        p->value_on_top = false;
        return true;
    case 'c': /* a class, as a module and a name */
        return p->allow_objects && read_line(p, &line, &length) && add_container(p);
    case 'R': /* calls one */
    case 'b': /* sets an object's state */
        return p->allow_objects && add_container(p);
    default:
        return false;
    }
}

/* Leaves in `values` those that came before any error. */
static bool parse(const char *pickle, size_t length, bool allow_objects, jb_words *values) {
    /* Remembering a value takes at least three bytes, and slots are numbered from 0 or 1. */
    parser p = {.next = pickle,
                .end = pickle + length,
                .allow_objects = allow_objects,
                .values = *values,
                .memo_size = length / 3 + 2};
    p.memo = jb_new(p.memo_size, sizeof *p.memo);
    bool valid = true;
    while (valid && p.next < p.end && *p.next != '.')
        valid = run_operation(&p, *p.next++);
    for (size_t slot = 0; slot < p.memo_size; slot++)
        free(p.memo[slot]);
    free(p.memo);
    *values = p.values;
    return valid && p.next < p.end && p.depth == 0;
}

bool jb_parse_pandas_names(const char *pickle, size_t length, jb_words *names) {
    return parse(pickle, length, false, names);
}

char *jb_parse_pandas_entry(const char *pickle, size_t length, const char *key) {
    jb_words values = {0};
    char *entry = NULL;
    parse(pickle, length, true, &values);
    for (size_t i = 0; !entry && i + 1 < values.count; i++)
        if (strcmp(values.items[i], key) == 0 && values.items[i + 1][0])
            entry = jb_format("%s", values.items[i + 1]);
    jb_words_free(&values);
    return entry;
}

/* `values` start with the zone: its name, or an object among whose arguments that may be. */
static char *name_zone(char *const *values, size_t count) {
    if (count == 0 || strcmp(values[0], "None") == 0)
        return NULL;
    if (values[0][0])
        return jb_format("%s", values[0]);
    for (size_t i = 1; i < count && i <= ZONE_ARGUMENTS; i++)
        if (isupper((unsigned char)values[i][0]) && strchr(values[i], '/'))
            return jb_format("%.*s", (int)strcspn(values[i], "."), values[i]);
    return jb_format("UTC");
}

char *jb_parse_pandas_zone(const char *pickle, size_t length, const char *member) {
    jb_words values = {0};
    parse(pickle, length, true, &values);
    char **items = values.items;
    size_t start = member ? values.count : 0;
    /* A member's entries follow its name and a dictionary. The index's come first, its name last.
     */
    bool in_index = member && strcmp(member, "index") == 0;
    for (size_t i = 2; member && i < values.count && start == values.count; i++) {
        in_index &= strcmp(items[i], "index_name") != 0;
        if (strcmp(items[i], "tz") == 0 && (in_index || strcmp(items[i - 2], member) == 0))
            start = i + 1;
    }
    char *zone = start < values.count ? name_zone(items + start, values.count - start) : NULL;
    jb_words_free(&values);
    return zone;
}
