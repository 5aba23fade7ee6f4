/* Each row first gets a key number: those below the count of distinct keys are in dim, and the
 * others are misses. The key style then spells that number, one to one. */
#include "source/generated.h"

#include "base/units.h"
#include "source/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const jb_key_style_names[JB_KEY_STYLES] = {"sparse", "dense", "string"};

enum {
    SHORTEST_STRING_KEY = 12,
    STRING_KEY_BYTES = 24,
    FEWEST_MISSING_KEYS = 1 << 20, /* so that the misses of a tiny dimension are not hot keys */
};

/* Every use of chance has a stream of its own, so that one option does not disturb another. */
enum { DIM_ORDER, POPULARITY, FACT_PICK, FACT_MATCH, SPELLING, FIRST_PAYLOAD };

static uint64_t stream_for(const jb_data_spec *spec, uint64_t purpose) {
    return jb_random(jb_scramble(spec->seed), purpose);
}

jb_status jb_check_data_spec(const jb_data_spec *spec) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        if (spec->rows[side] > JB_MAX_ROWS)
            return jb_fail(JB_USAGE, "%s asks for %s rows; the limit is %s",
                           side == JB_FACT ? "--fact-rows" : "--dim-rows or --dim-size",
                           jb_count_text(spec->rows[side]).text, jb_count_text(JB_MAX_ROWS).text);
        if (spec->payload_columns[side] >= JB_MAX_COLUMNS)
            return jb_fail(JB_USAGE, "--%s-columns must be at most %d", jb_side_names[side],
                           JB_MAX_COLUMNS - 1);
    }
    if (!isfinite(spec->zipf) || spec->zipf < 0)
        return jb_fail(JB_USAGE, "--zipf must be 0 or more, not %g", spec->zipf);
    if (!(spec->match_rate >= 0 && spec->match_rate <= 1))
        return jb_fail(JB_USAGE, "--match-rate must be from 0 to 1, not %g", spec->match_rate);
    if (spec->dim_duplicates == 0)
        return jb_fail(JB_USAGE, "--dim-duplicates must be 1 or more");
    return JB_OK;
}

static size_t key_bytes(const jb_data_spec *spec) {
    return spec->keys == JB_STRING_KEYS ? STRING_KEY_BYTES : sizeof(int64_t);
}

uint64_t jb_generated_row_bytes(const jb_data_spec *spec, jb_side side) {
    return key_bytes(spec) + spec->payload_columns[side] * sizeof(int64_t);
}

static void number_dim_keys(const jb_data_spec *spec, uint64_t first, size_t count,
                            uint64_t *numbers) {
    jb_permutation order = jb_permutation_of(spec->rows[JB_DIM], stream_for(spec, DIM_ORDER));
    for (size_t i = 0; i < count; i++)
        numbers[i] = first + i;
    jb_permute(&order, numbers, count);
    for (size_t i = 0; spec->dim_duplicates > 1 && i < count; i++)
        numbers[i] /= spec->dim_duplicates;
}

static void pick_dim_keys(const jb_data_spec *spec, uint64_t distinct, uint64_t first, size_t count,
                          uint64_t *numbers) {
    uint64_t picks = stream_for(spec, FACT_PICK);
    if (spec->zipf == 0) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = jb_random_below(jb_random(picks, first + i), distinct);
        return;
    }
    jb_zipf zipf = jb_zipf_of(distinct, spec->zipf);
    for (size_t i = 0; i < count; i++)
        numbers[i] = jb_zipf_draw(&zipf, jb_random(picks, first + i));
    jb_permutation popularity = jb_permutation_of(distinct, stream_for(spec, POPULARITY));
    jb_permute(&popularity, numbers, count);
}

static void number_fact_keys(const jb_data_spec *spec, uint64_t first, size_t count,
                             uint64_t *numbers) {
    uint64_t distinct = jb_divide_up(spec->rows[JB_DIM], spec->dim_duplicates);
    double match_rate = distinct > 0 ? spec->match_rate : 0;
    if (match_rate > 0)
        pick_dim_keys(spec, distinct, first, count, numbers);
    if (match_rate == 1)
        return;
    uint64_t matches = stream_for(spec, FACT_MATCH), picks = stream_for(spec, FACT_PICK);
    uint64_t missing = jb_max(distinct, FEWEST_MISSING_KEYS);
    for (size_t i = 0; i < count; i++)
        if (jb_random_fraction(jb_random(matches, first + i)) >= match_rate)
            numbers[i] = distinct + jb_random_below(jb_random(picks, first + i), missing);
}

/* A lane of text: `length` characters, each spelling 6 of the low `bits`, then zero bytes. */
static inline uint64_t spell_lane(uint64_t bits, uint64_t length) {
    static const unsigned char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    uint64_t lane = 0;
    for (unsigned i = 0; i < 8; i++)
        lane |= (uint64_t)alphabet[(bits >> 6 * i) % 64] << 8 * i;
    return lane & (uint64_t)(((unsigned __int128)1 << 8 * length) - 1);
}

