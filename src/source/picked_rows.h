/* Other views of a table's rows. Each goes by the name and the schema of `origin`, which must have
 * its final form and outlast it. */
#pragma once

#include "source/source.h"

/* Those of `rows` whose bit is set, numbered from 0. Takes `bits` over. */
jb_source *jb_picked_rows(jb_source *origin, jb_slice rows, uint64_t *bits);

/* All rows, dealt out in turn, so that each of `shares` even shares has some from everywhere. */
jb_source *jb_dealt_rows(jb_source *origin, uint64_t shares);
