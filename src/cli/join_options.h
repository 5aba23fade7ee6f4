/* From the options to the settings of a join. */
#pragma once

#include "bench/job.h"
#include "bench/settings.h"

/* Both are collective. The settings must stay where they are; free them even on failure. */
jb_status jb_read_engine_settings(const jb_job *job, const json_t *options, jb_settings *settings);
jb_status jb_read_join_settings(const jb_job *job, const json_t *options, bool needs_tables,
                                jb_settings *settings);
void jb_settings_free(jb_settings *settings);

/* For the commands that compare medians. */
jb_status jb_require_repeats(const jb_settings *settings);
