#include "exec/query/sieve.h"

#include "base/numbers.h"
#include "comm/broadcast.h"
#include "table/decimal.h"

enum {
    LIMIT_PART = 64, /* of the memory limit, the most that one takes */
    BLOOM_BITS_PER_KEY = 16,
    FEWEST_BLOOM_BITS_PER_KEY = 4,
    EXACT_BITS_PER_KEY = 256,
    ALWAYS_EXACT_BITS = 1 << 22, /* which the L2 cache holds */
};

static const jb_part_functions functions = {0};

static const jb_sieves *listed(jb_running *running, jb_sieves first) {
    return jb_region_copy(&running->region, &first, 1, sizeof first);
}

const jb_sieves *jb_add_sieve(jb_running *running, const jb_node *join, jb_relation *keys,
                              const jb_attribute *key, const jb_attribute *attribute,
                              const jb_sieves *sieves) {
    jb_sieve *sieve = jb_new_part(running, &functions, sizeof *sieve, join, JB_PHASE_BUILD, NULL);
    sieve->keys = keys;
    sieve->column = jb_schema_find(keys->schema, key->key);
    return listed(running, (jb_sieves){attribute, sieve, sieves});
}

const jb_sieves *jb_sieves_for(jb_running *running, const jb_node *node, jb_side side,
                               const jb_sieves *sieves) {
    const jb_sieves *passed = NULL;
    if (node->kind == JB_JOIN_NODE && jb_preserves(node->join.how, jb_other_side(side)))
        return NULL;
    for (; sieves; sieves = sieves->next) {
        const jb_attribute *attribute = sieves->attribute;
        size_t index = jb_attribute_index(node->output, attribute);
        if (node->kind == JB_PROJECT_NODE && node->exprs.items[index]->op == JB_COLUMN_OP)
            attribute = node->exprs.items[index]->attribute;
        if (jb_has_attribute(node->inputs[side]->output, attribute))
            passed = listed(running, (jb_sieves){attribute, sieves->sieve, passed});
    }
    return passed;
}

/* Equal values must have equal lanes, each extended to a word. */
static bool can_test(const jb_column *own, const jb_column *other) {
    jb_comparison equality;
    bool can = own->kind != JB_FLOAT && other->kind != JB_FLOAT && !jb_is_wide(own) &&
               !jb_is_wide(other) && own->overflows == other->overflows &&
               (!own->overflows || own->width == other->width) &&
               jb_comparison_bind(own, JB_EQUAL, other, &equality) == JB_OK;
    if (!can)
        return false;
    can = jb_compares_stored(&equality);
    jb_comparison_free(&equality);
    return can;
}

/* An integer's value; or with `mixes`, a code of as many lanes as the sieve's own column has. */
static void read_keys(const jb_sieve *sieve, const jb_schema *schema, const jb_column *column,
                      const jb_batch *batch, const uint32_t *picks, size_t count, bool mixes,
                      uint64_t *keys) {
    const jb_kernels *kernels = sieve->part.running->session->tuning.kernels;
    uint64_t words[JB_BATCH_ROWS];
    for (size_t part = 0; part < sieve->column->value_lanes; part++) {
        size_t lane = column->first_lane + part;
        bool is_there = part < column->value_lanes;
        if (is_there)
            kernels->widen(batch->lanes[lane], schema->lane_widths[lane], column->kind == JB_SIGNED,
                           picks, count, (int64_t *)(mixes ? words : keys));
        if (mixes)
            kernels->mix(is_there ? words : jb_blank_lane(column), part > 0 ? keys : NULL, count,
                         false, keys);
    }
}

/* Widens `range` if that is given, and otherwise fills the filter. */
static jb_status visit_keys(jb_sieve *sieve, int64_t *range) {
    const jb_kernels *kernels = sieve->part.running->session->tuning.kernels;
    const jb_key_filter *filter = &sieve->filter;
    const jb_schema *schema = sieve->keys->schema;
    jb_batch view = {
        .lanes = jb_region_new(&sieve->part.running->region, schema->lanes, sizeof(void *))};
    for (uint64_t first = 0; first < sieve->keys->rows; first += view.rows) {
        JB_TRY(jb_relation_view(sieve->keys, first, JB_BATCH_ROWS, true, &view));
        uint32_t picks[JB_PICKS_SIZE];
        uint64_t keys[JB_BATCH_ROWS];
        bool is_masked = sieve->column->masked;
        size_t count = !is_masked
                           ? view.rows
                           : kernels->select_range(&(jb_item_range){1, 1, UINT8_MAX - 1},
                                                   view.lanes[jb_validity_lane(sieve->column)],
                                                   NULL, view.rows, picks);
        read_keys(sieve, schema, sieve->column, &view, is_masked ? picks : NULL, count,
                  !range && !filter->is_exact, keys);
        if (range && count > 0)
            kernels->widen_range(keys, count, range);
        for (size_t i = 0; !range && filter->is_exact && i < count; i++)
            jb_set_bit(filter->words, keys[i] - filter->least);
        if (!range && !filter->is_exact)
            kernels->add_to_bloom(filter, &(jb_lookup){.codes = keys, .stride = 1, .count = count});
    }
    return JB_OK;
}

