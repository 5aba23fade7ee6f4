/* Rank 0 makes a blank file, in which each rank owns one range of rows of every dataset. The ranks
 * then open it through MPI-IO and write their ranges independently, a buffer at a time. */
#include "source/hdf5/writer.h"

#include "base/numbers.h"
#include "base/units.h"
#include "comm/collectives.h"
#include "comm/communicators.h"
#include "files/janitor.h"
#include "files/path.h"
#include "files/staged_file.h"
#include "files/whole_file.h"
#include "source/hdf5/blank_file.h"
#include "source/hdf5/text_writer.h"
#include "source/hdf5/value_type.h"
#include "table/decimal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    hid_t datasets[JB_COLUMN_PARTS]; /* 0 where there is none */
    char *values;                    /* NULL for variable-length strings, which are staged */
    uint8_t *valid;                  /* NULL without a validity dataset */
} column_buffer;

typedef struct {
    jb_written_table table;
    jb_writer *writer;
    uint64_t next_row;         /* in the file, of the first buffered row */
    uint64_t total_rows;       /* of all ranks */
    uint64_t appended;         /* by this rank */
    size_t buffered, capacity; /* rows */
    column_buffer *columns;
} table_writer;

struct jb_writer {
    const jb_comm *comm;
    char *name;
    bool force, space_reserved;
    jb_staged_file staged;
    jb_janitor janitor;
    int descriptor, folder; /* -1 where not open */
    hid_t file;
    table_writer *tables;
    jb_written_table *descriptions; /* of the same */
    char *stage_folder;
    jb_text_stage stage;
    size_t count;
};

/* Collective. */
static jb_status stage_file(jb_writer *writer) {
    const jb_comm *comm = writer->comm;
    bool first = comm->rank == 0;
    jb_status status =
        first ? jb_stage_file(writer->name, &writer->staged, &writer->descriptor) : JB_OK;
    char *temporary = writer->staged.temporary;
    if (temporary) /* at once: the others may be long in coming */
        writer->janitor = jb_start_janitor(temporary);
    JB_TRY(jb_agree(comm, status));
    jb_comm_share_text(comm, &temporary);
    if (!first)
        jb_adopt_staged_file(temporary, &writer->staged);
    return JB_OK;
}

/* Collective. Also finds where this rank's rows start. */
static jb_status create_blank_file(jb_writer *writer, const jb_written_table *tables) {
    const jb_comm *comm = writer->comm;
    uint64_t *total_rows = jb_new(writer->count, sizeof *total_rows);
    for (size_t t = 0; t < writer->count; t++) {
        writer->tables[t].next_row = jb_comm_sum_before(comm, tables[t].local_rows);
        total_rows[t] = writer->tables[t].total_rows = jb_comm_sum(comm, tables[t].local_rows);
    }
    jb_blank_file blank = {.name = writer->name,
                           .temporary = writer->staged.temporary,
                           .descriptor = writer->descriptor,
                           .tables = tables,
                           .total_rows = total_rows,
                           .count = writer->count};
    bool reserved = false;
    jb_status status = comm->rank == 0 ? jb_create_blank_file(&blank, &reserved) : JB_OK;
    free(total_rows);
    writer->space_reserved = jb_comm_max(comm, reserved);
    return jb_agree(comm, status);
}

/* MPI-IO reads "A:B" as the file B on a file system of type A. The temporary file's own name has no
 * colon, and a folder with one is reached through a descriptor. The caller frees the result. */
static char *name_for_mpi(jb_writer *writer) {
    const char *path = writer->staged.temporary;
    if (strchr(path, ':')) {
        char *folder = jb_folder_of(path);
        writer->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        free(folder);
    }
    if (writer->folder < 0)
        return jb_format("%s", path);
    return jb_format("/proc/self/fd/%d/%s", writer->folder, path + jb_folder_length(path));
}

