#include "exec/scale/scaled_tables.h"

#include "exec/scale/numbering.h"
#include "exec/scale/selection.h"
#include "join/packing.h"
#include "source/stored_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SPREAD_STREAM = 2, ORDER_STREAM = 3 };

/* One copy of one of dim's keys, or with no `key`, a miss. */
typedef struct {
    const jb_counted_key *key;
    uint64_t copy;
} key_copy;

typedef struct {
    jb_census *census;
    jb_selection selection;
    jb_numbering numbering;
    jb_permutation order; /* of the new numbers, where dim's own do not ascend */

    /* Of the side at hand. */
    jb_side side;
    jb_stored_rows *table;
    size_t *origins; /* by column of the table, the one that it copies */
    jb_batch out;
    uint64_t sampled_rows; /* of dim, so far */
} scaler;

static jb_cell out_cell(scaler *s, size_t column) {
    const jb_schema *schema = &s->table->source.schema;
    return (jb_cell){schema, &schema->columns[column], &s->out, s->out.rows};
}

static jb_status copy_row(scaler *s, jb_batch *batch, size_t row) {
    const jb_schema *schema = s->census->join->schemas[s->side];
    for (size_t i = 0; i < s->table->source.schema.count; i++)
        JB_TRY(jb_copy_cell((jb_cell){schema, &schema->columns[s->origins[i]], batch, row},
                            out_cell(s, i)));
    return JB_OK;
}

static long double new_number(const scaler *s, key_copy to) {
    if (!to.key)
        return jb_number_of_miss(&s->numbering, jb_hash_key(&s->census->value));
    uint64_t place = to.copy * s->census->real_keys +
                     (to.copy < s->selection.whole_copies ? to.key->ordinal : to.key->place);
    if (!s->census->ascends)
        jb_permute(&s->order, &place, 1);
    return jb_number_of_key(&s->numbering, place);
}

/* Gives the row in hand a copy of the key that the census has in hand. */
static jb_status put_key(scaler *s, key_copy to) {
    const jb_census *census = s->census;
    const jb_column *columns = census->join->schemas[s->side]->columns;
    char room[JB_LONGEST_SUFFIX];
    jb_text suffix = jb_suffix_of_copy(&s->numbering, to.copy, room), none = {"", 0};
    for (size_t i = 0, at = 0; i < census->equality_count; i++) {
        jb_cell cell = out_cell(s, (size_t)(census->equalities[i].columns[s->side] - columns));
        JB_TRY(
            jb_set_cell_from_key(cell, &census->value, &at, i == census->varied ? suffix : none));
        if (i == census->varied && s->numbering.renumbers)
            jb_set_cell_number(cell, new_number(s, to));
    }
    return JB_OK;
}

static jb_status map_fact_key(scaler *s, uint64_t random) {
    jb_census *census = s->census;
    uint64_t number = jb_find_key(census);
    if (number == JB_NO_KEY)
        return put_key(s, (key_copy){0});
    jb_counted_key key = jb_key_number(census, number);
    uint64_t copies = s->selection.whole_copies + key.is_selected;
    if (copies > 0)
        return put_key(
            s, (key_copy){&key, jb_is_hot_key(census, &key) ? 0 : jb_random_below(random, copies)});
    number = jb_heir_of(census, &s->selection, &key, random);
    if (number == JB_NO_KEY)
        return put_key(s, (key_copy){0});
    key = jb_key_number(census, number);
    jb_load_key(census, &key);
    JB_TRY(census->keys.status);
    JB_TRY(census->values.status);
    JB_TRY(census->heirs.status);
    return put_key(s, (key_copy){&key, 0});
}

