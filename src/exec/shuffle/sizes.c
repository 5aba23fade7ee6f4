#include "exec/shuffle/sizes.h"

#include "base/numbers.h"

enum {
    /* More streams than this would overrun the L2 cache and the TLB while rows are scattered. */
    MOST_PARTITION_BITS = 10,
    CHUNK_ROWS = 32,    /* each chunk costs a mispredicted branch; wide rows take fewer */
    ROUTED_BATCHES = 3, /* the buffers of jb_route_side */
    SMALLEST_PAGE = 4096,
    SMALLEST_SPILLED_PAGE = 32 * 1024, /* shorter reads and writes are dominated by the call */
    LARGEST_PAGE = 64 * 1024,
    /* Beside the partitions: hot rows, their partners, dim's rows without repeats, and the stores
     * of every level of splitting. */
    OTHER_OPEN_PAGES = 5 + JB_MOST_SPLITS * (JB_SIDES << JB_SPLIT_BITS),
};

uint64_t jb_slot_bytes(const jb_engine *engine, uint64_t room) {
    uint64_t ranks = (uint64_t)engine->comm->size;
    /* A network needs longer messages than shared memory does to reach its bandwidth. */
    uint64_t shortest = engine->comm->nodes > 1 ? 512 * JB_KIB : 32 * JB_KIB;
    /* Ranks wait for each other in every round, so it is as long as the caches comfortably hold. */
    uint64_t round = jb_max(engine->l2_bytes, jb_min(engine->l3_bytes / 4, 4 * JB_MIB));
    uint64_t wanted =
        engine->round_bytes ? engine->round_bytes / ranks : jb_max(round / ranks, shortest);
    return jb_min(wanted, jb_min(room / 16, JB_GIB) / ranks);
}

static unsigned partition_bits(const jb_run *run, jb_method method, jb_side build_side) {
    const jb_engine *engine = run->engine;
    uint64_t partitions = 1;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        size_t words = run->layout.formats[side].words;
        uint64_t rows = run->total_rows[side] / (uint64_t)engine->comm->size;
        /* Probing the L3 cache as rows arrive is cheaper than storing them to probe L2 later. The
         * rows that stream through leave the table only a part of it. */
        bool is_probed_at_once = jb_block_bytes(rows, words, true) <= engine->l3_bytes / 4;
        if (method == JB_BY_MERGE || (side == build_side && !is_probed_at_once))
            partitions = jb_max(partitions, jb_divide_up(rows, jb_cache_rows(engine, words)));
    }
    return (unsigned)jb_min(jb_bits_for(partitions), MOST_PARTITION_BITS);
}

static uint64_t open_pages(unsigned bits) {
    return ((uint64_t)JB_SIDES << bits) + OTHER_OPEN_PAGES;
}

/* Chunks must stay close to the L2 cache, and fill many times over to be worth their leftovers. */
static jb_chunk_size size_chunks(const jb_run *run, jb_side side, const jb_shuffle_sizes *sizes,
                                 uint64_t room) {
    uint64_t ranks = (uint64_t)run->engine->comm->size, count = ranks << sizes->partition_bits;
    size_t row_bytes = 8 * run->layout.formats[side].words;
    size_t wanted = jb_max(jb_clamp(CHUNK_ROWS * row_bytes, 512, 1024), 8 * row_bytes);
    size_t stride = (size_t)1 << jb_bits_for(wanted);
    size_t rows = stride / row_bytes / 8 * 8;
    bool fits = count * stride <= jb_min(2 * run->engine->l2_bytes, room / 32) &&
                stride <= jb_min(sizes->page_bytes, sizes->slot_bytes / 8);
    bool pays = sizes->partition_bits > 0 && run->total_rows[side] / ranks >= 8 * count * rows;
    return fits && pays ? (jb_chunk_size){rows, stride} : (jb_chunk_size){0};
}

jb_shuffle_sizes jb_size_shuffle(const jb_run *run, jb_method method, jb_side build_side) {
    const jb_engine *engine = run->engine;
    uint64_t row_bytes = 0, bytes = 0;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        uint64_t width = 8 * run->layout.formats[side].words;
        row_bytes = jb_max(row_bytes, width);
        bytes += width * jb_divide_up(run->total_rows[side], (uint64_t)engine->comm->size);
    }
    uint64_t room = jb_comm_min(engine->comm, jb_budget_free(engine->budget));
    room -= jb_min(room, ROUTED_BATCHES * run->layout.batch_rows * row_bytes);
    jb_shuffle_sizes sizes = {
        .slot_bytes = jb_min(jb_slot_bytes(engine, room), bytes),
        .partition_bits = partition_bits(run, method, build_side),
        .join_bytes = jb_max(jb_min(room / 4, 256 * JB_MIB), room / 8),
        .hot_bytes = room / 32,
    };
    uint64_t open_room = room / 4;
    while (sizes.partition_bits > JB_SPLIT_BITS &&
           open_pages(sizes.partition_bits) * jb_max(SMALLEST_SPILLED_PAGE, row_bytes) > open_room)
        sizes.partition_bits--;
    uint64_t page =
        jb_min(open_room / open_pages(sizes.partition_bits), bytes >> sizes.partition_bits >> 3);
    sizes.page_bytes =
        jb_max(jb_clamp(page, SMALLEST_PAGE, LARGEST_PAGE) / SMALLEST_PAGE * SMALLEST_PAGE,
               jb_round_up(row_bytes, 64));
    uint64_t slab = jb_clamp(jb_min(bytes / 16, room / 16), 64 * JB_KIB, 32 * JB_MIB);
    sizes.slab_bytes = slab < JB_HUGE_PAGE ? slab : slab / JB_HUGE_PAGE * JB_HUGE_PAGE;
    uint64_t chunk_bytes = 0;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        sizes.chunks[side] = size_chunks(run, side, &sizes, room);
        chunk_bytes = jb_max(chunk_bytes, (uint64_t)engine->comm->size * sizes.chunks[side].stride
                                              << sizes.partition_bits);
    }

    uint64_t reserved = 2 * sizes.slot_bytes * (uint64_t)engine->comm->size + sizes.join_bytes +
                        sizes.hot_bytes + open_pages(sizes.partition_bits) * sizes.page_bytes +
                        chunk_bytes + sizes.slab_bytes + room / 16;
    /* Part of each slab is too short for a page. */
    uint64_t usable = 1000 - jb_min(500, 1000 * sizes.page_bytes / sizes.slab_bytes + 1);
    sizes.page_allowance = (room - jb_min(room, reserved)) / 1000 * usable;
    return sizes;
}
