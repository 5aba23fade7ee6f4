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
#include "source/hdf5/table_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct jb_writer {
    const jb_comm *comm;
    bool force, space_reserved;
    jb_staged_file staged;
    jb_janitor janitor;
    int descriptor, folder; /* -1 where not open */
    jb_shared_output output;
    jb_table_writer *tables;
    char *stage_folder;
};

/* Collective. */
static jb_status stage_file(jb_writer *writer) {
    const jb_comm *comm = writer->comm;
    bool first = comm->rank == 0;
    jb_status status =
        first ? jb_stage_file(writer->output.name, &writer->staged, &writer->descriptor) : JB_OK;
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
    uint64_t *total_rows = jb_new(writer->output.count, sizeof *total_rows);
    for (size_t t = 0; t < writer->output.count; t++) {
        writer->tables[t].next_row = jb_comm_sum_before(comm, tables[t].local_rows);
        total_rows[t] = writer->tables[t].total_rows = jb_comm_sum(comm, tables[t].local_rows);
    }
    jb_blank_file blank = {.name = writer->output.name,
                           .temporary = writer->staged.temporary,
                           .descriptor = writer->descriptor,
                           .tables = tables,
                           .total_rows = total_rows,
                           .count = writer->output.count};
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
                    comm->rank, writer->output.name, strerror(errno));
    JB_TRY(jb_agree(comm, status));

    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm->mpi->all, MPI_INFO_NULL);
    jb_keep_cache_small(access);
    char *name = name_for_mpi(writer);
    writer->output.file = H5Fopen(name, H5F_ACC_RDWR, access);
    free(name);
    if (writer->output.file < 0 ||
        H5Fget_vfd_handle(writer->output.file, access, &writer->output.handle) < 0)
        status = jb_fail(JB_FAILED, "cannot open %s through MPI-IO: %s", writer->output.name,
                         jb_hdf5_cause());
    jb_hdf5_close(access);
    status = jb_agree(comm, status);
    if (comm->rank < 2) /* so that one is left to act when any one rank dies */
        jb_guard_side_files(&writer->staged);
    return status;
}

jb_status jb_writer_open(const jb_comm *comm, const char *path, bool force,
                         const jb_written_table *tables, size_t count, jb_writer **writer) {
    *writer = NULL;
    JB_TRY(jb_check_new_file(comm, path, force));
    jb_hdf5_start();
    jb_writer *self = jb_new(1, sizeof *self);
    *self = (jb_writer){
        .comm = comm,
        .force = force,
        .descriptor = -1,
        .folder = -1,
        .tables = jb_new(count, sizeof *self->tables),
        .output = {.name = jb_format("%s", path), .file = H5I_INVALID_HID, .count = count}};
    self->output.descriptions =
        memcpy(jb_new(count, sizeof *tables), tables, count * sizeof *tables);
    self->stage_folder = jb_folder_of(path);
    self->output.stage.file =
        (jb_spill_file){.folder = self->stage_folder, .output = self->output.name};
    for (size_t t = 0; t < count; t++)
        self->tables[t] =
            (jb_table_writer){.table = tables[t], .shared = &self->output, .number = t};

    jb_status status = stage_file(self);
    if (status == JB_OK)
        status = create_blank_file(self, tables);
    if (status == JB_OK)
        status = open_on_all_ranks(self);
    for (size_t t = 0; status == JB_OK && t < count; t++)
        status = jb_table_writer_open(&self->tables[t]);
    status = jb_agree(comm, status);
    if (status != JB_OK)
        return jb_writer_close(self, status);
    *writer = self;
    return JB_OK;
}

jb_sink jb_writer_sink(jb_writer *writer, size_t table) {
    return jb_table_writer_sink(&writer->tables[table]);
}

static jb_status write_last_rows(jb_writer *writer) {
    for (size_t t = 0; t < writer->output.count; t++)
        JB_TRY(jb_table_writer_finish(&writer->tables[t]));
    /* A network file system may report a full disk only now. */
    if (!writer->space_reserved && fsync(writer->descriptor) != 0)
        return jb_write_failure(writer->output.name, errno);
    return JB_OK;
}

jb_status jb_writer_close(jb_writer *writer, jb_status status) {
    const jb_comm *comm = writer->comm;
    if (status == JB_OK)
        status = write_last_rows(writer);
    for (size_t t = 0; t < writer->output.count; t++)
        jb_table_writer_free(&writer->tables[t]);
    if (writer->output.file >= 0 && H5Fclose(writer->output.file) < 0 && status == JB_OK)
        status = jb_fail(JB_FAILED, "cannot finish %s: %s", writer->output.name, jb_hdf5_cause());
    status = jb_agree(comm, status);
    if (status == JB_OK)
        status = jb_write_staged_texts(comm, &writer->output.stage,
                                       &(jb_blank_file){.name = writer->output.name,
                                                        .temporary = writer->staged.temporary,
                                                        .descriptor = writer->descriptor,
                                                        .tables = writer->output.descriptions});
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    if (writer->folder >= 0)
        close(writer->folder);

    if (status == JB_OK && comm->rank == 0)
        status = jb_publish_staged_file(&writer->staged, writer->force);
    status = jb_agree(comm, status);
    jb_unstage_file(&writer->staged);
    jb_finish_janitor(&writer->janitor);
    jb_text_stage_free(&writer->output.stage);
    free(writer->stage_folder);
    free(writer->output.descriptions);
    free(writer->tables);
    free(writer->output.name);
    free(writer);
    return status;
}
