#include "plan/bcast_cost.h"

#include <math.h>

typedef enum { ONE_BY_ONE, PIPELINE, TREE_OF_TWO, TREE_OF_FOUR, SCATTER_AND_GATHER } algorithm;

enum { PIPELINE_SEGMENT = 128 * JB_KIB };

/* Without the rules for a few KiB, where any tree takes about as long as another. */
static const struct {
    uint64_t members_below, long_bytes;
    algorithm if_short, if_long;
} choices[] = {
    {4, 0, ONE_BY_ONE, ONE_BY_ONE},
    {8, JB_MIB, ONE_BY_ONE, PIPELINE},
    {16, 32 * JB_KIB, TREE_OF_TWO, ONE_BY_ONE},
    {32, JB_MIB, TREE_OF_TWO, SCATTER_AND_GATHER},
    {1024, 0, TREE_OF_FOUR, TREE_OF_FOUR},
    {2048, 512 * JB_KIB, TREE_OF_FOUR, SCATTER_AND_GATHER},
    {UINT64_MAX, 256 * JB_KIB, TREE_OF_FOUR, SCATTER_AND_GATHER},
};

static algorithm choose(uint64_t members, double bytes) {
    size_t i = 0;
    while (members >= choices[i].members_below)
        i++;
    return bytes < (double)choices[i].long_bytes ? choices[i].if_short : choices[i].if_long;
}

/* In each step, a member that has the bytes sends them to `radix` - 1 others. */
static double tree(jb_link_cost hop, bool shares_link, uint64_t members, uint64_t radix,
                   double bytes) {
    double seconds = 0;
    for (uint64_t reach = 1; reach < members; reach *= radix) {
        uint64_t children = jb_min(radix, jb_divide_up(members, reach)) - 1;
        seconds += hop.latency + (shares_link ? (double)children : 1) * bytes * hop.per_byte;
    }
    return seconds;
}

double jb_bcast_seconds(jb_link_cost hop, bool shares_link, uint64_t members, double bytes) {
    double others = (double)members - 1, segment = fmin(bytes, PIPELINE_SEGMENT);
    switch (choose(members, bytes)) {
    case ONE_BY_ONE:
        return tree(hop, shares_link, members, jb_max(members, 2), bytes);
    case PIPELINE:
        return (bytes / segment + others - 1) * (hop.latency + segment * hop.per_byte);
    case TREE_OF_TWO:
        return tree(hop, shares_link, members, 2, bytes);
    case TREE_OF_FOUR:
        return tree(hop, shares_link, members, 4, bytes);
    default:
        return 2 * (jb_tree_steps(members) * hop.latency +
                    bytes * others / (double)members * hop.per_byte);
    }
}
