/* The builds and MPI settings that a folder's points were measured with. They are no part of a
 * point's identity, so a sweep that goes on under others has to say so. */
#pragma once

#include "exec/session.h"

#include <jansson.h>

/* Adds the record's set-up to the array `setups`, unless it is there. */
void jb_note_setup(json_t *setups, const json_t *record);

/* Warns of each that is not this job's, unless the object `warned` has that warning already. */
void jb_warn_of_setups(const jb_session *session, const json_t *setups, const char *folder,
                       json_t *warned);
