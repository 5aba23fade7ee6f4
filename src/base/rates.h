/* A link's rate and latency: read as users write them, and printed for people. */
#pragma once

#include "base/units.h"

/* A number with bit, kbit, mbit, gbit or tbit in any letter case, perhaps followed by /s. These are
 * powers of 1000, as in tc. False for anything else, and outside 1kbit to 1000tbit. */
bool jb_parse_rate(const char *text, double *bytes_per_second);
/* A number with ns, us, ms or s, from 0 to 100 s. */
bool jb_parse_time(const char *text, double *seconds);

jb_label jb_rate_text(double bytes_per_second); /* 12.5 Gbit/s */
jb_label jb_latency_text(double seconds);       /* 1.5 us */
