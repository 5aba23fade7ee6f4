/* Names the rows of a node by the tables that they come from. */
#pragma once

#include "plan/query/tree.h"

typedef struct {
    const char **items;
    size_t count;
} jb_aliases;

/* Of all the scans at or under `node`, from left to right. */
jb_aliases jb_aliases_under(jb_region *region, const jb_node *node);
/* Such as "d" or "lineorder, date"; cut short where a reason would have no room for it. */
const char *jb_aliases_text(jb_region *region, const jb_node *node);
