/* Column statistics as a table for the terminal. */
#pragma once

#include <jansson.h>

/* `entry` is what jb_analyze gives. */
void jb_print_statistics(const json_t *entry);
