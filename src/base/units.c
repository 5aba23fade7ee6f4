#include "base/units.h"

#include "base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* strtold alone would also take hexadecimal, "inf" and "nan". */
static bool read_decimal(const char *text, long double *value, const char **rest) {
    char *end = NULL;
    *value = strtold(text, &end);
    *rest = end + strspn(end, " ");
    return end != text && (size_t)(end - text) <= strspn(text, " +-.0123456789eE") &&
           isfinite(*value);
}

static bool is_one_of(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

/* Reads a number, then perhaps one of K, M, G and T followed by one of `endings`. */
static bool read_scaled(const char *text, const char *const *endings, const char *bare_unit,
                        long double *value) {
    static const char prefixes[] = "kmgt";
    const char *rest = NULL;
    if (!read_decimal(text, value, &rest))
        return false;
    if (*rest && strcasecmp(rest, bare_unit) != 0) {
        const char *prefix = strchr(prefixes, tolower((unsigned char)*rest));
        if (!prefix || !is_one_of(rest + 1, endings))
            return false;
        *value = ldexpl(*value, 10 * (int)(prefix - prefixes + 1));
    }
    return *value >= 0 && *value < 0x1p62L;
}

bool jb_parse_size(const char *text, uint64_t *bytes) {
    static const char *const endings[] = {"", "b", "i", "ib", NULL};
    long double value = 0;
    if (!read_scaled(text, endings, "b", &value))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

bool jb_parse_count(const char *text, uint64_t *count) {
    static const char *const endings[] = {"", "i", NULL};
    long double value = 0;
    if (!read_scaled(text, endings, "", &value) || value != floorl(value))
        return false;
    *count = (uint64_t)value;
    return true;
}

bool jb_parse_real(const char *text, double *value) {
    long double wide = 0;
    const char *rest = NULL;
    if (!read_decimal(text, &wide, &rest) || *rest)
        return false;
    *value = strtod(text, NULL); /* narrowing `wide` would round twice */
    return isfinite(*value);
}

jb_label jb_size_text(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    jb_label label;
    if (bytes < JB_KIB) {
        snprintf(label.text, sizeof label.text, "%" PRIu64 " B", bytes);
        return label;
    }
    size_t unit = 0;
    double value = (double)bytes / 1024;
    for (; value >= 1023.95 && unit + 1 < JB_COUNT_OF(units); unit++)
        value /= 1024;
    snprintf(label.text, sizeof label.text, "%.1f %s", value, units[unit]);
    return label;
}

jb_label jb_count_text(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    jb_label label = {{0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

jb_label jb_seconds_text(double seconds) {
    jb_label label;
    if (seconds >= 1)
        snprintf(label.text, sizeof label.text, "%.2f s", seconds);
    else
        snprintf(label.text, sizeof label.text, "%.*f ms", seconds >= 0.01 ? 1 : 2, seconds * 1e3);
    return label;
}

jb_label jb_exact_size_text(int64_t bytes) {
    static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; unit < 4 && bytes > 0 && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    jb_label label;
    snprintf(label.text, sizeof label.text, "%lld%s", (long long)bytes, units[unit]);
    return label;
}