/* Collective. A plain open comes first, because MPI-IO may hang where only some ranks fail. */
static jb_status open_on_all_ranks(jb_writer *writer) {
    const jb_comm *comm = writer->comm;
    jb_status status = JB_OK;
    if (comm->rank != 0)
        writer->descriptor = open(writer->staged.temporary, O_RDWR | O_CLOEXEC);
    if (writer->descriptor < 0)
        status =
            jb_fail(JB_FAILED, "rank %d cannot open %s: %s; write to a folder that all nodes share",
                    comm->rank, writer->name, strerror(errno));
    JB_TRY(jb_agree(comm, status));

    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm->mpi->all, MPI_INFO_NULL);
    char *name = name_for_mpi(writer);
    writer->file = H5Fopen(name, H5F_ACC_RDWR, access);
    free(name);
    if (writer->file < 0)
        status =
            jb_fail(JB_FAILED, "cannot open %s through MPI-IO: %s", writer->name, jb_hdf5_cause());
    jb_hdf5_close(access);
    status = jb_agree(comm, status);
    if (comm->rank < 2) /* so that one is left to act when any one rank dies */
        jb_guard_side_files(&writer->staged);
    return status;
}

static jb_status open_dataset(const jb_writer *writer, const jb_written_table *table,
                              const jb_column *column, jb_column_part part, hid_t *dataset) {
    char *path = jb_written_path(table, column, part);
    *dataset = H5Dopen2(writer->file, path, H5P_DEFAULT);
    free(path);
    return *dataset < 0 ? jb_fail(JB_FAILED, "cannot write %s: %s", writer->name, jb_hdf5_cause())
                        : JB_OK;
}

static jb_status open_table(const jb_writer *writer, table_writer *output) {
    const jb_written_table *table = &output->table;
    const jb_schema *schema = table->schema;
    size_t row_bytes = 1;
    for (size_t c = 0; c < schema->count; c++)
        row_bytes += jb_writes_part(table, &schema->columns[c], JB_VALIDITY) +
                     (jb_writes_variable_length(&schema->columns[c], output->total_rows)
                          ? 0
                          : schema->columns[c].longest);
    output->capacity =
        jb_clamp(JB_WRITER_BUFFER_BYTES / writer->count / row_bytes, 1, table->local_rows);
    output->columns = jb_new(schema->count, sizeof *output->columns);
    for (size_t c = 0; c < schema->count; c++) {
        const jb_column *column = &schema->columns[c];
        column_buffer *buffer = &output->columns[c];
        if (!jb_writes_variable_length(column, output->total_rows))
            buffer->values = jb_new(output->capacity, column->longest);
        if (jb_writes_part(table, column, JB_VALIDITY))
            buffer->valid = jb_new(output->capacity, 1);
        for (jb_column_part part = JB_VALUES; part < JB_COLUMN_PARTS; part++)
            if (jb_writes_part(table, column, part) && (buffer->values || part != JB_VALUES))
                JB_TRY(open_dataset(writer, table, column, part, &buffer->datasets[part]));
    }
    return JB_OK;
}

jb_status jb_writer_open(const jb_comm *comm, const char *path, bool force,
                         const jb_written_table *tables, size_t count, jb_writer **writer) {
    *writer = NULL;
    JB_TRY(jb_check_new_file(comm, path, force));
    jb_hdf5_start();
    jb_writer *self = jb_new(1, sizeof *self);
    *self = (jb_writer){.comm = comm,
                        .name = jb_format("%s", path),
                        .force = force,
                        .descriptor = -1,
                        .folder = -1,
                        .file = H5I_INVALID_HID,
                        .tables = jb_new(count, sizeof *self->tables),
                        .count = count};
    self->descriptions = memcpy(jb_new(count, sizeof *tables), tables, count * sizeof *tables);
    self->stage_folder = jb_folder_of(path);
    self->stage.file = (jb_spill_file){.folder = self->stage_folder, .output = self->name};
    for (size_t t = 0; t < count; t++)
        self->tables[t] = (table_writer){.table = tables[t], .writer = self};

    jb_status status = stage_file(self);
    if (status == JB_OK)
        status = create_blank_file(self, tables);
    if (status == JB_OK)
        status = open_on_all_ranks(self);
    for (size_t t = 0; status == JB_OK && t < count; t++)
        status = open_table(self, &self->tables[t]);
    status = jb_agree(comm, status);
    if (status != JB_OK)
        return jb_writer_close(self, status);
    *writer = self;
    return JB_OK;
}

