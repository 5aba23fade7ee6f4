/* Sizes, counts and real numbers, and a sweep's lists and ranges of sizes. */
#include "fuzz.h"

#include "base/units.h"
#include "bench/sizes.h"

#include <math.h>

static void read_number(const char *text) {
    uint64_t bytes = 0, count = 0;
    double real = 0;
    if (jb_parse_size(text, &bytes)) {
        REQUIRE(bytes < (uint64_t)1 << 62);
        REQUIRE(strchr(jb_size_text(bytes).text, 'B'));
    }
    if (jb_parse_count(text, &count))
        REQUIRE(strlen(jb_count_text(count).text) > 0);
    if (jb_parse_real(text, &real))
        REQUIRE(isfinite(real));
}

static void read_sweep(const jb_words *items, double row_bytes, int64_t threshold) {
    jb_sizes sizes;
    if (jb_parse_sizes(items, row_bytes, threshold, &sizes) != JB_OK)
        return;
    REQUIRE(sizes.count > 0 && sizes.rows[0] > 0);
    for (size_t i = 1; i < sizes.count; i++)
        REQUIRE(sizes.rows[i - 1] < sizes.rows[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = input_text(data, size), *rest = text;
    jb_words items = {0};
    for (const char *item; (item = strsep(&rest, ","));) {
        read_number(item);
        jb_words_add(&items, item, strlen(item));
    }
    read_sweep(&items, 16, 10 << 20);
    read_sweep(&items, 0.5, -1);
    jb_words_free(&items);
    free(text);
    return 0;
}
