/* One rank's rows of a table or of a join's result, in lanes.
 *
 * The first rows are resident, in segments of equal length. Any others pass through a window, from
 * the table's source or from a spill file. A relation that is loaded whole has one segment, and
 * can give up the memory of the rows that a run has finished with. That spares the run as much
 * fresh memory, whose first touch can take longer than the join. */
#pragma once

#include "exec/session.h"
#include "files/text_store.h"

typedef enum { JB_KEPT, JB_REUSED, JB_STREAMED } jb_holding;

/* How the rows lie, where each is on the rank that a shuffle by the key would send it to. */
typedef struct {
    uint64_t buckets;
    size_t keys[JB_MOST_BUCKET_KEYS], key_count; /* columns, by their place in the schema */
    bool is_sorted;                              /* within each bucket, by a simple key */
    uint64_t *starts; /* of each of this rank's buckets, and the end; owned */
    size_t own_buckets;
    uint64_t most_rows; /* on any rank */
    double seconds;     /* that making the buckets took */
    jb_source *source;  /* of this rank's rows, where they are no range of the table's; owned */
} jb_bucket_layout;

/* Must stay where it is once it holds rows. */
typedef struct {
    jb_session *session;
    const jb_schema *schema;
    uint64_t rows, total_rows; /* on this rank, and on all */
    jb_holding holding;        /* JB_STREAMED where any rows are not resident */

    jb_source *source;               /* not owned; NULL where the rows came through the sink */
    uint64_t first_row;              /* in the source */
    const jb_bucket_layout *buckets; /* or NULL */
    jb_spill_file file;

    jb_text_store texts; /* of all rows, or where they are streamed from a source, of the window */
    jb_arena arena;
    jb_batch *segments; /* owned */
    uint64_t segment_rows, resident_rows;
    uint64_t allowance; /* reserved for further segments, while rows come in */
    jb_batch window;
    uint64_t window_first;

    uint64_t finished_rows; /* the run will not read those before this again */
    uint64_t *given_bytes;  /* by lane, from its start; NULL where the rows must stay whole */
    bool is_overwritten;
    bool is_alias; /* owns nothing but its window */
} jb_relation;

/* This rank's share of the first `total_rows` rows of `source`. Nothing is held until it is loaded,
 * as its `holding` then says. */
jb_relation jb_relation_of(jb_session *session, jb_source *source, uint64_t total_rows);
jb_status jb_relation_load(jb_relation *relation);
/* What the largest share takes of the budget, resident or streamed. */
uint64_t jb_relation_bytes(const jb_relation *relation, uint64_t ranks, bool streamed);

/* An empty relation, to be filled through its sink. It sets `allowance` bytes of the budget aside
 * until it is sealed, and spills the rows that they cannot hold. Free it even on failure. */
jb_status jb_relation_open(jb_session *session, const jb_schema *schema, uint64_t allowance,
                           jb_relation *relation);
jb_sink jb_relation_sink(jb_relation *relation);
/* Collective. Makes it ready to be read. `status` is how filling it went. */
jb_status jb_relation_seal(jb_relation *relation, jb_status status);

/* The same rows under other names, for a reader of their own. A table that is streamed need not
 * have been loaded. It must outlast the alias. Free that even on failure. */
jb_status jb_relation_alias(jb_relation *relation, const jb_schema *schema, jb_relation *alias);

/* Takes a zeroed relation too. */
void jb_relation_free(jb_relation *relation);

/* Points `view` at up to `count` rows from `first` on; at fewer only where the rows, a segment or
 * the window end, which is after a multiple of 64. `read_ahead` fills the whole window. */
jb_status jb_relation_view(jb_relation *relation, uint64_t first, size_t count, bool read_ahead,
                           jb_batch *view);
/* Asks the caches for an item, if it is resident. */
void jb_relation_prefetch(const jb_relation *relation, size_t lane, uint64_t row);

/* Gives `sink` all rows, in their order. */
jb_status jb_relation_copy(jb_relation *rows, jb_sink sink);

/* Memory of finished rows, to overwrite until the run ends; NULL where there is too little.
 * `bytes` is a multiple of a cache line, and the memory is aligned to one. */
void *jb_relation_give_up(jb_relation *relation, size_t bytes);
/* Readies the rows for a run. If the last one overwrote any, they are read again. */
jb_status jb_relation_restore(jb_relation *relation);
