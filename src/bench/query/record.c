#include "bench/query/record.h"

#include "base/numbers.h"
#include "bench/measurements.h"
#include "bench/plan_record.h"
#include "bench/query/plan_tree.h"
#include "bench/record.h"
#include "files/json_file.h"
#include "plan/query/aliases.h"

#include <stdlib.h>
#include <string.h>

/* Collective. Counts add up over the ranks, and times are their means, so that steps add up to a
 * run. */
static jb_query_work over_all_ranks(jb_region *region, const jb_query_trial *trial) {
    const jb_comm *comm = trial->subject->session->comm;
    jb_query_work own = trial->works[jb_typical_run(&trial->timing) - trial->timing.runs];
    size_t nodes = trial->query.node_count, stages = trial->execution.stage_count;
    jb_query_work all = {jb_region_copy(region, own.nodes, nodes, sizeof *own.nodes),
                         jb_region_copy(region, own.stages, stages, sizeof *own.stages)};
    for (size_t i = 0; i < nodes + stages; i++) {
        jb_node_work *node = i < nodes ? &all.nodes[i] : NULL;
        jb_stage_work *stage = node ? NULL : &all.stages[i - nodes];
        uint64_t *fields[] = {
            node ? &node->rows : &stage->rows_in, node ? &node->bytes : &stage->rows_out,
            node ? &node->broadcast : &stage->broadcast, node ? &node->shuffled : &stage->shuffled,
            node ? &node->spilled : &stage->spilled};
        uint64_t counts[JB_COUNT_OF(fields)];
        double *seconds = node ? &node->seconds : &stage->seconds;
        for (size_t field = 0; field < JB_COUNT_OF(fields); field++)
            counts[field] = *fields[field];
        jb_comm_sums(comm, counts, JB_COUNT_OF(counts));
        for (size_t field = 0; field < JB_COUNT_OF(fields); field++)
            *fields[field] = counts[field];
        jb_comm_real_sums(comm, seconds, 1);
        *seconds /= comm->size;
        if (node)
            node->sieves = jb_comm_max(comm, node->sieves);
    }
    return all;
}

/* Collective. Ranks give theirs in turn, as far as those before them had too few. */
static json_t *first_rows(const jb_query_trial *trial) {
    const jb_comm *comm = trial->subject->session->comm;
    uint64_t before = jb_comm_sum_before(comm, json_array_size(trial->first_rows));
    json_t *own = json_array(), *all = json_array();
    for (size_t i = 0; i < json_array_size(trial->first_rows) && before + i < JB_SHOWN_ROWS; i++)
        json_array_append(own, json_array_get(trial->first_rows, i));
    char *text = json_dumps(own, JSON_COMPACT);
    size_t bytes = 0;
    char *texts =
        jb_comm_gather_varying(comm, text, json_array_size(own) ? strlen(text) + 1 : 0, &bytes);
    for (size_t at = 0; comm->rank == 0 && at < bytes; at += strlen(texts + at) + 1) {
        json_t *rows = json_loads(texts + at, 0, NULL);
        json_array_extend(all, rows);
        json_decref(rows);
    }
    free(texts);
    free(text);
    json_decref(own);
    return all;
}

static json_t *tables_json(const jb_query_subject *subject) {
    json_t *tables = json_object();
    for (size_t number = 0; number < subject->list.catalog.count; number++) {
        const jb_relation *table = subject->tables[number];
        json_t *columns = table ? json_array() : NULL;
        for (size_t i = 0; table && i < table->schema->count; i++)
            json_array_append_new(columns, jb_json_text(table->schema->columns[i].name));
        if (!table)
            continue;
        json_t *name = jb_json_text(subject->list.names.items[number]);
        json_object_set_new(tables, json_string_value(name),
                            json_pack("{s:o, s:I, s:o, s:b, s:s}", "name",
                                      jb_json_text(table->source->name), "rows",
                                      (json_int_t)table->total_rows, "columns", columns, "streamed",
                                      subject->load_seconds > 0 && table->holding == JB_STREAMED,
                                      "statistics", subject->knowledge[number].basis));
        json_decref(name);
    }
    return tables;
}

static json_t *aliases_json(jb_region *region, const jb_node *node) {
    jb_aliases aliases = jb_aliases_under(region, node);
    json_t *list = json_array();
    for (size_t i = 0; i < aliases.count; i++)
        json_array_append_new(list, jb_json_text(aliases.items[i]));
    return list;
}

