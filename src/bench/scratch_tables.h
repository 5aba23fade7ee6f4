/* The generated tables of a sweep, written to a scratch folder so that each point loads from HDF5.
 *
 * Fact's keys are drawn from dim's, and so change with its size. Fact's other columns do not: they
 * are written once, and each point's file links to them. */
#pragma once

#include "bench/settings.h"
#include "files/folder.h"

typedef struct {
    jb_session *session;
    jb_scratch scratch; /* on rank 0 */
    char *point_file, *payload_file, *names[JB_SIDES];
    bool has_payload;
    jb_data_spec payload_of;
} jb_scratch_tables;

/* All are collective. Close it even on failure. */
jb_status jb_scratch_tables_open(jb_session *session, const char *parent,
                                 jb_scratch_tables *tables);
void jb_scratch_tables_close(jb_scratch_tables *tables);

/* Stores the tables of `settings->data` in place of the last ones, and names them in `settings`. */
jb_status jb_scratch_tables_store(jb_scratch_tables *tables, jb_settings *settings);
