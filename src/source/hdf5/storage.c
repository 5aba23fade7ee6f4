#include "source/hdf5/storage.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "files/path.h"
#include "files/watch.h"
#include "source/hdf5/file_driver.h"
#include "table/schema.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DEEPEST_NESTING = 8, SPARE_DESCRIPTORS = 64 };

static void note_file(const char *name, jb_words *files) {
    if (*name && !jb_words_contain(files, name))
        jb_words_add(files, name, strlen(name));
}

void jb_note_file_of(hid_t object, jb_words *files) {
    char name[PATH_MAX] = "";
    H5Fget_name(object, name, sizeof name);
    note_file(name, files);
}

/* NULL unless it exists. Frees `folder`. */
static char *find_in(char *folder, const char *name) {
    char *path = jb_format("%s/%s", folder, name);
    free(folder);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static char *find_by_prefix(const char *holder, const char *name) {
    static const char origin[] = "${ORIGIN}";
    char *found = NULL;
    for (const char *rest = getenv("HDF5_VDS_PREFIX"); rest && *rest && !found;) {
        size_t skipped = strncmp(rest, origin, strlen(origin)) == 0 ? strlen(origin) : 0;
        size_t length = strcspn(rest, ":");
        char *base = skipped ? jb_folder_of(holder) : jb_format("%s", "");
        found = find_in(jb_format("%s%.*s", base, (int)(length - skipped), rest + skipped), name);
        free(base);
        rest += length + (rest[length] == ':');
    }
    return found;
}

/* Looks where HDF5 will, in its order, for a part that the file `holder` names. NULL if absent. */
static char *find_part_file(const char *holder, const char *name) {
    if (strcmp(name, ".") == 0)
        return jb_format("%s", holder);
    if (name[0] == '/' && access(name, F_OK) == 0)
        return jb_format("%s", name);
    if (name[0] == '/')
        name = strrchr(name, '/') + 1;
    char *found = find_by_prefix(holder, name);
    if (!found)
        found = find_in(jb_folder_of(holder), name);
    if (!found)
        found = find_in(jb_format("."), name);
    if (!found) {
        char *target = jb_follow_links(holder);
        found = find_in(jb_folder_of(target), name);
        free(target);
    }
    return found;
}

/* Expands %% and %b, the number of a part in an open-ended series. Returns whether %b was there. */
static bool expand_name(const char *pattern, size_t number, char name[PATH_MAX]) {
    enum { LONGEST_NUMBER = 24 };
    bool numbered = false;
    size_t length = 0;
    for (; *pattern && length + LONGEST_NUMBER < PATH_MAX; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'b') {
            length += (size_t)snprintf(name + length, LONGEST_NUMBER, "%zu", number);
            numbered = true;
            pattern++;
        } else {
            name[length++] = *pattern;
            pattern += pattern[0] == '%' && pattern[1] == '%';
        }
    }
    name[length] = '\0';
    return numbered;
}

typedef struct {
    char file[PATH_MAX], dataset[PATH_MAX];
    bool files_numbered;
    char *found; /* the file's path; owned; NULL where it is missing */
} virtual_part;

static virtual_part find_part(hid_t dataset, hid_t creation, size_t mapping, size_t number) {
    virtual_part part;
    char pattern[PATH_MAX] = "", holder[PATH_MAX] = "";
    H5Pget_virtual_filename(creation, mapping, pattern, sizeof pattern - 1);
    part.files_numbered = expand_name(pattern, number, part.file);
    H5Pget_virtual_dsetname(creation, mapping, pattern, sizeof pattern - 1);
    expand_name(pattern, number, part.dataset);
    H5Fget_name(dataset, holder, sizeof holder);
    part.found = find_part_file(holder, part.file);
    return part;
}

static size_t count_mappings(hid_t creation) {
    size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_count(creation, &count);
    return count;
}

typedef struct {
    char *path; /* owned */
    off_t offset;
    hsize_t bytes;
} raw_part;

static raw_part find_raw_part(hid_t dataset, hid_t creation, int index) {
    raw_part part = {0};
    char name[PATH_MAX] = "", prefix[PATH_MAX] = "";
    H5Pget_external(creation, (unsigned)index, sizeof name - 1, name, &part.offset, &part.bytes);
    hid_t access = H5Dget_access_plist(dataset); /* has HDF5_EXTFILE_PREFIX, expanded */
    H5Pget_efile_prefix(access, prefix, sizeof prefix);
    jb_hdf5_close(access);
    part.path = *prefix && *name != '/' ? jb_format("%s/%s", prefix, name) : jb_format("%s", name);
    return part;
}

