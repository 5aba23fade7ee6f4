#include "source/hdf5/stored_column.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "source/hdf5/variable_strings.h"

#include <stdlib.h>

enum { MOST_CATEGORY_BYTES = 16 * 1024 * 1024 };

static jb_status check_categories(const jb_stored_column *stored) {
    const jb_field *categories = &stored->categories;
    if (stored->values.type.kind != JB_SIGNED || categories->type.encoding == JB_ON_HEAP)
        return jb_fail(JB_FAILED, "its categories are not stored as pandas stores them");
    if (jb_dataset_rows(categories->dataset) > MOST_CATEGORY_BYTES / categories->type.width)
        return jb_fail(JB_FAILED, "its %s categories take more than the limit of %s",
                       jb_count_text(jb_dataset_rows(categories->dataset)).text,
                       jb_size_text(MOST_CATEGORY_BYTES).text);
    return JB_OK;
}

jb_status jb_inspect_column(const jb_stored_column *stored) {
    jb_dataset *const datasets[] = {stored->values.dataset, stored->categories.dataset,
                                    stored->offsets.dataset, stored->mask.dataset,
                                    stored->rounded.dataset};
    for (size_t i = 0; i < JB_COUNT_OF(datasets); i++)
        if (datasets[i])
            JB_TRY(jb_inspect_dataset(datasets[i]));
    return stored->categories.dataset ? check_categories(stored) : JB_OK;
}

uint64_t jb_first_padded_row(const jb_stored_column *stored) {
    const jb_dataset *dataset = stored->values.dataset;
    if (!stored->dimension || (stored->values.type.kind == JB_STRING && !stored->null_text))
        return stored->rows;
    return jb_dataset_stored_rows(dataset);
}

static bool can_be_null(const jb_stored_column *stored) {
    return stored->mask.dataset || stored->categories.dataset || stored->null_text ||
           jb_has_null_numbers(stored) || jb_first_padded_row(stored) < stored->rows ||
           (stored->rounded.dataset && stored->rounded.type.kind == JB_FLOAT);
}

void jb_add_to_schema(jb_schema *schema, const jb_stored_column *stored) {
    jb_column column = {.name = jb_format("%s", stored->name)};
    if (jb_is_variable_string(stored)) {
        column.kind = JB_STRING;
        column.width = JB_ASSUMED_STRING_BYTES;
        column.variable_length = true;
    } else {
        jb_apply_type(jb_type_of_values(stored), &column);
    }
    column.longest = column.width;
    column.width = jb_min(column.width, JB_WIDEST_STRING);
    column.masked = column.kind != JB_FLOAT && can_be_null(stored);
    column.meaning = stored->meaning;
    jb_schema_add(schema, &column);
    free(column.stored_type);
    free(column.name);
}