static jb_status write_rows(const table_writer *output, hid_t dataset, const void *values) {
    return jb_write_range(output->writer->name, dataset, output->next_row, output->buffered,
                          values);
}

/* What lies under a null in memory depends on how the join ran, and must not reach the file. */
static void blank_nulls(const jb_column *column, const column_buffer *buffer, size_t rows) {
    static const float nan32 = NAN;
    static const double nan64 = NAN;
    const uint8_t *end = buffer->valid + rows, *null = memchr(buffer->valid, 0, rows);
    for (; null; null = memchr(null + 1, 0, (size_t)(end - null - 1))) {
        char *value = buffer->values + (size_t)(null - buffer->valid) * column->longest;
        if (column->kind == JB_FLOAT)
            memcpy(value, column->width == 4 ? (const void *)&nan32 : &nan64, column->width);
        else
            memset(value, 0, column->longest);
    }
}

static void round_decimals(const jb_column *column, const column_buffer *buffer, size_t rows) {
    double doubles[JB_BATCH_ROWS];
    for (size_t first = 0; first < rows; first += JB_BATCH_ROWS) {
        size_t count = jb_min(JB_BATCH_ROWS, rows - first);
        int64_t *values = (int64_t *)buffer->values + first;
        jb_decimals_as_doubles(values, buffer->valid ? buffer->valid + first : NULL, count,
                               column->meaning.scale, doubles);
        memcpy(values, doubles, count * sizeof *doubles);
    }
}

static jb_status flush_table(table_writer *output) {
    const jb_schema *schema = output->table.schema;
    for (size_t c = 0; output->buffered && c < schema->count; c++) {
        const column_buffer *buffer = &output->columns[c];
        if (buffer->valid)
            JB_TRY(write_rows(output, buffer->datasets[JB_VALIDITY], buffer->valid));
        if (!buffer->values)
            continue;
        if (buffer->valid)
            blank_nulls(&schema->columns[c], buffer, output->buffered);
        if (schema->columns[c].meaning.type == JB_DECIMAL)
            JB_TRY(write_rows(output, buffer->datasets[JB_EXACT_VALUES], buffer->values));
        if (jb_has_fraction(&schema->columns[c]))
            round_decimals(&schema->columns[c], buffer, output->buffered);
        jb_encode_values(&schema->columns[c], output->buffered, buffer->values);
        JB_TRY(write_rows(output, buffer->datasets[JB_VALUES], buffer->values));
    }
    output->next_row += output->buffered;
    output->buffered = 0;
    return JB_OK;
}

static jb_status fail_for_row_count(const table_writer *output) {
    return jb_fail(JB_FAILED, "internal error: a rank gave %s rows for %s, having announced %s",
                   jb_count_text(output->appended).text, output->writer->name,
                   jb_count_text(output->table.local_rows).text);
}

static void buffer_values(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                          size_t first, size_t count, char *values) {
    if (!column->overflows && column->width == column->longest) {
        jb_batch_get_values(schema, column, batch, first, count, values);
        return;
    }
    memset(values, 0, count * column->longest);
    for (size_t i = 0; i < count; i++) {
        char room[JB_WIDEST_STRING];
        uint8_t is_valid = 0;
        jb_batch_get_validity(column, batch, first + i, 1, &is_valid);
        jb_text text =
            is_valid ? jb_text_at(schema, column, batch, first + i, room) : (jb_text){"", 0};
        memcpy(values + i * column->longest, text.bytes, jb_min(text.length, column->longest));
    }
}

