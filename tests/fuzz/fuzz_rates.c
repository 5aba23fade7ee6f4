/* A link's rate and latency. */
#include "fuzz.h"

#include "base/rates.h"

#include <math.h>

/* What is printed, to three digits, reads back. */
static void check(const char *text, bool (*parse)(const char *, double *),
                  jb_label (*print)(double)) {
    double value = 0, again = 0;
    if (!parse(text, &value))
        return;
    REQUIRE(isfinite(value) && value >= 0);
    REQUIRE(parse(print(value).text, &again) && fabs(again - value) <= 0.01 * value + 1e-300);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = input_text(data, size);
    check(text, jb_parse_rate, jb_rate_text);
    check(text, jb_parse_time, jb_latency_text);
    free(text);
    return 0;
}
