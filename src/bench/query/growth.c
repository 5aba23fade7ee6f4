#include "bench/query/growth.h"

#include "base/numbers.h"
#include "base/units.h"
#include "exec/binding.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static size_t count_scans(const jb_query *query, size_t number) {
    size_t count = 0;
    for (size_t i = 0; i < query->node_count; i++)
        count +=
            query->nodes[i]->kind == JB_SCAN_NODE && query->nodes[i]->scan.table->number == number;
    return count;
}

static const jb_node *find_scan(const jb_query *query, const char *name) {
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        if (node->kind == JB_SCAN_NODE && (strcasecmp(node->scan.table->name, name) == 0 ||
                                           strcasecmp(node->scan.alias, name) == 0))
            return node;
    }
    return NULL;
}

/* How many terms and conditions read a scan's attribute. */
static size_t count_tests(jb_query *query, const jb_attribute *key) {
    size_t count = 0;
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        bool is_join = node->kind == JB_JOIN_NODE;
        for (size_t j = 0; is_join && j < JB_SIDES * node->join.term_count; j++) {
            const jb_attribute *read = node->join.terms[j / JB_SIDES].attributes[j % JB_SIDES];
            count += jb_scan_of(node->inputs[j % JB_SIDES], &read) && read == key;
        }
        jb_attributes tested = {0};
        jb_list_attributes(&query->region,
                           is_join                        ? node->join.condition
                           : node->kind == JB_FILTER_NODE ? node->predicate
                                                          : NULL,
                           &tested);
        for (size_t j = 0; j < JB_SIDES * tested.count; j++) {
            const jb_attribute *read = tested.items[j / JB_SIDES];
            const jb_node *input = node->inputs[j % JB_SIDES];
            count += input && jb_has_attribute(input->output, read) && jb_scan_of(input, &read) &&
                     read == key;
        }
    }
    return count;
}

typedef struct {
    const jb_node *scans[JB_SIDES];
    const jb_attribute *keys[JB_SIDES];
} equality;

/* False unless it is between the grown table and a stored one. */
static bool read_equality(const jb_node *join, const jb_join_term *term, const jb_node *grown,
                          equality *found) {
    for (jb_side side = JB_LEFT; term->op == JB_EQUAL && side < JB_SIDES; side++) {
        jb_side other = jb_other_side(side);
        *found = (equality){.keys = {term->attributes[other], term->attributes[side]}};
        found->scans[JB_LEFT] = jb_scan_of(join->inputs[other], &found->keys[JB_LEFT]);
        found->scans[JB_RIGHT] = jb_scan_of(join->inputs[side], &found->keys[JB_RIGHT]);
        if (found->scans[JB_LEFT] && found->scans[JB_RIGHT] == grown)
            return true;
    }
    return false;
}

/* Counts the equalities of the grown table, and lists them if there is room. */
static size_t list_equalities(const jb_query *query, const jb_node *grown, equality *list) {
    size_t count = 0;
    equality found;
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        for (size_t j = 0; node->kind == JB_JOIN_NODE && j < node->join.term_count; j++)
            count += read_equality(node, &node->join.terms[j], grown, list ? &list[count] : &found);
    }
    return count;
}

static jb_status check_key(jb_query *query, const equality *term, jb_side side) {
    const jb_table_info *table = term->scans[side]->scan.table;
    if (count_scans(query, table->number) > 1)
        return jb_fail(JB_USAGE,
                       "--resize scale gives the keys of %s new values, and the query reads that "
                       "table more than once; use --resize prefix",
                       table->name);
    if (count_tests(query, term->keys[side]) > 1)
        return jb_fail(JB_USAGE,
                       "--resize scale gives '%s' new values, and another filter or join of the "
                       "query reads it; use --resize prefix",
                       term->keys[side]->name);
    return JB_OK;
}

/* The partner is the largest table that has an equality with the grown one. */
static jb_status find_join(jb_growth *growth, const jb_node *grown) {
    jb_query *query = &growth->subject->first_plan;
    size_t count = list_equalities(query, grown, NULL);
    equality *terms = jb_region_new(&query->region, count + 1, sizeof *terms);
    list_equalities(query, grown, terms);
    if (count == 0)
        return jb_fail(JB_USAGE,
                       "--resize scale maps keys, and no join equates a column of %s with one of "
                       "another table; use --resize prefix",
                       grown->scan.table->name);
    const jb_node *partner = terms->scans[JB_LEFT];
    for (size_t i = 1; i < count; i++)
        partner = terms[i].scans[JB_LEFT]->scan.table->rows > partner->scan.table->rows
                      ? terms[i].scans[JB_LEFT]
                      : partner;
    growth->numbers[JB_LEFT] = partner->scan.table->number;
    jb_condition *on = &growth->request.on;
    on->terms = jb_new(count, sizeof *on->terms);
    for (const equality *term = terms; term < terms + count; term++) {
        if (term->scans[JB_LEFT] != partner)
            continue;
        JB_TRY(check_key(query, term, JB_LEFT));
        JB_TRY(check_key(query, term, JB_RIGHT));
        on->terms[on->count++] =
            (jb_term){.left = jb_format("%s", term->keys[JB_LEFT]->stored->name),
                      .right = jb_format("%s", term->keys[JB_RIGHT]->stored->name),
                      .op = JB_EQUAL};
    }
    return JB_OK;
}