static jb_status map_fact(void *self, uint64_t first, jb_batch *batch, const jb_row_bits *passing) {
    (void)passing;
    scaler *s = self;
    for (s->out.rows = 0; s->out.rows < batch->rows; s->out.rows++) {
        JB_TRY(copy_row(s, batch, s->out.rows));
        if (jb_read_key(s->census, JB_FACT, batch, s->out.rows))
            JB_TRY(map_fact_key(s, jb_random(SPREAD_STREAM, first + s->out.rows)));
    }
    return jb_write_stored_rows(s->table, first, &s->out);
}

/* Stores what this rank has of one copy of a batch, which starts at row `*at` of the new table.
 * Moves `*at` past it. */
static jb_status copy_dim_batch(scaler *s, uint64_t first, jb_batch *batch, uint64_t copy,
                                uint64_t *at) {
    jb_census *census = s->census;
    jb_slice share = s->table->share;
    uint64_t start = jb_max(*at, share.first);
    s->out.rows = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        jb_counted_key key = jb_key_number(census, jb_paged_word(&census->key_of_row, first + row));
        if (copy == s->selection.whole_copies && !key.is_selected)
            continue;
        if ((*at)++ - share.first >= share.count)
            continue;
        JB_TRY(copy_row(s, batch, row));
        if (jb_read_key(census, JB_DIM, batch, row))
            JB_TRY(put_key(s, (key_copy){&key, copy}));
        s->out.rows++;
    }
    return jb_write_stored_rows(s->table, start, &s->out);
}

static jb_status copy_dim(void *self, uint64_t first, jb_batch *batch, const jb_row_bits *passing) {
    (void)passing;
    scaler *s = self;
    uint64_t rows = s->census->sources[JB_DIM]->rows, whole = s->selection.whole_copies;
    jb_slice share = s->table->share;
    uint64_t end = jb_min(whole, jb_divide_up(share.first + share.count, rows));
    for (uint64_t copy = share.first / rows; copy < end; copy++)
        JB_TRY(copy_dim_batch(s, first, batch, copy, &(uint64_t){copy * rows + first}));
    uint64_t at = whole * rows + s->sampled_rows;
    JB_TRY(copy_dim_batch(s, first, batch, whole, &at));
    s->sampled_rows = at - whole * rows;
    return JB_OK;
}

static jb_condition copy_of(const jb_condition *condition) {
    jb_condition copy = {jb_new(condition->count, sizeof *copy.terms), condition->count,
                         condition->predicate};
    for (size_t i = 0; i < copy.count; i++) {
        copy.terms[i] = condition->terms[i];
        copy.terms[i].left = jb_format("%s", condition->terms[i].left);
        copy.terms[i].right = jb_format("%s", condition->terms[i].right);
    }
    return copy;
}

static bool is_key(const jb_census *census, jb_side side, const jb_column *column) {
    for (size_t i = 0; i < census->equality_count; i++)
        if (census->equalities[i].columns[side] == column)
            return true;
    return false;
}

/* Adds a column for each term of the filter that reads a key, and has the term read that. */
static void keep_filtered_keys(scaler *s, jb_condition *filter, jb_schema *schema) {
    const jb_schema *own = s->census->join->schemas[s->side];
    for (jb_term *term = filter->terms; term < filter->terms + filter->count; term++) {
        const jb_column *column = jb_schema_find(own, term->left);
        if (!is_key(s->census, s->side, column))
            continue;
        while (jb_schema_find(schema, term->left)) {
            char *longer = jb_format("%s'", term->left);
            free(term->left);
            term->left = longer;
        }
        jb_column kept = *column;
        kept.name = term->left;
        s->origins[schema->count] = (size_t)(column - own->columns);
        jb_schema_add(schema, &kept);
    }
}

static jb_schema lay_out(scaler *s, jb_request *request) {
    const jb_census *census = s->census;
    const jb_schema *own = census->join->schemas[s->side];
    jb_column varied = jb_renumbered_column(census, &s->numbering, s->side);
    jb_schema schema = {0};
    for (size_t i = 0; i < own->count; i++) {
        const jb_column *column = &own->columns[i];
        s->origins[i] = i;
        jb_schema_add(&schema, column->name == varied.name ? &varied : column);
        if (census->join->carried[s->side][i])
            jb_words_add(&request->selected[s->side], column->name, strlen(column->name));
    }
    keep_filtered_keys(s, &request->filters[s->side], &schema);
    return schema;
}

