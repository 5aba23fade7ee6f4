#include "exec/shuffle/store.h"

#include "base/numbers.h"

#include <stdlib.h>

/* Pages lie this much further apart than their size, or the ends that all partitions are writing to
 * would compete for the same cache sets. */
enum { PAGE_STAGGER = 64 };

void jb_pool_open(jb_page_pool *pool) {
    pool->arena = (jb_arena){.budget = &pool->session->budget};
    pool->file = (jb_spill_file){.folder = pool->session->tuning.spill_folder};
    pool->slab_bytes = jb_max(pool->slab_bytes, pool->page_bytes + PAGE_STAGGER);
}

void jb_pool_close(jb_page_pool *pool) {
    if (pool->file.open) {
        jb_phase resumed = jb_meter_enter(&pool->session->meter, JB_PHASE_SPILL);
        jb_spill_close(&pool->file);
        jb_meter_enter(&pool->session->meter, resumed);
    }
    jb_arena_release(&pool->arena);
}

static uint64_t *take_page(jb_page_pool *pool) {
    size_t stride = pool->page_bytes + PAGE_STAGGER;
    void *page = pool->free_pages;
    if (page) {
        pool->free_pages = *(void **)page;
    } else {
        if ((size_t)(pool->slab_end - pool->slab) < stride) {
            char *slab = jb_take(&pool->arena, pool->slab_bytes, 1);
            if (!slab)
                return NULL;
            pool->slab = slab;
            pool->slab_end = slab + pool->slab_bytes;
        }
        page = pool->slab;
        pool->slab += stride;
    }
    pool->in_use += stride;
    return page;
}

static void add_free_page(jb_page_pool *pool, void *page) {
    *(void **)page = pool->free_pages;
    pool->free_pages = page;
}

static void give_page_back(jb_page_pool *pool, void *page) {
    add_free_page(pool, page);
    pool->in_use -= pool->page_bytes + PAGE_STAGGER;
}

/* The budget has counted such a page already, so it comes on top of the allowance. */
static void seek_page_in_inputs(jb_page_pool *pool) {
    size_t stride = pool->page_bytes + PAGE_STAGGER;
    for (jb_side side = JB_LEFT; pool->inputs && !pool->free_pages && side < JB_SIDES; side++) {
        void *page = jb_relation_give_up(pool->inputs[side], stride);
        if (page) {
            add_free_page(pool, page);
            pool->allowance += stride;
        }
    }
}

jb_store jb_store_open(jb_page_pool *pool, size_t words, unsigned shared_bits, unsigned bits) {
    uint32_t count = 1U << bits;
    return (jb_store){.pool = pool,
                      .words = words,
                      .page_rows = pool->page_bytes / 8 / words,
                      .shared_bits = shared_bits,
                      .bits = bits,
                      .partitions = jb_new(count, sizeof(jb_partition)),
                      .bins = {jb_new(count, sizeof(jb_bin)), count, 32 - shared_bits, NULL}};
}

void jb_store_close(jb_store *store) {
    for (size_t i = 0; i < store->bins.count; i++) {
        jb_partition *partition = &store->partitions[i];
        for (size_t page = 0; page < partition->page_count; page++)
            if (partition->pages[page].rows)
                give_page_back(store->pool, partition->pages[page].rows);
        free(partition->pages);
    }
    free(store->partitions);
    free(store->bins.bins);
    *store = (jb_store){0};
}

static jb_status spill(const jb_store *store, jb_page *page) {
    jb_page_pool *pool = store->pool;
    jb_meter *meter = &pool->session->meter;
    size_t bytes = store->page_rows * store->words * 8;
    jb_phase resumed = jb_meter_enter(meter, JB_PHASE_SPILL);
    jb_status status = jb_spill_append(&pool->file, page->rows, bytes, &page->offset);
    jb_meter_enter(meter, resumed);
    meter->spilled += bytes;
    give_page_back(pool, page->rows);
    page->rows = NULL;
    return status;
}

