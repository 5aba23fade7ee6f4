#include "bench/query/subject.h"

#include "base/numbers.h"
#include "exec/buckets/placing.h"
#include "exec/query/execution.h"
#include "expr/type.h"
#include "source/text_forms.h"
#include "stats/statistics_file.h"

#include <math.h>
#include <string.h>

static size_t table_count(const jb_query_subject *subject) {
    return subject->list.catalog.count;
}

static jb_status bind_and_plan(jb_query_subject *subject, const jb_planning *planning,
                               jb_query *query) {
    const jb_query_request *request = &subject->request;
    JB_TRY(jb_bind_script(request->script, &subject->list.catalog, query));
    for (size_t i = request->hint_count; i-- > 0;)
        if (!jb_hint_table(query, request->hints[i].kind, request->hints[i].alias))
            return jb_fail(JB_USAGE,
                           "--hint names '%s', and no table of the query goes by that name",
                           request->hints[i].alias);
    return jb_plan_query(query, planning);
}

static jb_words columns_read(const jb_query *query, size_t number) {
    jb_words names = {0};
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        for (size_t j = 0; node->kind == JB_SCAN_NODE && node->scan.table->number == number &&
                           j < node->output.count;
             j++) {
            const char *name = node->output.items[j]->stored->name;
            if (!jb_words_contain(&names, name))
                jb_words_add(&names, name, strlen(name));
        }
    }
    return names;
}

void jb_use_source(jb_query_subject *subject, size_t number, jb_source *source, uint64_t rows) {
    jb_relation *table = subject->tables[number];
    if (table->session)
        jb_relation_free(table);
    jb_bucket_layout_free(&subject->bucket_layouts[number]);
    *table = jb_relation_of(subject->session, source, rows);
    table->holding = JB_STREAMED;
    subject->list.infos[number].rows = rows;
}

static jb_status open_table(jb_query_subject *subject, size_t number, const jb_words *columns,
                            bool is_analyzed) {
    jb_session *session = subject->session;
    jb_table_knowledge *known = &subject->knowledge[number];
    JB_TRY(jb_open_listed_table(&subject->list, number, &subject->sources[number]));
    jb_source *source = subject->sources[number];
    JB_TRY(source->does->choose(source, columns, JB_NAMED_COLUMNS));
    jb_watch_files(session->comm, source->files, &session->inputs);
    subject->tables[number] = jb_region_new(&subject->list.region, 1, sizeof(jb_relation));
    jb_use_source(subject, number, source, source->rows);
    JB_TRY(jb_load_statistics(session->comm, source, subject->settings->statistics,
                              &known->statistics, &known->basis));
    if (is_analyzed || (subject->settings->policy.calibration && !known->statistics)) {
        known->sampled = subject->tables[number];
        known->basis = "a sample";
    }
    return JB_OK;
}

jb_status jb_query_subject_open(jb_session *session, const jb_settings *settings,
                                const jb_query_request *request, jb_query_subject *subject) {
    *subject =
        (jb_query_subject){session, settings, *request, .workload = jb_session_workload(session)};
    JB_TRY(jb_table_list_open(session, request->sources, request->ssb, &subject->list));
    jb_region *region = &subject->list.region;
    size_t count = table_count(subject);
    subject->sources = jb_region_new(region, count, sizeof *subject->sources);
    subject->tables = jb_region_new(region, count, sizeof *subject->tables);
    subject->bucket_layouts = jb_region_new(region, count, sizeof *subject->bucket_layouts);
    subject->knowledge = jb_region_new(region, count, sizeof *subject->knowledge);
    bool *is_analyzed = jb_region_new(region, count, sizeof *is_analyzed);
    JB_TRY(jb_find_analyzed_tables(request->script, &subject->list.catalog, is_analyzed));
    JB_TRY(bind_and_plan(subject, &(jb_planning){.workload = subject->workload},
                         &subject->first_plan));
    jb_status status = JB_OK;
    for (size_t number = 0; status == JB_OK && number < count; number++) {
        jb_words columns = columns_read(&subject->first_plan, number);
        status =
            columns.count > 0 ? open_table(subject, number, &columns, is_analyzed[number]) : JB_OK;
        jb_words_free(&columns);
    }
    return status;
}

/* `places` gives each table's place among those that are read. */
static size_t list_equal_columns(jb_query *query, const size_t *places,
                                 jb_equal_columns **equalities) {
    size_t count = 0;
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        for (size_t term = 0; node->kind == JB_JOIN_NODE && term < node->join.term_count; term++) {
            *equalities = jb_region_grow(&query->region, *equalities, count, sizeof **equalities);
            bool is_stored = node->join.terms[term].op == JB_EQUAL;
            for (jb_side side = JB_LEFT; is_stored && side < JB_SIDES; side++) {
                const jb_attribute *attribute = node->join.terms[term].attributes[side];
                const jb_node *scan = jb_scan_of(node->inputs[side], &attribute);
                is_stored = scan != NULL;
                (*equalities)[count].sources[side] = scan ? places[scan->scan.table->number] : 0;
                (*equalities)[count].names[side] = scan ? attribute->stored->name : NULL;
            }
            count += is_stored;
        }
    }
    return count;
}

