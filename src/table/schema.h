/* Columns and the lanes that hold them.
 *
 * A lane is a plain array of 1-, 2-, 4- or 8-byte little-endian items, one per row. A number takes
 * one lane. A string is padded with zero bytes and cut into 8-byte lanes, of which the last may be
 * narrower; see text.h for those that are too long. A column that can be null adds a 1-byte
 * validity lane, except a float, whose null is NaN. So everything that moves or copies rows deals
 * in lanes and knows nothing of types. */
#pragma once

#include "base/status.h"
#include "table/meaning.h"

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "joinbench needs a little-endian machine"
#endif

enum {
    JB_MAX_COLUMNS = 4096,                  /* used from one table */
    JB_MAX_STRING_BYTES = 16 * 1024 * 1024, /* of one value */
    JB_MAX_ROW_BYTES = 1024 * 1024,         /* of the columns used from one table */
    JB_ASSUMED_STRING_BYTES = 20,           /* Spark's guess at a variable-length string */
};
#define JB_MAX_ROWS ((uint64_t)1 << 40)

/* The engine speaks of left and right. To the commands that join two tables, they are fact and dim.
 */
typedef enum { JB_LEFT, JB_RIGHT, JB_SIDES, JB_FACT = JB_LEFT, JB_DIM = JB_RIGHT } jb_side;
extern const char *const jb_side_names[JB_SIDES];

static inline jb_side jb_other_side(jb_side side) {
    return side == JB_LEFT ? JB_RIGHT : JB_LEFT;
}

/* Bools are JB_UNSIGNED of width 1, and enums are their base integers. */
typedef enum { JB_SIGNED, JB_UNSIGNED, JB_FLOAT, JB_STRING } jb_kind;

typedef struct {
    jb_meaning meaning;
    char *name;   /* owned by the schema */
    size_t width; /* bytes: 1, 2, 4 or 8, or 16 for a wide decimal; 1 or more for a string */
    jb_kind kind;
    bool masked; /* has a validity lane; never a float */
    /* Where kind and width leave something out (bool, enum, half float), the type to write back:
     * the text "bool", "half", or "enum" and then "VALUE NAME_LENGTH NAME " for each member, by
     * value. Equal types have equal bytes. Owned; or NULL. */
    void *stored_type;
    size_t stored_type_size;

    /* Of a string; see text.h and text_form.h. jb_schema_add takes 0 for `width`. */
    size_t longest;    /* bytes that hold any value */
    double mean_bytes; /* what a value weighs; also set for a number */
    bool variable_length, has_zero_bytes, overflows;
    double long_share, long_bytes; /* of the long values, for each row */

    size_t first_lane, value_lanes; /* set by jb_schema_add */
} jb_column;

typedef struct {
    jb_column *columns;
    size_t count;
    uint8_t *lane_widths;
    size_t lanes;
} jb_schema;

static inline size_t jb_validity_lane(const jb_column *column) {
    return column->first_lane + column->value_lanes;
}

/* Appends a deep copy of `column` and gives it lanes. */
void jb_schema_add(jb_schema *schema, const jb_column *column);
void jb_schema_add_as(jb_schema *schema, const jb_column *column, const char *name);
void jb_schema_free(jb_schema *schema);
/* NULL if there is no such column. */
const jb_column *jb_schema_find(const jb_schema *schema, const char *name);
/* A name that HDF5 takes for a dataset and that no column has yet. The caller frees it. */
char *jb_free_name(const jb_schema *schema, const char *wanted, const char *suffix);
/* Bytes that one row takes in lanes. */
size_t jb_schema_row_bytes(const jb_schema *schema);

/* Whether any column overflows; and the bytes of long values that come with a row, on average. */
bool jb_schema_overflows(const jb_schema *schema);
double jb_schema_long_bytes(const jb_schema *schema);

/* All strings are of one type, whatever their widths. */
bool jb_same_type(const jb_column *a, const jb_column *b);
/* "int32", "uint8", "float64" or "string". */
const char *jb_type_name(const jb_column *column);
