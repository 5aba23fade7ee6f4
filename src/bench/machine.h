/* What a record says of the machine, the libraries and the placing of ranks. */
#pragma once

#include "exec/session.h"

#include <jansson.h>

extern const char jb_version[], jb_commit[], jb_sources[], jb_compiler[], jb_build_type[],
    jb_flags[];

/* Why timings from this job are suspect, or NULL. */
const char *jb_timing_doubt(const jb_session *session);

/* Versions by library name. Works before MPI has started; `format` may be NULL. */
json_t *jb_libraries_json(const jb_table_format *format);
/* On rank 0: the record's `machine`, and where one rank runs. */
json_t *jb_machine_json(const jb_session *session);
json_t *jb_place_json(const jb_session *session, int rank);
/* Now, as ISO 8601 in UTC. */
json_t *jb_date_json(void);
/* What tells this build from another. */
json_t *jb_build_json(void);
/* The simulated platform; NULL on real ranks. */
json_t *jb_simulation_json(void);
