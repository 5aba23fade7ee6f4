/* What explain, predict, run and compare share: reading the settings, opening the tables, and
 * cleaning up.
 */
#pragma once

#include "bench/machine.h"
#include "bench/subject.h"
#include "cli/options.h"

typedef jb_status jb_join_action(jb_subject *subject, const jb_options *options, json_t **record);

/* Collective. */
jb_status jb_with_join(jb_session *session, const jb_options *options, jb_join_action *action,
                       json_t **record);

void jb_warn_of_timings(const jb_session *session);
/* On standard error, where they are seen even if the record alone is printed. */
void jb_warn_of_ignored_hints(const json_t *record);
