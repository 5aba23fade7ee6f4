/* A table in an HDF5 file, in any layout that we read. Nothing here is collective unless it says
 * so: each rank opens the file read-only for itself, and reads only the rows that it asks for. */
#pragma once

#include "base/words.h"
#include "comm/comm.h"
#include "table/batch.h"

typedef struct jb_table_file jb_table_file;

/* Opens `FILE` or `FILE:/path` and lists its columns, from metadata alone. `side` is "fact", "dim"
 * or NULL, for messages that point to --fact-select or --dim-select. */
jb_status jb_table_open(const char *table, const char *side, jb_table_file **file);
/* Takes NULL too. */
void jb_table_close(jb_table_file *file);

uint64_t jb_table_rows(const jb_table_file *file);
/* The two halves of the table's name: the file, and the absolute path inside it. */
const char *jb_table_file_name(const jb_table_file *file);
const char *jb_table_path(const jb_table_file *file);
/* Every file that holds part of the table: also the targets of links and of virtual datasets. */
const jb_words *jb_table_files(const jb_table_file *file);

typedef enum {
    JB_NAMED_COLUMNS,    /* only the named ones */
    JB_ALL_COLUMNS,      /* all; one that cannot be read is refused */
    JB_READABLE_COLUMNS, /* all; one that cannot be read is skipped with a notice */
} jb_column_choice;

bool jb_table_has_column(const jb_table_file *file, const char *name);
/* Chooses the columns to read, once, from metadata alone. They keep the table's order. Each of
 * `names` must exist and be readable, whatever the choice. */
jb_status jb_table_choose(jb_table_file *file, const jb_words *names, jb_column_choice choice);

/* The chosen columns. Variable-length strings are JB_ASSUMED_STRING_BYTES wide until measured. */
const jb_schema *jb_table_schema(const jb_table_file *file);

/* Whether reading the chosen columns takes more than copying: decompressing, or the string heap. */
bool jb_table_is_slow_to_read(const jb_table_file *file);

/* Collective. Finds the longest value of each variable-length string in the first `rows` rows and
 * lays the schema out anew, at the same address. It must come before the first read. */
jb_status jb_table_measure_strings(const jb_comm *comm, jb_table_file *file, uint64_t rows);

/* Fills every lane of `batch` with `batch->rows` rows, starting at row `first` of the table. Any
 * count is fine: the reader's own buffers stay within a few MiB. */
jb_status jb_table_read(jb_table_file *file, uint64_t first, jb_batch *batch);
