#include "source/hdf5/table.h"

#include "base/numbers.h"
#include "base/units.h"
#include "comm/collectives.h"
#include "source/hdf5/damage.h"
#include "source/hdf5/dimensions.h"
#include "source/hdf5/file_layout.h"
#include "source/hdf5/objects.h"
#include "source/hdf5/reader.h"
#include "source/hdf5/shared_reads.h"
#include "source/hdf5/storage.h"
#include "source/hdf5/stored_column.h"
#include "source/hdf5/table_name.h"
#include "source/hdf5/text_lengths.h"
#include "source/hdf5/variable_strings.h"

#include <stdlib.h>
#include <string.h>

/* Gzip packs at best 1,032 bytes into one. A large table that claims far more is hollow. */
enum { SMALLEST_CHECKED_CLAIM = 256 * 1024 * 1024, BEST_COMPRESSION = 16 * 1024 };

typedef struct {
    jb_source source;
    const jb_comm *comm;
    char *file_name, *path;
    char *name;   /* for messages */
    char *option; /* that selects this table's columns; or NULL */
    const jb_file_layout *layout;
    jb_listing listing;
    const jb_stored_column **chosen; /* by column of the schema */
    jb_reader *reader;               /* NULL until the first read */
} table_file;

static char *list_words(const jb_words *words) {
    return jb_list_words((const char *const *)words->items, words->count);
}

/* Adds to the message what the user could have named instead. */
static jb_status fail_listing_tables(const table_file *file) {
    char *cause = jb_format("%s", jb_message());
    jb_words tables = {0};
    jb_find_tables(file->listing.file.handle, &tables);
    char *list = list_words(&tables);
    const char *nearest =
        jb_nearest_word(file->path, (const char *const *)tables.items, tables.count);
    if (tables.count)
        jb_set_message("%s; name one of its tables, as in %s:%s. They are %s", cause,
                       file->file_name, nearest ? nearest : tables.items[0], list);
    else
        jb_set_message("%s, and the file holds no table: no group of 1-D datasets, compound "
                       "dataset, pandas frame or Vaex table",
                       cause);
    free(list);
    jb_words_free(&tables);
    free(cause);
    return JB_FAILED;
}

/* A file that has one table needs no path to it. */
static bool move_to_only_table(table_file *file) {
    jb_words tables = {0};
    bool moves = strcmp(file->path, "/") == 0 &&
                 jb_find_tables(file->listing.file.handle, &tables) && tables.count == 1 &&
                 strcmp(tables.items[0], "/") != 0;
    if (moves) {
        free(file->path);
        file->source.path = file->path = jb_format("%s", tables.items[0]);
        file->listing.count = 0;
    }
    jb_words_free(&tables);
    return moves;
}

static jb_status list_columns(table_file *file) {
    jb_listing *listing = &file->listing;
    jb_object_kind kind = jb_kind_of(listing, file->path);
    if (kind == JB_UNOPENABLE)
        return jb_fail(JB_FAILED, "cannot read %s: %s", file->name, jb_message());
    file->layout = jb_find_layout(listing, file->path, kind);
    if (file->layout && file->layout->list_columns(listing, file->path) != JB_OK)
        return jb_fail(JB_FAILED, "cannot read %s: %s", file->name, jb_message());
    if (jb_has_columns(listing))
        return JB_OK;
    if (move_to_only_table(file))
        return list_columns(file);
    if (file->layout)
        jb_set_message("%s has no columns in %s", file->file_name,
                       strcmp(file->path, "/") ? file->path : "its root");
    else
        jb_set_message("%s has no table %s%s", file->file_name, file->path,
                       kind == JB_DATASET ? ", which is a single dataset" : "");
    return fail_listing_tables(file);
}

