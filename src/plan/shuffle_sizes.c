#include "plan/shuffle_sizes.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "kernel/entry.h"

#include <math.h>

const char *const jb_exchange_names[JB_EXCHANGES] = {"auto", "flat", "node"};

/* Each use of memory gets at most one part in so many of the room. Pages get what is left. */
enum {
    BUFFERS_PART = 8, /* for sending, relaying and receiving */
    NETWORK_BUFFERS_PART = 5,
    OPEN_PAGES_PART = 4,
    JOIN_PART = 4,
    LARGE_JOIN_PART = 8, /* where the other would pass LARGE_JOIN */
    HOT_PARTNERS_PART = 32,
    CHUNKS_PART = 32,
    SLAB_PART = 16, /* and of the rank's rows, so that the last slab wastes little */
    SLACK_PART = 16,
    LARGE_JOIN = 256 * JB_MIB,
};

/* Rounds. Ranks wait for each other in every one, so it is as long as the caches comfortably hold.
 */
enum {
    L3_PART = 4, /* the rows that stream through leave a round or a table only this much of L3 */
    LONGEST_CACHED_ROUND = 4 * JB_MIB,
    LONGEST_ROUND = JB_GIB, /* well inside MPI's int counts */
    /* A network needs longer messages than shared memory does to reach its bandwidth. */
    SHORTEST_NETWORK_MESSAGE = 512 * JB_KIB,
    SHORTEST_SHARED_MESSAGE = 32 * JB_KIB,
    /* A small join's slots hold all that chance may send them, but no more. */
    SLOT_DEVIATIONS = 6,
    SPARE_SLOT_ROWS = 8,
    SHORTEST_ROUND = 256 * JB_KIB,
    /* What a message and its header cost, in bytes that a relay could pass on for the same time.
     * It is where the two exchanges cross in scripts/benchmark exchange. */
    MESSAGE_WORTH = 192 * JB_KIB,
};

/* Chunks must stay close to the L2 cache, and fill many times over to be worth their leftovers. */
enum {
    CHUNK_ROWS = 32,        /* each chunk costs a mispredicted branch; wide rows take fewer */
    CHUNK_ROW_MULTIPLE = 8, /* so that its rows fill whole cache lines */
    SHORTEST_CHUNK = 512,
    LONGEST_USUAL_CHUNK = 1024,
    CHUNKS_TIMES_L2 = 2,
    FEWEST_CHUNKS_IN_SLOT = 8,
    FEWEST_CHUNK_FILLS = 8,
    /* Where chunks by rank alone overtake a plain scatter in scripts/benchmark destinations. */
    FEWEST_CHUNKED_RANKS = 64,
};

enum {
    /* More streams than this would overrun the L2 cache and the TLB while rows are scattered. */
    MOST_PARTITION_BITS = 10,
    ROUTED_BATCHES = 4,     /* the buffers of jb_route_side */
    PAGES_IN_PARTITION = 8, /* so that the open one, half empty, wastes little */
    SMALLEST_PAGE = 4 * JB_KIB,
    SMALLEST_SPILLED_PAGE = 32 * JB_KIB, /* shorter reads and writes are dominated by the call */
    LARGEST_PAGE = 64 * JB_KIB,
    SMALLEST_SLAB = 64 * JB_KIB,
    LARGEST_SLAB = 32 * JB_MIB,
    CACHE_LINE = 64,
    /* Beside the partitions: hot rows, their partners, the right rows without repeats, and the
     * stores of every level of splitting. */
    OTHER_OPEN_PAGES = 5 + JB_MOST_SPLITS * (JB_SIDES << JB_SPLIT_BITS),
};

/* The most ranks that one relay sends to. */
static uint64_t largest_plane(const jb_machine *machine) {
    uint64_t planes = machine->emptiest_node;
    return jb_min(jb_divide_up(machine->fullest_node, planes) * machine->nodes,
                  machine->ranks - (planes - 1) * machine->nodes);
}

/* The slots that the largest buffer holds. */
static uint64_t longest_buffer(const jb_machine *machine, jb_exchange_kind exchange) {
    return exchange == JB_EXCHANGE_NODE ? machine->fullest_node * largest_plane(machine)
                                        : machine->ranks;
}

/* Those of all buffers; see comm/exchange.h. */
static uint64_t buffered_slots(const jb_machine *machine, jb_exchange_kind exchange,
                               bool overlaps) {
    if (exchange == JB_EXCHANGE_NODE)
        return (2 + overlaps) * machine->ranks + 2 * longest_buffer(machine, exchange);
    return (overlaps ? 4 : 2) * machine->ranks;
}

