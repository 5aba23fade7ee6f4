/* Synthetic fact and dimension tables. A row depends on the seed and its index alone. */
#pragma once

#include "source/source.h"

typedef enum { JB_SPARSE_KEYS, JB_DENSE_KEYS, JB_STRING_KEYS, JB_KEY_STYLES } jb_key_style;
extern const char *const jb_key_style_names[JB_KEY_STYLES];

typedef struct {
    uint64_t rows[JB_SIDES];
    uint64_t payload_columns[JB_SIDES];
    jb_key_style keys;
    double zipf, match_rate;
    uint64_t dim_duplicates, seed;
} jb_data_spec;

/* Fails with JB_USAGE, naming the option, where the tables cannot be made or pass a limit. */
jb_status jb_check_data_spec(const jb_data_spec *spec);
uint64_t jb_generated_row_bytes(const jb_data_spec *spec, jb_side side);

/* `spec` has been checked, and is copied. The columns are `key`, then `f1` or `d1` and so on. */
jb_source *jb_generated_source(const jb_data_spec *spec, jb_side side);
/* The same, with the key, the payload or both chosen already. */
jb_source *jb_generated_columns(const jb_data_spec *spec, jb_side side, bool key, bool payload);

/* Whether the two fact tables differ in nothing but their keys. */
bool jb_same_fact_payload(const jb_data_spec *a, const jb_data_spec *b);
