/* A sweep's summary, for the terminal. */
#pragma once

#include <jansson.h>

void jb_print_verdicts(const json_t *summary);
