/* sweep.csv: a row for each run. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The columns are those for records of that kind. */
void jb_print_csv_heading(FILE *out, const json_t *record);
void jb_print_csv_row(FILE *out, const json_t *record);
