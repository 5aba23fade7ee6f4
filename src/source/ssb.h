/* The five tables of the Star Schema Benchmark. A row depends on the scale, the seed and its index
 * alone. */
#pragma once

#include "source/source.h"

typedef enum {
    JB_SSB_LINEORDER,
    JB_SSB_CUSTOMER,
    JB_SSB_SUPPLIER,
    JB_SSB_PART,
    JB_SSB_DATE,
    JB_SSB_TABLES
} jb_ssb_table;
extern const char *const jb_ssb_table_names[JB_SSB_TABLES];

typedef struct {
    double scale;
    uint64_t seed;
} jb_ssb_spec;

/* Fails with JB_USAGE, naming the option, where the scale is out of range. */
jb_status jb_check_ssb_spec(const jb_ssb_spec *spec);

/* `spec` has been checked, and is copied. No column is chosen yet, and choosing is not collective.
 */
jb_source *jb_ssb_source(const jb_ssb_spec *spec, jb_ssb_table table);
