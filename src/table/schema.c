#include "table/schema.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

const char *const jb_side_names[JB_SIDES] = {"fact", "dim"};

void jb_schema_add(jb_schema *schema, const jb_column *column) {
    jb_column copy = *column;
    copy.name = jb_format("%s", column->name);
    if (column->stored_type)
        copy.stored_type = memcpy(jb_new(column->stored_type_size, 1), column->stored_type,
                                  column->stored_type_size);
    copy.longest = copy.longest ? copy.longest : copy.width;
    copy.mean_bytes = copy.mean_bytes > 0 ? copy.mean_bytes : (double)copy.longest;
    copy.first_lane = schema->lanes;
    copy.value_lanes = jb_divide_up(copy.width, 8);

    schema->lanes += copy.value_lanes + copy.masked;
    schema->lane_widths = jb_resize(schema->lane_widths, schema->lanes, 1);
    for (size_t lane = 0; lane < copy.value_lanes; lane++)
        schema->lane_widths[copy.first_lane + lane] =
            (uint8_t)(1U << jb_bits_for(jb_min(8, copy.width - 8 * lane)));
    if (copy.masked)
        schema->lane_widths[jb_validity_lane(&copy)] = 1;

    schema->columns = jb_resize(schema->columns, schema->count + 1, sizeof copy);
    schema->columns[schema->count++] = copy;
}

void jb_schema_free(jb_schema *schema) {
    for (size_t i = 0; i < schema->count; i++) {
        free(schema->columns[i].name);
        free(schema->columns[i].stored_type);
    }
    free(schema->columns);
    free(schema->lane_widths);
    *schema = (jb_schema){0};
}

const jb_column *jb_schema_find(const jb_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->count; i++)
        if (strcmp(schema->columns[i].name, name) == 0)
            return &schema->columns[i];
    return NULL;
}

char *jb_free_name(const jb_schema *schema, const char *wanted, const char *suffix) {
    bool reserved = !*wanted || strcmp(wanted, ".") == 0 || strcmp(wanted, "_valid") == 0 ||
                    strcmp(wanted, "_exact") == 0;
    char *name = jb_format("%s%s", wanted, reserved ? "_" : "");
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '_';
    while (jb_schema_find(schema, name)) {
        char *longer = jb_format("%s%s", name, suffix);
        free(name);
        name = longer;
    }
    return name;
}

void jb_schema_add_as(jb_schema *schema, const jb_column *column, const char *name) {
    jb_column renamed = *column;
    renamed.name = (char *)name;
    jb_schema_add(schema, &renamed);
}

size_t jb_schema_row_bytes(const jb_schema *schema) {
    size_t bytes = 0;
    for (size_t lane = 0; lane < schema->lanes; lane++)
        bytes += schema->lane_widths[lane];
    return bytes;
}

bool jb_schema_overflows(const jb_schema *schema) {
    bool overflows = false;
    for (size_t i = 0; i < schema->count; i++)
        overflows |= schema->columns[i].overflows;
    return overflows;
}

double jb_schema_long_bytes(const jb_schema *schema) {
    double bytes = 0;
    for (size_t i = 0; i < schema->count; i++)
        bytes += schema->columns[i].long_bytes;
    return bytes;
}

bool jb_same_type(const jb_column *a, const jb_column *b) {
    if (a->kind != b->kind)
        return false;
    if (a->kind == JB_STRING)
        return true;
    return a->width == b->width && a->stored_type_size == b->stored_type_size &&
           (!a->stored_type || memcmp(a->stored_type, b->stored_type, a->stored_type_size) == 0);
}

const char *jb_type_name(const jb_column *column) {
    static const char *const names[][5] = {
        [JB_SIGNED] = {"int8", "int16", "int32", "int64", "int128"},
        [JB_UNSIGNED] = {"uint8", "uint16", "uint32", "uint64"},
        [JB_FLOAT] = {"", "", "float32", "float64"},
    };
    return column->kind == JB_STRING ? "string" : names[column->kind][jb_bits_for(column->width)];
}
