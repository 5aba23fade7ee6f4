/* Synthetic fact and dimension tables. A row depends on the seed and its index alone. */
#pragma once

#include "comm/comm.h"
#include "table/batch.h"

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
void jb_generated_schema(const jb_data_spec *spec, jb_side side, jb_schema *schema);

/* Fills `batch` with `batch->rows` rows of one side, starting at row `first`. */
void jb_generate_rows(const jb_data_spec *spec, jb_side side, uint64_t first, jb_batch *batch);

/* Collective. Writes /fact and /dim. */
jb_status jb_generate_file(const jb_comm *comm, const jb_data_spec *spec, const char *path,
                           bool force);
