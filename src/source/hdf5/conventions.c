#include "source/hdf5/conventions.h"

#include "source/hdf5/null_values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    jb_listing *listing;
    const char *path;
    jb_stored_column *column;
    bool was_signed; /* and is read as unsigned, as are its attributes */
} annotated;

static jb_numbers numbers_of(const annotated *a, const char *name) {
    jb_numbers numbers = jb_numbers_attribute(a->listing, a->path, name);
    size_t width = a->column->values.type.width;
    for (size_t i = 0; a->was_signed && i < numbers.count; i++)
        if (numbers.values[i] < 0 && jb_integer_holds(JB_SIGNED, width, numbers.values[i]))
            numbers.values[i] += ldexpl(1, 8 * (int)width);
    return numbers;
}

/* Bounds are of the stored numbers, so those that the stored type cannot hold say nothing of them.
 * Nor do floats that bound packed integers: older files mean the unpacked values. */
static bool read_bounds(const annotated *a, const char *name, size_t count, long double *bounds) {
    const jb_value_type *type = &a->column->values.type;
    jb_numbers numbers = numbers_of(a, name);
    if (numbers.count != count ||
        (numbers.are_floats && type->kind != JB_FLOAT && jb_is_packed(&a->column->meaning)))
        return false;
    for (size_t i = 0; i < count; i++) {
        long double bound = bounds[i] = numbers.values[i];
        if (type->kind != JB_FLOAT ? !jb_integer_holds(type->kind, type->width, bound)
                                   : bound != (type->width == 4 ? (float)bound : (double)bound))
            return false;
    }
    return true;
}

static void read_null_numbers(const annotated *a, const jb_variable *variable) {
    jb_null_numbers *nulls = &a->column->nulls;
    jb_numbers fill = numbers_of(a, "_FillValue"), missing = numbers_of(a, "missing_value");
    long double usual = 0, range[2];
    if (fill.count == 1)
        jb_add_null_numbers(a->listing, a->column, fill.values, 1);
    else if (!a->was_signed && jb_default_fill(variable, &a->column->values.type, &usual))
        jb_add_null_numbers(a->listing, a->column, &usual, 1);
    jb_add_null_numbers(a->listing, a->column, missing.values, missing.count);
    if (read_bounds(a, "valid_range", 2, range)) {
        nulls->has_least = nulls->has_most = true;
        nulls->least = range[0];
        nulls->most = range[1];
    } else {
        nulls->has_least = read_bounds(a, "valid_min", 1, &nulls->least);
        nulls->has_most = read_bounds(a, "valid_max", 1, &nulls->most);
    }
}

static jb_status read_packing_term(const annotated *a, const char *name, jb_packing_term *term) {
    const jb_value_type *type = &a->column->values.type;
    jb_numbers numbers = jb_numbers_attribute(a->listing, a->path, name);
    if (numbers.count == 0 || type->enum_members || type->encoding == JB_BOOL)
        return JB_OK;
    if (numbers.count > 1 || !isfinite(numbers.values[0]))
        return jb_fail(JB_FAILED, "its %s is not one finite number", name);
    bool narrow = numbers.are_floats && numbers.width == sizeof(float);
    *term = (jb_packing_term){(double)numbers.values[0], narrow ? sizeof(float) : sizeof(double)};
    return JB_OK;
}

static void read_label(const annotated *a, const char *name, char *label, size_t size) {
    jb_set_label(label, size, jb_text_attribute(a->listing, a->path, name));
}

static jb_status read_meaning(const annotated *a) {
    jb_meaning *meaning = &a->column->meaning;
    const char *calendar = jb_text_attribute(a->listing, a->path, "calendar");
    if (calendar) /* cut short, it is still none that we know */
        snprintf(meaning->calendar, sizeof meaning->calendar, "%s", calendar);
    read_label(a, "units", meaning->units, sizeof meaning->units);
    read_label(a, "time_zone", meaning->time_zone, sizeof meaning->time_zone);
    jb_interpret_units(meaning);
    JB_TRY(read_packing_term(a, "scale_factor", &meaning->scale_factor));
    return read_packing_term(a, "add_offset", &meaning->add_offset);
}

static jb_status apply_to_text(const annotated *a, const jb_variable *variable) {
    jb_stored_column *column = a->column;
    column->null_text = jb_text_attribute(a->listing, a->path, "_FillValue");
    if (jb_is_character_array(variable, column->values.dataset))
        JB_TRY(jb_join_characters(a->listing, column));
    if (!column->null_text)
        column->null_text = jb_text_attribute(a->listing, a->path, "missing_value");
    return jb_apply_encoding(&column->values.type,
                             jb_text_attribute(a->listing, a->path, "_Encoding"));
}

jb_status jb_apply_conventions(jb_listing *listing, const jb_variable *variable,
                               jb_stored_column *column) {
    jb_value_type *type = &column->values.type;
    annotated a = {listing, column->values.dataset->path, column, false};
    if (!column->values.dataset->has_attributes)
        return JB_OK;
    read_label(&a, "logical_type", column->meaning.logical_type,
               sizeof column->meaning.logical_type);
    if (type->kind == JB_STRING)
        return apply_to_text(&a, variable);
    const char *is_unsigned = jb_text_attribute(listing, a.path, "_Unsigned");
    a.was_signed = is_unsigned && strcasecmp(is_unsigned, "true") == 0 && type->kind == JB_SIGNED &&
                   !type->enum_members;
    if (a.was_signed)
        type->kind = JB_UNSIGNED;
    JB_TRY(read_meaning(&a));
    read_null_numbers(&a, variable);
    return JB_OK;
}
