/* Each column is a function of the row's index (ssb_columns.h), so a source calls those of the
 * chosen columns alone. The sizes are those of the specification's third revision. */
#include "source/ssb.h"

#include "source/ssb_columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const jb_ssb_table_names[JB_SSB_TABLES] = {"lineorder", "customer", "supplier", "part",
                                                       "date"};
static const jb_ssb_column *const table_columns[JB_SSB_TABLES] = {
    jb_ssb_lineorder, jb_ssb_customer, jb_ssb_supplier, jb_ssb_part, jb_ssb_date};

/* At scale 1. */
enum { ORDERS = 1500000, CUSTOMERS = 30000, SUPPLIERS = 2000, PARTS = 200000 };
enum { MOST_COLUMNS = 17, SPELT_ROWS = 256 };
static const double least_scale = 0.001, most_scale = 50000;

jb_status jb_check_ssb_spec(const jb_ssb_spec *spec) {
    if (spec->scale >= least_scale && spec->scale <= most_scale)
        return JB_OK;
    return jb_fail(JB_USAGE, "--scale must be from %g to %g, not %g", least_scale, most_scale,
                   spec->scale);
}

static uint64_t scaled(double rows, double scale) {
    return (uint64_t)llround(rows * scale);
}

static void count_rows(double scale, uint64_t rows[JB_SSB_TABLES]) {
    rows[JB_SSB_LINEORDER] = scaled(ORDERS / 2.0, scale) * JB_SSB_PAIR_ROWS;
    rows[JB_SSB_CUSTOMER] = scaled(CUSTOMERS, scale);
    rows[JB_SSB_SUPPLIER] = scaled(SUPPLIERS, scale);
    rows[JB_SSB_PART] = scaled(PARTS, scale < 1 ? scale : 1 + ilogb(scale));
    rows[JB_SSB_DATE] = JB_SSB_DAYS;
}

typedef struct {
    jb_source source;
    jb_ssb_maker maker;
    jb_words names;
    const jb_ssb_column *columns, *chosen[MOST_COLUMNS];
} ssb_source;

static bool has_column(const jb_source *source, const char *name) {
    return jb_words_contain(&((const ssb_source *)source)->names, name);
}

static size_t column_width(const jb_ssb_maker *maker, const jb_ssb_column *column) {
    if (column->spell)
        return column->text_bytes;
    bool is_wide = column->may_pass_32_bits &&
                   column->number(maker, maker->rows[JB_SSB_LINEORDER] - 1) > INT32_MAX;
    return is_wide ? sizeof(int64_t) : sizeof(int32_t);
}

static jb_status choose(jb_source *source, const jb_words *names, jb_column_choice choice) {
    ssb_source *table = (ssb_source *)source;
    const jb_words *all = &table->names;
    for (size_t i = 0; names && i < names->count; i++)
        if (!has_column(source, names->items[i]))
            return jb_fail_for_column(source, names->items[i], (const char *const *)all->items,
                                      all->count);
    for (size_t i = 0; i < all->count; i++) {
        if (choice == JB_NAMED_COLUMNS && !(names && jb_words_contain(names, all->items[i])))
            continue;
        const jb_ssb_column *column = &table->columns[i];
        table->chosen[source->schema.count] = column;
        jb_schema_add(&source->schema, &(jb_column){.name = all->items[i],
                                                    .kind = column->spell ? JB_STRING : JB_SIGNED,
                                                    .width = column_width(&table->maker, column)});
    }
    return JB_OK;
}

static void fill_numbers(const ssb_source *table, size_t index, uint64_t first, jb_batch *batch) {
    const jb_column *column = &table->source.schema.columns[index];
    void *lane = batch->lanes[column->first_lane];
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t value = table->chosen[index]->number(&table->maker, first + row);
        if (column->width == sizeof(uint32_t))
            ((uint32_t *)lane)[row] = (uint32_t)value;
        else
            ((uint64_t *)lane)[row] = value;
    }
}

static void fill_texts(const ssb_source *table, size_t index, uint64_t first, jb_batch *batch) {
    const jb_schema *schema = &table->source.schema;
    const jb_column *column = &schema->columns[index];
    char texts[SPELT_ROWS * JB_SSB_TEXT_ROOM];
    for (size_t done = 0; done < batch->rows; done += SPELT_ROWS) {
        size_t count = jb_min(SPELT_ROWS, batch->rows - done);
        memset(texts, 0, count * column->width);
        /* The zero that ends a full text is overwritten by the next text. */
        for (size_t i = 0; i < count; i++)
            table->chosen[index]->spell(&table->maker, first + done + i, texts + i * column->width);
        jb_batch_put_values(schema, column, texts, done, count, batch);
    }
}

static jb_status read_rows(jb_source *source, uint64_t first, jb_batch *batch) {
    const ssb_source *table = (const ssb_source *)source;
    for (size_t i = 0; i < source->schema.count; i++)
        (table->chosen[i]->spell ? fill_texts : fill_numbers)(table, i, first, batch);
    return JB_OK;
}

static void close_table(jb_source *source) {
    jb_schema_free(&source->schema);
    jb_words_free(&((ssb_source *)source)->names);
    free(source);
}

jb_source *jb_ssb_source(const jb_ssb_spec *spec, jb_ssb_table table) {
    static const jb_source_functions functions = {
        .has_column = has_column, .choose = choose, .read = read_rows, .close = close_table};
    static const jb_words no_files = {0};
    ssb_source *self = jb_new(1, sizeof *self);
    count_rows(spec->scale, self->maker.rows);
    for (unsigned chance = 0; chance < JB_SSB_MOST_CHANCES; chance++)
        self->maker.streams[chance] =
            jb_random(jb_scramble(spec->seed), table * JB_SSB_MOST_CHANCES + chance);
    if (table == JB_SSB_LINEORDER || table == JB_SSB_DATE)
        jb_ssb_list_date_keys(self->maker.date_keys);
    self->columns = table_columns[table];
    for (const jb_ssb_column *column = self->columns; column->name; column++)
        jb_words_add(&self->names, column->name, strlen(column->name));
    self->source = (jb_source){.does = &functions,
                               .name = jb_ssb_table_names[table],
                               .rows = self->maker.rows[table],
                               .is_slow_to_read = true,
                               .files = &no_files};
    return &self->source;
}
