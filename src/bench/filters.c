#include "bench/filters.h"

#include "base/units.h"
#include "sql/script.h"
#include "table/calendar.h"

#include <stdlib.h>
#include <string.h>

/* A bare date counts: SQL would read it as a subtraction, which nobody means. */
static bool is_literal(const jb_term *term) {
    return term->is_quoted || jb_parse_real(term->right, &(double){0}) ||
           jb_parse_instant(term->right, JB_PROLEPTIC, &(jb_wide){0});
}

/* Such terms need no reading as SQL, so the table need not be opened to tell. */
static bool are_plain(const jb_condition *filter) {
    for (const jb_term *term = filter->terms; term < filter->terms + filter->count; term++)
        if (strpbrk(term->left, " ()+-*/%") || !is_literal(term))
            return false;
    return true;
}

static bool suit(const jb_condition *terms, const jb_schema *schema) {
    for (size_t i = 0; i < terms->count; i++)
        if (!jb_schema_find(schema, terms->terms[i].left))
            return false;
    jb_filter filter = {0};
    bool binds = jb_filter_bind(terms, schema, &filter) == JB_OK;
    jb_filter_free(&filter);
    return binds && terms->count > 0;
}

static jb_status describe(jb_session *session, const jb_settings *settings, jb_side side,
                          jb_source **source) {
    if (settings->tables[side])
        JB_TRY(jb_open_table(session, settings->tables[side], jb_side_names[side], source));
    else
        *source = jb_generated_source(&settings->data, side);
    return (*source)->does->choose(*source, &(jb_words){0}, JB_DESCRIBED_COLUMNS);
}

/* Terms that suit neither reading stay, and get their own message when the join is bound. */
static jb_status choose_reading(const char *text, const jb_schema *schema, jb_region *region,
                                jb_condition *filter) {
    const jb_expr *predicate = NULL;
    if (suit(filter, schema))
        return JB_OK;
    if (jb_bind_predicate(region, text, schema, &predicate) != JB_OK)
        return filter->count > 0 ? JB_OK
                                 : jb_fail(JB_USAGE, "cannot read the filter: %s", jb_message());
    jb_condition_free(filter);
    *filter = (jb_condition){.predicate = predicate};
    return JB_OK;
}

static jb_status parse_both_ways(const char *text, jb_region *region, jb_condition *filter,
                                 bool *is_sql) {
    *is_sql = jb_bind_predicate(region, text, NULL, NULL) == JB_OK;
    char *as_sql = jb_format("%s", jb_message());
    jb_status status = jb_parse_filter(text, filter);
    if (status != JB_OK) {
        jb_condition_free(filter);
        *filter = (jb_condition){0};
        status = *is_sql ? JB_OK
                         : jb_fail(status, "%s; as SQL, %.*s", jb_message(),
                                   (int)strcspn(as_sql, "\n"), as_sql);
    }
    free(as_sql);
    return status;
}

jb_status jb_read_filter(jb_session *session, const char *text, jb_side side,
                         jb_settings *settings) {
    jb_condition *filter = &settings->request.filters[side];
    bool is_sql = false;
    JB_TRY(jb_agree(session->comm, parse_both_ways(text, &settings->region, filter, &is_sql)));
    if (!is_sql || (filter->count > 0 && are_plain(filter)))
        return JB_OK;
    jb_source *source = NULL;
    jb_status status = describe(session, settings, side, &source);
    if (status == JB_OK)
        status = choose_reading(text, &source->schema, &settings->region, filter);
    jb_source_close(source);
    return jb_agree(session->comm, status);
}
