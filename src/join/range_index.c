#include "join/range_index.h"

#include "base/numbers.h"

#include <string.h>

static bool is_bound(jb_operator op) {
    return op != JB_EQUAL && op != JB_NOT_EQUAL;
}

static bool bounds_from_above(jb_operator op) {
    return op & JB_LESS;
}

/* The first axis is an equality, else a bound, else any term. The second is a bound, and one of the
 * opposite direction narrows the most. Returns how many there are. */
static size_t choose_terms(const jb_packing *packing, size_t terms[2]) {
    const jb_comparison *residuals = packing->residuals;
    size_t count = packing->residual_count > 0;
    terms[0] = 0;
    for (size_t i = 1; i < packing->residual_count; i++)
        if (residuals[i].op == JB_EQUAL || residuals[terms[0]].op == JB_NOT_EQUAL)
            terms[0] = i;
    for (size_t i = 0; i < packing->residual_count; i++) {
        bool is_opposite =
            bounds_from_above(residuals[i].op) != bounds_from_above(residuals[terms[0]].op);
        if (i != terms[0] && is_bound(residuals[i].op) && (count == 1 || is_opposite)) {
            terms[1] = i;
            count = 2;
        }
    }
    return count;
}

/* 0 where one word is the value. */
static size_t ranked_words(const jb_comparison *term) {
    bool is_simple = jb_order_word_count(term) == 1 && !term->columns[JB_LEFT]->overflows &&
                     !term->columns[JB_RIGHT]->overflows;
    return is_simple ? 0 : jb_order_word_count(term) + 1;
}

static size_t scratch_entries(size_t capacity) {
    return jb_max(capacity, jb_tree_words(capacity) / 2 + 1);
}

uint64_t jb_range_index_bytes(const jb_packing *packing, uint64_t capacity) {
    size_t terms[2], count = choose_terms(packing, terms);
    uint64_t bytes = (capacity + scratch_entries(capacity)) * sizeof(jb_range_entry) +
                     count * jb_tree_words(capacity) * sizeof(int64_t);
    for (size_t i = 0; i < count; i++) {
        size_t words = ranked_words(&packing->residuals[terms[i]]);
        bytes += words ? (capacity + 1) * (words * sizeof(int64_t) + sizeof(uint32_t)) : 0;
    }
    return count > 0 ? bytes + (uint64_t)8 * JB_PAGE : 0;
}

void jb_range_index_take(jb_arena *arena, jb_emitter *emitter, jb_side side, size_t capacity,
                         jb_range_index *index) {
    size_t terms[2], count = choose_terms(emitter->packing, terms);
    *index = (jb_range_index){emitter, side, .axis_count = count};
    index->entries = jb_take(arena, capacity, sizeof *index->entries);
    index->scratch = jb_take(arena, scratch_entries(capacity), sizeof *index->scratch);
    for (size_t i = 0; i < count; i++) {
        const jb_comparison *term = &emitter->packing->residuals[terms[i]];
        jb_range_axis *axis = &index->axes[i];
        *axis = (jb_range_axis){.term = terms[i],
                                .op = side == JB_LEFT ? term->op : jb_mirror(term->op)};
        axis->values = jb_take(arena, jb_tree_words(capacity), sizeof *axis->values);
        if (ranked_words(term) == 0)
            continue;
        axis->kept = jb_take(arena, (capacity + 1) * ranked_words(term),
                             sizeof *axis->kept); /* and a probe's */
        axis->ranked = jb_take(arena, capacity, sizeof *axis->ranked);
    }
}

static int64_t *kept_words(const jb_range_index *index, const jb_range_axis *axis,
                           size_t position) {
    return axis->kept + position * jb_kept_value_words(&index->emitter->residuals, axis->term);
}

/* The position after the last row has the probe's value. */
static int compare_kept(const jb_range_index *index, const jb_range_axis *axis, size_t a,
                        size_t b) {
    jb_side side = b == index->count ? jb_other_side(index->side) : index->side;
    return jb_compare_kept(&index->emitter->residuals, axis->term,
                           (jb_kept_value){index->side, kept_words(index, axis, a)},
                           (jb_kept_value){side, kept_words(index, axis, b)});
}

/* A merge sort, by the entries' values or, given an axis, by those that it keeps. */
static void sort_entries(const jb_range_index *index, const jb_range_axis *by, size_t first,
                         size_t count) {
    jb_range_entry *from = index->entries + first, *to = index->scratch + first;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            size_t middle = jb_min(start + run, count), end = jb_min(middle + run, count);
            size_t a = start, b = middle, out = start;
            while (a < middle && b < end) {
                bool takes_b = by ? compare_kept(index, by, from[b].position, from[a].position) < 0
                                  : from[b].value < from[a].value;
                to[out++] = from[takes_b ? b : a];
                a += !takes_b;
                b += takes_b;
            }
            memcpy(to + out, from + (a < middle ? a : b), (end - out) * sizeof *to);
        }
        jb_range_entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != index->entries + first)
        memcpy(to, from, count * sizeof *to);
}

static void load(jb_emitter *emitter, jb_side side, const jb_rows *rows) {
    const jb_batch *batch =
        jb_fetch(&emitter->fetchers[side], &emitter->compared[side], rows, NULL, rows->count);
    jb_predicate_load(&emitter->residuals, side, emitter->packing->formats[side].schema, batch,
                      false);
}

