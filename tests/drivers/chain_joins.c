/* Joins generated tables twice, with the first result held in a relation, and prints what came out.
 * It links the engine alone, without HDF5.
 *
 * Usage: chain_joins HOW STRATEGY MEMORY_LIMIT FACT_ROWS DIM_ROWS SECOND_DIM_ROWS */
#include "base/numbers.h"
#include "exec/binding.h"
#include "exec/step.h"
#include "join/checksum.h"
#include "source/generated.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FACT, DIM, SECOND_DIM, TABLES };

typedef struct {
    jb_session session;
    jb_request request;
    jb_policy policy;
    jb_source *sources[TABLES];
    jb_relation tables[TABLES], between;
    jb_join joins[2];
} chain;

static jb_status read_arguments(char **words, chain *c) {
    int how = 0, strategy = 0;
    JB_TRY(jb_choose_word("join type", words[0], jb_join_type_names, JB_JOIN_TYPES, &how));
    JB_TRY(jb_choose_word("strategy", words[1], jb_strategy_names, JB_STRATEGIES, &strategy));
    c->request = (jb_request){.how = (jb_join_type)how, .select_all = {true, true}};
    c->policy = (jb_policy){
        .forced = true, .forced_strategy = (jb_strategy)strategy, .forced_side = JB_RIGHT};
    uint64_t rows[TABLES];
    bool are_numbers = jb_parse_size(words[2], &c->session.budget.limit);
    for (int i = 0; i < TABLES; i++)
        are_numbers &= jb_parse_count(words[3 + i], &rows[i]);
    if (!are_numbers)
        return jb_fail(JB_USAGE, "a size and three counts must follow the strategy");
    for (int i = 0; i < TABLES; i++) {
        jb_data_spec spec = {.rows = {rows[FACT], rows[i == SECOND_DIM ? SECOND_DIM : DIM]},
                             .payload_columns = {1, 1},
                             .keys = JB_STRING_KEYS,
                             .match_rate = 0.5,
                             .dim_duplicates = 2,
                             .seed = 1};
        c->sources[i] = jb_generated_columns(&spec, i == FACT ? JB_FACT : JB_DIM, true, true);
        c->tables[i] = jb_relation_of(&c->session, c->sources[i], c->sources[i]->rows);
        c->tables[i].holding = JB_STREAMED;
        JB_TRY(jb_relation_load(&c->tables[i]));
    }
    return jb_parse_join_condition("key", &c->request.on);
}

static jb_status run_step(chain *c, const jb_join *join, jb_relation *left, jb_relation *right,
                          jb_sink sink) {
    jb_step step = jb_step_of(join, left, right, &c->policy);
    return jb_step_run(&step, sink);
}

static jb_status join_twice(chain *c) {
    jb_session *session = &c->session;
    const jb_comm *comm = session->comm;
    JB_TRY(jb_bind_sources(&c->request, c->sources, &c->joins[0]));
    const jb_schema *schemas[JB_SIDES] = {&c->joins[0].result, &c->sources[SECOND_DIM]->schema};
    JB_TRY(jb_join_bind(&c->request, schemas, &c->joins[1]));

    JB_TRY(jb_agree(comm, jb_relation_open(session, schemas[JB_LEFT],
                                           jb_budget_free(&session->budget) / 4, &c->between)));
    JB_TRY(jb_relation_seal(&c->between, run_step(c, &c->joins[0], &c->tables[FACT],
                                                  &c->tables[DIM], jb_relation_sink(&c->between))));
    jb_checksum checksum;
    jb_checksum_open(session->tuning.kernels, &c->joins[1].result, &checksum);
    jb_status status =
        run_step(c, &c->joins[1], &c->between, &c->tables[SECOND_DIM], jb_checksum_sink(&checksum));
    jb_checksum_close(&checksum);
    JB_TRY(status);

    uint64_t sums[] = {checksum.rows, checksum.value, c->between.resident_rows,
                       c->between.rows - c->between.resident_rows};
    jb_comm_sums(comm, sums, JB_COUNT_OF(sums));
    uint64_t peak = jb_comm_max(comm, session->budget.peak);
    if (comm->rank == 0)
        printf("{\"result\": {\"rows\": %" PRIu64 ", \"checksum\": \"%016" PRIx64
               "\"}, \"resident_rows\": %" PRIu64 ", \"spilled_rows\": %" PRIu64
               ", \"peak_memory\": %" PRIu64 "}\n",
               sums[0], sums[1], sums[2], sums[3], peak);
    return JB_OK;
}

int main(int argc, char **argv) {
    jb_comm world;
    jb_comm_start(&world);
    chain c = {0};
    uint64_t *sent_to = jb_new((size_t)world.size, sizeof *sent_to);
    jb_status status = jb_session_open(&world, NULL, &c.session);
    if (argc != 4 + TABLES)
        status = jb_fail(JB_USAGE, "six arguments are needed");
    if (status == JB_OK)
        status = jb_agree(&world, read_arguments(argv + 1, &c));
    if (status == JB_OK) {
        jb_session_start_meter(&c.session, sent_to);
        status = join_twice(&c);
    }
    jb_relation_free(&c.between);
    for (int i = 0; i < TABLES; i++) {
        jb_relation_free(&c.tables[i]);
        jb_source_close(c.sources[i]);
    }
    if (status == JB_OK && c.session.budget.used + c.session.budget.reserved > 0)
        status = jb_fail(JB_FAILED, "memory was not given back");
    if (status != JB_OK)
        jb_notice("%s", jb_message());
    jb_join_free(&c.joins[0]);
    jb_join_free(&c.joins[1]);
    jb_request_free(&c.request);
    jb_session_close(&c.session);
    free(sent_to);
    jb_comm_stop(&world);
    return status != JB_OK;
}
