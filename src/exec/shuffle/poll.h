/* Holds plan/election.h's polls among the ranks, to find the keys that may be hot. */
#pragma once

#include "exec/shuffle/sample.h"
#include "plan/election.h"

/* Collective. Gives all ranks the nominees' codes, or NULL if there are none. The caller frees
 * them.
 */
uint64_t *jb_nominate(const jb_comm *comm, const jb_electorate *electorate,
                      const jb_sample samples[JB_SIDES], size_t *count);
