/* SQL, from its text to a plan, under Spark's rules and as a predicate. */
#include "fuzz.h"

#include "plan/query/planning.h"
#include "source/ssb.h"
#include "sql/script.h"

static jb_table_info tables[JB_SSB_TABLES];

static jb_status describe(void *self, size_t number, const jb_table_info **table) {
    (void)self;
    static jb_source *sources[JB_SSB_TABLES];
    if (!sources[number]) {
        sources[number] = jb_ssb_source(&(jb_ssb_spec){.scale = 1}, (jb_ssb_table)number);
        JB_TRY(
            sources[number]->does->choose(sources[number], &(jb_words){0}, JB_DESCRIBED_COLUMNS));
        tables[number] = (jb_table_info){jb_ssb_table_names[number], number,
                                         &sources[number]->schema, sources[number]->rows};
    }
    *table = &tables[number];
    return JB_OK;
}

static const char *why_unreadable(void *self, size_t number, const char *column) {
    (void)self;
    (void)number;
    (void)column;
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const jb_catalog catalog = {jb_ssb_table_names, JB_SSB_TABLES, describe, why_unreadable, NULL};
    const jb_planning planning = {.policy.estimated.threshold = 1 << 20,
                                  .workload = {.ranks = 4, .nodes = 1}};
    char *text = input_text(data, size);
    jb_script script;
    jb_query query = {0};
    if (jb_parse_script(text, &script) == JB_OK &&
        jb_bind_script(&script, &catalog, &query) == JB_OK &&
        jb_plan_query(&query, &planning) == JB_OK)
        REQUIRE(query.node_count > 0 && query.nodes[query.node_count - 1] == query.root);

    const jb_table_info *table = NULL;
    const jb_expr *predicate = NULL;
    REQUIRE(describe(NULL, JB_SSB_PART, &table) == JB_OK);
    if (jb_bind_predicate(&query.region, text, table->schema, &predicate) == JB_OK)
        REQUIRE(predicate != NULL);
    free(jb_words_of_query(text));
    jb_region_free(&query.region);
    jb_script_free(&script);
    free(text);
    return 0;
}
