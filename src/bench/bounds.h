/* What the hardware allows a join at best. */
#pragma once

#include "exec/step.h"

#include <jansson.h>

/* Collective. Adds `seconds.bounds` to rank 0's record: the best of three times for reading the
 * resident inputs once, and for a bare MPI_Alltoallv of the bytes that a shuffle would move. */
jb_status jb_add_bounds(const jb_step *step, json_t *record);