static jb_status count_rows(table_file *file, const char *dimension) {
    const jb_stored_column *first = NULL;
    for (size_t i = 0; i < file->listing.count; i++) {
        const jb_stored_column *column = &file->listing.columns[i];
        if (column->standing != JB_READABLE || !jb_lies_along(column, dimension))
            continue;
        first = first ? first : column;
        if (column->rows != first->rows)
            return jb_fail(JB_FAILED,
                           "the columns of %s differ in length: '%s' has %s rows and '%s' has %s; "
                           "put columns of one length in a group of their own",
                           file->name, first->name, jb_count_text(first->rows).text, column->name,
                           jb_count_text(column->rows).text);
    }
    file->source.rows = first ? first->rows : 0;
    if (file->source.rows > JB_MAX_ROWS)
        return jb_fail(JB_FAILED, "%s claims %s rows, and the limit is %s", file->name,
                       jb_count_text(file->source.rows).text, jb_count_text(JB_MAX_ROWS).text);
    return JB_OK;
}

static void close_table(jb_source *source) {
    table_file *file = (table_file *)source;
    jb_blame_crashes_on(file->name);
    jb_reader_close(file->reader);
    jb_schema_free(&file->source.schema);
    jb_listing_free(&file->listing);
    jb_hdf5_close(file->listing.file.handle);
    jb_blame_crashes_on(NULL);
    jb_words_free(&source->unreadable);
    jb_words_free(&source->why_unreadable);
    free(file->chosen);
    free(file->option);
    free(file->name);
    free(file->path);
    free(file->file_name);
    free(file);
}

static jb_status refuse_column(const table_file *file, const jb_stored_column *column,
                               const char *reason) {
    const char *option = file->option;
    const char *import = !file->layout->importable ? ""
                         : option                  ? ", or convert the table with joinbench-import"
                                                   : "; convert the table with joinbench-import";
    return jb_fail(JB_FAILED, "cannot read column '%s' of %s: %s%s%s%s", column->name, file->name,
                   reason, option ? "; if it is not needed, list the others in " : "",
                   option ? option : "", import);
}

static jb_status fail_listing_columns(const table_file *file, const char *name) {
    const char **names = jb_new(file->listing.count, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < file->listing.count; i++)
        if (file->listing.columns[i].standing != JB_NOT_A_COLUMN)
            names[count++] = file->listing.columns[i].name;
    jb_status status = jb_fail_for_column(&file->source, name, names, count);
    free(names);
    return status;
}

static const jb_stored_column *find_column(const table_file *file, const char *name) {
    for (size_t i = 0; i < file->listing.count; i++)
        if (strcmp(file->listing.columns[i].name, name) == 0)
            return &file->listing.columns[i];
    return NULL;
}

static bool has_column(const jb_source *source, const char *name) {
    return find_column((const table_file *)source, name) != NULL;
}

static jb_status check_exists(const table_file *file, const char *name) {
    const jb_stored_column *column = find_column(file, name);
    if (!column)
        return fail_listing_columns(file, name);
    if (column->standing != JB_NOT_A_COLUMN)
        return JB_OK;
    return jb_fail(JB_FAILED, "'%s' in %s is %s, not a column with one value in each row", name,
                   file->name, column->reason);
}

static jb_status refuse_as_too_wide(const table_file *file, const char *limit) {
    return jb_fail(JB_FAILED, "the columns used from %s pass the limit of %s%s%s", file->name,
                   limit, file->option ? "; name fewer with " : "",
                   file->option ? file->option : "");
}

static jb_status check_row_bytes(const table_file *file) {
    _Static_assert(JB_MAX_ROW_BYTES == JB_MIB, "the message names the limit");
    return jb_schema_row_bytes(&file->source.schema) > JB_MAX_ROW_BYTES
               ? refuse_as_too_wide(file, "1 MiB a row")
               : JB_OK;
}

/* Counts the datasets' storage only until there is enough, since that takes a walk of each. */
static jb_status check_not_hollow(const table_file *file) {
    uint64_t claimed = file->source.rows * jb_schema_row_bytes(&file->source.schema), stored = 0;
    if (claimed < SMALLEST_CHECKED_CLAIM)
        return JB_OK;
    for (jb_dataset *dataset = file->listing.file.datasets; dataset; dataset = dataset->next) {
        if (dataset->inspected)
            stored += jb_dataset_stored_bytes(dataset);
        if (stored >= claimed / BEST_COMPRESSION)
            return JB_OK;
    }
    return jb_fail(JB_FAILED,
                   "%s claims %s rows (%s) but stores only %s of them; it is damaged, or its rows "
                   "were never written",
                   file->name, jb_count_text(file->source.rows).text, jb_size_text(claimed).text,
                   jb_size_text(stored).text);
}

