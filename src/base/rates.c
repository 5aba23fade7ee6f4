#include "base/rates.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double size;
} unit;

static const unit bit_units[] = {
    {"bit", 1}, {"kbit", 1e3}, {"Mbit", 1e6}, {"Gbit", 1e9}, {"Tbit", 1e12}};
static const unit time_units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
static const double slowest_bits = 1e3, fastest_bits = 1e15, longest_seconds = 100;

static bool read_with_unit(const char *text, const unit *units, size_t count, const char *optional,
                           double *value) {
    size_t digits = strspn(text, " +-.0123456789eE");
    jb_label number;
    if (digits >= sizeof number.text)
        return false;
    snprintf(number.text, sizeof number.text, "%.*s", (int)digits, text);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(units[i].name);
        if (strncasecmp(text + digits, units[i].name, length) != 0)
            continue;
        const char *rest = text + digits + length;
        if ((*rest && strcasecmp(rest, optional) != 0) || !jb_parse_real(number.text, value))
            return false;
        *value *= units[i].size;
        return true;
    }
    return false;
}

bool jb_parse_rate(const char *text, double *bytes_per_second) {
    double bits = 0;
    bool is_read = read_with_unit(text, bit_units, JB_COUNT_OF(bit_units), "/s", &bits);
    *bytes_per_second = bits / 8;
    return is_read && bits >= slowest_bits && bits <= fastest_bits;
}

bool jb_parse_time(const char *text, double *seconds) {
    return read_with_unit(text, time_units, JB_COUNT_OF(time_units), "", seconds) &&
           *seconds >= 0 && *seconds <= longest_seconds;
}

static jb_label in_largest_unit(double value, const unit *units, size_t count, const char *ending) {
    while (count > 1 && value < units[count - 1].size * 0.9995)
        count--;
    jb_label label;
    snprintf(label.text, sizeof label.text, "%.3g %s%s", value / units[count - 1].size,
             units[count - 1].name, ending);
    return label;
}

jb_label jb_rate_text(double bytes_per_second) {
    return in_largest_unit(8 * bytes_per_second, bit_units, JB_COUNT_OF(bit_units), "/s");
}

jb_label jb_latency_text(double seconds) {
    return in_largest_unit(seconds, time_units, JB_COUNT_OF(time_units), "");
}
