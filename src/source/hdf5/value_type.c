/* A column's `stored_type` is text: "bool", "half", or "enum" followed by its members. */
#include "source/hdf5/value_type.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "table/decimal.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char bool_members[] = "0 5 FALSE 1 4 TRUE "; /* h5py's */
static const jb_value_type bool_type = {
    .kind = JB_UNSIGNED, .width = 1, .stored_width = 1, .encoding = JB_BOOL};

static jb_status describe_integer(hid_t type, bool is_signed, jb_value_type *described) {
    size_t size = described->width, bits = H5Tget_precision(type);
    if (size > 8 || (size & (size - 1)) || bits != 8 * size)
        return jb_fail(JB_FAILED, "it holds %zu-bit integers", bits);
    described->kind = is_signed ? JB_SIGNED : JB_UNSIGNED;
    described->big_endian = size > 1 && H5Tget_order(type) == H5T_ORDER_BE;
    return JB_OK;
}

static jb_status describe_float(hid_t type, jb_value_type *described) {
    size_t size = described->width, sign = 0, exponent = 0, exponent_bits = 0, mantissa = 0,
           mantissa_bits = 0;
    if (size > 8)
        return jb_fail(JB_FAILED, "it holds long doubles, which no 64-bit float keeps exactly");
    H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits);
    H5T_order_t order = H5Tget_order(type);
    size_t ieee_bits = size == 2 ? 5 : size == 4 ? 8 : 11;
    if ((size != 2 && size != 4 && size != 8) || exponent_bits != ieee_bits ||
        1 + exponent_bits + mantissa_bits != 8 * size || mantissa != 0 ||
        H5Tget_ebias(type) != ((size_t)1 << (ieee_bits - 1)) - 1 || order == H5T_ORDER_VAX)
        return jb_fail(JB_FAILED, "it holds floats in a format other than IEEE 754's");
    described->kind = JB_FLOAT;
    described->big_endian = order == H5T_ORDER_BE;
    if (size == 2) {
        described->encoding = JB_HALF;
        described->width = sizeof(float);
    }
    return JB_OK;
}

static jb_status describe_string(hid_t type, jb_value_type *described) {
    described->kind = JB_STRING;
    if (H5Tis_variable_str(type) > 0) {
        described->encoding = JB_ON_HEAP;
        return JB_OK;
    }
    if (described->width > JB_MAX_STRING_BYTES)
        return jb_fail(JB_FAILED, "its strings are %s bytes wide, and the limit is %s",
                       jb_count_text(described->width).text,
                       jb_size_text(JB_MAX_STRING_BYTES).text);
    H5T_str_t padding = H5Tget_strpad(type);
    described->encoding = padding == H5T_STR_NULLTERM   ? JB_TERMINATED
                          : padding == H5T_STR_SPACEPAD ? JB_SPACE_PADDED
                                                        : JB_PLAIN;
    return JB_OK;
}

typedef struct {
    int64_t value;
    char *name;
} enum_member;

static int by_value(const void *a, const void *b) {
    int64_t first = ((const enum_member *)a)->value, second = ((const enum_member *)b)->value;
    return (first > second) - (first < second);
}

/* Sorted, so that neither byte order nor the order of definition tells two enums apart. */
static char *list_enum_members(hid_t type, const jb_value_type *base) {
    int defined = H5Tget_nmembers(type);
    size_t count = defined > 0 ? (size_t)defined : 0;
    enum_member *members = jb_new(count, sizeof *members);
    for (unsigned i = 0; i < count; i++) {
        char stored[8] = "", value[8];
        H5Tget_member_value(type, i, stored);
        jb_decode_values(base, stored, base->width, 1, value);
        members[i] = (enum_member){jb_integer_value(base, value), H5Tget_member_name(type, i)};
    }
    qsort(members, count, sizeof *members, by_value);
    char *list = jb_new(1, 1);
    for (size_t i = 0; i < count; i++) {
        const char *name = members[i].name ? members[i].name : "";
        char *longer =
            jb_format("%s%" PRId64 " %zu %s ", list, members[i].value, strlen(name), name);
        free(list);
        list = longer;
        H5free_memory(members[i].name);
    }
    free(members);
    return list;
}

