/* The values that tell a scaled table's keys apart, in the census's varied column.
 *
 * Numbers are dealt anew, as densely as dim's own lie, and fact's misses are moved past them all.
 * Strings get a suffix of one length that counts the copies. So no copy can meet a miss. */
#pragma once

#include "exec/scale/census.h"
#include "source/random.h"

typedef struct {
    size_t added_bytes[JB_SIDES]; /* to the varied column */
    bool renumbers;
    uint64_t keys, miss_values;
    __int128 lowest, extent; /* of the keys' numbers */
} jb_numbering;

/* For `keys` keys that are not null, in up to `copies` copies of dim. */
jb_numbering jb_numbering_for(const jb_census *census, uint64_t keys, uint64_t copies);

/* The varied column of one side, as it then is. */
jb_column jb_renumbered_column(const jb_census *census, const jb_numbering *numbering,
                               jb_side side);

long double jb_number_of_key(const jb_numbering *numbering, uint64_t place);
long double jb_number_of_miss(const jb_numbering *numbering, uint64_t hash);

enum { JB_LONGEST_SUFFIX = 8 };
jb_text jb_suffix_of_copy(const jb_numbering *numbering, uint64_t copy,
                          char room[JB_LONGEST_SUFFIX]);
