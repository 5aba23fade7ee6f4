/* Matching by a range index, which lists each probe row's candidates. In a semi or anti join, a
 * left row that has matched is not looked at again, whichever side was built. */
#include "join/candidates.h"

#include "base/numbers.h"

enum { ROWS_AHEAD = 8, MOST_HOPS = 4 };

typedef struct {
    jb_candidates *state;
    const jb_range_index *index;
    uint64_t *spent; /* the marks of build rows that need no further partner; or NULL */
    jb_pairs pairs;
    uint32_t probe[JB_BATCH_ROWS], build[JB_BATCH_ROWS];
} listing;

static jb_status flush(listing *l) {
    jb_status status = l->pairs.count ? jb_settle_pairs(l->state, &l->pairs, false) : JB_OK;
    l->pairs.count = 0;
    return status;
}

/* A few hops mostly end the search. They go by values that the tree may since have dropped. */
static size_t last_passing(const listing *l, size_t first, size_t end, uint64_t bound) {
    const jb_range_entry *entries = l->index->entries;
    for (size_t hop = 0; !l->spent && hop < MOST_HOPS; hop++) {
        if ((uint64_t)entries[end - 1].value >= bound)
            return end - 1;
        end = entries[end - 1].greater;
        if (end <= first)
            return JB_NOT_FOUND;
    }
    return l->index->emitter->kernels->last_reaching(&l->index->tree, first, end, bound);
}

/* Lists up to `*most` of the entries from `first` to `end`. */
static jb_status list_range(listing *l, size_t row, size_t first, size_t end, uint64_t bound,
                            size_t *most) {
    const jb_line_tree *tree = &l->index->tree;
    const jb_block *block = l->state->matching->block;
    size_t batch_rows = l->index->emitter->packing->batch_rows;
    while (end > first && *most > 0 && !jb_bit(l->state->finished.words, row)) {
        end = last_passing(l, first, end, bound);
        if (end == JB_NOT_FOUND)
            break;
        uint64_t position = l->index->entries[end].position;
        if (l->spent && jb_bit(l->spent, position)) {
            jb_drop_from_tree(tree, end);
            continue;
        }
        --*most;
        l->probe[l->pairs.count] = (uint32_t)row;
        l->build[l->pairs.count] = (uint32_t)position;
        if (!block->sorted)
            __builtin_prefetch(block->rows + position * block->words, 0, 2);
        if (++l->pairs.count == batch_rows)
            JB_TRY(flush(l));
    }
    return JB_OK;
}

static jb_status list_rows(listing *l, const jb_range_searches *searches, size_t rows,
                           size_t most_each) {
    jb_operator op = l->index->axes->op;
    for (size_t row = 0; row < rows; row++) {
        size_t low = searches->low[row], high = searches->high[row], most = most_each;
        size_t ahead = searches->low[jb_min(row + ROWS_AHEAD, rows - 1)];
        __builtin_prefetch(l->index->entries + ahead - jb_min(ahead, 1));
        __builtin_prefetch(l->index->entries + ahead - jb_min(ahead, MOST_HOPS));
        uint64_t bound = searches->bounds[row];
        if (op & JB_LESS)
            JB_TRY(list_range(l, row, searches->first[row], low, bound, &most));
        if (op == JB_EQUAL)
            JB_TRY(list_range(l, row, low, high, bound, &most));
        if (op & JB_GREATER)
            JB_TRY(list_range(l, row, high, searches->end[row], bound, &most));
    }
    return flush(l);
}

jb_status jb_settle_ranges(jb_candidates *state, const jb_rows *probe,
                           jb_range_searches *searches) {
    jb_matching *matching = state->matching;
    bool only_marks = !matching->emitter->emits_pairs;
    listing l;
    l.state = state;
    l.index = &matching->ranges;
    l.spent = only_marks ? matching->build_marks : NULL;
    l.pairs = (jb_pairs){0};
    l.pairs.rows[matching->probe_side] = probe;
    l.pairs.rows[matching->build_side] = &matching->build;
    l.pairs.picks[matching->probe_side] = l.probe;
    l.pairs.picks[matching->build_side] = l.build;
    jb_range_index_locate(l.index, probe, searches);
    if (only_marks && !l.spent) /* the first candidate mostly settles such a row */
        JB_TRY(list_rows(&l, searches, probe->count, 1));
    return list_rows(&l, searches, probe->count, SIZE_MAX);
}

jb_status jb_match_ranges(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched) {
    if (matching->build.count == 0 || !jb_has_range_index(matching))
        return jb_match_loop(matching, probe, matched);
    jb_range_searches searches;
    for (size_t row = 0; row < probe->count; row++) {
        searches.first[row] = 0;
        searches.end[row] = (uint32_t)matching->build.count;
    }
    return jb_settle_ranges(&(jb_candidates){.matching = matching, .matched = matched}, probe,
                            &searches);
}
