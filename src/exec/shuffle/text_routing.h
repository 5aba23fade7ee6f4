/* Takes long strings where routing.h will take their rows. */
#pragma once

#include "exec/shuffle/skew.h"

/* Collective. Comes once, before any row moves. */
jb_status jb_route_long_texts(jb_run *run, const jb_hot_set hot[JB_SIDES]);
