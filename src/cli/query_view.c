#include "cli/query_view.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "cli/view.h"

#include <stdlib.h>
#include <string.h>

enum { WIDEST_CELL = 40 };

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

static void print_cell(const char *text, size_t width, bool is_number, bool is_last) {
    size_t own = width_of(text), shown = own <= width ? own : width - 3, bytes = 0;
    for (size_t seen = 0; text[bytes] && (seen < shown || !starts_character(text[bytes])); bytes++)
        seen += starts_character(text[bytes]);
    int padding = own < width ? (int)(width - own) : 0;
    printf("%*s%.*s%s%*s%s", is_number ? padding : 0, "", (int)bytes, text,
           own > width ? "..." : "", is_number || is_last ? 0 : padding, "", is_last ? "\n" : "  ");
}

/* Row 0 is the heading. */
static const char *cell_at(const json_t *result, size_t row, size_t column) {
    if (row == 0)
        return jb_text_field(json_array_get(jb_field(result, "columns"), column), "name");
    const char *text = json_string_value(
        json_array_get(json_array_get(jb_field(result, "first_rows"), row - 1), column));
    return text ? text : "NULL";
}

static void print_rows(const json_t *result) {
    const json_t *columns = jb_field(result, "columns");
    size_t count = json_array_size(columns), rows = json_array_size(jb_field(result, "first_rows"));
    size_t *widths = jb_new(count, sizeof *widths);
    for (size_t row = 0; row <= rows; row++)
        for (size_t i = 0; i < count; i++)
            widths[i] = jb_clamp(width_of(cell_at(result, row, i)), widths[i], WIDEST_CELL + 1);
    for (size_t row = 0; row <= rows; row++) {
        for (size_t i = 0; i < count; i++) {
            const char *type = jb_text_field(json_array_get(columns, i), "type");
            bool is_number = strcmp(type, "bigint") == 0 || strcmp(type, "double") == 0 ||
                             strstr(type, "decimal");
            print_cell(cell_at(result, row, i), widths[i], is_number, i + 1 == count);
        }
    }
    free(widths);
    if (jb_count_field(result, "rows") > rows)
        printf("and %s more; --output FILE writes them all\n",
               jb_count_text(jb_count_field(result, "rows") - rows).text);
    putchar('\n');
}

void jb_print_query(const json_t *record) {
    const json_t *lines = jb_field(record, "plan.text"), *result = jb_field(record, "result"),
                 *bytes = jb_field(record, "bytes");
    if (result)
        print_rows(result);
    for (size_t i = 0; i < json_array_size(lines); i++)
        puts(json_string_value(json_array_get(lines, i)));
    printf("\nJob        %s\n", jb_job_label(record).text);
    if (!result)
        return;
    jb_print_result(record);
    jb_print_runs("Query", jb_field(record, "seconds.query"));
    printf("Load       %s%s\n", jb_seconds_field(record, "seconds.load").text,
           json_is_true(jb_field(record, "seconds.query_includes_io"))
               ? "; a table does not fit and is streamed, so reading it falls inside the query time"
               : "");
    jb_print_outputs(record);
    printf("Bytes      broadcast %s, shuffled %s, off node %s, spilled %s\n",
           jb_size_field(bytes, "broadcast").text, jb_size_field(bytes, "shuffle").text,
           jb_size_field(bytes, "off_node").text, jb_size_field(bytes, "spill").text);
    jb_print_memory(record);
}
