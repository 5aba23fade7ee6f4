/* A comparison of two columns, and how each side's stored numbers become comparable. */
#pragma once

#include "table/batch.h"

/* An operator is the set of outcomes that satisfy it. */
typedef enum {
    JB_NEVER = 0,
    JB_LESS = 1,
    JB_EQUAL = 2,
    JB_GREATER = 4,
    JB_LESS_EQUAL = JB_LESS | JB_EQUAL,
    JB_NOT_EQUAL = JB_LESS | JB_GREATER,
    JB_GREATER_EQUAL = JB_GREATER | JB_EQUAL,
    JB_ALWAYS = JB_LESS | JB_EQUAL | JB_GREATER,
} jb_operator;

/* The operator that holds for (b, a) exactly where `op` holds for (a, b). */
static inline jb_operator jb_mirror(jb_operator op) {
    return (jb_operator)((op & JB_EQUAL) | (op & JB_LESS) << 2 | (op & JB_GREATER) >> 2);
}

typedef enum {
    JB_UNCONVERTED,
    JB_TO_DOUBLE, /* a packed number is unpacked, and a decimal rounded */
    /* These give counts of a unit that both sides share. Either both sides do, or neither. */
    JB_COUNT_INTEGER, /* stored * factor + offset */
    JB_COUNT_REAL,    /* the same for a float or packed time, whose factor is its tick */
    JB_COUNT_RENAMED, /* the other enum's value of the same name */
    JB_COUNT_WIDE,    /* where either is a wide decimal: stored * 10^places */
} jb_conversion_kind;

typedef struct {
    int64_t own, other;
} jb_renaming;

typedef struct {
    jb_conversion_kind kind;
    unsigned places;
    int64_t factor;
    jb_wide offset;
    jb_renaming *renamings; /* by `own`; owned */
    size_t renaming_count;
} jb_conversion;

/* A term of a condition, bound to its columns. In a filter, the second is a literal. */
typedef struct {
    const jb_column *columns[JB_SIDES];
    jb_operator op;
    jb_conversion conversions[JB_SIDES];
} jb_comparison;

/* Where it fails, the message is a clause that says why the two cannot be compared. */
jb_status jb_comparison_bind(const jb_column *left, jb_operator op, const jb_column *right,
                             jb_comparison *comparison);
void jb_comparison_free(jb_comparison *comparison);

static inline bool jb_compares_stored(const jb_comparison *comparison) {
    return comparison->conversions[JB_LEFT].kind == JB_UNCONVERTED &&
           comparison->conversions[JB_RIGHT].kind == JB_UNCONVERTED;
}

static inline bool jb_compares_counts(const jb_comparison *comparison) {
    return comparison->conversions[JB_LEFT].kind >= JB_COUNT_INTEGER;
}
