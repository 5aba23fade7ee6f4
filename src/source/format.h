/* The file format in which tables are stored, as the rest of the program sees it. A program that is
 * linked without one has generated tables alone. */
#pragma once

#include "base/units.h"
#include "source/source.h"

typedef struct {
    const char *group; /* such as "/result" */
    const jb_schema *schema;
    uint64_t local_rows; /* exactly how many this rank will append */
    bool mask_floats;    /* give floats a `_valid` dataset too, as masked columns get */
    /* Further columns, which the same group of another file holds already; or NULL. */
    const jb_schema *linked;
    const char *linked_file;     /* relative to the folder of the file being written */
    const jb_bucketing *buckets; /* or NULL */
} jb_written_table;

typedef struct jb_writer jb_writer;

typedef struct {
    jb_label (*version)(void);

    /* Collective. Opens `FILE` or `FILE:/path` and lists its columns. `side` is "fact", "dim" or
     * NULL, for messages that point to --fact-select or --dim-select. */
    jb_status (*open)(const jb_comm *comm, const char *table, const char *side, jb_source **source);

    /* Adds the absolute paths of the tables in a file, as far as a brief search finds them. */
    jb_status (*list_tables)(const char *file_name, jb_words *paths);

    /* Collective. Creates a file under a temporary name and reserves its space. Rows are stored in
     * rank order. The schemas must outlive the writer. On failure there is nothing to finish. */
    jb_status (*create)(const jb_comm *comm, const char *path, bool force,
                        const jb_written_table *tables, size_t count, jb_writer **writer);
    /* Appends this rank's rows to one of the tables. Consuming is not collective. */
    jb_sink (*sink)(jb_writer *writer, size_t table);
    /* Collective. Gives the file its name if `status` is JB_OK on every rank and all rows were
     * written, and removes it otherwise. Frees the writer. Every rank returns the same status. */
    jb_status (*finish)(jb_writer *writer, jb_status status);
} jb_table_format;

/* Fails with JB_USAGE where `format` is NULL and so `path` can be neither read nor written. */
jb_status jb_require_format(const jb_table_format *format, const char *path);

/* Collective. Writes the chosen columns of each source as one of `tables`, of which this fills in
 * the schema and the rows. */
jb_status jb_write_sources(const jb_comm *comm, const jb_table_format *format, const char *path,
                           bool force, jb_source *const *sources, jb_written_table *tables,
                           size_t count);
