/* Between HDF5's datatypes and the engine's: what a stored value is, and how to decode it.
 *
 * A decoded value is a little-endian integer or float, or a string padded with zero bytes. */
#pragma once

#include "source/hdf5/hdf5_library.h"
#include "table/schema.h"

typedef enum {
    JB_PLAIN,        /* as decoded, but perhaps for its byte order */
    JB_BOOL,         /* any byte but 0 is true */
    JB_HALF,         /* a 16-bit float, decoded to 32 bits */
    JB_TERMINATED,   /* a string that ends at its first zero byte */
    JB_SPACE_PADDED, /* a string whose closing spaces are padding */
    JB_ON_HEAP,      /* a variable-length string, which HDF5 hands over as a pointer */
    JB_ORDINAL_DAY,  /* Python's number of a date, an int32; decoded to days since 1970 */
    JB_MONTHS,       /* an int64 of `months` months since 1970; decoded to days */
} jb_encoding;

typedef struct {
    jb_kind kind;
    size_t width, stored_width; /* bytes when decoded, and as read */
    jb_encoding encoding;
    bool big_endian;
    bool latin1; /* a string that is decoded to UTF-8, at twice the width */
    int months;
    char *enum_members; /* "VALUE NAME_LENGTH NAME" for each, by value; owned; or NULL */
} jb_value_type;

/* Where it fails, the message is a clause that says what the values are instead. */
jb_status jb_describe_type(hid_t type, jb_value_type *described);
/* For a name that NumPy or MATLAB gives a type. Anything unknown is taken for a string. */
jb_value_type jb_type_by_name(const char *name);
/* For strings in the character set that Python calls `name`, which is NULL for UTF-8. */
jb_status jb_apply_encoding(jb_value_type *type, const char *name);
/* Has a time that counts steps of so many months since 1970 decoded to days. */
void jb_count_in_months(jb_value_type *type, int months);
/* Sets the kind, width and stored type of `column`. The caller frees its `stored_type`. */
void jb_apply_type(const jb_value_type *type, jb_column *column);

/* Decodes `count` values that lie `stride` bytes apart. Not for JB_ON_HEAP. */
void jb_decode_values(const jb_value_type *type, const void *stored, size_t stride, size_t count,
                      void *values);
/* Of one decoded value. The integer's bits are those of a uint64 where it is unsigned. */
int64_t jb_integer_value(const jb_value_type *type, const void *value);
long double jb_number_value(const jb_value_type *type, const void *value);

/* The datatype that `column` is written as. The caller closes it. */
hid_t jb_written_type(const jb_column *column);
/* Turns decoded values into that datatype's, in place. */
void jb_encode_values(const jb_column *column, size_t count, void *values);
