#pragma once

#include <jansson.h>

/* The first rows, the plans and the times of a query's record. */
void jb_print_query(const json_t *record);
