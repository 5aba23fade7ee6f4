/* Measures the strings of one or more sources, and gives each column its form (table/text_form.h).
 */
#pragma once

#include "source/source.h"

/* Two columns that are compared for equality, and so must have one form: by source, and by name. */
typedef struct {
    size_t sources[2];
    const char *names[2];
} jb_equal_columns;

/* Collective. Lays the sources' schemas out anew, for the first `rows` rows of each. It comes
 * before the first read. */
jb_status jb_choose_text_forms(const jb_comm *comm, jb_source *const *sources, const uint64_t *rows,
                               size_t count, const jb_equal_columns *equalities,
                               size_t equality_count);
