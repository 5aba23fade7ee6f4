/* How a broadcast is cut into pieces. It lies below both comm/, which follows it, and plan/, which
 * predicts by it.
 *
 * The parties to a broadcast are the nodes' first ranks or, on one node, all ranks. They form even
 * groups, and each group gathers its rows on its first party, which broadcasts them: a piece. */
#pragma once

#include <stdint.h>

enum { JB_MOST_BROADCAST_PIECES = 16 };

uint64_t jb_broadcast_parties(uint64_t ranks, uint64_t nodes);
/* For a table of `bytes`. With as many pieces as parties, nothing is gathered among them. */
uint64_t jb_broadcast_pieces(uint64_t ranks, uint64_t nodes, uint64_t bytes);
