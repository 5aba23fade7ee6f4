#include "source/hdf5/blank_file.h"

#include "base/numbers.h"
#include "base/units.h"
#include "files/staged_file.h"
#include "source/hdf5/value_type.h"
#include "source/hdf5/written_attributes.h"
#include "table/decimal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    HEAP_POINTER = 16, /* to a variable-length string */
    CACHE_BYTES = 256 * 1024,
    SMALLEST_ALIGNED = 1024 * 1024,
    /* Generous guesses at HDF5's metadata. Closing the file gives back what was not needed. */
    FILE_OVERHEAD = 64 * 1024,
    DATASET_OVERHEAD = 1024 + PAGE,
};

static const char *const part_groups[] = {
    [JB_VALUES] = "", [JB_VALIDITY] = "/_valid", [JB_EXACT_VALUES] = "/_exact"};

bool jb_writes_part(const jb_written_table *table, const jb_column *column, jb_column_part part) {
    if (part == JB_VALIDITY)
        return column->masked ||
               (table->mask_floats && (column->kind == JB_FLOAT || jb_is_shown_rounded(column)));
    return part == JB_VALUES || column->meaning.type == JB_DECIMAL;
}

char *jb_written_path(const jb_written_table *table, const jb_column *column, jb_column_part part) {
    return jb_format("%s%s/%s", table->group, part_groups[part], column->name);
}

static size_t written_width(const jb_column *column, jb_column_part part, uint64_t rows) {
    if (part == JB_VALIDITY)
        return 1;
    if (part == JB_VALUES && jb_is_shown_rounded(column))
        return sizeof(double);
    return jb_writes_variable_length(column, rows) ? HEAP_POINTER : column->longest;
}

/* Saturates at what no disk holds. */
static uint64_t bytes_needed(const jb_blank_file *blank) {
    double bytes = FILE_OVERHEAD;
    for (size_t t = 0; t < blank->count; t++) {
        const jb_written_table *table = &blank->tables[t];
        for (size_t c = 0; c < table->schema->count; c++) {
            const jb_column *column = &table->schema->columns[c];
            uint64_t rows = blank->total_rows[t];
            size_t metadata =
                DATASET_OVERHEAD + 4 * (strlen(column->name) + column->stored_type_size);
            for (jb_column_part part = JB_VALUES; part < JB_COLUMN_PARTS; part++)
                if (jb_writes_part(table, column, part))
                    bytes +=
                        (double)rows * (double)written_width(column, part, rows) + (double)metadata;
        }
    }
    return bytes < 0x1p62 ? (uint64_t)bytes : (uint64_t)1 << 62;
}

/* Returns 0 or an errno. Not posix_fallocate, whose fallback writes to every block. */
static int reserve(int descriptor, uint64_t start, uint64_t bytes, bool *reserved) {
    struct statvfs disk; /* asked first, since a failing fallocate fills the disk for a while */
    if (fstatvfs(descriptor, &disk) == 0 && disk.f_blocks && disk.f_frsize &&
        bytes / disk.f_frsize > disk.f_bfree)
        return ENOSPC;
    do
        *reserved = fallocate(descriptor, 0, (off_t)start, (off_t)bytes) == 0;
    while (!*reserved && errno == EINTR);
    if (*reserved)
        return 0;
    if (errno != EOPNOTSUPP && errno != ENOSYS)
        return errno;
    return ftruncate(descriptor, (off_t)(start + bytes)) == 0 ? 0 : errno;
}

static jb_status fail_for_space(const jb_blank_file *blank, int error) {
    char *sized = jb_format("%s (%s)", blank->name, jb_size_text(bytes_needed(blank)).text);
    jb_status status = jb_write_failure(sized, error);
    free(sized);
    return status;
}

typedef struct {
    hid_t file, link_settings, group_settings, dataset_settings;
    hid_t heap_settings; /* for variable-length strings, which HDF5 must fill itself */
} builder;

