#include "source/hdf5/variable_strings.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

/* Where HDF5 puts the strings of one read. Unlike malloc, it refuses a string that is longer than
 * was measured, and it needs no pass to free them. */
typedef struct {
    size_t limit, longest; /* of a string, without its zero byte */
    char **blocks;         /* of JB_PIECE_BYTES, or one string */
    size_t block_count, used;
} string_pool;

static void *take_from_pool(size_t size, void *self) {
    string_pool *pool = self;
    pool->longest = jb_max(pool->longest, size ? size - 1 : 0);
    if (pool->longest > pool->limit)
        return NULL;
    if (!pool->block_count || pool->used + size > JB_PIECE_BYTES) {
        pool->blocks = jb_resize(pool->blocks, pool->block_count + 1, sizeof *pool->blocks);
        pool->blocks[pool->block_count++] = jb_resize(NULL, jb_max(size, JB_PIECE_BYTES), 1);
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

static jb_status refuse_length(uint64_t length) {
    return jb_fail(JB_FAILED, "it has a string of %s bytes, and the limit is %s",
                   jb_count_text(length).text, jb_size_text(JB_MAX_STRING_BYTES).text);
}

static jb_status refuse_growth(void) {
    return jb_fail(JB_FAILED, "it has a longer string than when it was measured");
}

static jb_status measure_on_heap(const jb_field *field, uint64_t first, size_t count,
                                 uint32_t *lengths) {
    hid_t type = type_for(field, jb_string_length_type());
    jb_status status = jb_read_rows_as(field->dataset, type, H5P_DEFAULT, first, count, lengths);
    jb_hdf5_close(type);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        status = lengths[i] > JB_MAX_STRING_BYTES ? refuse_length(lengths[i]) : JB_OK;
    return status;
}

/* Reads values within the pool's limit. They last until the pool is freed. */
static jb_status read_from_heap(const jb_field *field, uint64_t first, size_t count,
                                string_pool *pool, char **strings) {
    hid_t string = string_type(field), type = type_for(field, string);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_vlen_mem_manager(transfer, take_from_pool, pool, leave_in_pool, NULL);
    jb_status status = jb_read_rows_as(field->dataset, type, transfer, first, count, strings);
    jb_hdf5_close(transfer);
    jb_hdf5_close(type);
    jb_hdf5_close(string);
    return pool->longest > pool->limit ? refuse_growth() : status;
}

static jb_status visit_on_heap(const jb_field *field, uint64_t first, size_t start, size_t count,
                               size_t longest, jb_text_visitor visitor) {
    string_pool pool = {.limit = longest};
    char **strings = jb_new(count, sizeof *strings);
    jb_status status = read_from_heap(field, first + start, count, &pool, strings);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        status = visitor.visit(visitor.self, start + i,
                               strings[i] ? (jb_text){strings[i], strlen(strings[i])}
                                          : (jb_text){"", 0});
    free(strings);
    free_pool(&pool);
    return status;
}

/* Reads `count + 1` offsets, and checks that they rise and stay within the bytes. */
static jb_status read_offsets(const jb_stored_column *column, uint64_t first, size_t count,
                              uint64_t *offsets) {
    const jb_value_type *type = &column->offsets.type;
    JB_TRY(jb_read_field(&column->offsets, first, count + 1, offsets));
    for (size_t i = count + 1; i-- > 0;) /* widens in place, so from the end */
        offsets[i] = (uint64_t)jb_integer_value(type, (const char *)offsets + i * type->width);
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] > offsets[i + 1] || offsets[i + 1] > jb_dataset_rows(column->values.dataset))
            return jb_fail(JB_FAILED, "the offsets in %s are damaged",
                           column->offsets.dataset->path);
        if (offsets[i + 1] - offsets[i] > JB_MAX_STRING_BYTES)
            return refuse_length(offsets[i + 1] - offsets[i]);
    }
    return JB_OK;
}

static jb_status visit_by_offsets(const jb_stored_column *column, uint64_t first, size_t start,
                                  size_t count, size_t longest, jb_text_visitor visitor) {
    uint64_t *offsets = jb_new(count + 1, sizeof *offsets);
    jb_status status = read_offsets(column, first + start, count, offsets);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        status = offsets[i + 1] - offsets[i] > longest ? refuse_growth() : JB_OK;
    size_t total = status == JB_OK ? offsets[count] - offsets[0] : 0;
    char *bytes = jb_new(total, 1);
    if (status == JB_OK)
        status = jb_read_rows(column->values.dataset, offsets[0], total, bytes);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        status = visitor.visit(
            visitor.self, start + i,
            jb_unpadded_text(bytes + (offsets[i] - offsets[0]), offsets[i + 1] - offsets[i]));
    free(bytes);
    free(offsets);
    return status;
}

/* Visits `count` rows from `first + start` on, none of them above `longest` bytes, in one read. */
static jb_status visit(const jb_stored_column *column, uint64_t first, size_t start, size_t count,
                       size_t longest, jb_text_visitor visitor) {
    return column->offsets.dataset
               ? visit_by_offsets(column, first, start, count, longest, visitor)
               : visit_on_heap(&column->values, first, start, count, longest, visitor);
}

jb_status jb_read_string_lengths(const jb_stored_column *column, uint64_t first, size_t count,
                                 uint32_t *lengths) {
    if (!column->offsets.dataset)
        return measure_on_heap(&column->values, first, count, lengths);
    uint64_t *offsets = jb_new(count + 1, sizeof *offsets);
    jb_status status = read_offsets(column, first, count, offsets);
    for (size_t i = 0; status == JB_OK && i < count; i++)
        lengths[i] = (uint32_t)(offsets[i + 1] - offsets[i]);
    free(offsets);
    return status;
}

jb_status jb_visit_variable_strings(const jb_stored_column *column, uint64_t first, size_t count,
                                    jb_text_visitor visitor) {
    uint32_t *lengths = jb_new(count, sizeof *lengths);
    jb_status status = jb_read_string_lengths(column, first, count, lengths);
    for (size_t start = 0, end = 0; status == JB_OK && start < count; start = end) {
        size_t longest = 0;
        for (size_t bytes = 0;
             end < count && (end == start || bytes + lengths[end] <= JB_PIECE_BYTES);
             bytes += lengths[end++])
            longest = jb_max(longest, lengths[end]);
        status = visit(column, first, start, end - start, longest, visitor);
    }
    free(lengths);
    return status;
}

typedef struct {
    char *values;
    size_t width;
} padded_values;

static jb_status pad(void *self, size_t row, jb_text text) {
    const padded_values *to = self;
    memcpy(to->values + row * to->width, text.bytes, text.length);
    return JB_OK;
}

jb_status jb_read_variable_strings(const jb_stored_column *column, uint64_t first, size_t count,
                                   size_t width, char *values) {
    memset(values, 0, count * width);
    return visit(column, first, 0, count, width,
                 (jb_text_visitor){pad, &(padded_values){values, width}});
}