static json_t *side_json(const jb_plan *plan) {
    return jb_has_build_side(plan->strategy)
               ? json_string(plan->build_side == JB_LEFT ? "left" : "right")
               : json_null();
}

static json_t *bytes_json(const uint64_t bytes[JB_SIDES]) {
    return json_pack("{s:I, s:I}", "left", (json_int_t)bytes[JB_LEFT], "right",
                     (json_int_t)bytes[JB_RIGHT]);
}

/* `outcome` and `nodes` are NULL before a run. */
static json_t *join_json(jb_region *region, const jb_node *node, const jb_join_outcome *outcome,
                         const jb_node_work *nodes) {
    const jb_plan *initial = &node->join.initial, *final = outcome ? &outcome->final : initial;
    uint64_t measured[JB_SIDES];
    for (jb_side side = JB_LEFT; outcome && side < JB_SIDES; side++)
        measured[side] = outcome->is_measured[side] ? outcome->measured.bytes[side]
                                                    : nodes[node->inputs[side]->number].bytes;
    bool has_shuffled = outcome && outcome->exchange != JB_EXCHANGE_AUTO;
    return json_pack(
        "{s:{s:o, s:o}, s:s, s:s, s:s, s:o, s:o, s:o, s:o, s:o?, s:o?, s:b, s:s?, s:I, s:o?}",
        "tables", "left", aliases_json(region, node->inputs[JB_LEFT]), "right",
        aliases_json(region, node->inputs[JB_RIGHT]), "how", jb_join_type_names[node->join.how],
        "strategy", jb_strategy_names[final->strategy], "initial_strategy",
        jb_strategy_names[initial->strategy], "build_side", side_json(final), "initial_build_side",
        side_json(initial), "reason", jb_json_text(final->reason), "estimated_bytes",
        bytes_json(node->join.policy.estimated.bytes), "measured_bytes",
        outcome ? bytes_json(measured) : NULL, "rows_out",
        outcome ? jb_json_count(nodes[node->number].rows) : NULL, "reused",
        outcome && outcome->reuses, "exchange",
        has_shuffled ? jb_exchange_names[outcome->exchange] : NULL, "hot_key_count",
        (json_int_t)(outcome ? outcome->hot_keys : 0), "bloom_filter",
        outcome ? jb_bloom_json(&outcome->bloom, (const char *[]){"left", "right"}) : NULL);
}

static const jb_plan *final_plan(const jb_execution *execution, const jb_node *node) {
    for (size_t i = 0; i < execution->join_count; i++)
        if (execution->joins[i].node == node)
            return &execution->joins[i].final;
    return NULL;
}

static json_t *stages_json(const jb_query_trial *trial, jb_query_work work) {
    const jb_execution *execution = &trial->execution;
    json_t *stages = json_array();
    for (size_t number = 0; number < execution->stage_count; number++) {
        const jb_stage_work *stage = &work.stages[number];
        json_t *steps = json_array();
        for (size_t i = 0; i < trial->query.node_count; i++) {
            const jb_node *node = trial->query.nodes[i];
            if (work.nodes[i].has_run && work.nodes[i].stage == number)
                json_array_append_new(steps,
                                      json_string(jb_step_name(node, final_plan(execution, node))));
        }
        json_array_append_new(
            stages,
            json_pack(
                "{s:o, s:s, s:I, s:I, s:f, s:{s:I, s:I, s:I}}", "steps", steps, "end",
                stage->end ? jb_step_name(stage->end, final_plan(execution, stage->end)) : "Result",
                "rows_in", (json_int_t)stage->rows_in, "rows_out", (json_int_t)stage->rows_out,
                "seconds", stage->seconds, "bytes", "broadcast", (json_int_t)stage->broadcast,
                "shuffle", (json_int_t)stage->shuffled, "spill", (json_int_t)stage->spilled));
    }
    return stages;
}

