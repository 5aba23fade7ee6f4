/* A shuffle's exchange without the join: what the links allow it at best. */
#pragma once

#include "exec/session.h"

/* Collective. Times each rank's sending `bytes` to the others, in the rounds that a join of that
 * size would take. */
jb_status jb_time_bare_shuffle(jb_session *session, uint64_t bytes, double *seconds);
