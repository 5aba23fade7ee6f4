/* SQL's types and values. A type says what values mean, and a column also how they are stored, so
 * columns of many forms have one type: an enum is text, and a packed number a double. */
#pragma once

#include "base/region.h"
#include "table/text.h"

typedef enum {
    JB_NULL_TYPE, /* of a bare NULL, which becomes any other */
    JB_BOOLEAN_TYPE,
    JB_INTEGER_TYPE, /* computed in 64 bits, whatever the column's width */
    JB_DECIMAL_TYPE,
    JB_DOUBLE_TYPE,
    JB_TEXT_TYPE,
    JB_DATE_TYPE,      /* days after 1970-01-01 */
    JB_TIMESTAMP_TYPE, /* 10^-scale seconds after it, in UTC */
    JB_INTERVAL_TYPE,  /* 10^-scale seconds */
    JB_TIME_TYPE,      /* 10^-scale seconds after midnight */
    JB_MONTHS_TYPE,    /* an interval of months or years */
} jb_type_kind;

typedef struct {
    jb_type_kind kind;
    uint8_t precision, scale;
    jb_calendar calendar; /* of a date or timestamp */
} jb_type;

typedef struct {
    bool is_null;
    jb_wide integer; /* of every type but the next two; a decimal's is unscaled */
    double real;
    jb_text text; /* a region's */
} jb_constant;

jb_type jb_type_of(const jb_column *column);
bool jb_types_equal(jb_type a, jb_type b);
/* The type to which both convert, as for the branches of a CASE. False where there is none. */
bool jb_common_type(jb_type a, jb_type b, jb_type *common);
/* "bigint", "decimal(15,2)", "string" and so on. */
jb_value_text jb_type_text(jb_type type);

/* One row's value, as jb_type_of(column). Fails where that type cannot hold it. */
jb_status jb_constant_at(jb_region *region, const jb_schema *schema, const jb_column *column,
                         const jb_batch *batch, size_t row, jb_constant *constant);
/* As a result shows it, and as CAST to a string gives it. "NULL" for a null. */
const char *jb_constant_text(jb_region *region, jb_type type, const jb_constant *constant);
