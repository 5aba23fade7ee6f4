/* Dim's distinct keys, with the rows that each has in both tables. Every rank has all of it. */
#pragma once

#include "exec/filtering.h"
#include "exec/scale/key_value.h"
#include "exec/scale/paged_array.h"
#include "join/join.h"

#define JB_NO_KEY UINT64_MAX

/* Keys are numbered as they first appear. A row with a null in its key is a key of its own. */
typedef struct {
    uint64_t first_word, words; /* in `values`; none for a null */
    uint64_t ordinal;           /* among those that are not null */
    uint64_t dim_rows, passing_dim_rows, passing_fact_rows;
    /* Set by selection.h. */
    uint64_t place;
    bool is_selected, is_pinned;
} jb_counted_key;

typedef struct {
    jb_session *session;
    const jb_join *join;
    jb_source *sources[JB_SIDES];
    jb_comparison *equalities; /* owned */
    size_t equality_count;
    size_t varied; /* the equality whose values tell a key's copies apart */

    uint64_t key_count, real_keys, matched_keys; /* the second are not null */
    uint64_t matched_rows, missed_rows;          /* of fact; the first pass its filter */
    long double lowest, highest;                 /* of dim's varied column, if it has numbers */
    bool ascends;

    jb_paged_array keys, values, key_of_row;
    jb_paged_array index; /* a hash table of key numbers plus 1 */
    jb_paged_array heirs; /* for selection.h */
    uint64_t index_slots, value_words;
    jb_arena caches;
    jb_key_value value; /* of the key that was last read or loaded */
} jb_census;

/* Fails where the condition gives scaling no meaning. It needs no rows. */
jb_status jb_check_scalable(const jb_join *join);

/* Collective. `join` is bound to `sources`, whose strings are measured, and both must outlast the
 * census. It ends at rest. Free it even on failure. */
jb_status jb_take_census(jb_session *session, const jb_join *join,
                         jb_source *const sources[JB_SIDES], jb_census *census);
void jb_census_free(jb_census *census);

/* The arrays can be used between these two; at rest they take none of the budget. The second is
 * collective, and `status` is how the work between them went. */
jb_status jb_wake_census(jb_census *census);
jb_status jb_rest_census(jb_census *census, jb_status status);

static inline jb_counted_key jb_key_number(jb_census *census, uint64_t number) {
    return *(const jb_counted_key *)jb_paged_read(&census->keys, number);
}

/* Whether it has many more of fact's rows than the other keys that have any. */
bool jb_is_hot_key(const jb_census *census, const jb_counted_key *key);

/* These set `value`. The first returns false where the row's key has a null. */
bool jb_read_key(jb_census *census, jb_side side, jb_batch *batch, size_t row);
void jb_load_key(jb_census *census, const jb_counted_key *key);
/* The number of the key in `value`, or JB_NO_KEY. */
uint64_t jb_find_key(jb_census *census);

/* Takes a batch that starts at row `first` of its table. */
typedef jb_status jb_batch_visitor(void *self, uint64_t first, jb_batch *batch,
                                   const jb_row_bits *passing);
/* Streams all of dim, or this rank's share of fact. Unless it `filters`, all rows pass. */
jb_status jb_visit_rows(jb_census *census, jb_side side, bool filters, jb_batch_visitor *visit,
                        void *self);
