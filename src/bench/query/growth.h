/* The sizes that one table of a query takes in a sweep: its prefixes, or scaled copies to which the
 * keys of its one partner are mapped. */
#pragma once

#include "bench/query/subject.h"
#include "bench/sizes.h"
#include "exec/scale/scaled_tables.h"

/* Must stay where it is. The grown table is the right side, and its partner the left. */
typedef struct {
    jb_query_subject *subject;
    size_t numbers[JB_SIDES];
    double row_bytes;
    bool scales, has_census;
    jb_request request;
    jb_join join;
    jb_census census;
    jb_scaled_tables scaled;
} jb_growth;

/* Reads no rows, and refuses what cannot be scaled. Close it even on failure. */
jb_status jb_growth_open(jb_query_subject *subject, const char *table, bool scales,
                         jb_growth *growth);
/* Leaves the subject unloaded, on its own tables. */
void jb_growth_close(jb_growth *growth);

/* Collective. The rows to ask for at each size that --dim-sizes lists. */
jb_status jb_grown_rows(jb_growth *growth, const jb_words *items, jb_sizes *sizes);
/* Collective, both. The rows that the table then has, and loading the subject with them. */
jb_status jb_rows_when_grown(jb_growth *growth, uint64_t wanted, uint64_t *rows);
jb_status jb_load_grown(jb_growth *growth, uint64_t wanted, uint64_t rows);
