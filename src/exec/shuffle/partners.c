#include "exec/shuffle/partners.h"

typedef struct {
    const jb_kernels *kernels;
    jb_scan *scan;
    const jb_hot_set *hot;
    jb_key_sketch sketch;
    jb_store *partners;
    uint64_t *packed; /* room for a batch */
} search;

/* A row's other lanes are read only once its key is known to be hot: each would miss the caches. */
static jb_status search_batch(const search *s, const jb_rows *rows) {
    jb_lookup keys = jb_codes_of(rows);
    keys.upcoming[1] = NULL;
    uint32_t suspects[JB_PICKS_SIZE], picks[JB_PICKS_SIZE];
    uint64_t codes[JB_BATCH_ROWS];
    size_t count = s->kernels->sieve_by_sketch(&s->sketch, &keys, suspects);
    s->kernels->gather(keys.codes, sizeof *codes, suspects, count, codes);
    if (keys.is_unmixed)
        s->kernels->mix(codes, NULL, count, false, codes);
    jb_row_bits hot = jb_hot_rows(s->kernels, s->hot, codes, count);
    count = s->kernels->list_bits(hot.words, count, true, picks);
    if (count == 0)
        return JB_OK;

    jb_word_lanes all = jb_words_of(&s->scan->fetcher, rows);
    for (size_t i = 0; i < count; i++) {
        uint64_t *row = s->packed + i * all.words;
        row[0] = codes[picks[i]];
        for (size_t word = 1; word < all.words; word++)
            row[word] = all.lanes[word][suspects[picks[i]]];
    }
    return jb_store_append(s->partners, s->packed, count);
}

static jb_status search_all(const search *s) {
    for (uint64_t first = 0; first < s->scan->input->rows;) {
        jb_rows rows;
        JB_TRY(jb_scan_ahead(s->scan, JB_FOR_CHUNKS, &first, &rows));
        JB_TRY(rows.count > 0 ? search_batch(s, &rows) : JB_OK);
    }
    return JB_OK;
}

jb_status jb_store_partners(jb_routes *routes, jb_side side) {
    jb_run *run = routes->run;
    jb_arena arena = {.budget = &run->session->budget};
    search s = {.kernels = run->session->tuning.kernels,
                .scan = &run->scans[side],
                .hot = &routes->hot[jb_other_side(side)],
                .sketch = jb_sketch_hot_keys(run, routes->hot, &arena),
                .partners = &routes->partners[side]};
    s.packed = jb_take(&arena, run->packing.batch_rows * s.partners->words, sizeof(uint64_t));
    jb_status status = arena.status == JB_OK ? search_all(&s) : arena.status;
    routes->has_stored_partners[side] = true;
    jb_arena_release(&arena);
    return jb_agree(run->session->comm, status);
}
