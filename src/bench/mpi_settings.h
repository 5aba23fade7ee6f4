/* The settings of MPI and its transports that the user or the site chose. */
#pragma once

#include <jansson.h>

/* Call the first before MPI starts, which adds variables of its own, and the second at the end. */
void jb_note_mpi_settings(void);
void jb_forget_mpi_settings(void);

/* A copy of those noted: text by variable name. Open MPI's parameter files are included, under the
 * names of the variables that would do the same. Empty on simulated ranks. */
json_t *jb_mpi_settings_json(void);
