#include "source/hdf5/decimals.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_DECLARED_DIGITS = 76 }; /* Arrow's widest decimal, whose values may still be small */

static const char way_out[] = "if the column was changed on purpose, delete that dataset";

jb_status jb_describe_decimal(jb_listing *listing, const char *path, jb_stored_column *column) {
    long double precision = 0, scale = 0;
    if (jb_kind_of(listing, path) == JB_UNOPENABLE)
        return jb_fail(JB_FAILED, "its exact values in %s cannot be read, as %s", path,
                       jb_message());
    if (!jb_number_attribute(listing, path, "precision", &precision) ||
        !jb_number_attribute(listing, path, "scale", &scale))
        return JB_OK;
    jb_field exact;
    JB_TRY(jb_describe_vector(listing, path, &exact));
    if (exact.type.kind != JB_SIGNED || exact.type.width != 8 ||
        !(precision >= 1 && precision <= MOST_DECLARED_DIGITS && scale >= 0 &&
          scale <= JB_MAX_DECIMAL_DIGITS) ||
        scale != floorl(scale))
        return jb_fail(JB_FAILED, "%s is not int64 with a precision and a scale of up to %d digits",
                       path, JB_MAX_DECIMAL_DIGITS);
    const jb_value_type *shown = &column->values.type;
    if (jb_dataset_rows(exact.dataset) != column->rows || shown->width != 8 ||
        (shown->kind != JB_FLOAT && (shown->kind != JB_SIGNED || scale != 0)))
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

jb_status jb_check_decimals(const jb_stored_column *column, uint64_t first, size_t count,
                            const int64_t *unscaled, uint8_t *valid, void *buffer) {
    JB_TRY(jb_read_field(&column->rounded, first, count, buffer));
    const double *floats = buffer;
    const int64_t *integers = buffer;
    bool are_floats = column->rounded.type.kind == JB_FLOAT;
    double power = 1; /* exact, up to 10^22 */
    for (int digit = 0; digit < column->meaning.scale; digit++)
        power *= 10;
    for (size_t i = 0; i < count; i++) {
        if (valid && are_floats && isnan(floats[i]) && unscaled[i] == 0)
            valid[i] = 0;
        if (valid && !valid[i])
            continue;
        if (are_floats ? !is_nearest(floats[i], unscaled[i], power) : integers[i] != unscaled[i])
            return jb_fail(JB_FAILED,
                           "its row %" PRIu64 " disagrees with the exact value in %s; %s",
                           first + i, column->values.dataset->path, way_out);
    }
    return JB_OK;
}