jb_status jb_store_open_page(jb_store *store, size_t number) {
    jb_page_pool *pool = store->pool;
    jb_partition *partition = &store->partitions[number];
    size_t count = partition->page_count;
    seek_page_in_inputs(pool);
    if (count > 0 && pool->in_use >= pool->allowance)
        JB_TRY(spill(store, &partition->pages[count - 1]));
    uint64_t *rows = take_page(pool);
    if (!rows)
        return pool->arena.status;
    if ((count & (count - 1)) == 0)
        partition->pages = jb_resize(partition->pages, 2 * count, sizeof(jb_page));
    partition->pages[partition->page_count++] = (jb_page){.rows = rows};
    store->bins.bins[number] = (jb_bin){rows, rows + store->page_rows * store->words};
    return JB_OK;
}

jb_status jb_store_append(jb_store *store, const uint64_t *rows, size_t count) {
    const jb_kernels *kernels = store->pool->session->tuning.kernels;
    for (;;) {
        size_t placed = kernels->scatter(rows, store->words, count, &store->bins);
        if (placed == count)
            return JB_OK;
        rows += placed * store->words;
        count -= placed;
        JB_TRY(jb_store_open_page(store, jb_bin_of(rows[0], store->bins.shift, store->bins.count)));
    }
}

uint64_t jb_store_rows(const jb_store *store, size_t partition) {
    jb_bin open = store->bins.bins[partition];
    size_t pages = store->partitions[partition].page_count;
    return pages ? pages * store->page_rows - (size_t)(open.end - open.next) / store->words : 0;
}

static void point_ahead(const jb_store_reader *reader, jb_rows *rows) {
    const jb_store *store = reader->store;
    if (reader->next_row + reader->batch_rows > reader->rows)
        return;
    const uint64_t *page =
        store->partitions[reader->partition].pages[reader->next_row / store->page_rows].rows;
    size_t first = reader->next_row % store->page_rows * store->words;
    for (size_t i = 0; page && i < JB_COUNT_OF(rows->upcoming); i++, first += reader->batch_rows)
        if (first < store->page_rows * store->words)
            rows->upcoming[i] = page + first;
}

static jb_status next(void *self, jb_rows *rows) {
    jb_store_reader *reader = self;
    const jb_store *store = reader->store;
    size_t row = reader->next_row % store->page_rows;
    size_t count =
        jb_min(jb_min(reader->batch_rows, store->page_rows - row), reader->rows - reader->next_row);
    *rows = (jb_rows){0};
    if (count == 0)
        return JB_OK;
    const jb_page *page =
        &store->partitions[reader->partition].pages[reader->next_row / store->page_rows];
    if (!page->rows && row == 0) {
        jb_meter *meter = &store->pool->session->meter;
        jb_phase resumed = jb_meter_enter(meter, JB_PHASE_SPILL);
        jb_status status = jb_spill_read(&store->pool->file, page->offset,
                                         store->page_rows * store->words * 8, reader->buffer);
        jb_meter_enter(meter, resumed);
        JB_TRY(status);
    }
    *rows = jb_packed_rows((page->rows ? page->rows : reader->buffer) + row * store->words,
                           store->words, count);
    rows->lasts = page->rows != NULL;
    reader->next_row += count;
    point_ahead(reader, rows);
    return JB_OK;
}

static void rewind_reader(void *self) {
    ((jb_store_reader *)self)->next_row = 0;
}

jb_stream jb_store_stream(const jb_store *store, size_t partition, size_t batch_rows,
                          uint64_t *buffer, jb_store_reader *reader) {
    *reader = (jb_store_reader){.store = store,
                                .partition = partition,
                                .batch_rows = batch_rows,
                                .rows = jb_store_rows(store, partition)};
    reader->buffer = buffer;
    return (jb_stream){next, rewind_reader, reader, reader->rows};
}
