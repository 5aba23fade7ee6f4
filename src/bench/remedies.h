/* What a comparison can say of the ways around its shuffle. */
#pragma once

#include "bench/subject.h"

/* Collective. On rank 0, adds `match_rate` and `buckets` to the record of a comparison. The subject
 * is then only fit to be closed. */
jb_status jb_judge_remedies(jb_subject *subject, json_t *record);
