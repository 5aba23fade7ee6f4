/* The sizes that a user's dimension table takes in a sweep: its prefixes, or scaled copies. */
#pragma once

#include "bench/sizes.h"
#include "bench/subject.h"

/* Must stay where it is. */
typedef struct {
    jb_subject whole;
    jb_census census;
    bool has_census;
    double first_match_rate; /* NAN until there is one */
    bool has_warned;
} jb_resizing;

/* Collective. Reads no rows, and refuses what cannot be scaled. Close it even on failure. */
jb_status jb_resizing_open(jb_session *session, const jb_settings *settings, jb_resizing *resizing);
void jb_resizing_close(jb_resizing *resizing);

/* Collective. Where dim is to be scaled, counts its keys. Without that, sizes can only be planned,
 * and keys are taken to keep their width. */
jb_status jb_resizing_count_keys(jb_resizing *resizing);

/* The rows to ask for at each size that --dim-sizes lists. */
jb_status jb_resized_rows(const jb_resizing *resizing, const jb_words *items, jb_sizes *sizes);

/* Collective, both. The rows that dim then has, and the join on them. Close it even on failure. */
jb_status jb_rows_when_resized(jb_resizing *resizing, uint64_t wanted, uint64_t *rows);
jb_status jb_open_resized(jb_resizing *resizing, uint64_t wanted, uint64_t rows,
                          jb_subject *subject);

/* Says, once, that the match rate moves from prefix to prefix. */
void jb_note_match_rate(jb_resizing *resizing, double rate);
