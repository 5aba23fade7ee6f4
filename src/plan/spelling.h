/* Hints and strategies as users write them: NAME or NAME:SIDE, where the side is dim by default. */
#pragma once

#include "plan/policy.h"

/* As in Spark, only the first hint on a side counts. */
jb_status jb_add_hint(const char *text, jb_situation *situation);

jb_status jb_force_strategy(const char *text, jb_policy *policy);
