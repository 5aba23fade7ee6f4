#include "exec/scale/census.h"

#include "base/numbers.h"
#include "join/packing.h"
#include "table/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(jb_counted_key) == 64, "a paged array's items are a power of two long");

enum { ARRAYS = 5, SUMMED_KEYS = 8192, HOT_RATIO = 4, HOT_DEVIATIONS = 4 };

static jb_paged_array *array_number(jb_census *census, size_t number) {
    return (jb_paged_array *[ARRAYS]){&census->keys, &census->values, &census->key_of_row,
                                      &census->index, &census->heirs}[number];
}

static bool reads_column(const jb_expr *expr, const char *name) {
    bool reads = expr && expr->op == JB_COLUMN_OP && strcmp(expr->attribute->key, name) == 0;
    for (size_t i = 0; expr && i < expr->operands.count; i++)
        reads |= reads_column(expr->operands.items[i], name);
    return reads;
}

jb_status jb_check_scalable(const jb_join *join) {
    const jb_comparison *end = join->terms + join->term_count;
    bool has_equality = false;
    for (const jb_comparison *term = join->terms; term < end; term++) {
        has_equality |= term->op == JB_EQUAL;
        for (jb_side side = JB_FACT; term->op == JB_EQUAL && side < JB_SIDES; side++)
            if (reads_column(join->filters[side].predicate, term->columns[side]->name))
                return jb_fail(
                    JB_USAGE,
                    "--resize scale gives the keys new values, so a filter in SQL may not "
                    "read '%s'; write it as terms, or use --resize prefix",
                    term->columns[side]->name);
        if (term->op == JB_EQUAL && jb_is_wide(term->columns[JB_FACT]))
            return jb_fail(JB_USAGE,
                           "--resize scale cannot renumber the key '%s', a decimal of over %d "
                           "digits; use --resize prefix",
                           term->columns[JB_FACT]->name, JB_MAX_DECIMAL_DIGITS);
        if (term->op == JB_EQUAL && !jb_compares_stored(term))
            return jb_fail(JB_USAGE,
                           "--resize scale needs keys that are stored alike, and '%s' and '%s' "
                           "differ in unit, scale or enum; save them alike, or use --resize prefix",
                           term->columns[JB_FACT]->name, term->columns[JB_DIM]->name);
        for (const jb_comparison *other = join->terms; term->op == JB_EQUAL && other < end; other++)
            for (jb_side side = JB_FACT; side < JB_SIDES; side++)
                if (other != term && other->columns[side] == term->columns[side])
                    return jb_fail(JB_USAGE,
                                   "--resize scale gives the keys new values, so --on may compare "
                                   "%s's key '%s' only once; use --resize prefix",
                                   jb_side_names[side], term->columns[side]->name);
    }
    return has_equality ? JB_OK
                        : jb_fail(JB_USAGE, "--resize scale maps keys, and --on has no equality "
                                            "to give it any; use --resize prefix");
}

jb_status jb_wake_census(jb_census *census) {
    uint64_t rows = census->sources[JB_DIM]->rows,
             eighth = jb_budget_free(census->caches.budget) / 8;
    uint64_t words = census->equality_count * 2;
    for (size_t i = 0; i < census->equality_count; i++)
        words += (uint64_t)census->equalities[i].columns[JB_DIM]->mean_bytes / 8;
    jb_paged_take_cache(&census->keys, &census->caches, rows, 2 * eighth);
    jb_paged_take_cache(&census->values, &census->caches, rows * words, eighth);
    jb_paged_take_cache(&census->index, &census->caches, census->index_slots, eighth);
    jb_paged_take_cache(&census->heirs, &census->caches, rows, eighth / 4);
    jb_paged_take_cache(&census->key_of_row, &census->caches, 0, 0); /* only used in order */
    return census->caches.status;
}

jb_status jb_rest_census(jb_census *census, jb_status status) {
    for (size_t i = 0; i < ARRAYS; i++) {
        jb_status dropped = jb_paged_drop_cache(array_number(census, i));
        status = status == JB_OK ? dropped : status;
    }
    jb_arena_release(&census->caches);
    return jb_agree(census->session->comm, status);
}

