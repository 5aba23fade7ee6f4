#include "stats/column_sketch.h"

#include "base/memory.h"
#include "source/random.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t sign_bit = (uint64_t)1 << 63;

size_t jb_code_bytes(const jb_column *column) {
    return column->kind == JB_STRING ? jb_min(column->width, JB_DATUM_TEXT_BYTES)
                                     : sizeof(uint64_t);
}

/* An unsigned integer that sorts as the number does. */
static inline uint64_t ordinal_of(const unsigned char *value, jb_kind kind, size_t width) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    memcpy(&number, value, width);
    if (kind == JB_UNSIGNED)
        return number.bits;
    if (kind == JB_SIGNED) {
        uint64_t own_sign = (uint64_t)1 << (8 * width - 1);
        return (number.bits ^ own_sign) - own_sign + sign_bit;
    }
    number.wide = (width == sizeof(float) ? number.narrow : number.wide) + 0.0; /* -0 becomes 0 */
    return number.bits & sign_bit ? ~number.bits : number.bits | sign_bit;
}

static void encode_ordinal(uint64_t ordinal, unsigned char *code) {
    uint64_t big_endian = htobe64(ordinal);
    memcpy(code, &big_endian, sizeof big_endian);
}

jb_datum jb_decode(const jb_column_sketch *sketch, const unsigned char *code) {
    jb_kind kind = sketch->column->kind;
    if (kind == JB_STRING)
        return jb_text_datum(code, sketch->code_bytes);
    uint64_t ordinal = 0;
    memcpy(&ordinal, code, sizeof ordinal);
    ordinal = be64toh(ordinal);
    if (kind != JB_FLOAT)
        return (jb_datum){.number = (long double)ordinal - (kind == JB_SIGNED ? 0x1p63L : 0)};
    uint64_t bits = ordinal & sign_bit ? ordinal ^ sign_bit : ~ordinal;
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return (jb_datum){.number = number};
}

void jb_sketch_start(jb_column_sketch *sketch, const jb_column *column, size_t most_sampled) {
    *sketch = (jb_column_sketch){.column = column, .code_bytes = jb_code_bytes(column)};
    memset(sketch->min, 0xff, sizeof sketch->min);
    sketch->sample = jb_new(most_sampled, sketch->code_bytes);
}

void jb_sketch_free(jb_column_sketch *sketch) {
    free(sketch->sample);
    sketch->sample = NULL;
}

static void widen_range(jb_column_sketch *sketch, const unsigned char *min,
                        const unsigned char *max) {
    if (memcmp(min, sketch->min, sketch->code_bytes) < 0)
        memcpy(sketch->min, min, sketch->code_bytes);
    if (memcmp(max, sketch->max, sketch->code_bytes) > 0)
        memcpy(sketch->max, max, sketch->code_bytes);
}

static inline void add_numbers(jb_column_sketch *sketch, const unsigned char *values,
                               const uint8_t *valid, size_t count, size_t width) {
    jb_kind kind = sketch->column->kind;
    uint64_t min = UINT64_MAX, max = 0;
    for (size_t i = 0; i < count; i++) {
        if (!valid[i])
            continue;
        uint64_t ordinal = ordinal_of(values + i * width, kind, width);
        min = jb_min(min, ordinal);
        max = jb_max(max, ordinal);
        jb_count_hash(&sketch->distinct, jb_random(0, ordinal));
        sketch->values++;
    }
    unsigned char min_code[JB_DATUM_TEXT_BYTES], max_code[JB_DATUM_TEXT_BYTES];
    encode_ordinal(min, min_code);
    encode_ordinal(max, max_code);
    widen_range(sketch, min_code, max_code);
}

static void add_string(jb_column_sketch *sketch, const unsigned char *value) {
    size_t length = jb_unpadded_length(value, sketch->column->width);
    if (length <= JB_DATUM_TEXT_BYTES) {
        widen_range(sketch, value, value);
    } else {
        jb_datum shortened = jb_text_datum(value, length);
        widen_range(sketch, shortened.text, shortened.text);
    }
    jb_count_hash(&sketch->distinct, jb_hash_text(value, length));
    sketch->text_bytes += length;
    sketch->values++;
}

void jb_sketch_add(jb_column_sketch *sketch, const unsigned char *values, const uint8_t *valid,
                   size_t count) {
    size_t width = sketch->column->width;
    if (sketch->column->kind == JB_STRING) {
        for (size_t i = 0; i < count; i++)
            if (valid[i])
                add_string(sketch, values + i * width);
    } else if (width == 8) { /* constant widths, so that a value is read by one instruction */
        add_numbers(sketch, values, valid, count, 8);
    } else if (width == 4) {
        add_numbers(sketch, values, valid, count, 4);
    } else if (width == 2) {
        add_numbers(sketch, values, valid, count, 2);
    } else {
        add_numbers(sketch, values, valid, count, 1);
    }
}

void jb_sketch_sample(jb_column_sketch *sketch, const unsigned char *value) {
    const jb_column *column = sketch->column;
    unsigned char *code = sketch->sample + sketch->sampled++ * sketch->code_bytes;
    if (column->kind == JB_STRING) {
        jb_datum datum = jb_text_datum(value, jb_unpadded_length(value, column->width));
        memcpy(code, datum.text, sketch->code_bytes);
    } else {
        encode_ordinal(ordinal_of(value, column->kind, column->width), code);
    }
}

/* Collective. Rank 0 gets every rank's bytes, one after another, and frees them. */
static unsigned char *gather(const jb_comm *comm, const void *bytes, size_t size, size_t *total) {
    int own_size = (int)size, *sizes = jb_new((size_t)comm->size, sizeof(int));
    int *starts = jb_new((size_t)comm->size, sizeof(int));
    MPI_Gather(&own_size, 1, MPI_INT, sizes, 1, MPI_INT, 0, comm->all);
    *total = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        starts[rank] = (int)*total;
        *total += (size_t)sizes[rank];
    }
    unsigned char *all = jb_new(*total, 1);
    MPI_Gatherv(bytes, own_size, MPI_BYTE, all, sizes, starts, MPI_BYTE, 0, comm->all);
    free(sizes);
    free(starts);
    return all;
}

static int compare_codes(const void *a, const void *b, void *code_bytes) {
    return memcmp(a, b, *(const size_t *)code_bytes);
}

void jb_sketch_merge(const jb_comm *comm, jb_column_sketch *sketch) {
    size_t code_bytes = sketch->code_bytes, total = 0;
    sketch->values = jb_comm_sum(comm, sketch->values);
    sketch->text_bytes = jb_comm_sum(comm, sketch->text_bytes);
    MPI_Allreduce(MPI_IN_PLACE, sketch->distinct.registers, JB_REGISTERS, MPI_UINT8_T, MPI_MAX,
                  comm->all);

    unsigned char *mins = gather(comm, sketch->min, code_bytes, &total);
    unsigned char *maxes = gather(comm, sketch->max, code_bytes, &total);
    for (size_t at = 0; at < total; at += code_bytes)
        widen_range(sketch, mins + at, maxes + at);
    free(mins);
    free(maxes);

    unsigned char *sample = gather(comm, sketch->sample, sketch->sampled * code_bytes, &total);
    free(sketch->sample);
    sketch->sample = sample;
    sketch->sampled = total / code_bytes;
    qsort_r(sample, sketch->sampled, code_bytes, compare_codes, &code_bytes);
}
