#include "cli/analyze_view.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "files/json_file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME, KIND, NULLS, DISTINCT, LOWEST, HIGHEST, MOST_FREQUENT, FIELDS };
enum { LONGEST_VALUE = 24 };

static const char *const headings[FIELDS] = {"column", "kind", "nulls",        "distinct",
                                             "min",    "max",  "most frequent"};

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static size_t characters_in(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += starts_character(*text);
    return count;
}

static char *value_text(const json_t *value) {
    if (json_is_integer(value))
        return jb_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return jb_format("%.7g", json_real_value(value));
    if (json_is_object(value))
        return jb_format("0x%s", json_string_value(json_object_get(value, "hex")));
    if (!json_is_string(value))
        return jb_format("-");
    char *text = jb_format("%s", json_string_length(value) ? json_string_value(value) : "''");
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return text;
}

static char *short_value_text(const json_t *value) {
    static const char ellipsis[] = "...";
    char *text = value_text(value), *end = text;
    if (characters_in(text) <= LONGEST_VALUE)
        return text;
    for (size_t kept = 0; kept < LONGEST_VALUE - strlen(ellipsis);)
        kept += starts_character(*++end);
    memcpy(end, ellipsis, sizeof ellipsis);
    return text;
}

/* What a stored number means, where the statistics say. */
static char *shown_value(const json_t *object, const char *field, const char *text_field) {
    const json_t *text = json_object_get(object, text_field);
    return text ? value_text(text) : short_value_text(json_object_get(object, field));
}

static char *kind_text(const json_t *column) {
    const json_t *type = json_object_get(column, "type");
    const char *kind = json_string_value(type ? type : json_object_get(column, "kind"));
    const json_t *mean = json_object_get(column, "mean_bytes");
    return mean ? jb_format("%s, %.1f B", kind, json_number_value(mean)) : jb_format("%s", kind);
}

static char *most_frequent_text(const json_t *column, uint64_t rows) {
    const json_t *hitter = json_array_get(json_object_get(column, "heavy_hitters"), 0);
    if (!hitter)
        return jb_format("-");
    char *value = shown_value(hitter, "value", "value_text");
    char *text = jb_format("%s (%.3g%%)", value,
                           100 * (double)jb_count_field(hitter, "rows") / (double)rows);
    free(value);
    return text;
}

static void describe_column(const json_t *column, uint64_t rows, char **cells) {
    cells[NAME] = value_text(json_object_get(column, "name"));
    cells[KIND] = kind_text(column);
    cells[NULLS] = jb_format("%s", jb_count_text(jb_count_field(column, "nulls")).text);
    cells[DISTINCT] = jb_format("%s", jb_count_text(jb_count_field(column, "distinct")).text);
    cells[LOWEST] = shown_value(column, "min", "min_text");
    cells[HIGHEST] = shown_value(column, "max", "max_text");
    cells[MOST_FREQUENT] = most_frequent_text(column, rows);
}

static void print_line(const char *const *cells, const size_t *widths) {
    for (size_t field = 0; field < MOST_FREQUENT; field++) {
        int padding = (int)(widths[field] - characters_in(cells[field]));
        if (field == NULLS || field == DISTINCT)
            printf("%*s%s  ", padding, "", cells[field]);
        else
            printf("%s%*s  ", cells[field], padding, "");
    }
    printf("%s\n", cells[MOST_FREQUENT]);
}

void jb_print_statistics(const json_t *entry) {
    const json_t *columns = json_object_get(entry, "columns");
    size_t count = json_array_size(columns), widths[FIELDS];
    uint64_t rows = jb_count_field(entry, "rows");
    char *file = value_text(json_object_get(entry, "file"));
    char *path = value_text(json_object_get(entry, "path"));
    printf("%s:%s, %s row%s\n\n", file, path, jb_count_text(rows).text, rows == 1 ? "" : "s");
    free(file);
    free(path);

    char **cells = jb_new(count * FIELDS, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        describe_column(json_array_get(columns, i), rows, cells + i * FIELDS);
    for (size_t field = 0; field < FIELDS; field++)
        widths[field] = strlen(headings[field]);
    for (size_t cell = 0; cell < count * FIELDS; cell++)
        widths[cell % FIELDS] = jb_max(widths[cell % FIELDS], characters_in(cells[cell]));

    print_line(headings, widths);
    for (size_t i = 0; i < count; i++)
        print_line((const char *const *)cells + i * FIELDS, widths);
    for (size_t cell = 0; cell < count * FIELDS; cell++)
        free(cells[cell]);
    free(cells);
}
