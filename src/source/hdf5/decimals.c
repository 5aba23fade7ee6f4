#include "source/hdf5/decimals.h"

#include "table/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_DECLARED_DIGITS = 76 }; /* Arrow's widest decimal, whose values may still be small */

static const char way_out[] = "if the column was changed on purpose, delete that dataset";

/* One field of 16 bytes, which are read as they are. */
static jb_status describe_pairs(jb_listing *listing, const char *path, jb_field *exact) {
    jb_dataset *dataset = NULL;
    JB_TRY(jb_find_dataset(&listing->file, path, &dataset));
    if (dataset->rank != 2 || dataset->shape[1] != 2 || H5Tequal(dataset->type, H5T_STD_I64LE) <= 0)
        return jb_fail(JB_FAILED, "%s does not hold two little-endian int64s in each row", path);
    JB_TRY(jb_describe_field(listing, dataset, -1, 0, exact));
    exact->type.width = exact->type.stored_width = JB_WIDE_BYTES;
    return JB_OK;
}

static jb_status describe_exact(jb_listing *listing, const char *path, jb_field *exact) {
    long double format = 1;
    if (!jb_number_attribute(listing, path, "format", &format) || format == 1)
        return jb_describe_vector(listing, path, exact);
    if (format == JB_WIDE_EXACT_FORMAT)
        return describe_pairs(listing, path, exact);
    return jb_fail(JB_FAILED, "%s is in format %Lg, which needs a newer joinbench", path, format);
}

jb_status jb_describe_decimal(jb_listing *listing, const char *path, jb_stored_column *column) {
    long double precision = 0, scale = 0;
    if (jb_kind_of(listing, path) == JB_UNOPENABLE)
        return jb_fail(JB_FAILED, "its exact values in %s cannot be read, as %s", path,
                       jb_message());
    if (!jb_number_attribute(listing, path, "precision", &precision) ||
        !jb_number_attribute(listing, path, "scale", &scale))
        return JB_OK;
    jb_field exact;
    JB_TRY(describe_exact(listing, path, &exact));
    bool is_wide = exact.type.kind == JB_SIGNED && exact.type.width == JB_WIDE_BYTES;
    int most_scale = is_wide ? JB_MAX_WIDE_DIGITS : JB_MAX_DECIMAL_DIGITS;
    int most_precision = is_wide ? JB_MAX_WIDE_DIGITS : MOST_DECLARED_DIGITS;
    if (exact.type.kind != JB_SIGNED || (exact.type.width != 8 && !is_wide) ||
        !(precision >= 1 && precision <= most_precision && scale >= 0 && scale <= most_scale) ||
        scale != floorl(scale))
        return jb_fail(JB_FAILED, "%s is not int64 with a precision and a scale of up to %d digits",
                       path, most_scale);
    const jb_value_type *shown = &column->values.type;
    if (jb_dataset_rows(exact.dataset) != column->rows || shown->width != 8 ||
        (shown->kind != JB_FLOAT && (shown->kind != JB_SIGNED || scale != 0 || is_wide)))
        return jb_fail(JB_FAILED, "it differs in length or type from its exact values in %s; %s",
                       path, way_out);
    if (jb_has_null_numbers(column) || jb_is_packed(&column->meaning))
        return jb_fail(JB_FAILED,
                       "it has a fill value, valid range or scale that its exact values in %s "
                       "lack; %s",
                       path, way_out);
    column->rounded = column->values;
    column->values = exact;
    column->meaning.type = JB_DECIMAL;
    column->meaning.precision = (uint8_t)precision;
    column->meaning.scale = (uint8_t)scale;
    return JB_OK;
}

/* A quotient of two exact doubles is the nearest. Past those, the last bit is given the benefit of
 * the doubt. */
static bool is_nearest(double shown, int64_t unscaled, double power) {
    const int64_t exact_integers = (int64_t)1 << DBL_MANT_DIG;
    if (unscaled <= exact_integers && unscaled >= -exact_integers)
        return shown == (double)unscaled / power;
    long double value = (long double)unscaled / power;
    return fabsl(shown - value) <= fabsl(value) * DBL_EPSILON;
}

static bool is_nearest_to_wide(double shown, int64_t low, int64_t high, double power) {
    long double value = high * 0x1p64L + low;
    if (fabsl(value) > 0x1p126L) { /* rare, and the rest cannot have too many digits */
        jb_wide exact = jb_wide_of(low, high), most = jb_wide_power_of_ten(JB_MAX_WIDE_DIGITS);
        if (exact >= most || exact <= -most)
            return false;
    }
    return fabsl(shown - value / power) <= fabsl(value / power) * 2 * DBL_EPSILON;
}

jb_status jb_check_decimals(const jb_stored_column *column, uint64_t first, size_t count,
                            const int64_t *low, const int64_t *high, uint8_t *valid, void *buffer) {
    JB_TRY(jb_read_field(&column->rounded, first, count, buffer));
    const double *floats = buffer;
    const int64_t *integers = buffer;
    bool are_floats = column->rounded.type.kind == JB_FLOAT;
    double power = (double)jb_wide_power_of_ten(column->meaning.scale); /* exact, up to 10^22 */
    for (size_t i = 0; i < count; i++) {
        if (valid && are_floats && isnan(floats[i]) && low[i] == 0 && (!high || high[i] == 0))
            valid[i] = 0;
        if (valid && !valid[i])
            continue;
        if (high         ? !is_nearest_to_wide(floats[i], low[i], high[i], power)
            : are_floats ? !is_nearest(floats[i], low[i], power)
                         : integers[i] != low[i])
            return jb_fail(JB_FAILED,
                           "its row %" PRIu64 " disagrees with the exact value in %s; %s",
                           first + i, column->values.dataset->path, way_out);
    }
    return JB_OK;
}