static jb_source *own_source(const jb_growth *growth, jb_side side) {
    return growth->subject->sources[growth->numbers[side]];
}

static jb_status bind(jb_growth *growth) {
    return jb_bind_sources(
        &growth->request,
        (jb_source *[]){own_source(growth, JB_LEFT), own_source(growth, JB_RIGHT)}, &growth->join);
}

jb_status jb_growth_open(jb_query_subject *subject, const char *table, bool scales,
                         jb_growth *growth) {
    *growth = (jb_growth){.subject = subject, .scales = scales, .request.select_all = {true, true}};
    const jb_node *grown = find_scan(&subject->first_plan, table);
    if (!grown)
        return jb_fail(JB_USAGE, "--grow names '%s', and the query reads no table of that name",
                       table);
    growth->numbers[JB_RIGHT] = grown->scan.table->number;
    if (grown->scan.table->rows == 0)
        return jb_fail(JB_FAILED, "%s has no rows, so there is nothing to resize", table);
    growth->row_bytes = grown->estimated_bytes / (double)grown->scan.table->rows;
    if (!scales)
        return JB_OK;
    JB_TRY(find_join(growth, grown));
    JB_TRY(bind(growth));
    return jb_check_scalable(&growth->join);
}

static void use_own_tables(jb_growth *growth) {
    jb_query_subject *subject = growth->subject;
    for (size_t i = 0; i < subject->list.catalog.count; i++)
        if (subject->sources[i])
            jb_use_source(subject, i, subject->sources[i], subject->sources[i]->rows);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        jb_source_close(growth->scaled.sources[side]);
    jb_request_free(&growth->scaled.request);
    growth->scaled = (jb_scaled_tables){0};
}

void jb_growth_close(jb_growth *growth) {
    use_own_tables(growth);
    if (growth->has_census)
        jb_census_free(&growth->census);
    jb_join_free(&growth->join);
    jb_request_free(&growth->request);
}

jb_status jb_grown_rows(jb_growth *growth, const jb_words *items, jb_sizes *sizes) {
    uint64_t own_rows = own_source(growth, JB_RIGHT)->rows;
    JB_TRY(jb_parse_sizes(items, growth->row_bytes, -1, sizes));
    uint64_t largest = sizes->rows[sizes->count - 1];
    if (growth->scales)
        return largest < JB_MAX_ROWS
                   ? JB_OK
                   : jb_fail(JB_USAGE, "--dim-sizes asks for more than a table's %s rows",
                             jb_count_text(JB_MAX_ROWS).text);
    if (largest > own_rows)
        jb_notice(
            "note: the table is only %s, so the sweep ends there; --resize scale would grow it",
            jb_size_text((uint64_t)((double)own_rows * growth->row_bytes)).text);
    jb_cap_sizes(sizes, own_rows);
    return JB_OK;
}

jb_status jb_rows_when_grown(jb_growth *growth, uint64_t wanted, uint64_t *rows) {
    use_own_tables(growth);
    *rows = wanted;
    if (growth->scales && !growth->has_census) {
        JB_TRY(jb_measure_tables(growth->subject));
        JB_TRY(bind(growth));
        growth->has_census = true;
        JB_TRY(jb_take_census(
            growth->subject->session, &growth->join,
            (jb_source *[]){own_source(growth, JB_LEFT), own_source(growth, JB_RIGHT)},
            &growth->census));
    }
    return growth->scales ? jb_count_scaled_rows(&growth->census, wanted, rows) : JB_OK;
}

jb_status jb_load_grown(jb_growth *growth, uint64_t wanted, uint64_t rows) {
    if (!growth->scales || rows == own_source(growth, JB_RIGHT)->rows) {
        jb_use_source(growth->subject, growth->numbers[JB_RIGHT], own_source(growth, JB_RIGHT),
                      rows);
        return jb_query_subject_load(growth->subject);
    }
    JB_TRY(jb_scale_tables(&growth->census, &growth->request, wanted, &growth->scaled));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        jb_use_source(growth->subject, growth->numbers[side], growth->scaled.sources[side],
                      growth->scaled.sources[side]->rows);
    return jb_query_subject_load(growth->subject);
}
