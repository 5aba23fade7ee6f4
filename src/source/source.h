/* Where a table's rows come from. A source describes itself from metadata alone, and each rank then
 * reads only the rows that it asks for. Nothing is collective unless it says so. */
#pragma once

#include "base/words.h"
#include "comm/comm.h"
#include "table/text_form.h"

typedef enum {
    JB_NAMED_COLUMNS,    /* only the named ones */
    JB_ALL_COLUMNS,      /* all; one that cannot be read is refused */
    JB_READABLE_COLUMNS, /* all; one that cannot be read is skipped with a notice */
    /* All, only to be described: no limit on their width holds, and no row may be read. One that
     * cannot be read is noted in the source. */
    JB_DESCRIBED_COLUMNS,
} jb_column_choice;

/* A range of a table's rows. */
typedef struct {
    uint64_t first, count;
} jb_slice;

enum { JB_BUCKET_FORMAT = 1, JB_MOST_BUCKET_KEYS = 8, JB_MOST_BUCKETS = 1 << 24 };

/* What a table says of its buckets, which may no longer be true; see docs/buckets.md. */
typedef struct {
    uint64_t count; /* 0 for a table that has none */
    const char *keys[JB_MOST_BUCKET_KEYS];
    size_t key_count;
    double seconds; /* that making them took */
} jb_bucketing;

typedef struct jb_source jb_source;

typedef struct {
    bool (*has_column)(const jb_source *source, const char *name);
    /* Collective. Chooses the columns to read, once. They keep the table's order. Each of `names`
     * must exist and be readable, whatever the choice. */
    jb_status (*choose)(jb_source *source, const jb_words *names, jb_column_choice choice);
    /* For source/text_forms.h; both are NULL where strings keep the form that they have. The first
     * tallies some rows of one of the schema's columns. The second follows a change to the schema.
     */
    jb_status (*measure)(jb_source *source, size_t column, jb_slice rows, jb_length_tally *tally);
    jb_status (*check_schema)(jb_source *source);
    /* Fills every lane of `batch` with `batch->rows` rows, starting at row `first` of the table.
     * Long strings go to the batch's first store. Any count is fine: a source's own buffers stay
     * within a few MiB, or its longest value. */
    jb_status (*read)(jb_source *source, uint64_t first, jb_batch *batch);
    void (*close)(jb_source *source);
} jb_source_functions;

/* The first member of each kind of source, which owns all that this points to. */
struct jb_source {
    const jb_source_functions *does;
    const char *name; /* for messages and records */
    uint64_t rows;
    /* Of the chosen columns. Variable-length strings are JB_ASSUMED_STRING_BYTES wide until they
     * are measured. */
    jb_schema schema;
    jb_long_values most_long; /* in any rank's share, once measured */
    bool is_slow_to_read;     /* reading the chosen columns takes much more than copying them */
    /* The two halves of a stored table's name: the file, and the absolute path inside it. NULL for
     * a table that is not stored. */
    const char *file_name, *path;
    const jb_words *files; /* all that hold part of it, such as the targets of links */
    jb_bucketing buckets;
    jb_words unreadable, why_unreadable; /* of JB_DESCRIBED_COLUMNS: names, and a clause for each */
};

/* This rank's even share of `rows` rows. */
jb_slice jb_slice_of(const jb_comm *comm, uint64_t rows);

/* Takes NULL too. */
void jb_source_close(jb_source *source);

/* Fails, saying that `source` has the columns `names` but not `name`. */
jb_status jb_fail_for_column(const jb_source *source, const char *name, const char *const *names,
                             size_t count);
