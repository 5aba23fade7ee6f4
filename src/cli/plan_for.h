/* --plan-for: run, compare and sweep check their arguments and size a job, and run nothing. */
#pragma once

#include "bench/job_plan.h"
#include "cli/join_command.h"

/* Starts a plan for the job that --plan-for names. */
jb_status jb_read_job_plan(const jb_options *options, jb_job_plan *plan);

/* Collective. jb_with_join after a check of --spill-dir, with the generated tables of the job that
 * --plan-for names, if any. */
jb_status jb_with_job(jb_session *session, const jb_options *options, jb_join_action *action,
                      json_t **record);

/* Collective. Only warns under --plan-for, since the job's nodes have disks of their own. */
jb_status jb_check_job_spill(const jb_comm *comm, const jb_options *options);

/* Prints the record if it is a job's plan, and says whether it was. */
bool jb_show_job_plan(const json_t *record);
