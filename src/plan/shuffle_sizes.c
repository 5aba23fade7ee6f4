#include "plan/shuffle_sizes.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "kernel/entry.h"

const char *const jb_exchange_names[JB_EXCHANGES] = {"auto", "flat", "node"};

/* Each use of memory gets at most one part in so many of the room. Pages get what is left. */
enum {
    SLOTS_PART = 16, /* for sending, and as much for receiving */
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
    SHORTEST_NETWORK_SLOT = 512 * JB_KIB,
    SHORTEST_SHARED_SLOT = 32 * JB_KIB,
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
};

enum {
    /* More streams than this would overrun the L2 cache and the TLB while rows are scattered. */
    MOST_PARTITION_BITS = 10,
    ROUTED_BATCHES = 3,     /* the buffers of jb_route_side */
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

uint64_t jb_slot_bytes(const jb_machine *machine, uint64_t room) {
    uint64_t ranks = machine->ranks;
    uint64_t shortest = machine->nodes > 1 ? SHORTEST_NETWORK_SLOT : SHORTEST_SHARED_SLOT;
    uint64_t round =
        jb_max(machine->l2_bytes, jb_min(machine->l3_bytes / L3_PART, LONGEST_CACHED_ROUND));
    uint64_t wanted =
        machine->round_bytes ? machine->round_bytes / ranks : jb_max(round / ranks, shortest);
    return jb_min(wanted, jb_min(room / SLOTS_PART, LONGEST_ROUND) / ranks);
}

static unsigned partition_bits(const jb_machine *machine, const jb_shuffle_shape *shape) {
    uint64_t partitions = 1;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        size_t words = shape->words[side];
        uint64_t rows = shape->rows[side] / machine->ranks;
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

static jb_chunk_size size_chunks(const jb_machine *machine, uint64_t total_rows, size_t row_bytes,
                                 const jb_shuffle_sizes *sizes, uint64_t room) {
    uint64_t count = machine->ranks << sizes->partition_bits;
    size_t wanted = jb_max(jb_clamp(CHUNK_ROWS * row_bytes, SHORTEST_CHUNK, LONGEST_USUAL_CHUNK),
                           CHUNK_ROW_MULTIPLE * row_bytes);
    size_t stride = (size_t)1 << jb_bits_for(wanted);
    size_t rows = stride / row_bytes / CHUNK_ROW_MULTIPLE * CHUNK_ROW_MULTIPLE;
    bool fits = count * stride <= jb_min(CHUNKS_TIMES_L2 * machine->l2_bytes, room / CHUNKS_PART) &&
                stride <= jb_min(sizes->page_bytes, sizes->slot_bytes / FEWEST_CHUNKS_IN_SLOT);
    bool pays = sizes->partition_bits > 0 &&
                total_rows / machine->ranks >= FEWEST_CHUNK_FILLS * count * rows;
    return fits && pays ? (jb_chunk_size){rows, stride} : (jb_chunk_size){0};
}

uint64_t jb_shuffle_fixed_bytes(const jb_machine *machine, const jb_shuffle_sizes *sizes) {
    uint64_t chunk = jb_max(sizes->chunks[JB_LEFT].stride, sizes->chunks[JB_RIGHT].stride);
    return 2 * sizes->slot_bytes * machine->ranks + sizes->join_bytes + sizes->hot_bytes +
           open_pages(sizes->partition_bits) * sizes->page_bytes +
           (machine->ranks * chunk << sizes->partition_bits) + sizes->slab_bytes;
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
        .exchange = JB_EXCHANGE_FLAT,
        .slot_bytes = jb_min(jb_slot_bytes(machine, room), bytes),
        .partition_bits = partition_bits(machine, shape),
        .join_bytes = jb_max(jb_min(room / JOIN_PART, LARGE_JOIN), room / LARGE_JOIN_PART),
        .hot_bytes = room / HOT_PARTNERS_PART,
    };
    size_pages(bytes, row_bytes, room, &sizes);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        sizes.chunks[side] = size_chunks(machine, shape->rows[side],
                                         sizeof(uint64_t) * shape->words[side], &sizes, room);
    uint64_t taken = jb_shuffle_fixed_bytes(machine, &sizes) + room / SLACK_PART;
    sizes.page_allowance = usable_in_slabs(room - jb_min(room, taken), &sizes);
    return sizes;
}