jb_status jb_measure_tables(jb_query_subject *subject) {
    jb_source *sources[JB_MOST_TABLES];
    uint64_t rows[JB_MOST_TABLES];
    size_t count = 0,
           *places = jb_region_new(&subject->list.region, table_count(subject), sizeof *places);
    if (subject->is_measured)
        return JB_OK;
    subject->is_measured = true;
    for (size_t number = 0; number < table_count(subject); number++) {
        if (!subject->sources[number])
            continue;
        places[number] = count;
        sources[count] = subject->sources[number];
        rows[count++] = subject->sources[number]->rows;
    }
    jb_equal_columns *equalities = NULL;
    size_t equality_count = list_equal_columns(&subject->first_plan, places, &equalities);
    return jb_choose_text_forms(subject->session->comm, sources, rows, count, equalities,
                                equality_count);
}

static bool reads_bucket_keys(const jb_relation *table) {
    const jb_bucketing *buckets = &table->source->buckets;
    bool does = buckets->count > 0 && table->total_rows == table->source->rows;
    for (size_t i = 0; i < buckets->key_count; i++)
        does &= jb_schema_find(table->schema, buckets->keys[i]) != NULL;
    return does;
}

jb_status jb_query_subject_load(jb_query_subject *subject) {
    const jb_comm *comm = subject->session->comm;
    jb_comm_barrier(comm);
    double start = jb_now();
    JB_TRY(jb_measure_tables(subject));
    for (size_t i = 0; i < table_count(subject); i++)
        if (subject->tables[i] && reads_bucket_keys(subject->tables[i]))
            JB_TRY(jb_place_buckets(subject->tables[i], &subject->bucket_layouts[i]));
    jb_workload least = subject->workload;
    least.memory_limit = jb_comm_min(comm, least.memory_limit);
    jb_status status = jb_choose_query_holdings(&least, subject->tables, table_count(subject));
    for (size_t i = 0; status == JB_OK && i < table_count(subject); i++)
        if (subject->tables[i] && subject->tables[i]->holding == JB_KEPT)
            status = jb_relation_load(subject->tables[i]);
    status = jb_agree(comm, status);
    subject->load_seconds = jb_now() - start;
    return status;
}

jb_status jb_plan_subject(jb_query_subject *subject, const jb_policy *policy, jb_query *query) {
    *query = (jb_query){0};
    for (size_t i = 0; i < table_count(subject); i++)
        if (subject->knowledge[i].sampled)
            JB_TRY(jb_measure_tables(subject));
    jb_estimates estimates = {.session = subject->session, .tables = subject->knowledge};
    jb_estimator estimator = jb_estimator_of(&estimates);
    jb_status status =
        bind_and_plan(subject, &(jb_planning){*policy, subject->workload, &estimator}, query);
    jb_region_free(&estimates.region);
    return status;
}

/* Roughly: the tables, as much again if any join may shuffle, and each hash table that may be
 * broadcast. */
static uint64_t rank_memory(const jb_query_subject *subject, const jb_query *query,
                            uint64_t table_bytes) {
    const uint64_t step_bytes = JB_MIB / 4, table_per_byte = 4;
    int64_t threshold = subject->settings->policy.adaptive_threshold;
    uint64_t bytes = table_bytes + query->node_count * step_bytes;
    bool shuffles = false;
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        if (node->kind != JB_JOIN_NODE)
            continue;
        bool broadcasts = jb_broadcasts(node->join.initial.strategy);
        uint64_t built = node->join.policy.estimated.bytes[node->join.initial.build_side];
        built = jb_min(built, broadcasts      ? subject->workload.memory_limit
                              : threshold < 0 ? 0
                                              : (uint64_t)threshold);
        bytes += table_per_byte * built / subject->workload.sharers;
        shuffles |= !broadcasts;
    }
    return jb_min(bytes + (shuffles ? 2 * table_bytes : 0), subject->workload.memory_limit);
}

jb_status jb_plan_query_job(jb_query_subject *subject, uint64_t runs, jb_job_plan *plan) {
    jb_workload *workload = &subject->workload;
    jb_resize_job(subject->session, subject->settings, jb_job_ranks(plan), plan->nodes, workload);
    jb_status status = jb_choose_query_holdings(workload, subject->tables, table_count(subject));
    JB_TRY(plan->knows_memory ? status : JB_OK);
    uint64_t table_bytes = 0;
    for (size_t i = 0; i < table_count(subject); i++) {
        jb_relation *table = subject->tables[i];
        table_bytes +=
            table ? jb_relation_bytes(table, workload->ranks, table->holding == JB_STREAMED) : 0;
    }
    jb_query query;
    status =
        bind_and_plan(subject, &(jb_planning){subject->settings->policy, *workload, NULL}, &query);
    plan->rank_memory = rank_memory(subject, &query, table_bytes);
    jb_region_free(&query.region);
    plan->memory_limit = workload->memory_limit;
    plan->points = 1;
    plan->runs = runs;
    plan->join_seconds = NAN;
    return status;
}

void jb_query_subject_close(jb_query_subject *subject) {
    for (size_t i = 0; subject->tables && i < table_count(subject); i++) {
        if (subject->tables[i])
            jb_relation_free(subject->tables[i]);
        jb_bucket_layout_free(&subject->bucket_layouts[i]);
        jb_source_close(subject->sources[i]);
        jb_table_statistics_free(subject->knowledge[i].statistics);
    }
    jb_region_free(&subject->first_plan.region);
    jb_table_list_close(&subject->list);
}
