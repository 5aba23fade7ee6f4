/* Takes each row of one side where a shuffle needs it: to the rank that owns its key, or, if that
 * key is hot, among the rows that stay here or among their partners. */
#pragma once

#include "exec/shuffle/delivery.h"
#include "exec/shuffle/skew.h"

typedef struct {
    jb_run *run;
    const jb_shuffle_sizes *sizes;
    jb_hot_set hot[JB_SIDES];
    jb_store owned[JB_SIDES], kept[JB_SIDES], partners[JB_SIDES];
    jb_matching *owned_matching, *kept_matching; /* if not NULL, these take the stores' place */
    bool has_stored_partners[JB_SIDES];
} jb_routes;

/* Collective. The run is then finished with that side's input. */
jb_status jb_route_side(jb_routes *routes, jb_side side);
