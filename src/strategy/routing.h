/* Takes each row of one side where a shuffle needs it: to the rank that owns its key, or, if that
 * key is hot, among the rows that stay here or among their partners. */
#pragma once

#include "join/matching.h"
#include "strategy/skew.h"
#include "strategy/store.h"

typedef struct {
    jb_run *run;
    uint64_t slot_bytes;
    jb_hot_set hot[JB_SIDES];
    jb_store owned[JB_SIDES], kept[JB_SIDES], partners[JB_SIDES];
    jb_matching *owned_matching, *kept_matching; /* if not NULL, these take the stores' place */
    uint64_t *packed, *picked;                   /* a batch each */
} jb_routes;

/* Collective. */
jb_status jb_route_side(jb_routes *routes, jb_side side);
