/* Each row first gets a key number: those below the count of distinct keys are in dim, and the
 * others are misses. The key style then spells that number, one to one. */
#include "source/generator.h"

#include "base/units.h"
#include "source/hdf5/writer.h"
#include "source/random.h"

#include <math.h>
#include <stdlib.h>

const char *const jb_key_style_names[JB_KEY_STYLES] = {"sparse", "dense", "string"};

enum {
    SHORTEST_STRING_KEY = 12,
    STRING_KEY_BYTES = 24,
    FEWEST_MISSING_KEYS = 1 << 20, /* so that the misses of a tiny dimension are not hot keys */
    BATCH_BYTES = 1 << 20,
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

void jb_generated_schema(const jb_data_spec *spec, jb_side side, jb_schema *schema) {
    *schema = (jb_schema){0};
    jb_kind key_kind = spec->keys == JB_STRING_KEYS ? JB_STRING : JB_SIGNED;
    jb_schema_add(schema, &(jb_column){.name = "key", .kind = key_kind, .width = key_bytes(spec)});
    for (size_t i = 1; i <= spec->payload_columns[side]; i++) {
        char *name = jb_format("%c%zu", jb_side_names[side][0], i);
        jb_schema_add(schema,
                      &(jb_column){.name = name, .kind = JB_SIGNED, .width = sizeof(int64_t)});
        free(name);
    }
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

void jb_generate_rows(const jb_data_spec *spec, jb_side side, uint64_t first, jb_batch *batch) {
    size_t rows = batch->rows, key_lanes = key_bytes(spec) / 8;
    if (side == JB_FACT)
        number_fact_keys(spec, first, rows, batch->lanes[0]);
    else
        number_dim_keys(spec, first, rows, batch->lanes[0]);
    spell_keys(spec, batch);
    for (size_t column = 0; column < spec->payload_columns[side]; column++) {
        uint64_t stream = stream_for(spec, FIRST_PAYLOAD + column * JB_SIDES + side);
        uint64_t *values = batch->lanes[key_lanes + column];
        for (size_t i = 0; i < rows; i++)
            values[i] = jb_random(stream, first + i);
    }
}

static uint64_t slice_start(const jb_comm *comm, uint64_t rows, int rank) {
    return jb_share_start(rows, (uint64_t)rank, (uint64_t)comm->size);
}

static jb_status write_slice(const jb_data_spec *spec, jb_side side, uint64_t first,
                             const jb_written_table *table, jb_sink sink) {
    jb_budget budget = {.limit = UINT64_MAX};
    jb_arena arena = {.budget = &budget};
    size_t capacity = BATCH_BYTES / jb_generated_row_bytes(spec, side);
    jb_batch batch = jb_batch_take(&arena, table->schema, capacity);
    jb_status status = arena.status;
    for (uint64_t done = 0; status == JB_OK && done < table->local_rows; done += batch.rows) {
        batch.rows = jb_min(capacity, table->local_rows - done);
        jb_generate_rows(spec, side, first + done, &batch);
        status = sink.consume(sink.self, &batch);
    }
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
    return status;
}

jb_status jb_generate_file(const jb_comm *comm, const jb_data_spec *spec, const char *path,
                           bool force) {
    static const char *const groups[JB_SIDES] = {"/fact", "/dim"};
    JB_TRY(jb_check_data_spec(spec));
    JB_TRY(jb_writer_check(comm, path, force, NULL));

    jb_schema schemas[JB_SIDES];
    jb_written_table tables[JB_SIDES];
    uint64_t first[JB_SIDES];
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_generated_schema(spec, side, &schemas[side]);
        first[side] = slice_start(comm, spec->rows[side], comm->rank);
        tables[side] = (jb_written_table){
            .group = groups[side],
            .schema = &schemas[side],
            .local_rows = slice_start(comm, spec->rows[side], comm->rank + 1) - first[side]};
    }
    jb_writer *writer = NULL;
    jb_status status = jb_writer_open(comm, path, force, tables, JB_SIDES, &writer);
    if (status == JB_OK) {
        for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++)
            status =
                write_slice(spec, side, first[side], &tables[side], jb_writer_sink(writer, side));
        status = jb_writer_close(writer, status);
    }
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        jb_schema_free(&schemas[side]);
    return status;
}