jb_status jb_visit_rows(jb_census *census, jb_side side, bool filters, jb_batch_visitor *visit,
                        void *self) {
    jb_source *source = census->sources[side];
    jb_relation table = jb_relation_of(census->session, source, source->rows);
    table.holding = JB_STREAMED;
    if (side == JB_DIM) {
        table.first_row = 0;
        table.rows = source->rows;
    }
    jb_arena arena = {.budget = &census->session->budget};
    jb_batch view = {.lanes = jb_new(source->schema.lanes, sizeof(void *))};
    size_t batch_rows = jb_batch_rows(census->join);
    const jb_filter none = {0};
    jb_filtering filtering;
    jb_region region = {0};
    jb_status status = jb_relation_load(&table);
    if (status == JB_OK)
        status = jb_filter_relation(&table, filters ? &census->join->filters[side] : &none,
                                    batch_rows, &arena, &region, &filtering);
    for (uint64_t first = 0; status == JB_OK && first < table.rows; first += view.rows) {
        status = jb_relation_view(&table, first, batch_rows, true, &view);
        if (status != JB_OK)
            break;
        jb_row_bits passing = jb_passing_rows(&filtering, first, &view);
        status = visit(self, table.first_row + first, &view, &passing);
    }
    status = status == JB_OK ? table.texts.texts.status : status;
    free((void *)view.lanes);
    jb_region_free(&region);
    jb_arena_release(&arena);
    jb_relation_free(&table);
    return status;
}

static jb_cell key_cell(const jb_census *census, jb_side side, size_t equality, jb_batch *batch,
                        size_t row) {
    return (jb_cell){census->join->schemas[side], census->equalities[equality].columns[side], batch,
                     row};
}

bool jb_read_key(jb_census *census, jb_side side, jb_batch *batch, size_t row) {
    census->value.count = 0;
    for (size_t i = 0; i < census->equality_count; i++) {
        jb_cell cell = key_cell(census, side, i, batch, row);
        if (jb_is_null_cell(cell))
            return false;
        jb_append_cell(&census->value, cell);
    }
    return true;
}

void jb_load_key(jb_census *census, const jb_counted_key *key) {
    census->value.count = 0;
    uint64_t *words = jb_extend_key(&census->value, key->words);
    for (size_t i = 0; i < key->words; i++)
        words[i] = jb_paged_word(&census->values, key->first_word + i);
}

static bool is_key_in_hand(jb_census *census, uint64_t number) {
    jb_counted_key key = jb_key_number(census, number);
    bool is_equal = key.words == census->value.count;
    for (size_t i = 0; is_equal && i < key.words; i++)
        is_equal = jb_paged_word(&census->values, key.first_word + i) == census->value.words[i];
    return is_equal;
}

/* The slot of the index that has the key in `value`, or would take it. */
static uint64_t slot_of_key(jb_census *census) {
    for (uint64_t slot = jb_hash_key(&census->value);; slot++) {
        slot %= census->index_slots;
        uint64_t entry = jb_paged_word(&census->index, slot);
        if (entry == 0 || is_key_in_hand(census, entry - 1))
            return slot;
    }
}

uint64_t jb_find_key(jb_census *census) {
    return jb_paged_word(&census->index, slot_of_key(census)) - 1;
}

static void note_range(jb_census *census, jb_cell varied) {
    if (varied.column->kind == JB_STRING)
        return;
    long double number = jb_cell_number(varied);
    census->ascends &= number >= census->highest;
    census->lowest = fminl(census->lowest, number);
    census->highest = fmaxl(census->highest, number);
}

static uint64_t enter_key(jb_census *census, jb_batch *batch, size_t row) {
    if (!jb_read_key(census, JB_DIM, batch, row))
        return census->key_count++;
    uint64_t slot = slot_of_key(census), entry = jb_paged_word(&census->index, slot);
    if (entry)
        return entry - 1;
    *(jb_counted_key *)jb_paged_edit(&census->keys, census->key_count) =
        (jb_counted_key){.first_word = census->value_words,
                         .words = census->value.count,
                         .ordinal = census->real_keys++};
    for (size_t i = 0; i < census->value.count; i++)
        jb_set_paged_word(&census->values, census->value_words++, census->value.words[i]);
    jb_set_paged_word(&census->index, slot, census->key_count + 1);
    note_range(census, key_cell(census, JB_DIM, census->varied, batch, row));
    return census->key_count++;
}

static jb_status count_dim(void *self, uint64_t first, jb_batch *batch,
                           const jb_row_bits *passing) {
    jb_census *census = self;
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t number = enter_key(census, batch, row);
        jb_counted_key *key = jb_paged_edit(&census->keys, number);
        key->dim_rows++;
        key->passing_dim_rows += jb_bit(passing->words, row);
        jb_set_paged_word(&census->key_of_row, first + row, number);
    }
    return census->keys.status;
}

