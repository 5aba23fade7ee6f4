/* What the fuzzers share. */
#pragma once

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this stays in an optimised build. */
#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *condition) {
    if (holds)
        return;
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

/* The input as a command line would carry it: up to its first zero byte. The caller frees it. */
static inline char *input_text(const uint8_t *data, size_t size) {
    return strndup((const char *)data, size);
}