/* Without times, equal tables give equal files. */
static hid_t group_settings(hid_t kind) {
    hid_t settings = H5Pcreate(kind);
    H5Pset_link_creation_order(settings, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(settings, false);
    return settings;
}

void jb_keep_cache_small(hid_t access) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = CACHE_BYTES;
    H5Pset_mdc_config(access, &cache);
}

static hid_t create_file(const char *path) {
    hid_t creation = group_settings(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_alignment(access, SMALLEST_ALIGNED, PAGE);
    jb_keep_cache_small(access);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    if (file < 0)
        jb_set_message("%s", jb_hdf5_cause());
    jb_hdf5_close(access);
    jb_hdf5_close(creation);
    return file;
}

static jb_status ensure_group(const builder *build, const char *path) {
    if (H5Oexists_by_name(build->file, path, H5P_DEFAULT) > 0)
        return JB_OK;
    hid_t group =
        H5Gcreate2(build->file, path, build->link_settings, build->group_settings, H5P_DEFAULT);
    if (group < 0)
        return jb_fail(JB_FAILED, "%s: %s", path, jb_hdf5_cause());
    jb_hdf5_close(group);
    return JB_OK;
}

static hid_t type_of_part(const jb_column *column, jb_column_part part) {
    if (part == JB_VALIDITY)
        return H5Tcopy(H5T_STD_U8LE);
    return part == JB_EXACT_VALUES ? H5Tcopy(H5T_STD_I64LE) : jb_written_type(column);
}

static jb_status create_dataset(const builder *build, const jb_written_table *table,
                                const jb_column *column, jb_column_part part, hsize_t rows) {
    char *path = jb_written_path(table, column, part);
    hid_t type = type_of_part(column, part);
    bool on_heap = part == JB_VALUES && jb_writes_variable_length(column, rows);
    if (on_heap) {
        H5Tset_size(type, H5T_VARIABLE);
        H5Tset_strpad(type, H5T_STR_NULLTERM);
    }
    hid_t space = H5Screate_simple(part == JB_EXACT_VALUES && jb_is_wide(column) ? 2 : 1,
                                   (hsize_t[]){rows, column->value_lanes}, NULL);
    hid_t dataset =
        H5Dcreate2(build->file, path, type, space, build->link_settings,
                   on_heap ? build->heap_settings : build->dataset_settings, H5P_DEFAULT);
    bool made = dataset >= 0 &&
                (part != JB_VALUES || jb_write_meaning(dataset, &column->meaning)) &&
                (part != JB_EXACT_VALUES || jb_write_digits(dataset, column));
    jb_status status = made ? JB_OK : jb_fail(JB_FAILED, "%s: %s", path, jb_hdf5_cause());
    jb_hdf5_close(dataset);
    jb_hdf5_close(space);
    jb_hdf5_close(type);
    free(path);
    return status;
}

static jb_status link_column(const builder *build, const jb_written_table *table,
                             const jb_column *column) {
    char *path = jb_written_path(table, column, JB_VALUES);
    jb_status status = JB_OK;
    if (H5Lcreate_external(table->linked_file, path, build->file, path, build->link_settings,
                           H5P_DEFAULT) < 0)
        status = jb_fail(JB_FAILED, "%s: %s", path, jb_hdf5_cause());
    free(path);
    return status;
}

static jb_status create_parts(const builder *build, const jb_written_table *table,
                              jb_column_part part, uint64_t rows) {
    for (size_t c = 0; c < table->schema->count; c++) {
        const jb_column *column = &table->schema->columns[c];
        if (!jb_writes_part(table, column, part))
            continue;
        char *group = jb_format("%s%s", table->group, part_groups[part]);
        jb_status status = ensure_group(build, group);
        free(group);
        JB_TRY(status);
        JB_TRY(create_dataset(build, table, column, part, rows));
    }
    return JB_OK;
}

static jb_status describe_buckets(const builder *build, const jb_written_table *table) {
    hid_t group = H5Gopen2(build->file, table->group, H5P_DEFAULT);
    jb_status status = group >= 0 && jb_write_bucketing(group, table->buckets)
                           ? JB_OK
                           : jb_fail(JB_FAILED, "%s: %s", table->group, jb_hdf5_cause());
    jb_hdf5_close(group);
    return status;
}

static jb_status create_table(const builder *build, const jb_written_table *table, uint64_t rows) {
    JB_TRY(ensure_group(build, table->group));
    JB_TRY(table->buckets ? describe_buckets(build, table) : JB_OK);
    JB_TRY(create_parts(build, table, JB_VALUES, rows));
    for (size_t c = 0; table->linked && c < table->linked->count; c++)
        JB_TRY(link_column(build, table, &table->linked->columns[c]));
    JB_TRY(create_parts(build, table, JB_VALIDITY, rows));
    return create_parts(build, table, JB_EXACT_VALUES, rows);
}

static jb_status create_tables(hid_t file, const jb_blank_file *blank) {
    builder build = {.file = file,
                     .link_settings = H5Pcreate(H5P_LINK_CREATE),
                     .group_settings = group_settings(H5P_GROUP_CREATE),
                     .dataset_settings = H5Pcreate(H5P_DATASET_CREATE)};
    H5Pset_create_intermediate_group(build.link_settings, true);
    H5Pset_char_encoding(build.link_settings, H5T_CSET_UTF8);
    H5Pset_alloc_time(build.dataset_settings, H5D_ALLOC_TIME_EARLY);
    H5Pset_obj_track_times(build.dataset_settings, false);
    build.heap_settings = H5Pcopy(build.dataset_settings);
    H5Pset_fill_time(build.dataset_settings, H5D_FILL_TIME_NEVER);
    jb_status status = JB_OK;
    for (size_t t = 0; status == JB_OK && t < blank->count; t++)
        status = create_table(&build, &blank->tables[t], blank->total_rows[t]);
    jb_hdf5_close(build.heap_settings);
    jb_hdf5_close(build.dataset_settings);
    jb_hdf5_close(build.group_settings);
    jb_hdf5_close(build.link_settings);
    return status;
}

/* HDF5 empties the file as it creates it, so the space is reserved only after that. A small trial
 * beforehand shows that even a failed attempt will have the room to close the file. */
jb_status jb_create_blank_file(const jb_blank_file *blank, bool *reserved) {
    int error = reserve(blank->descriptor, 0, FILE_OVERHEAD, reserved);
    if (error)
        return fail_for_space(blank, error);
    hid_t file = create_file(blank->temporary);
    jb_status status = file < 0 ? JB_FAILED : JB_OK;
    if (status == JB_OK)
        error = reserve(blank->descriptor, 0, bytes_needed(blank), reserved);
    if (status == JB_OK && !error)
        status = create_tables(file, blank);
    if (file >= 0 && H5Fclose(file) < 0 && status == JB_OK)
        status = jb_fail(JB_FAILED, "%s", jb_hdf5_cause());
    if (error)
        return fail_for_space(blank, error);
    return status == JB_OK ? JB_OK
                           : jb_fail(status, "cannot create %s: %s", blank->name, jb_message());
}

jb_status jb_reserve_more(const jb_blank_file *blank, uint64_t bytes) {
    bool reserved = false;
    off_t size = lseek(blank->descriptor, 0, SEEK_END);
    int error = size < 0
                    ? errno
                    : reserve(blank->descriptor, (uint64_t)size, bytes + FILE_OVERHEAD, &reserved);
    return error ? jb_write_failure(blank->name, error) : JB_OK;
}

jb_status jb_write_range(const char *name, hid_t dataset, hsize_t first, hsize_t count,
                         const void *values) {
    hid_t type = H5Dget_type(dataset), range = H5Dget_space(dataset);
    hid_t buffer = H5Screate_simple(1, &count, NULL);
    H5Sselect_hyperslab(range, H5S_SELECT_SET, &first, NULL, &count, NULL);
    jb_status status = JB_OK;
    if (H5Dwrite(dataset, type, buffer, range, H5P_DEFAULT, values) < 0)
        status = jb_fail(JB_FAILED, "cannot write %s: %s; check that the disk has space", name,
                         jb_hdf5_cause());
    jb_hdf5_close(buffer);
    jb_hdf5_close(range);
    jb_hdf5_close(type);
    return status;
}
