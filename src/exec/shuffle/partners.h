/* A pass over one side that takes only the partners of the other's hot keys. */
#pragma once

#include "exec/shuffle/routing.h"

/* Collective. Stores them ahead of that side's other rows, which jb_route_side moves later. */
jb_status jb_store_partners(jb_routes *routes, jb_side side);
