/* A table that was computed in advance. Each rank keeps its own share, in spill files, so reading
 * it repeats none of that work, and it takes none of the memory budget. */
#pragma once

#include "files/text_store.h"
#include "source/source.h"

typedef struct {
    jb_source source; /* whose strings keep their forms; closing it frees all this */
    jb_slice share;
    jb_spill_file file; /* the share's lanes, one after another */
    jb_text_store texts;
} jb_stored_rows;

/* Takes `schema` over. It goes by the name of `origin`, which must outlast it. */
jb_stored_rows *jb_stored_rows_new(const jb_comm *comm, const jb_source *origin, jb_schema schema,
                                   uint64_t rows, jb_budget *budget, const char *spill_folder);

/* Fails at once where the spill folder lacks room for the share. */
jb_status jb_reserve_rows(jb_stored_rows *table);

/* Stores rows of the share, from row `first` of the table on. Their long strings must already be in
 * `texts`. */
jb_status jb_write_stored_rows(jb_stored_rows *table, uint64_t first, const jb_batch *batch);
