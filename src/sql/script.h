/* SQL text, from parsing to a bound query. Pure, and the same on every rank. A fault in the text is
 * JB_USAGE, with a message that shows its place. */
#pragma once

#include "plan/query/tree.h"

typedef struct {
    const char *const *names;
    size_t count;
    /* Called only for the tables that the query names, and in the same order on every rank. The
     * description must last as long as the query. */
    jb_status (*describe)(void *self, size_t number, const jb_table_info **table);
    /* Why a described table's column of that name, in any letter case, is not in its schema; NULL
     * where it has none. For a NULL name, the same of any such column. */
    const char *(*why_unreadable)(void *self, size_t number, const char *column);
    void *self;
} jb_catalog;

typedef struct {
    const char *name, *value; /* "spark.sql.autoBroadcastJoinThreshold", "50MB" */
} jb_assignment;

enum { JB_LONGEST_SQL = 1024 * 1024 }; /* bytes */

/* Statements, of which the last is the query. */
typedef struct {
    jb_region region;
    const char *text;
    bool explains;
    size_t query_start; /* in the text */
    jb_assignment *settings;
    size_t setting_count;
    const struct jb_syntax *statements, *query;
} jb_script;

/* Free the script even on failure. */
jb_status jb_parse_script(const char *text, jb_script *script);
void jb_script_free(jb_script *script);

/* Makes a new tree each time. The script must outlast it. Free its region even on failure. */
jb_status jb_bind_script(const jb_script *script, const jb_catalog *catalog, jb_query *query);
/* Sets the flag of each table, by number, that ANALYZE TABLE names. */
jb_status jb_find_analyzed_tables(const jb_script *script, const jb_catalog *catalog, bool *flags);

/* A predicate on one table's columns, without subqueries. Each attribute's key is its column's
 * name. With a NULL schema, it only parses. */
jb_status jb_bind_predicate(jb_region *region, const char *text, const jb_schema *schema,
                            const jb_expr **predicate);

/* A text's statements without SET, hints and comments, spaced in one way, and names
 * and keywords in lower case. The caller frees it. */
char *jb_words_of_query(const char *text);
