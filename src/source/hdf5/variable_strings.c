#include "source/hdf5/variable_strings.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

enum { MEASURED_AT_ONCE = 32 * 1024 };

/* Where HDF5 puts the strings of one read. Unlike malloc, it refuses a string that is longer than
 * was measured, and it needs no pass to free them. */
typedef struct {
    size_t limit, longest; /* of a string, without its zero byte */
    char **blocks;         /* of JB_PIECE_BYTES */
    size_t block_count, used;
} string_pool;

static void *take_from_pool(size_t size, void *self) {
    string_pool *pool = self;
    pool->longest = jb_max(pool->longest, size ? size - 1 : 0);
    if (pool->longest > pool->limit)
        return NULL;
    if (!pool->block_count || pool->used + size > JB_PIECE_BYTES) {
        pool->blocks = jb_resize(pool->blocks, pool->block_count + 1, sizeof *pool->blocks);
        pool->blocks[pool->block_count++] = jb_resize(NULL, JB_PIECE_BYTES, 1);
        pool->used = 0;
    }
    char *text = pool->blocks[pool->block_count - 1] + pool->used;
    pool->used += size;
    return text;
}

static void leave_in_pool(void *text, void *self) {
    (void)text;
    (void)self;
}

static void free_pool(string_pool *pool) {
    for (size_t i = 0; i < pool->block_count; i++)
        free(pool->blocks[i]);
    free(pool->blocks);
}

/* The type in which to read the field's strings as `item`, and no other member of a record. */
static hid_t type_for(const jb_field *field, hid_t item) {
    if (field->member < 0)
        return H5Tcopy(item);
    hid_t record = H5Tcreate(H5T_COMPOUND, H5Tget_size(item));
    char *name = H5Tget_member_name(field->dataset->type, (unsigned)field->member);
    H5Tinsert(record, name, 0, item);
    H5free_memory(name);
    return record;
}

static hid_t string_type(const jb_field *field) {
    hid_t stored = field->dataset->type;
    return field->member < 0 ? H5Tcopy(stored)
                             : H5Tget_member_type(stored, (unsigned)field->member);
}

static jb_status measure_on_heap(const jb_field *field, uint64_t first, size_t count,
                                 size_t *longest) {
    uint32_t *lengths = jb_new(count, sizeof *lengths);
    hid_t type = type_for(field, jb_string_length_type());
    jb_status status = jb_read_rows_as(field->dataset, type, H5P_DEFAULT, first, count, lengths);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        *longest = jb_max(*longest, lengths[i]);
    jb_hdf5_close(type);
    free(lengths);
    return status;
}

static jb_status read_from_heap(const jb_field *field, uint64_t first, size_t count, size_t width,
                                char *values, size_t *longest) {
    string_pool pool = {.limit = width};
    char **strings = jb_new(count, sizeof *strings);
    hid_t string = string_type(field), type = type_for(field, string);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_vlen_mem_manager(transfer, take_from_pool, &pool, leave_in_pool, NULL);
    jb_status status = jb_read_rows_as(field->dataset, type, transfer, first, count, strings);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        strncpy(values + i * width, strings[i] ? strings[i] : "", width);
    *longest = jb_max(*longest, pool.longest);
    jb_hdf5_close(transfer);
    jb_hdf5_close(type);
    jb_hdf5_close(string);
    free(strings);
    free_pool(&pool);
    return status;
}

/* Reads `count + 1` offsets, and checks that they rise and stay within the bytes. */
static jb_status read_offsets(const jb_stored_column *column, uint64_t first, size_t count,
                              uint64_t *offsets, size_t *longest) {
    const jb_value_type *type = &column->offsets.type;
    JB_TRY(jb_read_field(&column->offsets, first, count + 1, offsets));
    for (size_t i = count + 1; i-- > 0;) /* widens in place, so from the end */
        offsets[i] = (uint64_t)jb_integer_value(type, (const char *)offsets + i * type->width);
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] > offsets[i + 1] || offsets[i + 1] > jb_dataset_rows(column->values.dataset))
            return jb_fail(JB_FAILED, "the offsets in %s are damaged",
                           column->offsets.dataset->path);
        *longest = jb_max(*longest, offsets[i + 1] - offsets[i]);
    }
    return JB_OK;
}

static jb_status read_between(jb_dataset *dataset, const uint64_t *offsets, size_t count,
                              size_t width, char *values) {
    size_t total = offsets[count] - offsets[0];
    char *bytes = jb_new(total, 1);
    jb_status status = jb_read_rows(dataset, offsets[0], total, bytes);
    memset(values, 0, count * width);
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * width, bytes + (offsets[i] - offsets[0]), offsets[i + 1] - offsets[i]);
    free(bytes);
    return status;
}

/* Without `values`, only measures. */
static jb_status read_by_offsets(const jb_stored_column *column, uint64_t first, size_t count,
                                 size_t width, char *values, size_t *longest) {
    uint64_t *offsets = jb_new(count + 1, sizeof *offsets);
    jb_status status = read_offsets(column, first, count, offsets, longest);
    if (status == JB_OK && values && *longest <= width)
        status = read_between(column->values.dataset, offsets, count, width, values);
    free(offsets);
    return status;
}

static jb_status read_strings(const jb_stored_column *column, uint64_t first, size_t count,
                              size_t width, char *values, size_t *longest) {
    if (column->offsets.dataset)
        return read_by_offsets(column, first, count, width, values, longest);
    if (!values)
        return measure_on_heap(&column->values, first, count, longest);
    return read_from_heap(&column->values, first, count, width, values, longest);
}

jb_status jb_measure_variable_strings(const jb_stored_column *column, uint64_t first,
                                      uint64_t count, size_t *longest) {
    *longest = 0;
    for (uint64_t done = 0; done < count; done += MEASURED_AT_ONCE) {
        jb_status status =
            read_strings(column, first + done, jb_min(count - done, MEASURED_AT_ONCE),
                         JB_MAX_STRING_BYTES, NULL, longest);
        if (*longest > JB_MAX_STRING_BYTES)
            return jb_fail(JB_FAILED, "it has a string of %s bytes, and the limit is %s",
                           jb_count_text(*longest).text, jb_size_text(JB_MAX_STRING_BYTES).text);
        JB_TRY(status);
    }
    return JB_OK;
}

jb_status jb_read_variable_strings(const jb_stored_column *column, uint64_t first, size_t count,
                                   size_t width, char *values) {
    size_t longest = 0;
    jb_status status = read_strings(column, first, count, width, values, &longest);
    if (longest > width)
        return jb_fail(JB_FAILED, "it has a longer string than when it was measured");
    return status;
}