static jb_status check_readable(const table_file *file, const jb_stored_column *column) {
    if (column->standing != JB_READABLE)
        return jb_fail(JB_FAILED, "%s", column->reason);
    if (jb_schema_find(&file->source.schema, column->name))
        return jb_fail(JB_FAILED, "another column has the same name");
    return jb_inspect_column(column);
}

static jb_status choose_column(table_file *file, const jb_stored_column *column, bool required,
                               jb_words *skipped) {
    if (check_readable(file, column) != JB_OK) {
        if (required)
            return refuse_column(file, column, jb_message());
        char *entry = jb_format("'%s' (%s)", column->name, jb_message());
        jb_words_add(skipped, entry, strlen(entry));
        free(entry);
        return JB_OK;
    }
    _Static_assert(JB_MAX_COLUMNS == 4096, "the message names the limit");
    if (file->source.schema.count == JB_MAX_COLUMNS)
        return refuse_as_too_wide(file, "4,096 columns");
    file->chosen[file->source.schema.count] = column;
    jb_add_to_schema(&file->source.schema, column);
    return JB_OK;
}

/* How a column is stored is not looked into, so a fault there shows only if it is used. */
static void describe_column(table_file *file, const jb_stored_column *column) {
    jb_source *source = &file->source;
    if (column->standing == JB_READABLE && !jb_schema_find(&source->schema, column->name)) {
        jb_add_to_schema(&source->schema, column);
    } else if (column->standing == JB_UNREADABLE) {
        jb_words_add(&source->unreadable, column->name, strlen(column->name));
        jb_words_add(&source->why_unreadable, column->reason, strlen(column->reason));
    }
}

static bool is_slow_to_read(const table_file *file) {
    bool is_slow = false;
    for (jb_dataset *dataset = file->listing.file.datasets; dataset; dataset = dataset->next)
        is_slow |= dataset->cache_bytes > 0;
    for (size_t i = 0; i < file->source.schema.count; i++)
        is_slow |= jb_is_variable_string(file->chosen[i]);
    return is_slow;
}

typedef struct {
    table_file *file;
    const jb_words *names;
    jb_column_choice choice;
} selection;

static jb_status inspect_selection(void *self) {
    table_file *file = ((selection *)self)->file;
    const jb_words *names = ((selection *)self)->names;
    jb_column_choice choice = ((selection *)self)->choice;
    for (size_t i = 0; names && i < names->count; i++)
        JB_TRY(check_exists(file, names->items[i]));
    const char *dimension = NULL;
    JB_TRY(jb_keep_one_dimension(&file->listing, file->name, names, &dimension));
    JB_TRY(count_rows(file, dimension));
    if (choice == JB_DESCRIBED_COLUMNS) {
        for (size_t i = 0; i < file->listing.count; i++)
            describe_column(file, &file->listing.columns[i]);
        return JB_OK;
    }
    file->chosen = jb_new(file->listing.count, sizeof(const jb_stored_column *));
    jb_words skipped = {0};
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < file->listing.count; i++) {
        const jb_stored_column *column = &file->listing.columns[i];
        bool named = names && jb_words_contain(names, column->name);
        bool required = named || (choice == JB_ALL_COLUMNS && column->standing != JB_NOT_A_COLUMN);
        if (named || choice != JB_NAMED_COLUMNS)
            status = choose_column(file, column, required, &skipped);
    }
    if (status == JB_OK)
        status = check_row_bytes(file);
    if (status == JB_OK && skipped.count) {
        char *list = list_words(&skipped);
        jb_notice("skipping in %s: %s", file->name, list);
        free(list);
    }
    jb_words_free(&skipped);
    file->source.is_slow_to_read = is_slow_to_read(file);
    return status;
}

static jb_status choose(jb_source *source, const jb_words *names, jb_column_choice choice) {
    table_file *file = (table_file *)source;
    jb_blame_crashes_on(file->name);
    jb_status status =
        jb_walk_together(file->comm, inspect_selection, &(selection){file, names, choice});
    if (status == JB_OK && choice != JB_DESCRIBED_COLUMNS)
        status = jb_agree(file->comm, file->comm->rank == 0 ? check_not_hollow(file) : JB_OK);
    jb_blame_crashes_on(NULL);
    return status;
}

