/* Writes the columns that are stored as variable-length strings.
 *
 * Parallel HDF5 cannot write those. So each rank keeps its values in a scratch file beside the
 * output, and once the ranks have closed the output, rank 0 collects them and writes them alone. */
#pragma once

#include "files/spill_file.h"
#include "source/hdf5/blank_file.h"

/* Start one with the `folder` and `output` of its file. */
typedef struct {
    jb_spill_file file;
    uint64_t rows;
    char *record; /* owned */
    size_t record_size;
} jb_text_stage;

/* Keeps one column of a batch, whose first row is row `first_row` of table number `table`. */
jb_status jb_stage_texts(jb_text_stage *stage, const jb_written_table *tables, size_t table,
                         size_t column, uint64_t first_row, const jb_batch *batch);

/* Collective. `blank` is the file that the ranks have closed. */
jb_status jb_write_staged_texts(const jb_comm *comm, jb_text_stage *stage,
                                const jb_blank_file *blank);

void jb_text_stage_free(jb_text_stage *stage);
