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
    block.index.directory = (uint32_t *)next;
    return block;
}

jb_block jb_block_take(jb_arena *arena, size_t capacity, size_t words, bool indexed) {
    void *memory = jb_take(arena, jb_block_bytes(capacity, words, indexed), 1);
    return jb_block_place(memory, capacity, words, indexed);
}

jb_status jb_block_fill(jb_block *block, size_t limit, jb_fetcher *packer, const jb_source *source,
                        uint64_t *left) {
    while (block->count + jb_min(*left, packer->layout->batch_rows) <= limit) {
        jb_rows rows;
        JB_TRY(source->next(source->self, &rows));
        if (rows.count == 0) {
            *left = 0;
            break;
        }
        jb_pack(packer, &rows, block->rows + block->count * block->words);
        block->count += rows.count;
        *left -= rows.count;
    }
    return JB_OK;
}

void jb_block_clear(jb_block *block) {
    block->count = 0;
    block->sorted = false;
}

void jb_block_sort(const jb_kernels *kernels, jb_coding coding, unsigned shared_bits,
                   size_t cache_entries, jb_block *block) {
    size_t count = block->count;
    if (block->words != JB_ENTRY_WORDS)
        for (size_t row = 0; row < count; row++)
            block->unsorted[row] = (jb_entry){block->rows[row * block->words], row};
    jb_index *index = &block->index;
    index->count = (uint32_t)count;
    index->shared_bits = shared_bits;
    index->bits = jb_directory_bits(count);
    kernels->sort(block->unsorted, cache_entries, index);
    block->sorted = true;

    unsigned shift = 64 - coding.rotation;
    bool fills_range = coding.rotation && count > 0 && index->unique &&
                       index->entries[count - 1].code >> shift == count - 1;
    index->direct_shift = fills_range ? shift : 0;
}

jb_rows jb_block_rows(const jb_block *block) {
    if (block->sorted && block->words <= JB_ENTRY_WORDS)
        return jb_packed_rows(&block->index.entries->code, JB_ENTRY_WORDS, block->count);
    jb_rows rows = jb_packed_rows(block->rows, block->words, block->count);
    rows.packed.order = block->sorted ? block->index.entries : NULL;
    return rows;
}
