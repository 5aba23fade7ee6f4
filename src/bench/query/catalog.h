/* The tables that a query can name, as --tables gives them. One is opened only when it is named. */
#pragma once

#include "exec/session.h"
#include "source/ssb.h"
#include "sql/script.h"

/* Must stay where it is. */
typedef struct {
    jb_catalog catalog;
    jb_session *session;
    jb_region region;
    jb_words names, locations; /* the second as FILE or FILE:/path; empty for generated tables */
    const jb_ssb_spec *ssb;
    jb_source **described; /* by number; NULL until it is named */
    jb_table_info *infos;
} jb_table_list;

/* Collective. `ssb` is NULL, or stands in place of `sources`. Close it even on failure. */
jb_status jb_table_list_open(jb_session *session, const jb_words *sources, const jb_ssb_spec *ssb,
                             jb_table_list *list);
void jb_table_list_close(jb_table_list *list);

/* Collective. A source of its own, with no column chosen. */
jb_status jb_open_listed_table(jb_table_list *list, size_t number, jb_source **source);