static jb_status append_rows(void *self, const jb_batch *batch) {
    table_writer *output = self;
    const jb_schema *schema = output->table.schema;
    output->appended += batch->rows;
    if (output->appended > output->table.local_rows)
        return fail_for_row_count(output);
    jb_writer *writer = output->writer;
    for (size_t c = 0; c < schema->count; c++)
        if (!output->columns[c].values)
            JB_TRY(jb_stage_texts(&writer->stage, writer->descriptions,
                                  (size_t)(output - writer->tables), c,
                                  output->next_row + output->buffered, batch));
    for (size_t first = 0; first < batch->rows;) {
        size_t count = jb_min(batch->rows - first, output->capacity - output->buffered);
        for (size_t c = 0; c < schema->count; c++) {
            const jb_column *column = &schema->columns[c];
            const column_buffer *buffer = &output->columns[c];
            if (buffer->values)
                buffer_values(schema, column, batch, first, count,
                              buffer->values + output->buffered * column->longest);
            if (buffer->valid)
                jb_batch_get_validity(column, batch, first, count,
                                      buffer->valid + output->buffered);
        }
        first += count;
        output->buffered += count;
        if (output->buffered == output->capacity)
            JB_TRY(flush_table(output));
    }
    return JB_OK;
}

jb_sink jb_writer_sink(jb_writer *writer, size_t table) {
    return (jb_sink){.consume = append_rows, .self = &writer->tables[table]};
}

static jb_status write_last_rows(jb_writer *writer) {
    for (size_t t = 0; t < writer->count; t++) {
        table_writer *output = &writer->tables[t];
        if (output->appended != output->table.local_rows)
            return fail_for_row_count(output);
        JB_TRY(flush_table(output));
    }
    /* A network file system may report a full disk only now. */
    if (!writer->space_reserved && fsync(writer->descriptor) != 0)
        return jb_write_failure(writer->name, errno);
    return JB_OK;
}

static void close_table(table_writer *output) {
    for (size_t c = 0; output->columns && c < output->table.schema->count; c++) {
        for (jb_column_part part = JB_VALUES; part < JB_COLUMN_PARTS; part++)
            jb_hdf5_close(output->columns[c].datasets[part]);
        free(output->columns[c].values);
        free(output->columns[c].valid);
    }
    free(output->columns);
}

jb_status jb_writer_close(jb_writer *writer, jb_status status) {
    const jb_comm *comm = writer->comm;
    if (status == JB_OK)
        status = write_last_rows(writer);
    for (size_t t = 0; t < writer->count; t++)
        close_table(&writer->tables[t]);
    if (writer->file >= 0 && H5Fclose(writer->file) < 0 && status == JB_OK)
        status = jb_fail(JB_FAILED, "cannot finish %s: %s", writer->name, jb_hdf5_cause());
    status = jb_agree(comm, status);
    if (status == JB_OK)
        status = jb_write_staged_texts(comm, &writer->stage,
                                       &(jb_blank_file){.name = writer->name,
                                                        .temporary = writer->staged.temporary,
                                                        .descriptor = writer->descriptor,
                                                        .tables = writer->descriptions});
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    if (writer->folder >= 0)
        close(writer->folder);

    if (status == JB_OK && comm->rank == 0)
        status = jb_publish_staged_file(&writer->staged, writer->force);
    status = jb_agree(comm, status);
    jb_unstage_file(&writer->staged);
    jb_finish_janitor(&writer->janitor);
    jb_text_stage_free(&writer->stage);
    free(writer->stage_folder);
    free(writer->descriptions);
    free(writer->tables);
    free(writer->name);
    free(writer);
    return status;
}