static jb_status describe_enum(hid_t type, jb_value_type *described) {
    hid_t base = H5Tget_super(type);
    jb_status status = describe_integer(base, H5Tget_sign(base) == H5T_SGN_2, described);
    jb_hdf5_close(base);
    JB_TRY(status);
    described->enum_members = list_enum_members(type, described);
    if (described->width == 1 && strcmp(described->enum_members, bool_members) == 0) {
        free(described->enum_members);
        *described = bool_type;
    }
    return JB_OK;
}

jb_status jb_describe_type(hid_t type, jb_value_type *described) {
    size_t size = H5Tget_size(type);
    *described = (jb_value_type){.width = size, .stored_width = size};
    switch (size ? H5Tget_class(type) : H5T_NO_CLASS) {
    case H5T_INTEGER:
        return describe_integer(type, H5Tget_sign(type) == H5T_SGN_2, described);
    case H5T_BITFIELD:
        return describe_integer(type, false, described);
    case H5T_TIME:
        if (size != sizeof(int32_t))
            return jb_fail(JB_FAILED, "it holds times in PyTables' own 64-bit form");
        return describe_integer(type, true, described);
    case H5T_FLOAT:
        return describe_float(type, described);
    case H5T_STRING:
        return describe_string(type, described);
    case H5T_ENUM:
        return describe_enum(type, described);
    case H5T_COMPOUND:
        return jb_fail(JB_FAILED, "it holds complex numbers or nested records");
    case H5T_REFERENCE:
        return jb_fail(JB_FAILED, "it holds references to other objects");
    case H5T_VLEN:
    case H5T_ARRAY:
        return jb_fail(JB_FAILED, "it holds a list in each row");
    default:
        return jb_fail(JB_FAILED, "its datatype is not an integer, float, bool, enum or string");
    }
}

jb_value_type jb_type_by_name(const char *name) {
    static const struct {
        const char *prefix;
        jb_kind kind;
        size_t width; /* 0 where the bits follow the prefix */
    } numbers[] = {{"int", JB_SIGNED, 0},      {"uint", JB_UNSIGNED, 0}, {"float", JB_FLOAT, 0},
                   {"single", JB_FLOAT, 4},    {"double", JB_FLOAT, 8},  {"datetime", JB_SIGNED, 8},
                   {"timedelta", JB_SIGNED, 8}};
    if (strcmp(name, "bool") == 0 || strcmp(name, "logical") == 0)
        return bool_type;
    for (size_t i = 0; i < JB_COUNT_OF(numbers); i++) {
        size_t length = strlen(numbers[i].prefix);
        if (strncmp(name, numbers[i].prefix, length) != 0)
            continue;
        jb_kind kind = numbers[i].kind;
        size_t width = numbers[i].width ? numbers[i].width : strtoul(name + length, NULL, 10) / 8;
        if (kind == JB_FLOAT && width == 2)
            return (jb_value_type){
                .kind = kind, .width = 4, .stored_width = 2, .encoding = JB_HALF};
        if (width == 8 || width == 4 || (kind != JB_FLOAT && (width == 2 || width == 1)))
            return (jb_value_type){.kind = kind, .width = width, .stored_width = width};
    }
    return (jb_value_type){.kind = JB_STRING, .width = 1, .stored_width = 1};
}

static bool is_named(const char *name, const char *const *names, size_t count) {
    char plain[16] = "";
    for (size_t length = 0; *name && length + 1 < sizeof plain; name++)
        if (isalnum((unsigned char)*name))
            plain[length++] = (char)tolower((unsigned char)*name);
    for (size_t i = 0; i < count; i++)
        if (strcmp(plain, names[i]) == 0)
            return true;
    return false;
}

