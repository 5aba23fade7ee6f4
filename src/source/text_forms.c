#include "source/text_forms.h"

#include "base/numbers.h"
#include "comm/collectives.h"

#include <stdlib.h>

/* Measuring a column of a fixed width takes a pass over it, which narrow ones cannot repay. */
enum { WIDEST_UNMEASURED = 64 };

/* A string column of any of the sources. */
typedef struct {
    size_t source, column;
    size_t leader; /* another of the columns that it must equal, or itself */
    bool is_measured;
    jb_length_tally own; /* of this rank's rows */
} text_column;

typedef struct {
    jb_source *const *sources;
    text_column *columns;
    jb_length_tally *tallies; /* by column, over all ranks */
    size_t count;
} survey;

static const jb_column *described(const survey *s, size_t index) {
    return &s->sources[s->columns[index].source]->schema.columns[s->columns[index].column];
}

static jb_status measure_source(survey *s, size_t number, jb_slice slice, jb_status status) {
    jb_source *source = s->sources[number];
    for (size_t i = 0; source->does->measure && i < source->schema.count; i++) {
        const jb_column *column = &source->schema.columns[i];
        if (column->kind != JB_STRING)
            continue;
        s->columns = jb_resize(s->columns, s->count + 1, sizeof *s->columns);
        text_column *text = &s->columns[s->count];
        *text = (text_column){.source = number,
                              .column = i,
                              .leader = s->count++,
                              .is_measured =
                                  column->variable_length || column->longest > WIDEST_UNMEASURED};
        if (!text->is_measured) {
            jb_tally_length(&text->own, column->longest, slice.count);
            text->own.with_zero_bytes = slice.count;
        } else if (status == JB_OK) {
            status = source->does->measure(source, i, slice, &text->own);
        }
    }
    return status;
}

static void add_up(const jb_comm *comm, survey *s) {
    int64_t *longest = jb_new(s->count, sizeof *longest);
    s->tallies = jb_new(s->count, sizeof *s->tallies);
    for (size_t i = 0; i < s->count; i++) {
        s->tallies[i] = s->columns[i].own;
        longest[i] = (int64_t)s->tallies[i].longest;
    }
    jb_comm_sums(comm, (uint64_t *)s->tallies, s->count * sizeof *s->tallies / sizeof(uint64_t));
    jb_comm_maxima(comm, longest, s->count);
    for (size_t i = 0; i < s->count; i++)
        s->tallies[i].longest = (uint64_t)longest[i];
    free(longest);
}

static size_t leader_of(const survey *s, size_t index) {
    while (s->columns[index].leader != index)
        index = s->columns[index].leader;
    return index;
}

static void tie(survey *s, const jb_equal_columns *equality) {
    size_t leaders[2] = {s->count, s->count};
    for (size_t end = 0; end < 2; end++) {
        const jb_column *column =
            jb_schema_find(&s->sources[equality->sources[end]]->schema, equality->names[end]);
        for (size_t i = 0; i < s->count; i++)
            leaders[end] = described(s, i) == column ? leader_of(s, i) : leaders[end];
    }
    if (leaders[0] < s->count && leaders[1] < s->count)
        s->columns[leaders[0]].leader = leaders[1];
}

/* For a column and all that it must equal. */
static size_t overflow_width(const survey *s, size_t index) {
    jb_length_tally all = {0};
    bool any_measured = false;
    for (size_t i = 0, leader = leader_of(s, index); i < s->count; i++) {
        if (leader_of(s, i) == leader) {
            jb_merge_tallies(&all, &s->tallies[i]);
            any_measured |= s->columns[i].is_measured;
        }
    }
    return any_measured ? jb_overflow_width(&all) : 0;
}

/* Collective. */
static jb_status lay_out(const jb_comm *comm, const survey *s, size_t number) {
    jb_source *source = s->sources[number];
    int64_t own_long[2] = {0, 0};
    for (size_t i = 0; i < s->count; i++) {
        if (s->columns[i].source != number)
            continue;
        size_t width = overflow_width(s, i);
        jb_apply_text_form(&s->tallies[i], width, &source->schema.columns[s->columns[i].column]);
        jb_long_values own = jb_long_values_at(&s->columns[i].own, width);
        own_long[0] += (int64_t)own.count;
        own_long[1] += (int64_t)own.bytes;
    }
    jb_schema old = source->schema;
    source->schema = (jb_schema){0};
    for (size_t i = 0; i < old.count; i++)
        jb_schema_add(&source->schema, &old.columns[i]);
    jb_schema_free(&old);
    jb_status status = jb_agree_on_maxima(comm, source->does->check_schema(source), own_long,
                                          JB_COUNT_OF(own_long));
    source->most_long = (jb_long_values){(uint64_t)own_long[0], (uint64_t)own_long[1]};
    return status;
}

jb_status jb_choose_text_forms(const jb_comm *comm, jb_source *const *sources, const uint64_t *rows,
                               size_t count, const jb_equal_columns *equalities,
                               size_t equality_count) {
    survey s = {.sources = sources};
    jb_status status = JB_OK;
    for (size_t i = 0; i < count; i++)
        status = measure_source(&s, i, jb_slice_of(comm, rows[i]), status);
    if (s.count == 0)
        return JB_OK;
    status = jb_agree(comm, status);
    add_up(comm, &s);
    for (size_t i = 0; i < equality_count; i++)
        tie(&s, &equalities[i]);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        status = sources[i]->does->measure ? lay_out(comm, &s, i) : JB_OK;
    free(s.tallies);
    free(s.columns);
    return status;
}
