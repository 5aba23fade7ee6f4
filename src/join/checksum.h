/* The sink of a timed run: counts result rows and folds all their columns into one number that does
 * not depend on their order. docs/checksum.md defines it; the definition is part of the format. */
#pragma once

#include "kernel/kernels.h"

typedef struct {
    _Alignas(64) uint64_t sums[JB_BATCH_ROWS];
    const jb_kernels *kernels;
    const jb_schema *schema;
    uint64_t *salts;      /* by lane; owned */
    uint64_t *seeds;      /* by column; owned */
    jb_plain_lanes plain; /* of the batch at hand; owned */
    double *doubles;      /* lanes for its decimals; owned */
    size_t kept_doubles;
    bool has_sums;
    uint64_t rows, value;
} jb_checksum;

void jb_checksum_open(const jb_kernels *kernels, const jb_schema *schema, jb_checksum *checksum);
void jb_checksum_close(jb_checksum *checksum);
jb_sink jb_checksum_sink(jb_checksum *checksum);