jb_status jb_apply_encoding(jb_value_type *type, const char *name) {
    /* "N." is Python's None, pickled. netCDF4 takes "none" and "bytes" for no encoding. */
    static const char *const as_stored[] = {"utf8", "ascii", "usascii", "n", "none", "bytes"};
    static const char *const latin1[] = {"latin1", "latin", "l1", "iso88591"};
    if (!name || is_named(name, as_stored, JB_COUNT_OF(as_stored)))
        return JB_OK;
    if (!is_named(name, latin1, JB_COUNT_OF(latin1)) || type->encoding == JB_ON_HEAP ||
        type->width > JB_MAX_STRING_BYTES / 2)
        return jb_fail(JB_FAILED, "its text is encoded in %s, not in UTF-8", name);
    type->latin1 = true;
    type->width *= 2;
    return JB_OK;
}

void jb_count_in_months(jb_value_type *type, int months) {
    if (type->kind == JB_SIGNED && type->width == sizeof(int64_t)) {
        type->encoding = JB_MONTHS;
        type->months = months;
    }
}

void jb_apply_type(const jb_value_type *type, jb_column *column) {
    char *stored = type->encoding == JB_BOOL   ? jb_format("bool")
                   : type->encoding == JB_HALF ? jb_format("half")
                   : type->enum_members        ? jb_format("enum%s", type->enum_members)
                                               : NULL;
    column->kind = type->kind;
    column->width = type->width;
    column->stored_type = stored;
    column->stored_type_size = stored ? strlen(stored) + 1 : 0;
}

static bool is_stored_as(const jb_column *column, const char *tag) {
    return column->stored_type && strncmp(column->stored_type, tag, strlen(tag)) == 0;
}

static hid_t create_enum(hid_t base, const char *members) {
    hid_t type = H5Tenum_create(base);
    while (*members) {
        char *rest = NULL;
        int64_t value = strtoll(members, &rest, 10);
        size_t length = strtoul(rest, &rest, 10);
        char *name = jb_format("%.*s", (int)length, rest + 1);
        H5Tenum_insert(type, name, &value);
        free(name);
        members = rest + length + 2;
    }
    return type;
}

static hid_t create_half(void) {
    hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    return type;
}

static hid_t create_string(size_t width) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, width);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

hid_t jb_written_type(const jb_column *column) {
    const hid_t numbers[][4] = {
        [JB_SIGNED] = {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE},
        [JB_UNSIGNED] = {H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE},
        [JB_FLOAT] = {H5I_INVALID_HID, H5I_INVALID_HID, H5T_IEEE_F32LE, H5T_IEEE_F64LE},
    };
    if (column->kind == JB_STRING)
        return create_string(column->longest);
    if (jb_is_shown_rounded(column))
        return H5Tcopy(H5T_IEEE_F64LE);
    if (is_stored_as(column, "half"))
        return create_half();
    if (is_stored_as(column, "bool"))
        return create_enum(H5T_STD_I8LE, bool_members);
    hid_t number = numbers[column->kind][jb_bits_for(column->width)];
    if (is_stored_as(column, "enum"))
        return create_enum(number, (const char *)column->stored_type + strlen("enum"));
    return H5Tcopy(number);
}

/* Exact, and so without rounding, for a float that came from a half. */
static uint16_t narrow_to_half(float value) {
    if (isnan(value))
        return 0x7e00;
    float scaled = value * 0x1p-112F;
    uint32_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    return (uint16_t)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
}

void jb_encode_values(const jb_column *column, size_t count, void *values) {
    if (!is_stored_as(column, "half"))
        return;
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, (char *)values + i * sizeof value, sizeof value);
        uint16_t half = narrow_to_half(value);
        memcpy((char *)values + i * sizeof half, &half, sizeof half);
    }
}
