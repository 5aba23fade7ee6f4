/* What defines a point of a sweep, and the identifiers by which a later job recognises it. */
#pragma once

#include "bench/query/subject.h"
#include "bench/subject.h"
#include "source/generated.h"

/* On rank 0. A series on generated `data`, or else on the tables of `join`: its `series_id` and
 * what tells it from others. With `scales_with_ranks`, a scaling study keeps the fact rows per
 * rank. */
json_t *jb_describe_series(const jb_session *session, const jb_settings *settings,
                           const jb_data_spec *data, const jb_subject *subject,
                           bool scales_with_ranks);

/* The same for a query. `grown` is the name of the table that is resized, or NULL. */
json_t *jb_describe_query_series(const jb_query_subject *subject, const char *grown, bool scales);

typedef struct {
    char text[17];
} jb_id;

jb_id jb_id_of(const json_t *definition);
jb_id jb_point_id(const json_t *series, uint64_t dim_rows);

/* Adds `point` to the records of one point, and makes their `config` name that point alone.
 * `match_rate` is for given tables, and may be NAN. */
void jb_label_records(const json_t *series, const jb_subject *subject, bool refined,
                      double match_rate, json_t *records);