static jb_status count_fact(void *self, uint64_t first, jb_batch *batch,
                            const jb_row_bits *passing) {
    (void)first;
    jb_census *census = self;
    for (size_t row = 0; row < batch->rows; row++) {
        if (!jb_read_key(census, JB_FACT, batch, row))
            continue;
        uint64_t number = jb_find_key(census);
        if (number == JB_NO_KEY)
            census->missed_rows++;
        else if (jb_bit(passing->words, row))
            ((jb_counted_key *)jb_paged_edit(&census->keys, number))->passing_fact_rows++;
    }
    return census->keys.status;
}

/* Collective. */
static void add_up_fact_rows(jb_census *census) {
    const jb_comm *comm = census->session->comm;
    uint64_t *rows = jb_new(SUMMED_KEYS, sizeof *rows);
    /* By dim's rows, of which all ranks are sure to have counted as many. */
    for (uint64_t first = 0; first < census->sources[JB_DIM]->rows; first += SUMMED_KEYS) {
        size_t count = jb_min(SUMMED_KEYS, census->key_count - jb_min(first, census->key_count));
        for (size_t i = 0; i < count; i++)
            rows[i] = jb_key_number(census, first + i).passing_fact_rows;
        jb_comm_sums(comm, rows, SUMMED_KEYS);
        for (size_t i = 0; i < count; i++) {
            ((jb_counted_key *)jb_paged_edit(&census->keys, first + i))->passing_fact_rows =
                rows[i];
            census->matched_rows += rows[i];
            census->matched_keys += rows[i] > 0;
        }
    }
    free(rows);
    census->missed_rows = jb_comm_sum(comm, census->missed_rows);
}

/* The widest number is the least likely to need widening; a string always does. */
static size_t room_in(const jb_comparison *equality) {
    const jb_column *const *pair = equality->columns;
    return pair[JB_DIM]->kind == JB_STRING ? 0 : jb_min(pair[JB_FACT]->width, pair[JB_DIM]->width);
}

static void list_equalities(jb_census *census) {
    const jb_join *join = census->join;
    census->equalities = jb_new(join->term_count, sizeof *census->equalities);
    for (const jb_comparison *term = join->terms; term < join->terms + join->term_count; term++) {
        if (term->op != JB_EQUAL)
            continue;
        census->equalities[census->equality_count] = *term;
        if (room_in(term) > room_in(&census->equalities[census->varied]))
            census->varied = census->equality_count;
        census->equality_count++;
    }
}

jb_status jb_take_census(jb_session *session, const jb_join *join,
                         jb_source *const sources[JB_SIDES], jb_census *census) {
    *census = (jb_census){.session = session,
                          .join = join,
                          .sources = {sources[JB_FACT], sources[JB_DIM]},
                          .lowest = INFINITY,
                          .highest = -INFINITY,
                          .ascends = true,
                          .index_slots = 2 * sources[JB_DIM]->rows + 1,
                          .caches = {.budget = &session->budget}};
    for (size_t i = 0; i < ARRAYS; i++)
        *array_number(census, i) = (jb_paged_array){.item_bytes = sizeof(uint64_t),
                                                    .file.folder = session->tuning.spill_folder};
    census->keys.item_bytes = sizeof(jb_counted_key);
    JB_TRY(jb_check_scalable(join));
    list_equalities(census);
    jb_status status = jb_wake_census(census);
    if (status == JB_OK)
        status = jb_visit_rows(census, JB_DIM, true, count_dim, census);
    if (status == JB_OK)
        status = jb_visit_rows(census, JB_FACT, true, count_fact, census);
    status = jb_agree(session->comm, status);
    if (status == JB_OK)
        add_up_fact_rows(census);
    return jb_rest_census(census, status);
}

void jb_census_free(jb_census *census) {
    for (size_t i = 0; i < ARRAYS; i++)
        jb_spill_close(&array_number(census, i)->file);
    free(census->equalities);
    free(census->value.words);
}

bool jb_is_hot_key(const jb_census *census, const jb_counted_key *key) {
    if (census->matched_keys < 2)
        return false;
    double usual = (double)(census->matched_rows - key->passing_fact_rows) /
                   (double)(census->matched_keys - 1);
    return (double)key->passing_fact_rows > HOT_RATIO * usual + HOT_DEVIATIONS * sqrt(usual);
}
