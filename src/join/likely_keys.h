/* A shortcut to the entries of the few keys that most probe rows have. */
#pragma once

#include "join/matching.h"

/* Lets jb_match_early look for these codes alone, the likeliest first, where that is faster. Call
 * it once the only block has begun. The block and the shortcut together take at most `bytes`. */
void jb_cache_likely_keys(jb_matching *matching, const uint64_t *codes, size_t count,
                          uint64_t bytes);
