#include "source/hdf5/text_writer.h"

#include "base/numbers.h"
#include "comm/collectives.h"
#include "source/hdf5/hdf5_library.h"
#include "table/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_RECORD = 1024 * 1024, /* longer only by its last value */
    /* In HDF5's heap: a value's header and padding, and what its collections leave unused. */
    VALUE_OVERHEAD = 24,
    HEAP_SLACK = 2,
};

/* What a record starts with. Its values follow, each ending in a zero byte. */
typedef struct {
    uint64_t size; /* of the whole record; 0 after a rank's last */
    uint64_t table, column, first_row, rows;
} record_header;

static void make_room(jb_text_stage *stage, size_t size) {
    if (size > stage->record_size) {
        stage->record_size = size + USUAL_RECORD;
        stage->record = jb_resize(stage->record, stage->record_size, 1);
    }
}

jb_status jb_stage_texts(jb_text_stage *stage, const jb_written_table *tables, size_t table,
                         size_t column, uint64_t first_row, const jb_batch *batch) {
    const jb_schema *schema = tables[table].schema;
    const jb_column *source = &schema->columns[column];
    for (size_t row = 0; row < batch->rows;) {
        record_header header = {sizeof header, table, column, first_row + row, 0};
        for (; row < batch->rows && header.size < USUAL_RECORD; row++, header.rows++) {
            char room[JB_WIDEST_STRING];
            uint8_t is_valid = 0;
            jb_batch_get_validity(source, batch, row, 1, &is_valid);
            jb_text text =
                is_valid ? jb_text_at(schema, source, batch, row, room) : (jb_text){"", 0};
            make_room(stage, header.size + text.length + 1);
            memcpy(stage->record + header.size, text.bytes, text.length);
            header.size += text.length;
            stage->record[header.size++] = '\0';
        }
        memcpy(stage->record, &header, sizeof header);
        uint64_t offset = 0;
        JB_TRY(jb_spill_append(&stage->file, stage->record, header.size, &offset));
        stage->rows += header.rows;
    }
    return JB_OK;
}

static jb_status write_record(hid_t file, const jb_blank_file *blank, const char *record) {
    record_header header;
    memcpy(&header, record, sizeof header);
    const char **values = jb_new(header.rows, sizeof *values), *next = record + sizeof header;
    for (size_t i = 0; i < header.rows; next += strlen(next) + 1)
        values[i++] = next;
    const jb_written_table *table = &blank->tables[header.table];
    char *path = jb_written_path(table, &table->schema->columns[header.column], JB_VALUES);
    hid_t dataset = H5Dopen2(file, path, H5P_DEFAULT);
    jb_status status = jb_write_range(blank->name, dataset, header.first_row, header.rows, values);
    jb_hdf5_close(dataset);
    free(path);
    free(values);
    return status;
}

/* Reads this rank's record at `*offset`, and returns its size: 0 at the end, or after a failure. */
static uint64_t read_record(jb_text_stage *stage, uint64_t *offset, jb_status *status) {
    uint64_t size = 0;
    if (*status == JB_OK && *offset < stage->file.size)
        *status = jb_spill_read(&stage->file, *offset, sizeof size, &size);
    make_room(stage, size);
    if (*status == JB_OK && size > 0)
        *status = jb_spill_read(&stage->file, *offset, size, stage->record);
    *offset += size;
    return *status == JB_OK ? size : 0;
}

/* For rank 0 and `sender`. After a failure rank 0 still takes all that it is sent. */
static jb_status collect_from(const jb_comm *comm, int sender, jb_text_stage *stage, hid_t file,
                              const jb_blank_file *blank, jb_status status) {
    for (uint64_t offset = 0;;) {
        uint64_t size = comm->rank == sender ? read_record(stage, &offset, &status) : 0;
        jb_comm_hand_to_first(comm, sender, &size, sizeof size);
        if (size == 0)
            return status;
        make_room(stage, size);
        jb_comm_hand_to_first(comm, sender, stage->record, size);
        if (comm->rank == 0 && status == JB_OK)
            status = write_record(file, blank, stage->record);
    }
}

jb_status jb_write_staged_texts(const jb_comm *comm, jb_text_stage *stage,
                                const jb_blank_file *blank) {
    uint64_t bytes =
        jb_comm_sum(comm, HEAP_SLACK * (stage->file.size + VALUE_OVERHEAD * stage->rows));
    if (bytes == 0)
        return JB_OK;
    if (comm->rank != 0)
        return jb_agree(comm, collect_from(comm, comm->rank, stage, H5I_INVALID_HID, blank, JB_OK));

    jb_status status = jb_reserve_more(blank, bytes);
    hid_t file =
        status == JB_OK ? H5Fopen(blank->temporary, H5F_ACC_RDWR, H5P_DEFAULT) : H5I_INVALID_HID;
    if (status == JB_OK && file < 0)
        status = jb_fail(JB_FAILED, "cannot write %s: %s", blank->name, jb_hdf5_cause());
    for (int sender = 0; sender < comm->size; sender++)
        status = collect_from(comm, sender, stage, file, blank, status);
    if (file >= 0 && H5Fclose(file) < 0 && status == JB_OK)
        status = jb_fail(JB_FAILED, "cannot finish %s: %s", blank->name, jb_hdf5_cause());
    return jb_agree(comm, status);
}

void jb_text_stage_free(jb_text_stage *stage) {
    jb_spill_close(&stage->file);
    free(stage->record);
}
