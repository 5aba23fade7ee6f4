#include "join/block.h"

#include "base/numbers.h"

static void *carve(char **memory, size_t bytes) {
    void *start = *memory;
    *memory += jb_round_up(bytes, 64);
    return start;
}

jb_block jb_block_place(void *memory, size_t capacity, size_t words, bool indexed) {
    jb_block block = {.words = words, .capacity = capacity, .rows = memory};
    if (!memory || !indexed)
        return block;
    char *next = memory;
    carve(&next, capacity * words * sizeof(uint64_t));
    block.unsorted = words == JB_ENTRY_WORDS ? memory : carve(&next, capacity * sizeof(jb_entry));
    block.index.entries = carve(&next, (capacity + JB_SENTINEL_ENTRIES) * sizeof(jb_entry));
    block.index.directory = (uint64_t *)next;
    block.index.counters = (uint32_t *)next;
    block.index.values = &block.unsorted->code;
    return block;
}

jb_block jb_block_take(jb_arena *arena, size_t capacity, size_t words, bool indexed) {
    void *memory = jb_take(arena, jb_block_bytes(capacity, words, indexed), 1);
    return jb_block_place(memory, capacity, words, indexed);
}

/* The last stretch is kept for the rows that are copied. */
static bool borrow(jb_block *block, const jb_rows *rows) {
    if (rows->form != JB_PACKED || !rows->lasts || block->words != JB_ENTRY_WORDS ||
        block->borrowed_rows < block->count || block->stretch_count + 1 == JB_MOST_STRETCHES)
        return false;
    const jb_entry *entries = (const jb_entry *)rows->packed.data;
    jb_stretch *next = &block->stretches[block->stretch_count];
    if (block->stretch_count > 0 && next[-1].entries + next[-1].count == entries)
        next[-1].count += rows->count;
    else
        block->stretches[block->stretch_count++] = (jb_stretch){entries, rows->count};
    block->borrowed_rows += rows->count;
    return true;
}

static jb_status fill(jb_block *block, size_t limit, bool borrows, jb_fetcher *packer,
                      const jb_stream *stream, uint64_t *left) {
    while (block->count + jb_min(*left, packer->packing->batch_rows) <= limit) {
        jb_rows rows;
        JB_TRY(stream->next(stream->self, &rows));
        if (rows.count == 0) {
            *left = 0;
            break;
        }
        if (!borrows || !borrow(block, &rows))
            jb_pack(packer, &rows, block->rows + block->count * block->words);
        block->count += rows.count;
        *left -= rows.count;
    }
    return JB_OK;
}

jb_status jb_block_fill(jb_block *block, size_t limit, jb_fetcher *packer, const jb_stream *stream,
                        uint64_t *left) {
    return fill(block, limit, false, packer, stream, left);
}

jb_status jb_block_fill_to_sort(jb_block *block, jb_fetcher *packer, const jb_stream *stream,
                                uint64_t *left) {
    return fill(block, block->capacity, true, packer, stream, left);
}

void jb_block_clear(jb_block *block) {
    block->count = block->stretch_count = block->borrowed_rows = 0;
    block->sorted = false;
}

void jb_block_list_entries(const jb_block *block, size_t first, size_t end) {
    if (block->words != JB_ENTRY_WORDS)
        for (size_t row = first; row < end; row++)
            block->unsorted[row] = (jb_entry){block->rows[row * block->words], row};
}

void jb_block_sort(const jb_kernels *kernels, unsigned shared_bits, size_t cache_entries,
                   jb_block *block) {
    size_t count = block->count;
    jb_block_list_entries(block, 0, count);
    block->index.count = (uint32_t)count;
    block->index.shared_bits = shared_bits;
    block->index.cache_entries = cache_entries;
    block->stretches[block->stretch_count] =
        (jb_stretch){block->unsorted + block->borrowed_rows, count - block->borrowed_rows};
    kernels->sort(&(jb_unsorted){block->stretches, block->stretch_count + 1, block->unsorted},
                  &block->index);
    block->sorted = true;
}

void jb_block_take_as_sorted(jb_block *block) {
    jb_index *index = &block->index;
    jb_block_list_entries(block, 0, block->count);
    index->count = (uint32_t)block->count;
    index->cache_entries = block->count;
    size_t repeats = 0;
    for (size_t i = 0; i < block->count; i++) {
        index->entries[i] = block->unsorted[i];
        repeats += i > 0 && block->unsorted[i].code == block->unsorted[i - 1].code;
    }
    index->unique = repeats == 0;
    jb_place_sentinels(index);
    block->sorted = true;
}

void jb_block_hash_part(const jb_kernels *kernels, jb_coding coding, size_t part, size_t parts,
                        jb_block *block) {
    jb_index *index = &block->index;
    size_t count = block->count;
    unsigned shift = 64 - coding.rotation;
    bool fills_range = coding.rotation && count > 0 && index->unique &&
                       index->entries[count - 1].code >> shift == count - 1;
    index->direct_shift = fills_range ? shift : 0;
    index->direct_base = coding.base;
    index->buckets = (uint32_t)jb_directory_buckets(count);
    size_t items = fills_range ? count : index->buckets;
    size_t first = jb_share_start(items, part, parts), end = jb_share_start(items, part + 1, parts);
    if (fills_range)
        for (size_t i = first; i < end; i++)
            index->values[i] = index->entries[i].value;
    else
        kernels->build_directory(index, first, end);
}

void jb_block_hash(const jb_kernels *kernels, jb_coding coding, jb_block *block) {
    jb_block_hash_part(kernels, coding, 0, 1, block);
}

jb_rows jb_block_rows(const jb_block *block) {
    if (block->sorted && block->words <= JB_ENTRY_WORDS)
        return jb_packed_rows(&block->index.entries->code, JB_ENTRY_WORDS, block->count);
    jb_rows rows = jb_packed_rows(block->rows, block->words, block->count);
    rows.packed.order = block->sorted ? block->index.entries : NULL;
    rows.packed.is_far = block->sorted && jb_is_far(&block->index, block->words);
    return rows;
}

jb_rows jb_found_rows(const jb_block *block, const jb_found *found, size_t count) {
    if (block->words <= JB_ENTRY_WORDS)
        return (jb_rows){.form = JB_FOUND, .count = count, .found = found};
    jb_rows rows = jb_packed_rows(block->rows, block->words, count);
    rows.packed.numbers = found->values;
    rows.packed.is_far = jb_is_far(&block->index, block->words);
    return rows;
}
