#include "source/hdf5/pandas_types.h"

#include "base/numbers.h"

#include <string.h>

/* A period is its number since 1970, and is read as the time at which it starts. */
static jb_status apply_period(jb_listing *listing, const char *pickle, jb_value_type *values,
                              jb_stored_column *column) {
    static const struct {
        const char *class, *read_as;
        int months;
    } periods[] = {
        {"\nNano\n", "datetime64[ns]", 0},      {"\nMicro\n", "datetime64[us]", 0},
        {"\nMilli\n", "datetime64[ms]", 0},     {"\nSecond\n", "datetime64[s]", 0},
        {"\nMinute\n", "datetime64[m]", 0},     {"\nHour\n", "datetime64[h]", 0},
        {"\nDay\n", "datetime64[D]", 0},        {"\nMonthEnd\n", "datetime64[D]", 1},
        {"\nQuarterEnd\n", "datetime64[D]", 3}, {"\nYearEnd\n", "datetime64[D]", 12},
    };
    for (size_t i = 0; i < JB_COUNT_OF(periods); i++) {
        const char *found = strstr(pickle, periods[i].class);
        /* The last argument of a quarter or year is the month in which the year ends. */
        if (!found || (periods[i].months > 1 && !strstr(found, "\nI00\nI12\nt")))
            continue;
        if (periods[i].months)
            jb_count_in_months(values, periods[i].months);
        jb_mark_times(listing, column, periods[i].read_as, NULL);
        return JB_OK;
    }
    return jb_fail(JB_FAILED, "it holds periods such as weeks, business days or fiscal years, "
                              "whose dates only pandas knows");
}

jb_status jb_apply_pandas_type(jb_listing *listing, jb_pandas_type type, jb_stored_column *column) {
    jb_value_type *values =
        &(column->categories.dataset ? &column->categories : &column->values)->type;
    if (values->kind == JB_STRING)
        return jb_apply_encoding(values, type.encoding);
    if (type.frequency)
        return apply_period(listing, type.frequency, values, column);
    if (type.kind && strcmp(type.kind, "date") == 0 && values->kind == JB_SIGNED &&
        values->width == sizeof(int32_t)) {
        values->encoding = JB_ORDINAL_DAY;
        type.kind = "datetime64[D]";
    }
    jb_mark_times(listing, column, type.kind, type.zone);
    return JB_OK;
}
