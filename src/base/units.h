/* Sizes, counts and times: read as users write them, and printed for people. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Bytes, or a number with K, KB, KiB, M.., G.. or T.. in any letter case, all powers of 1024.
 * False for anything else, for negative values and for values of 2^62 or more. */
bool jb_parse_size(const char *text, uint64_t *bytes);
/* A whole number written as 67108864, 1e8 or 64Mi. */
bool jb_parse_count(const char *text, uint64_t *count);
/* A finite decimal number. */
bool jb_parse_real(const char *text, double *value);

/* Returned by value, so that `jb_size_text(n).text` can be an argument to printf. */
typedef struct {
    char text[40];
} jb_label;

jb_label jb_size_text(uint64_t bytes);      /* 10.0 MiB */
jb_label jb_count_text(uint64_t count);     /* 655,360 */
jb_label jb_seconds_text(double seconds);   /* 12.3 ms */
jb_label jb_exact_size_text(int64_t bytes); /* 10MiB or -1, as an option takes it */
