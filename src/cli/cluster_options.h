/* From the options to the nodes and the network that a prediction is for. */
#pragma once

#include "bench/subject.h"
#include "cli/options.h"

/* Collective. Puts what is given, or fitted from sweeps, in place of the calibration's network. */
jb_status jb_read_network(const jb_session *session, const jb_options *options,
                          jb_settings *settings);

/* As the options ask, or else as launched. */
uint64_t jb_planned_ranks(const jb_comm *comm, const jb_options *options);
/* Collective. As the options ask, or else this machine's cores. */
uint64_t jb_planned_ranks_per_node(const jb_session *session, const jb_options *options);

/* Of the job that the subject is planned for, on standard error. */
void jb_warn_of_planned_job(const jb_subject *subject);
