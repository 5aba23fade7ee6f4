/* The lines of sweep.csv. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The heading for NULL. */
void jb_print_csv_row(FILE *out, const json_t *record);
