/* cmocka, after the headers that it expects. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka 2 deprecates its own, and cmocka 1 lacks the successors. */
static inline void assert_between(double value, double low, double high) {
    if (!(value >= low && value <= high))
        fail_msg("%g is not from %g to %g", value, low, high);
}
