/* sweep --query. */
#pragma once

#include "cli/options.h"
#include "exec/session.h"

/* Collective. */
jb_status jb_sweep_query(jb_session *session, const jb_options *options, json_t **record);
