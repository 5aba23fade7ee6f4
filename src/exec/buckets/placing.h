/* Gives each rank the rows of a bucketed table that are its own, and checks on the way that the
 * table is still as it says. */
#pragma once

#include "exec/relation.h"

/* Collective. For a whole table whose strings are measured and which is not yet loaded. Where its
 * buckets cannot serve, it says why and leaves the relation as it is. `layout` must outlast that.
 */
jb_status jb_place_buckets(jb_relation *table, jb_bucket_layout *layout);
/* Collective. The same for any table, which is first sorted into buckets in the spill folder. */
jb_status jb_make_buckets(jb_relation *table, jb_bucketing buckets, jb_bucket_layout *layout);
/* Takes a zeroed one too. */
void jb_bucket_layout_free(jb_bucket_layout *layout);
