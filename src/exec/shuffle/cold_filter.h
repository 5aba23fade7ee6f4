/* Where hot keys have most of the probe side's rows, the rest ask for few of the build side's keys.
 * The probe side then moves first, and a Bloom filter of the keys that arrived holds back the build
 * rows that none of them needs. Every function but the first is collective. */
#pragma once

#include "exec/shuffle/routing.h"

/* The same on all ranks. If so, says what share of each side should then never be partitioned. */
bool jb_expects_few_cold_keys(const jb_routes *routes, jb_side build_side,
                              double spared_share[JB_SIDES]);

/* After the probe side has moved: jb_route_side, through the filter if that pays. `page` is room
 * for one. */
jb_status jb_route_needed_rows(jb_routes *routes, jb_side build_side, uint64_t *page);
