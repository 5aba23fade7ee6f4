/* What trials measure: a step over two tables, opened and planned from metadata, then loaded. */
#pragma once

#include "bench/settings.h"
#include "exec/estimate.h"
#include "exec/scale/census.h"

#define JB_WHOLE_DIM UINT64_MAX

/* Must stay where it is. */
typedef struct {
    jb_session *session;
    const jb_settings *settings;
    const jb_request *request; /* the settings', or else the next */
    jb_request scaled_request;
    jb_source *sources[JB_SIDES]; /* owned */
    jb_relation tables[JB_SIDES];
    jb_bucket_layout bucket_layouts[JB_SIDES];
    jb_estimate estimates[JB_SIDES];
    jb_join join;
    jb_step step;
    double load_seconds;
} jb_subject;

/* Collective. Reads no rows. Uses at most `most_dim_rows` rows of dim, or where the settings scale
 * it, plans for just so many. Close it even on failure. */
jb_status jb_subject_open(jb_session *session, const jb_settings *settings, uint64_t most_dim_rows,
                          jb_subject *subject);

/* Plans for a job of another size; see jb_resize_job. */
void jb_subject_plan_for(jb_subject *subject, uint64_t ranks, uint64_t nodes);

/* Collective. Replaces both tables with scaled ones. The census must outlast the subject. */
jb_status jb_subject_scale(jb_subject *subject, jb_census *census, uint64_t wanted_rows);

/* Collective. Gives the strings their forms, and checks the memory limit. Loading does it too. */
jb_status jb_subject_measure(jb_subject *subject);

/* Collective, both. Loads each table that fits, and prepares to stream any other. */
jb_status jb_subject_load(jb_subject *subject);
void jb_subject_close(jb_subject *subject);

/* The files that the join reads. The caller frees the list. */
jb_words jb_subject_files(const jb_subject *subject);
