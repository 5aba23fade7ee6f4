/* The sentences around a verdict: what was measured, and what to know before acting on it. */
#pragma once

#include "bench/series.h"

/* `entry` is the series' entry in the summary. */
bool jb_has_empty_table(const json_t *entry);

/* These append to `sentences`. */
void jb_tell_crossings(const jb_series *series, const json_t *entry, json_t *sentences);
void jb_tell_findings(const jb_series *series, const json_t *entry, json_t *sentences);