void jb_note_storage_files(hid_t dataset, jb_words *files) {
    jb_note_file_of(dataset, files);
    hid_t creation = H5Dget_create_plist(dataset);
    for (int i = 0; i < H5Pget_external_count(creation); i++) {
        raw_part part = find_raw_part(dataset, creation, i);
        note_file(part.path, files);
        free(part.path);
    }
    for (size_t mapping = 0, count = count_mappings(creation); mapping < count; mapping++) {
        for (size_t number = 0, more = true; more; number++) {
            virtual_part part = find_part(dataset, creation, mapping, number);
            if (part.found)
                note_file(part.found, files);
            more = part.found && part.files_numbered;
            free(part.found);
        }
    }
    jb_hdf5_close(creation);
}

static jb_status check_filters(hid_t creation) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        size_t settings = 0;
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, &settings, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return jb_fail(JB_FAILED,
                           "it is compressed with %s (filter %d), for which HDF5 finds no plugin "
                           "on HDF5_PLUGIN_PATH",
                           name[0] ? name : "an unknown method", (int)filter);
    }
    return JB_OK;
}

/* HDF5 reads whole rows of an unfiltered chunk straight from the file, which beats any cache. */
static void measure_chunks(hid_t dataset, hid_t creation, int row_axis, jb_storage *storage) {
    hsize_t chunk[H5S_MAX_RANK] = {0}, shape[H5S_MAX_RANK] = {0};
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    int rank = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    H5Sget_simple_extent_dims(space, shape, NULL);
    uint64_t bytes = H5Tget_size(type);
    bool whole_rows = true;
    for (int axis = 0; axis < rank; axis++) {
        uint64_t length = jb_max(chunk[axis], 1);
        bytes = jb_saturating_product(bytes,
                                      axis == row_axis ? length : jb_round_up(shape[axis], length));
        whole_rows &= axis == row_axis || length == shape[axis];
    }
    storage->chunk_rows = chunk[row_axis];
    storage->cache_bytes = H5Pget_nfilters(creation) > 0 || !whole_rows ? bytes : 0;
    jb_hdf5_close(space);
    jb_hdf5_close(type);
}

/* HDF5 keeps every part open, and takes one that it fails to open for a missing one. */
static jb_status allow_open_files(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return JB_OK;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    if (JB_SIDES * count + SPARE_DESCRIPTORS > limit.rlim_cur)
        return jb_fail(JB_FAILED, "it is spread over %zu files, too many for `ulimit -n`", count);
    return JB_OK;
}

/* HDF5 reads zeros past the end of a raw file. */
static jb_status check_raw_parts(hid_t dataset, hid_t creation) {
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    uint64_t left =
        jb_saturating_product((uint64_t)H5Sget_simple_extent_npoints(space), H5Tget_size(type));
    jb_hdf5_close(space);
    jb_hdf5_close(type);
    jb_status status = JB_OK;
    for (int i = 0; status == JB_OK && left && i < H5Pget_external_count(creation); i++) {
        raw_part part = find_raw_part(dataset, creation, i);
        uint64_t needed = jb_min(left, part.bytes);
        int64_t found = jb_stamp_file(part.path).bytes;
        if (found < part.offset || (uint64_t)(found - part.offset) < needed)
            status = jb_fail(JB_FAILED, "its values are in the file %s, which is %s", part.path,
                             found < 0 ? "missing" : "too short");
        left -= needed;
        free(part.path);
    }
    return status;
}

/* How many values a mapping takes from one part. 0 where that is as many as the part has. */
static uint64_t values_per_part(hid_t mapped, bool is_series) {
    hssize_t all = H5Sget_select_npoints(mapped); /* negative for an open-ended mapping */
    hsize_t count[H5S_MAX_RANK] = {0}, block[H5S_MAX_RANK] = {0};
    if (all >= 0 || !is_series || H5Sget_regular_hyperslab(mapped, NULL, NULL, count, block) < 0)
        return all < 0 ? 0 : (uint64_t)all;
    uint64_t values = 1;
    for (int axis = 0; axis < H5Sget_simple_extent_ndims(mapped); axis++)
        values *= block[axis] * (count[axis] == H5S_UNLIMITED ? 1 : count[axis]);
    return values;
}

