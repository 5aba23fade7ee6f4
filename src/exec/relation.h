/* One rank's slice of a table: resident, or streamed from its file where memory is short.
 *
 * A resident slice can give up the memory of the rows that a run has finished with. That spares the
 * run as much fresh memory, whose first touch can take longer than the join. */
#pragma once

#include "source/hdf5/table_file.h"

typedef enum { JB_KEPT, JB_REUSED, JB_STREAMED } jb_holding;

typedef struct {
    const jb_schema *schema;
    jb_table_file *file; /* not owned; needed only while loading or streaming */
    uint64_t total_rows, first_row, rows;
    bool streamed;
    jb_arena arena;
    jb_batch held;       /* all rows, or a window on them */
    uint64_t held_first; /* within the slice */
    size_t window_rows;
    uint64_t finished_rows; /* set by the run: it will not read those before this again */
    uint64_t *given_bytes;  /* by lane, from its start; NULL where the slice must stay whole */
    bool is_overwritten;
} jb_input;

/* This rank's share of the first `total_rows` rows; nothing is held yet. */
jb_input jb_input_slice(const jb_comm *comm, const jb_schema *schema, jb_table_file *file,
                        uint64_t total_rows, jb_budget *budget);

/* What the largest slice takes of the budget, resident or streamed. */
uint64_t jb_input_bytes(const jb_schema *schema, uint64_t total_rows, uint64_t ranks,
                        bool streamed);

/* Takes room for all rows, to be filled by the caller. */
jb_status jb_input_reserve(jb_input *input);
jb_status jb_input_load(jb_input *input, jb_holding holding);
void jb_input_free(jb_input *input);

/* Memory of finished rows, to overwrite until the run ends; NULL where there is too little.
 * `bytes` is a multiple of a cache line, and the memory is aligned to one. */
void *jb_input_give_up(jb_input *input, size_t bytes);
/* Readies the slice for a run. If the last one overwrote any of it, it is read again. */
jb_status jb_input_restore(jb_input *input);

/* Points `view` at up to `count` rows from `first` on; at fewer only where the slice or a window
 * ends, which is after a multiple of 64. With `read_ahead`, a streamed input reads a whole window.
 */
jb_status jb_input_view(jb_input *input, jb_meter *meter, uint64_t first, size_t count,
                        bool read_ahead, jb_batch *view);