static uint64_t longest_slot(const jb_machine *machine, jb_exchange_kind exchange, bool overlaps,
                             uint64_t room) {
    bool crosses_network = machine->nodes > 1;
    uint64_t message = crosses_network ? SHORTEST_NETWORK_MESSAGE : SHORTEST_SHARED_MESSAGE;
    uint64_t shortest = message / (exchange == JB_EXCHANGE_NODE ? machine->fullest_node : 1);
    uint64_t round =
        jb_max(machine->l2_bytes, jb_min(machine->l3_bytes / L3_PART, LONGEST_CACHED_ROUND));
    uint64_t wanted = machine->round_bytes ? machine->round_bytes / machine->ranks
                                           : jb_max(round / machine->ranks, shortest);
    uint64_t fitting = room / (crosses_network ? NETWORK_BUFFERS_PART : BUFFERS_PART) /
                       buffered_slots(machine, exchange, overlaps);
    return jb_min(jb_min(wanted, fitting), LONGEST_ROUND / longest_buffer(machine, exchange));
}

/* What the fullest rank has for each other, of the larger side; with `margin`, at worst. */
static uint64_t bytes_for_a_slot(const jb_machine *machine, const jb_shuffle_shape *shape,
                                 bool margin) {
    double bytes = 0, ranks = (double)machine->ranks;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        double rows =
            fmax((double)shape->most_rows[side], (double)shape->rows[side] / ranks) / ranks;
        rows += margin ? ceil(SLOT_DEVIATIONS * sqrt(rows)) + SPARE_SLOT_ROWS : 0;
        bytes = fmax(bytes, rows * (double)(sizeof(uint64_t) * shape->words[side]));
    }
    return (uint64_t)bytes;
}

/* Relays pay where the messages that they spare a round are worth more than passing its bytes on.
 */
static jb_exchange_kind choose_exchange(const jb_machine *machine, const jb_shuffle_shape *shape,
                                        uint64_t room) {
    if (machine->exchange != JB_EXCHANGE_AUTO)
        return machine->exchange;
    if (machine->nodes == 1)
        return JB_EXCHANGE_FLAT;
    uint64_t peers = machine->fullest_node + largest_plane(machine);
    uint64_t spared = machine->ranks - jb_min(machine->ranks, peers);
    uint64_t slot = jb_min(bytes_for_a_slot(machine, shape, false),
                           longest_slot(machine, JB_EXCHANGE_FLAT, machine->overlaps, room));
    return spared * MESSAGE_WORTH > slot * longest_buffer(machine, JB_EXCHANGE_NODE)
               ? JB_EXCHANGE_NODE
               : JB_EXCHANGE_FLAT;
}

static void size_rounds(const jb_machine *machine, const jb_shuffle_shape *shape, uint64_t room,
                        jb_shuffle_sizes *sizes) {
    uint64_t enough =
        jb_max(bytes_for_a_slot(machine, shape, true), SHORTEST_ROUND / machine->ranks);
    sizes->exchange = choose_exchange(machine, shape, room);
    /* Within a node, the transfer is itself work for the cores. */
    sizes->overlaps = machine->overlaps && machine->nodes > 1 &&
                      enough > longest_slot(machine, sizes->exchange, false, room);
    sizes->slot_bytes =
        jb_min(longest_slot(machine, sizes->exchange, sizes->overlaps, room), enough);
}

static unsigned partition_bits(const jb_machine *machine, const jb_shuffle_shape *shape) {
    uint64_t partitions = 1;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        size_t words = shape->words[side];
        uint64_t rows = (uint64_t)((double)shape->rows[side] * (1 - shape->spared_share[side])) /
                        machine->ranks;
        /* Probing the L3 cache as rows arrive is cheaper than storing them to probe L2 later. */
        bool is_probed_at_once = jb_block_bytes(rows, words, true) <= machine->l3_bytes / L3_PART;
        if (shape->sorts_both || (side == shape->build_side && !is_probed_at_once))
            partitions = jb_max(partitions,
                                jb_divide_up(rows, jb_rows_within_cache(machine->l2_bytes, words)));
    }
    return (unsigned)jb_min(jb_bits_for(partitions), MOST_PARTITION_BITS);
}

static uint64_t open_pages(unsigned bits) {
    return ((uint64_t)JB_SIDES << bits) + OTHER_OPEN_PAGES;
}

/* `bytes` is what a rank will store. */
static void size_pages(uint64_t bytes, uint64_t row_bytes, uint64_t room, jb_shuffle_sizes *sizes) {
    uint64_t open_room = room / OPEN_PAGES_PART;
    while (sizes->partition_bits > JB_SPLIT_BITS &&
           open_pages(sizes->partition_bits) * jb_max(SMALLEST_SPILLED_PAGE, row_bytes) > open_room)
        sizes->partition_bits--;
    uint64_t page = jb_min(open_room / open_pages(sizes->partition_bits),
                           (bytes >> sizes->partition_bits) / PAGES_IN_PARTITION);
    sizes->page_bytes =
        jb_max(jb_clamp(page, SMALLEST_PAGE, LARGEST_PAGE) / SMALLEST_PAGE * SMALLEST_PAGE,
               jb_round_up(row_bytes, CACHE_LINE));
    uint64_t slab = jb_clamp(jb_min(bytes, room) / SLAB_PART, SMALLEST_SLAB, LARGEST_SLAB);
    sizes->slab_bytes = slab < JB_HUGE_PAGE ? slab : slab / JB_HUGE_PAGE * JB_HUGE_PAGE;
}