static jb_status make_side(scaler *s, jb_side side, jb_scaled_tables *tables) {
    jb_census *census = s->census;
    jb_session *session = census->session;
    const jb_source *origin = census->sources[side];
    jb_column varied = jb_renumbered_column(census, &s->numbering, side);
    if (varied.width > JB_WIDEST_STRING)
        return jb_fail(JB_FAILED, "%s's key '%s' is too wide to take the suffix of a copy",
                       jb_side_names[side], varied.name);
    s->side = side;
    s->origins =
        jb_new(origin->schema.count + tables->request.filters[side].count, sizeof *s->origins);
    s->table = jb_stored_rows_new(session->comm, origin, lay_out(s, &tables->request),
                                  side == JB_DIM ? s->selection.rows : origin->rows,
                                  &session->budget, session->tuning.spill_folder);
    tables->sources[side] = &s->table->source;
    tables->added_bytes[side] = s->numbering.added_bytes[side];

    jb_arena arena = {.budget = &session->budget};
    s->out = jb_batch_take(&arena, &s->table->source.schema, jb_batch_rows(census->join));
    s->out.texts[0] = &s->table->texts.texts;
    jb_status status = arena.status == JB_OK ? jb_reserve_rows(s->table) : arena.status;
    if (status == JB_OK)
        status = jb_visit_rows(census, side, false, side == JB_DIM ? copy_dim : map_fact, s);
    jb_arena_release(&arena);
    free(s->origins);
    return status;
}

jb_status jb_scale_tables(jb_census *census, const jb_request *request, uint64_t wanted_rows,
                          jb_scaled_tables *tables) {
    *tables = (jb_scaled_tables){.request = {.how = request->how,
                                             .on = copy_of(&request->on),
                                             .filters = {copy_of(&request->filters[JB_FACT]),
                                                         copy_of(&request->filters[JB_DIM])}}};
    jb_status status = jb_wake_census(census);
    if (status != JB_OK)
        return jb_rest_census(census, status);
    scaler s = {.census = census, .selection = jb_select_keys(census, wanted_rows)};
    uint64_t keys = s.selection.whole_copies * census->real_keys + s.selection.sampled_keys;
    s.numbering = jb_numbering_for(census, keys,
                                   jb_divide_up(s.selection.rows, census->sources[JB_DIM]->rows));
    s.order = jb_permutation_of(jb_max(keys, 1), ORDER_STREAM);
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++)
        status = make_side(&s, side, tables);
    return jb_rest_census(census, status);
}

jb_status jb_count_scaled_rows(jb_census *census, uint64_t wanted, uint64_t *rows) {
    jb_status status = jb_wake_census(census);
    if (status == JB_OK)
        *rows = jb_select_keys(census, wanted).rows;
    return jb_rest_census(census, status);
}

static size_t added_bytes_at(const jb_census *census, uint64_t rows) {
    uint64_t own = census->sources[JB_DIM]->rows;
    uint64_t keys = (uint64_t)(((unsigned __int128)rows * census->real_keys + own - 1) / own);
    return rows == own
               ? 0
               : jb_numbering_for(census, keys, jb_divide_up(rows, own)).added_bytes[JB_DIM];
}

uint64_t jb_scaled_rows_within(const jb_census *census, uint64_t bytes, double row_bytes) {
    uint64_t low = 1, high = JB_MAX_ROWS;
    while (low < high) {
        uint64_t rows = high - (high - low) / 2;
        if (round((double)rows * (row_bytes + (double)added_bytes_at(census, rows))) <=
            (double)bytes)
            low = rows;
        else
            high = rows - 1;
    }
    return low;
}