static json_t *start_record(jb_region *region, const jb_query_trial *trial) {
    const jb_query_subject *subject = trial->subject;
    const jb_query *query = &trial->query;
    json_t *warnings = json_array(), *joins = json_array();
    for (size_t i = 0; i < query->warning_count; i++)
        json_array_append_new(warnings, jb_json_text(query->warnings[i]));
    for (size_t i = 0; trial->timing.run_count == 0 && i < query->node_count; i++) {
        if (query->nodes[i]->kind != JB_JOIN_NODE)
            continue;
        json_array_append_new(joins, join_json(region, query->nodes[i], NULL, NULL));
        json_object_set_new(json_array_get(joins, json_array_size(joins) - 1), "reused",
                            json_boolean(jb_plans_reuse(query, query->nodes[i])));
    }
    return json_pack(
        "{s:i, s:s, s:o, s:o, s:I, s:I, s:I, s:o, s:o, s:{s:o, s:n, s:[]}, s:o}", "format",
        JB_RECORD_FORMAT, "kind", "query", "config", json_deep_copy(subject->settings->config),
        "sql", jb_json_text(subject->request.script->text), "ranks",
        (json_int_t)subject->workload.ranks, "nodes", (json_int_t)subject->workload.nodes,
        "memory_limit", (json_int_t)subject->workload.memory_limit, "tables", tables_json(subject),
        "warnings", warnings, "plan", "initial",
        jb_plan_trees(query, subject->workload.ranks, NULL), "final", "text", "joins", joins);
}

static bool has_changed(const jb_execution *execution) {
    for (const jb_join_outcome *join = execution->joins;
         join < execution->joins + execution->join_count; join++)
        if (strcmp(join->final.reason, join->node->join.initial.reason) != 0)
            return true;
    return false;
}

static void add_text(const char *title, const char *part, json_t *record) {
    json_t *plan = jb_field(record, "plan"), *lines = jb_field(plan, "text");
    if (json_array_size(lines) > 0)
        json_array_append_new(lines, json_string(""));
    json_array_append_new(lines, json_string(title));
    jb_add_plan_lines(jb_field(plan, part), lines);
}

static void add_run(jb_region *region, const jb_query_trial *trial, jb_query_work work,
                    json_t *record) {
    const jb_query_subject *subject = trial->subject;
    const jb_execution *execution = &trial->execution;
    bool streams = false;
    for (size_t i = 0; i < execution->table_count; i++)
        streams |= subject->tables[i] && subject->tables[i]->holding == JB_STREAMED;
    json_object_update_new(jb_field(record, "seconds"),
                           json_pack("{s:f, s:f, s:f, s:b}", "load", subject->load_seconds, "plan",
                                     trial->plan_seconds, "write", trial->write_seconds,
                                     "query_includes_io", streams));
    json_t *bytes = jb_field(record, "bytes");
    json_object_set_new(bytes, "shuffle",
                        jb_json_count(jb_count_field(bytes, "shuffle_fact") +
                                      jb_count_field(bytes, "shuffle_dim")));
    json_object_del(bytes, "shuffle_fact");
    json_object_del(bytes, "shuffle_dim");
    json_object_update_new(jb_field(record, "result"),
                           json_pack("{s:O, s:b, s:b}", "columns", trial->columns, "is_ordered",
                                     trial->query.is_ordered, "checksum_varies",
                                     trial->timing.checksum_varies));
    for (size_t i = 0; i < execution->join_count; i++)
        json_array_append_new(
            jb_field(record, "joins"),
            join_json(region, execution->joins[i].node, &execution->joins[i], work.nodes));
    json_object_set_new(record, "stages", stages_json(trial, work));
    jb_query_outcome outcome = {work.nodes, execution->joins, execution->join_count};
    json_object_set_new(jb_field(record, "plan"), "final",
                        jb_plan_trees(&trial->query, subject->workload.ranks, &outcome));
    if (has_changed(execution))
        add_text("Initial plan:", "initial", record);
    add_text(has_changed(execution) ? "Final plan:" : "Plan, initial and final:", "final", record);
}

json_t *jb_query_record(const jb_query_trial *trial) {
    const jb_session *session = trial->subject->session;
    jb_region region = {0};
    json_t *record = session->comm->rank == 0 ? start_record(&region, trial) : NULL;
    if (trial->timing.run_count > 0) {
        jb_query_work work = over_all_ranks(&region, trial);
        json_t *rows = first_rows(trial);
        if (record)
            jb_add_circumstances(session, "ok", record);
        jb_add_measurements(&trial->timing, "query", true, record);
        json_object_set_new(jb_field(record, "result"), "first_rows", rows);
        if (record)
            add_run(&region, trial, work, record);
    } else if (record) {
        add_text("Plan:", "initial", record);
    }
    jb_region_free(&region);
    return record;
}