/* Leaves it without words where memory allows none that is of use. */
static jb_status choose_form(jb_sieve *sieve) {
    const jb_session *session = sieve->part.running->session;
    uint64_t rows = sieve->keys->total_rows;
    uint64_t most_bits = jb_min(
        8 * (jb_comm_min(session->comm, session->budget.limit) / LIMIT_PART), JB_WIDEST_KEY_SPAN);
    if (sieve->column->kind != JB_STRING) {
        int64_t range[2] = {INT64_MAX, INT64_MIN};
        jb_status status = visit_keys(sieve, range);
        range[0] = ~range[0]; /* reverses the order, so that one reduction finds both ends */
        JB_TRY(jb_agree_on_maxima(session->comm, status, range, 2));
        bool has_keys = ~range[0] <= range[1];
        uint64_t least = has_keys ? (uint64_t)~range[0] : 0,
                 span = has_keys ? (uint64_t)range[1] - least : 0;
        if (span < jb_min(most_bits, jb_max(EXACT_BITS_PER_KEY * rows, ALWAYS_EXACT_BITS))) {
            sieve->filter = (jb_key_filter){NULL, jb_bitmap_words(span + 2), true, least, span};
            return JB_OK;
        }
    }
    if (FEWEST_BLOOM_BITS_PER_KEY * rows <= most_bits)
        sieve->filter.word_count =
            jb_bitmap_words(jb_clamp(BLOOM_BITS_PER_KEY * rows, 1, most_bits));
    return JB_OK;
}

static jb_status build(jb_sieve *sieve) {
    jb_running *running = sieve->part.running;
    jb_key_filter *filter = &sieve->filter;
    JB_TRY(choose_form(sieve));
    if (filter->word_count == 0)
        return JB_OK;
    filter->words = jb_take_zeroed(&sieve->part.arena, filter->word_count, sizeof *filter->words);
    JB_TRY(jb_agree(running->session->comm,
                    filter->words ? visit_keys(sieve, NULL) : sieve->part.arena.status));
    jb_merge_bitmaps(running->session->comm, filter->words, filter->word_count);
    sieve->is_built = true;
    return JB_OK;
}

static jb_status build_if_due(jb_sieve *sieve) {
    if (!sieve->is_enabled || sieve->is_built || sieve->is_retired || !sieve->scan ||
        sieve->scan->is_closed)
        return JB_OK;
    jb_activity resumed = jb_work_on(sieve->part.running, sieve->part.node, JB_PHASE_BLOOM);
    jb_status status = build(sieve);
    jb_switch_to(sieve->part.running, resumed);
    return status;
}

jb_status jb_ask_for_sieve(jb_sieve *sieve, const jb_part *scan, const jb_column *column,
                           uint64_t total_rows) {
    if (sieve->is_retired || sieve->keys->total_rows > total_rows / 2 ||
        !can_test(sieve->column, column))
        return JB_OK;
    sieve->scan = scan;
    return build_if_due(sieve);
}

jb_status jb_enable_sieve(jb_sieve *sieve) {
    sieve->is_enabled = true;
    return build_if_due(sieve);
}

static bool reads_lane_itself(const jb_key_filter *filter, const jb_column *column) {
    int64_t least = (int64_t)filter->least;
    return filter->is_exact && column->kind == JB_SIGNED &&
           (column->width == 8 || (column->width == 4 && least >= INT32_MIN &&
                                   least <= INT32_MAX - (int64_t)filter->span));
}

void jb_apply_sieve(const jb_sieve *sieve, const jb_schema *schema, const jb_column *column,
                    const jb_batch *batch, jb_selection_vector *picks) {
    const jb_kernels *kernels = sieve->part.running->session->tuning.kernels;
    const jb_key_filter *filter = &sieve->filter;
    const uint32_t *rows = jb_picks_of(picks);
    if (reads_lane_itself(filter, column)) {
        jb_keep_picks(picks, kernels->sieve_keys(filter, batch->lanes[column->first_lane],
                                                 column->width, rows, picks->count, picks->rows));
        return;
    }
    uint64_t keys[JB_BATCH_ROWS];
    uint32_t kept[JB_PICKS_SIZE];
    read_keys(sieve, schema, column, batch, rows, picks->count, !filter->is_exact, keys);
    size_t count = filter->is_exact
                       ? kernels->sieve_keys(filter, keys, sizeof *keys, NULL, picks->count, kept)
                       : kernels->sieve_codes(filter, keys, picks->count, kept);
    for (size_t i = 0; i < count; i++)
        picks->rows[i] = rows ? rows[kept[i]] : kept[i];
    jb_keep_picks(picks, count);
}

double jb_sieve_cost(const jb_sieve *sieve) {
    return sieve->filter.is_exact ? 1 : 2 + (double)sieve->column->value_lanes;
}
