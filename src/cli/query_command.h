/* What query and a sweep of one share: reading the SQL and its settings, opening its tables, and
 * cleaning up. */
#pragma once

#include "bench/query/subject.h"
#include "cli/options.h"

/* `options` are the command's, as the SQL's SET statements have changed them. */
typedef jb_status jb_query_action(jb_query_subject *subject, const jb_options *options,
                                  json_t **record);

/* Collective. One of `text` and `file` is NULL. `command` is a JB_FOR_ constant. */
jb_status jb_with_query(jb_session *session, unsigned command, const jb_options *options,
                        const char *text, const char *file, jb_query_action *action,
                        json_t **record);
