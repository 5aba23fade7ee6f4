/* A diff's record for the terminal. */
#pragma once

#include <jansson.h>

void jb_show_diff(const json_t *record);
