/* The running job: its ranks, the machine under them, and this rank's memory. */
#pragma once

#include "base/memory.h"
#include "comm/topology.h"

#include <jansson.h>

extern const char jb_version[], jb_commit[];

typedef struct {
    jb_comm comm;
    jb_topology topology;
    jb_budget budget;
} jb_job;

/* Collective. Reads the topology; `job->comm` must be open. */
jb_status jb_job_survey(jb_job *job);
void jb_job_close(jb_job *job);

/* Why timings from this job are suspect, or NULL. */
const char *jb_timing_doubt(const jb_job *job);

/* Versions by library name. Works before MPI_Init. */
json_t *jb_libraries_json(void);
/* On rank 0: the record's `machine`, and where one rank runs. */
json_t *jb_machine_json(const jb_job *job);
json_t *jb_place_json(const jb_job *job, int rank);