/* The first 11 characters hold all 64 bits of `identity`, which keeps the keys distinct. */
static void spell_strings(uint64_t spelling, jb_batch *batch) {
    uint64_t *head = batch->lanes[0], *middle = batch->lanes[1], *tail = batch->lanes[2];
    for (size_t i = 0, rows = batch->rows; i < rows; i++) {
        uint64_t identity = jb_random(spelling, head[i]), filler = jb_random(identity, 0);
        uint64_t length = SHORTEST_STRING_KEY +
                          jb_random_below(filler, STRING_KEY_BYTES - SHORTEST_STRING_KEY + 1);
        head[i] = spell_lane(identity, 8);
        middle[i] = spell_lane(identity >> 48 | filler << 16, jb_min(length - 8, 8));
        tail[i] = spell_lane(jb_random(identity, 1), jb_max(length, 16) - 16);
    }
}

/* Replaces the key numbers in the first lane with keys. */
static void spell_keys(const jb_data_spec *spec, jb_batch *batch) {
    uint64_t spelling = stream_for(spec, SPELLING), *keys = batch->lanes[0];
    if (spec->keys == JB_STRING_KEYS)
        spell_strings(spelling, batch);
    else
        for (size_t i = 0, rows = batch->rows; i < rows; i++)
            keys[i] = spec->keys == JB_DENSE_KEYS ? keys[i] + 1 : jb_random(spelling, keys[i]);
}

typedef struct {
    jb_source source;
    jb_data_spec spec;
    jb_side side;
    jb_words names;  /* of all columns, of which the key is number 0 */
    size_t *numbers; /* of the chosen ones */
} generated_table;

static bool has_column(const jb_source *source, const char *name) {
    return jb_words_contain(&((const generated_table *)source)->names, name);
}

static void choose_column(generated_table *table, size_t number) {
    bool is_text = number == 0 && table->spec.keys == JB_STRING_KEYS;
    table->numbers[table->source.schema.count] = number;
    jb_schema_add(&table->source.schema,
                  &(jb_column){.name = table->names.items[number],
                               .kind = is_text ? JB_STRING : JB_SIGNED,
                               .width = is_text ? STRING_KEY_BYTES : sizeof(int64_t)});
}

static jb_status choose(jb_source *source, const jb_words *names, jb_column_choice choice) {
    generated_table *table = (generated_table *)source;
    const jb_words *all = &table->names;
    for (size_t i = 0; names && i < names->count; i++)
        if (!has_column(source, names->items[i]))
            return jb_fail_for_column(source, names->items[i], (const char *const *)all->items,
                                      all->count);
    for (size_t i = 0; i < all->count; i++)
        if (choice != JB_NAMED_COLUMNS || (names && jb_words_contain(names, all->items[i])))
            choose_column(table, i);
    return JB_OK;
}

static jb_status read_rows(jb_source *source, uint64_t first, jb_batch *batch) {
    const generated_table *table = (const generated_table *)source;
    const jb_data_spec *spec = &table->spec;
    for (size_t i = 0; i < source->schema.count; i++) {
        uint64_t *values = batch->lanes[source->schema.columns[i].first_lane];
        if (table->numbers[i] == 0) {
            (table->side == JB_FACT ? number_fact_keys : number_dim_keys)(spec, first, batch->rows,
                                                                          values);
            spell_keys(spec, batch);
            continue;
        }
        uint64_t stream =
            stream_for(spec, FIRST_PAYLOAD + (table->numbers[i] - 1) * JB_SIDES + table->side);
        for (size_t row = 0, rows = batch->rows; row < rows; row++)
            values[row] = jb_random(stream, first + row);
    }
    return JB_OK;
}

static void close_table(jb_source *source) {
    generated_table *table = (generated_table *)source;
    jb_schema_free(&source->schema);
    jb_words_free(&table->names);
    free(table->numbers);
    free(table);
}

jb_source *jb_generated_source(const jb_data_spec *spec, jb_side side) {
    static const jb_source_functions functions = {has_column, choose,    NULL,
                                                  NULL,       read_rows, close_table};
    static const jb_words no_files = {0};
    generated_table *table = jb_new(1, sizeof *table);
    *table = (generated_table){.source = {.does = &functions,
                                          .name = "generated",
                                          .rows = spec->rows[side],
                                          .is_slow_to_read = side == JB_FACT && spec->zipf > 0,
                                          .files = &no_files},
                               .spec = *spec,
                               .side = side,
                               .numbers = jb_new(1 + spec->payload_columns[side], sizeof(size_t))};
    jb_words_add(&table->names, "key", strlen("key"));
    for (size_t i = 1; i <= spec->payload_columns[side]; i++) {
        char *name = jb_format("%c%zu", jb_side_names[side][0], i);
        jb_words_add(&table->names, name, strlen(name));
        free(name);
    }
    return &table->source;
}

jb_source *jb_generated_columns(const jb_data_spec *spec, jb_side side, bool key, bool payload) {
    generated_table *table = (generated_table *)jb_generated_source(spec, side);
    for (size_t i = !key; i < (payload ? table->names.count : 1); i++)
        choose_column(table, i);
    return &table->source;
}

bool jb_same_fact_payload(const jb_data_spec *a, const jb_data_spec *b) {
    return a->seed == b->seed && a->rows[JB_FACT] == b->rows[JB_FACT] &&
           a->payload_columns[JB_FACT] == b->payload_columns[JB_FACT];
}