/* Ranks are even, so that a value between two others can have the odd number between. */
static void rank_values(const jb_range_index *index, const jb_range_axis *axis) {
    for (size_t i = 0; i < index->count; i++)
        index->entries[i].position = (uint32_t)i;
    sort_entries(index, axis, 0, index->count);
    for (size_t i = 0, rank = 0; i < index->count; i++) {
        axis->ranked[i] = index->entries[i].position;
        rank = compare_kept(index, axis, axis->ranked[rank], axis->ranked[i]) == 0 ? rank : i;
        axis->values[axis->ranked[i]] = 2 * (int64_t)rank;
    }
}

static void read_values(const jb_range_index *index, const jb_range_axis *axis,
                        const jb_rows *rows) {
    const jb_predicate *residuals = &index->emitter->residuals;
    size_t batch_rows = index->emitter->packing->batch_rows;
    for (size_t first = 0; first < rows->count; first += batch_rows) {
        jb_rows batch = jb_slice_rows(rows, first, jb_min(batch_rows, rows->count - first));
        load(index->emitter, index->side, &batch);
        memcpy(axis->values + first, jb_predicate_operands(residuals, index->side, axis->term),
               batch.count * sizeof(int64_t));
        for (size_t i = 0; axis->kept && i < batch.count; i++)
            jb_keep_value(residuals, index->side, axis->term, i,
                          kept_words(index, axis, first + i));
    }
    if (axis->kept)
        rank_values(index, axis);
}

static uint64_t unsigned_order(int64_t value) {
    return (uint64_t)value ^ (uint64_t)1 << 63;
}

/* Turns an upper bound into a lower one. */
static uint64_t upright(const jb_range_axis *axis, int64_t value) {
    return unsigned_order(bounds_from_above(axis->op) ? ~value : value);
}

void jb_range_index_build(jb_range_index *index, const jb_rows *rows, const jb_entry *entries) {
    size_t count = index->count = rows->count;
    const jb_range_axis *second = index->axis_count > 1 ? &index->axes[1] : NULL;
    for (size_t i = 0; i < index->axis_count; i++)
        read_values(index, &index->axes[i], rows);
    for (size_t i = 0; i < count; i++)
        index->entries[i] = (jb_range_entry){index->axes->values[i], (uint32_t)i, 0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (end = entries ? first + 1 : count;
             end < count && entries[end].code == entries[first].code;)
            end++;
        sort_entries(index, NULL, first, end - first);
    }
    uint64_t *sorted = (uint64_t *)index->axes->values, *leaves = (uint64_t *)index->scratch;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = unsigned_order(index->entries[i].value);
        leaves[i] = second ? upright(second, second->values[index->entries[i].position]) : 1;
        size_t end = i;
        while (end > 0 && leaves[end - 1] <= leaves[i])
            end = index->entries[end - 1].greater;
        index->entries[i] =
            (jb_range_entry){(int64_t)leaves[i], index->entries[i].position, (uint32_t)end};
    }
    index->sorted = jb_line_tree_of(sorted, count, JB_LAST_OF_EACH);
    index->tree = jb_line_tree_of(leaves, count, JB_GREATEST_OF_EACH);
}

static void probe_values(const jb_range_index *index, const jb_range_axis *axis, size_t count,
                         int64_t *values) {
    const jb_predicate *residuals = &index->emitter->residuals;
    jb_side side = jb_other_side(index->side);
    memcpy(values, jb_predicate_operands(residuals, side, axis->term), count * sizeof *values);
    for (size_t row = 0; axis->kept && row < count; row++) {
        jb_keep_value(residuals, side, axis->term, row, kept_words(index, axis, index->count));
        size_t low = 0;
        for (size_t high = index->count; low < high;) {
            size_t middle = (low + high) / 2;
            if (compare_kept(index, axis, axis->ranked[middle], index->count) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        bool is_there =
            low < index->count && compare_kept(index, axis, axis->ranked[low], index->count) == 0;
        values[row] = 2 * (int64_t)low - !is_there;
    }
}

/* The first entry of each row's that is above its value, or unless `passes_equal`, not below it. */
static void find_entries(const jb_range_index *index, const jb_range_searches *searches,
                         const int64_t *values, size_t count, bool passes_equal, uint32_t *found) {
    uint64_t least[JB_BATCH_ROWS] = {0};
    for (size_t row = 0; row < count; row++)
        least[row] = unsigned_order(values[row]) + passes_equal;
    index->emitter->kernels->find_in_ranges(&index->sorted, searches->first, searches->end, least,
                                            count, found);
    for (size_t row = 0; passes_equal && row < count; row++)
        found[row] = values[row] == INT64_MAX ? searches->end[row] : found[row];
}

void jb_range_index_locate(const jb_range_index *index, const jb_rows *probe,
                           jb_range_searches *searches) {
    int64_t values[JB_BATCH_ROWS];
    size_t count = probe->count;
    jb_operator op = index->axes->op;
    load(index->emitter, jb_other_side(index->side), probe);
    probe_values(index, index->axes, count, values);
    bool splits_low = !(op & JB_LESS) != !(op & JB_EQUAL),
         splits_high = !(op & JB_GREATER) != !(op & JB_EQUAL);
    find_entries(index, searches, values, count, !splits_low, searches->low);
    if (splits_low && splits_high)
        find_entries(index, searches, values, count, true, searches->high);
    else
        memcpy(searches->high, searches->low, count * sizeof *searches->high);

    const jb_range_axis *second = &index->axes[1];
    if (index->axis_count > 1)
        probe_values(index, second, count, values);
    for (size_t row = 0; row < count; row++) {
        uint64_t bound = index->axis_count > 1 ? upright(second, values[row]) : 1;
        searches->bounds[row] =
            bound + (index->axis_count > 1 && !(second->op & JB_EQUAL) && bound < UINT64_MAX);
    }
}