jb_chunk_size jb_chunk_size_for(size_t row_bytes) {
    size_t wanted = jb_max(jb_clamp(CHUNK_ROWS * row_bytes, SHORTEST_CHUNK, LONGEST_USUAL_CHUNK),
                           CHUNK_ROW_MULTIPLE * row_bytes);
    size_t stride = (size_t)1 << jb_bits_for(wanted);
    return (jb_chunk_size){stride / row_bytes / CHUNK_ROW_MULTIPLE * CHUNK_ROW_MULTIPLE, stride, 0};
}

static uint64_t chunk_bytes(const jb_machine *machine, jb_chunk_size chunk) {
    return machine->ranks * chunk.stride << chunk.partition_bits;
}

static jb_chunk_size size_chunks(const jb_machine *machine, uint64_t total_rows, size_t row_bytes,
                                 const jb_shuffle_sizes *sizes, uint64_t room) {
    jb_chunk_size by_rank = jb_chunk_size_for(row_bytes), by_partition = by_rank, none = {0};
    by_partition.partition_bits = sizes->partition_bits;
    uint64_t cache = CHUNKS_TIMES_L2 * machine->l2_bytes, rows = total_rows / machine->ranks;
    uint64_t most_bytes = jb_min(jb_min(cache, room / CHUNKS_PART),
                                 rows / by_rank.rows / FEWEST_CHUNK_FILLS * by_rank.stride);
    if (by_rank.stride > jb_min(sizes->page_bytes, sizes->slot_bytes / FEWEST_CHUNKS_IN_SLOT))
        return none;
    if (sizes->partition_bits > 0 && chunk_bytes(machine, by_partition) <= most_bytes)
        return by_partition;
    /* Chunks are written past the caches, which is a gain only for slots that would leave them. */
    bool pays = machine->ranks >= FEWEST_CHUNKED_RANKS &&
                jb_min(machine->ranks * sizes->slot_bytes, rows * row_bytes) >= cache;
    return pays && chunk_bytes(machine, by_rank) <= most_bytes ? by_rank : none;
}

uint64_t jb_shuffle_fixed_bytes(const jb_machine *machine, const jb_shuffle_sizes *sizes) {
    uint64_t chunks = jb_max(chunk_bytes(machine, sizes->chunks[JB_LEFT]),
                             chunk_bytes(machine, sizes->chunks[JB_RIGHT]));
    return sizes->slot_bytes * buffered_slots(machine, sizes->exchange, sizes->overlaps) +
           sizes->join_bytes + sizes->hot_bytes +
           open_pages(sizes->partition_bits) * sizes->page_bytes + chunks + sizes->slab_bytes;
}

/* The end of each slab is too short for a page; at worst, half of it. */
static uint64_t usable_in_slabs(uint64_t bytes, const jb_shuffle_sizes *sizes) {
    const uint64_t whole = 1000;
    return bytes / whole *
           (whole - jb_min(whole / 2, whole * sizes->page_bytes / sizes->slab_bytes + 1));
}

jb_shuffle_sizes jb_size_shuffle(const jb_machine *machine, const jb_shuffle_shape *shape,
                                 uint64_t room) {
    uint64_t row_bytes = 0, bytes = 0;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        uint64_t width = sizeof(uint64_t) * shape->words[side];
        row_bytes = jb_max(row_bytes, width);
        bytes += width * jb_divide_up(shape->rows[side], machine->ranks);
    }
    room -= jb_min(room, ROUTED_BATCHES * shape->batch_rows * row_bytes);
    jb_shuffle_sizes sizes = {
        .partition_bits = partition_bits(machine, shape),
        .join_bytes = jb_max(jb_min(room / JOIN_PART, LARGE_JOIN), room / LARGE_JOIN_PART),
        .hot_bytes = room / HOT_PARTNERS_PART,
    };
    size_rounds(machine, shape, room, &sizes);
    size_pages(bytes, row_bytes, room, &sizes);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        sizes.chunks[side] = size_chunks(machine, shape->rows[side],
                                         sizeof(uint64_t) * shape->words[side], &sizes, room);
    uint64_t taken = jb_shuffle_fixed_bytes(machine, &sizes) + room / SLACK_PART;
    sizes.page_allowance = usable_in_slabs(room - jb_min(room, taken), &sizes);
    return sizes;
}