static bool fills_its_mapping(hid_t source, hid_t creation, size_t mapping, bool is_series) {
    hid_t mapped = H5Pget_virtual_vspace(creation, mapping), held = H5Dget_space(source);
    hid_t taken = H5Pget_virtual_srcspace(creation, mapping);
    uint64_t needed = values_per_part(mapped, is_series);
    bool fills = (uint64_t)H5Sget_simple_extent_npoints(held) >= needed;
    hsize_t shape[H5S_MAX_RANK] = {0}, first[H5S_MAX_RANK] = {0}, last[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(held, shape, NULL);
    if (needed && H5Sget_select_type(taken) == H5S_SEL_HYPERSLABS &&
        H5Sget_select_bounds(taken, first, last) >= 0)
        for (int axis = 0; axis < rank; axis++)
            fills &= last[axis] < shape[axis];
    jb_hdf5_close(taken);
    jb_hdf5_close(held);
    jb_hdf5_close(mapped);
    return fills;
}

static jb_status inspect(hid_t dataset, int row_axis, int depth, jb_words *files,
                         jb_storage *storage);

static jb_status inspect_part(const virtual_part *part, hid_t creation, size_t mapping,
                              int row_axis, int depth, jb_words *files, jb_storage *storage) {
    if (!part->found)
        return jb_fail(JB_FAILED, "it is a virtual dataset whose part %s is missing", part->file);
    hid_t settings = jb_input_access(), file = H5Fopen(part->found, H5F_ACC_RDONLY, settings);
    hid_t source = file < 0 ? file : H5Dopen2(file, part->dataset, H5P_DEFAULT);
    jb_storage own = {0};
    jb_status status = JB_OK;
    if (source < 0)
        status = jb_fail(JB_FAILED, "it is a virtual dataset whose part %s:%s does not open (%s)",
                         part->file, part->dataset, jb_hdf5_cause());
    else if (!fills_its_mapping(source, creation, mapping, part->files_numbered))
        status = jb_fail(JB_FAILED, "it is a virtual dataset whose part %s:%s is too short",
                         part->file, part->dataset);
    else
        status = inspect(source, row_axis, depth + 1, files, &own);
    if (status == JB_OK) {
        jb_note_storage_files(source, files);
        storage->cache_bytes = jb_max(storage->cache_bytes, own.cache_bytes);
        storage->part_bytes += own.part_bytes ? own.part_bytes : H5Dget_storage_size(source);
    }
    jb_hdf5_close(source);
    jb_hdf5_close(file);
    jb_hdf5_close(settings);
    return status;
}

static jb_status inspect(hid_t dataset, int row_axis, int depth, jb_words *files,
                         jb_storage *storage) {
    if (depth > DEEPEST_NESTING)
        return jb_fail(JB_FAILED, "it is a virtual dataset that is made of itself");
    hid_t creation = H5Dget_create_plist(dataset);
    if (creation < 0)
        return jb_fail(JB_FAILED, "HDF5 cannot tell how it is stored: %s", jb_hdf5_cause());
    jb_status status = check_filters(creation);
    if (status == JB_OK && H5Pget_external_count(creation) > 0)
        status = check_raw_parts(dataset, creation);
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        measure_chunks(dataset, creation, row_axis, storage);
    size_t mappings = count_mappings(creation);
    for (size_t i = 0; i < mappings; i++) {
        for (size_t number = 0, more = true; status == JB_OK && more; number++) {
            virtual_part part = find_part(dataset, creation, i, number);
            if (part.found || number == 0)
                status = inspect_part(&part, creation, i, row_axis, depth, files, storage);
            more = part.found && part.files_numbered;
            free(part.found);
        }
    }
    if (status == JB_OK && mappings)
        status = allow_open_files(files->count);
    jb_hdf5_close(creation);
    return status;
}

jb_status jb_inspect_storage(hid_t dataset, int row_axis, jb_words *files, jb_storage *storage) {
    *storage = (jb_storage){0};
    return inspect(dataset, row_axis, 0, files, storage);
}
