#include "bench/sizes.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static jb_status add_rows(uint64_t rows, jb_sizes *sizes) {
    size_t at = 0;
    while (at < sizes->count && sizes->rows[at] < rows)
        at++;
    if (at < sizes->count && sizes->rows[at] == rows)
        return JB_OK;
    if (sizes->count == JB_MOST_SIZES)
        return jb_fail(JB_USAGE, "--dim-sizes gives more than %d sizes", JB_MOST_SIZES);
    memmove(sizes->rows + at + 1, sizes->rows + at, (sizes->count++ - at) * sizeof rows);
    sizes->rows[at] = rows;
    return JB_OK;
}

static uint64_t rows_within(uint64_t bytes, double row_bytes) {
    return (uint64_t)fmax(1, floor((double)bytes / fmax(row_bytes, 1)));
}

static jb_status add_item(char *item, double row_bytes, int64_t threshold, jb_sizes *sizes) {
    char *dots = strstr(item, "..");
    if (dots)
        *dots = '\0';
    uint64_t low = 0, high = 0;
    if (!jb_parse_size(item, &low) || !jb_parse_size(dots ? dots + 2 : item, &high) || low == 0 ||
        high < low)
        return jb_fail(JB_USAGE,
                       "--dim-sizes takes sizes above 0 such as 1MiB,4MiB, or a rising range such "
                       "as 64KiB..256MiB, not '%s%s%s'",
                       item, dots ? ".." : "", dots ? dots + 2 : "");
    for (uint64_t bytes = low; bytes < high; bytes *= 2)
        JB_TRY(add_rows(rows_within(bytes, row_bytes), sizes));
    JB_TRY(add_rows(rows_within(high, row_bytes), sizes));
    if (!dots || threshold < 0 || (uint64_t)threshold < low || (uint64_t)threshold > high)
        return JB_OK;
    JB_TRY(add_rows(rows_within((uint64_t)threshold, row_bytes), sizes));
    return add_rows(rows_within((uint64_t)threshold, row_bytes) + 1, sizes);
}

jb_status jb_parse_sizes(const jb_words *items, double row_bytes, int64_t threshold,
                         jb_sizes *sizes) {
    sizes->count = 0;
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < items->count; i++) {
        char *item = jb_format("%s", items->items[i]);
        status = add_item(item, row_bytes, threshold, sizes);
        free(item);
    }
    return status;
}

void jb_cap_sizes(jb_sizes *sizes, uint64_t most_rows) {
    for (size_t i = 0; i < sizes->count; i++) {
        if (sizes->rows[i] >= most_rows) {
            sizes->rows[i] = most_rows;
            sizes->count = i + 1;
        }
    }
}