static jb_status measure(jb_source *source, size_t column, jb_slice rows, jb_length_tally *tally) {
    const table_file *file = (const table_file *)source;
    jb_blame_crashes_on(file->name);
    jb_status status = jb_tally_strings(file->chosen[column], rows, tally);
    jb_blame_crashes_on(NULL);
    return status == JB_OK ? JB_OK : refuse_column(file, file->chosen[column], jb_message());
}

static jb_status check_schema(jb_source *source) {
    return check_row_bytes((const table_file *)source);
}

static jb_status read_rows(jb_source *source, uint64_t first, jb_batch *batch) {
    table_file *file = (table_file *)source;
    if (!file->reader)
        file->reader = jb_reader_open(file->chosen, &file->source.schema);
    const jb_stored_column *failed = NULL;
    jb_blame_crashes_on(file->name);
    jb_status status = jb_reader_read(file->reader, first, batch, &failed);
    jb_blame_crashes_on(NULL);
    if (status != JB_OK)
        return jb_fail(JB_FAILED, "cannot read column '%s' of %s: %s", failed->name, file->name,
                       jb_message());
    return JB_OK;
}

/* Buckets of a later format leave it a plain table. */
static void read_bucketing(table_file *file) {
    jb_listing *listing = &file->listing;
    long double format = 0, count = 0, seconds = 0;
    if (!jb_number_attribute(listing, file->path, "bucket_format", &format) ||
        format != JB_BUCKET_FORMAT ||
        !jb_number_attribute(listing, file->path, "bucket_count", &count) ||
        !(count >= 1 && count <= JB_MOST_BUCKETS))
        return;
    jb_number_attribute(listing, file->path, "bucket_seconds", &seconds);
    jb_bucketing buckets = {.count = (uint64_t)count, .seconds = (double)seconds};
    for (char name[] = "bucket_key_0"; buckets.key_count < JB_MOST_BUCKET_KEYS;
         name[sizeof name - 2]++) {
        const char *key = jb_text_attribute(listing, file->path, name);
        if (!key)
            break;
        buckets.keys[buckets.key_count++] = key;
    }
    if (buckets.key_count > 0)
        file->source.buckets = buckets;
}

static jb_status open_and_list(void *self) {
    table_file *file = self;
    jb_split_table_name(file->name, &file->file_name, &file->path);
    file->source.file_name = file->file_name;
    file->source.path = file->path;
    jb_words_add(&file->listing.file.files, file->file_name, strlen(file->file_name));
    JB_TRY(jb_open_input(file->file_name, &file->listing.file.handle));
    JB_TRY(list_columns(file));
    read_bucketing(file);
    return count_rows(file, jb_main_dimension(&file->listing));
}

jb_status jb_open_hdf5_table(const jb_comm *comm, const char *table, const char *side,
                             jb_source **source) {
    static const jb_source_functions functions = {has_column,   choose,    measure,
                                                  check_schema, read_rows, close_table};
    table_file *self = jb_new(1, sizeof *self);
    self->comm = comm;
    self->name = jb_format("%s", table);
    self->option = side ? jb_format("--%s-select", side) : NULL;
    self->source =
        (jb_source){.does = &functions, .name = self->name, .files = &self->listing.file.files};
    jb_blame_crashes_on(self->name);
    jb_status status = jb_walk_together(comm, open_and_list, self);
    jb_blame_crashes_on(NULL);
    if (status != JB_OK)
        close_table(&self->source);
    *source = status == JB_OK ? &self->source : NULL;
    return status;
}

jb_status jb_list_hdf5_tables(const char *file_name, jb_words *paths) {
    hid_t file = H5I_INVALID_HID;
    jb_blame_crashes_on(file_name);
    jb_status status = jb_open_input(file_name, &file);
    if (status == JB_OK)
        jb_find_tables(file, paths);
    jb_hdf5_close(file);
    jb_blame_crashes_on(NULL);
    return status;
}
