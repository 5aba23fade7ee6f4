#include "stats/column_sketch.h"

#include "base/memory.h"
#include "comm/collectives.h"
#include "source/random.h"
#include "table/decimal.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t sign_bit = (uint64_t)1 << 63;

size_t jb_sortable_bytes(const jb_column *column) {
    return column->kind == JB_STRING ? jb_min(column->longest, JB_DATUM_TEXT_BYTES)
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

static void encode_ordinal(uint64_t ordinal, unsigned char *sortable) {
    uint64_t big_endian = htobe64(ordinal);
    memcpy(sortable, &big_endian, sizeof big_endian);
}

jb_datum jb_datum_of(const jb_column_sketch *sketch, const unsigned char *sortable) {
    jb_kind kind = sketch->kind;
    if (kind == JB_STRING)
        return jb_text_datum(sortable, sketch->sortable_bytes);
    uint64_t ordinal = 0;
    memcpy(&ordinal, sortable, sizeof ordinal);
    ordinal = be64toh(ordinal);
    if (kind != JB_FLOAT)
        return (jb_datum){.number = (long double)ordinal - (kind == JB_SIGNED ? 0x1p63L : 0)};
    uint64_t bits = ordinal & sign_bit ? ordinal ^ sign_bit : ~ordinal;
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return (jb_datum){.number = number};
}

void jb_sketch_start(jb_column_sketch *sketch, const jb_column *column, size_t most_sampled) {
    *sketch = (jb_column_sketch){.column = column,
                                 .kind = jb_is_wide(column) ? JB_FLOAT : column->kind,
                                 .width = jb_is_wide(column) ? sizeof(double) : column->width,
                                 .sortable_bytes = jb_sortable_bytes(column)};
    memset(sketch->min, 0xff, sizeof sketch->min);
    sketch->sample = jb_new(most_sampled, sketch->sortable_bytes);
}

void jb_sketch_free(jb_column_sketch *sketch) {
    free(sketch->sample);
    sketch->sample = NULL;
}

static void widen_range(jb_column_sketch *sketch, const unsigned char *min,
                        const unsigned char *max) {
    if (memcmp(min, sketch->min, sketch->sortable_bytes) < 0)
        memcpy(sketch->min, min, sketch->sortable_bytes);
    if (memcmp(max, sketch->max, sketch->sortable_bytes) > 0)
        memcpy(sketch->max, max, sketch->sortable_bytes);
}

static inline void add_numbers(jb_column_sketch *sketch, const unsigned char *values,
                               const uint8_t *valid, size_t count, size_t width) {
    jb_kind kind = sketch->kind;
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
    unsigned char least[JB_DATUM_TEXT_BYTES], greatest[JB_DATUM_TEXT_BYTES];
    encode_ordinal(min, least);
    encode_ordinal(max, greatest);
    widen_range(sketch, least, greatest);
}

void jb_sketch_add_text(jb_column_sketch *sketch, jb_text text) {
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    jb_datum datum = jb_text_datum(bytes, text.length);
    widen_range(sketch, datum.text, datum.text);
    jb_count_hash(&sketch->distinct, jb_hash_text(bytes, text.length));
    sketch->text_bytes += text.length;
    sketch->values++;
}

void jb_sketch_add(jb_column_sketch *sketch, const unsigned char *values, const uint8_t *valid,
                   size_t count) {
    size_t width = sketch->width;
    if (width == 8) { /* constant widths, so that a value is read by one instruction */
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
    encode_ordinal(ordinal_of(value, sketch->kind, sketch->width),
                   sketch->sample + sketch->sampled++ * sketch->sortable_bytes);
}

void jb_sketch_sample_text(jb_column_sketch *sketch, jb_text text) {
    jb_datum datum = jb_text_datum((const unsigned char *)text.bytes, text.length);
    memcpy(sketch->sample + sketch->sampled++ * sketch->sortable_bytes, datum.text,
           sketch->sortable_bytes);
}

static int compare_sortables(const void *a, const void *b, void *sortable_bytes) {
    return memcmp(a, b, *(const size_t *)sortable_bytes);
}

void jb_sketch_merge(const jb_comm *comm, jb_column_sketch *sketch) {
    size_t sortable_bytes = sketch->sortable_bytes, total = 0;
    sketch->values = jb_comm_sum(comm, sketch->values);
    sketch->text_bytes = jb_comm_sum(comm, sketch->text_bytes);
    jb_comm_byte_maxima(comm, sketch->distinct.registers, JB_REGISTERS);

    unsigned char *mins = jb_comm_gather_varying(comm, sketch->min, sortable_bytes, &total);
    unsigned char *maxes = jb_comm_gather_varying(comm, sketch->max, sortable_bytes, &total);
    for (size_t at = 0; at < total; at += sortable_bytes)
        widen_range(sketch, mins + at, maxes + at);
    free(mins);
    free(maxes);

    unsigned char *sample =
        jb_comm_gather_varying(comm, sketch->sample, sketch->sampled * sortable_bytes, &total);
    free(sketch->sample);
    sketch->sample = sample;
    sketch->sampled = total / sortable_bytes;
    qsort_r(sample, sketch->sampled, sortable_bytes, compare_sortables, &sortable_bytes);
}
