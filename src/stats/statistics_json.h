/* Between statistics and the JSON that docs/statistics.md describes. Nothing here touches a file.
 */
#pragma once

#include "files/watch.h"
#include "stats/statistics.h"

#include <jansson.h>

/* What shows that a file has changed. */
/* One table's statistics, and what they were taken from. It owns all that it points to. */
typedef struct {
    char *file, *path; /* the file's absolute name, and the table's path inside it */
    bool beside_file;  /* saved in that file's own FILE.stats.json */
    jb_file_stamp *stamps;
    size_t stamp_count;
    jb_table_statistics *statistics;
} jb_statistics_entry;

typedef struct {
    jb_statistics_entry *entries; /* owned */
    size_t count;
} jb_statistics_catalog;

/* Checks everything, so that any text is safe to give it. The catalog is empty after a failure. */
jb_status jb_parse_statistics(const char *text, size_t length, jb_statistics_catalog *catalog);

/* Whether `text` opens as jb_statistics_text's does, however damaged the rest may be. */
bool jb_opens_as_statistics(const char *text, size_t length);

/* The caller frees what these two return. */
json_t *jb_statistics_entry_json(const jb_statistics_entry *entry);
char *jb_statistics_text(const json_t *entries);

void jb_statistics_entry_free(jb_statistics_entry *entry);
void jb_statistics_catalog_free(jb_statistics_catalog *catalog);
