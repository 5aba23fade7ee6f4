#include "source/hdf5/dimensions.h"

#include <string.h>

static bool has_dimension(const jb_stored_column *column) {
    return column->dimension && column->standing != JB_NOT_A_COLUMN;
}

static const char *dimension_name(const jb_stored_column *column) {
    const char *slash = strrchr(column->dimension, '/');
    return slash ? slash + 1 : column->dimension;
}

const char *jb_main_dimension(const jb_listing *listing) {
    const jb_stored_column *best = NULL, *end = listing->columns + listing->count;
    size_t most = 0;
    for (const jb_stored_column *column = listing->columns; column < end; column++) {
        if (!has_dimension(column) || (best && column->dimension == best->dimension))
            continue;
        size_t count = 0;
        for (const jb_stored_column *other = column; other < end; other++)
            count += has_dimension(other) && other->dimension == column->dimension;
        if (!best || count > most || (count == most && column->rows > best->rows)) {
            best = column;
            most = count;
        }
    }
    return best ? best->dimension : NULL;
}

jb_status jb_keep_one_dimension(jb_listing *listing, const char *table, const jb_words *names,
                                const char **dimension) {
    const jb_stored_column *first = NULL;
    for (size_t i = 0; names && i < listing->count; i++) {
        const jb_stored_column *column = &listing->columns[i];
        if (!has_dimension(column) || !jb_words_contain(names, column->name))
            continue;
        first = first ? first : column;
        if (column->dimension != first->dimension)
            return jb_fail(JB_FAILED,
                           "'%s' and '%s' in %s lie along different dimensions, '%s' and '%s', and "
                           "so are not columns of one table",
                           first->name, column->name, table, dimension_name(first),
                           dimension_name(column));
    }
    *dimension = first ? first->dimension : jb_main_dimension(listing);
    for (size_t i = 0; i < listing->count; i++) {
        jb_stored_column *column = &listing->columns[i];
        if (has_dimension(column) && !jb_lies_along(column, *dimension))
            jb_reject_on_failure(
                listing, column, JB_NOT_A_COLUMN,
                jb_fail(JB_FAILED, "along another dimension, '%s'", dimension_name(column)));
    }
    return JB_OK;
}
