/* From the options to the tables to generate. */
#pragma once

#include "cli/options.h"
#include "source/generated.h"
#include "source/ssb.h"

jb_status jb_read_data_spec(const jb_options *options, int ranks, jb_data_spec *spec);

/* The same where options hold comma lists: one spec for each combination. The caller frees them. */
jb_status jb_read_data_specs(const jb_options *options, int ranks, jb_data_spec **specs,
                             size_t *count);

/* From --schema, --scale and --seed. Call it where either of the first two is given. */
jb_status jb_read_ssb_spec(const jb_options *options, jb_ssb_spec *spec);
