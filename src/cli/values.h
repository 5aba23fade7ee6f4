/* Typed values from the options. Those that can fail do so with JB_USAGE, naming the option. */
#pragma once

#include "base/words.h"

#include <jansson.h>
#include <stdint.h>

bool jb_is_given(const json_t *options, const char *name);
/* NULL where it is not given. */
const char *jb_text_option(const json_t *options, const char *name);
jb_status jb_required_option(const json_t *options, const char *name, const char *shown_as,
                             const char **text);

/* Each of these leaves `*value` as it is where the option is not given. */
jb_status jb_count_option(const json_t *options, const char *name, uint64_t least, uint64_t most,
                          uint64_t *value);
jb_status jb_real_option(const json_t *options, const char *name, double *value);
jb_status jb_size_option(const json_t *options, const char *name, int64_t *value);
jb_status jb_threshold_option(const json_t *options, const char *name, int64_t *value); /* or -1 */
jb_status jb_auto_size_option(const json_t *options, const char *name,
                              uint64_t *value); /* above 0, or `auto` for 0 */
jb_status jb_choice_option(const json_t *options, const char *name, const char *const *choices,
                           size_t count, int *value);
/* Whether it is `yes` and not `no`. */
jb_status jb_switch_option(const json_t *options, const char *name, const char *no, const char *yes,
                           bool *value);

/* The items of a comma list; none where it is not given. */
jb_words jb_list_option(const json_t *options, const char *name);
