/* Reads a join's filters, each of which is either terms or a predicate in SQL. */
#pragma once

#include "bench/settings.h"

/* Collective. What is valid as terms is read as terms. The rest of `settings` must be in place. */
jb_status jb_read_filter(jb_session *session, const char *text, jb_side side,
                         jb_settings *settings);
