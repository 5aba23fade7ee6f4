#include "kernel/broadcast_sizes.h"

#include "base/numbers.h"

/* Among so few, a gather would take longer than the broadcasts that it saves. */
enum { FEW_RANKS = 8, FEW_NODES = 2 };

/* Each piece pays a broadcast's latency, so it must be long enough to hide that. */
static const uint64_t least_piece_on_one_node = 128 * JB_KIB, least_piece_among_nodes = 4 * JB_MIB;

uint64_t jb_broadcast_parties(uint64_t ranks, uint64_t nodes) {
    return nodes > 1 ? nodes : ranks;
}

uint64_t jb_broadcast_pieces(uint64_t ranks, uint64_t nodes, uint64_t bytes) {
    uint64_t parties = jb_broadcast_parties(ranks, nodes);
    if (parties <= (nodes > 1 ? FEW_NODES : FEW_RANKS))
        return parties;
    uint64_t least = nodes > 1 ? least_piece_among_nodes : least_piece_on_one_node;
    return jb_clamp(bytes / least, 1, jb_min(parties, JB_MOST_BROADCAST_PIECES));
}
