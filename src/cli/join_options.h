/* From the options to the settings of a join. */
#pragma once

#include "bench/settings.h"
#include "cli/options.h"

/* Collective. Sets the session's kernels, memory limit and round size. */
jb_status jb_tune_session(const jb_options *options, jb_session *session);

/* Collective. Tunes the session for joins too. Leaves `data` to the caller. The settings must stay
 * where they are; free them even on failure. */
jb_status jb_read_join_settings(jb_session *session, const jb_options *options,
                                jb_settings *settings);
/* The same for a query, whose joins take from them what is not their own. */
jb_status jb_read_query_settings(jb_session *session, const jb_options *options,
                                 jb_settings *settings);
/* Collective. For a join, once `data` is in place. */
jb_status jb_read_filters(jb_session *session, const jb_options *options, jb_settings *settings);
void jb_settings_free(jb_settings *settings);

/* For the commands that compare medians. */
jb_status jb_require_repeats(const jb_settings *settings);
/* Collective. For the commands that run joins. */
jb_status jb_check_spill_option(const jb_comm *comm, const jb_options *options);
