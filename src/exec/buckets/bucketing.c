#include "exec/buckets/bucketing.h"

#include "exec/buckets/bucket_key.h"
#include "exec/sort/sorting.h"

#include <stdlib.h>

/* Of the free memory, for the rows before their exchange, and again for those in order. */
enum { HELD_PART = 4 };
enum { ADDED_COLUMNS = 2 }; /* the owner, and the bucket */

static jb_status add_rows(jb_relation *table, const jb_bucket_key *key, uint64_t buckets,
                          uint64_t owners, jb_sink sink) {
    uint64_t codes[JB_BATCH_ROWS];
    uint32_t owner_of[JB_BATCH_ROWS], bucket_of[JB_BATCH_ROWS];
    jb_batch view = {.lanes = jb_new(table->schema->lanes + ADDED_COLUMNS, sizeof(void *))};
    view.lanes[table->schema->lanes] = owner_of;
    view.lanes[table->schema->lanes + 1] = bucket_of;
    jb_status status = JB_OK;
    for (uint64_t first = 0; status == JB_OK && first < table->rows; first += view.rows) {
        status = jb_relation_view(table, first, JB_BATCH_ROWS, true, &view);
        if (status != JB_OK)
            break;
        jb_bucket_codes(key, &view, codes);
        for (size_t row = 0; row < view.rows; row++) {
            owner_of[row] = (uint32_t)jb_bucket_of(codes[row], owners);
            bucket_of[row] = (uint32_t)jb_bucket_of(codes[row], buckets);
        }
        status = sink.consume(sink.self, &view);
    }
    free(view.lanes);
    return status == JB_OK ? table->texts.texts.status : status;
}

jb_status jb_sort_into_buckets(jb_relation *table, const jb_bucketing *buckets, bool by_owner,
                               jb_schema *schema, jb_relation *sorted) {
    jb_session *session = table->session;
    jb_bucket_key key;
    JB_TRY(jb_bucket_key_of(session->tuning.kernels, table->schema, buckets, &key));
    for (size_t i = 0; i < table->schema->count; i++)
        jb_schema_add(schema, &table->schema->columns[i]);
    for (size_t i = 0; i < ADDED_COLUMNS; i++) {
        char *name = jb_free_name(schema, "bucket", "_");
        jb_schema_add(schema,
                      &(jb_column){.name = name, .kind = JB_UNSIGNED, .width = sizeof(uint32_t)});
        free(name);
    }

    jb_attribute attributes[ADDED_COLUMNS + JB_MOST_BUCKET_KEYS];
    jb_sort_key keys[ADDED_COLUMNS + JB_MOST_BUCKET_KEYS];
    jb_ordering ordering = {schema, keys, ADDED_COLUMNS + buckets->key_count, UINT64_MAX, by_owner};
    for (size_t i = 0; i < ordering.key_count; i++) {
        attributes[i] =
            (jb_attribute){.key = i < ADDED_COLUMNS ? schema->columns[table->schema->count + i].name
                                                    : buckets->keys[i - ADDED_COLUMNS]};
        keys[i] = (jb_sort_key){.attribute = &attributes[i], .has_nulls_first = true};
    }
    uint64_t *sent_to = jb_new((size_t)session->comm->size, sizeof *sent_to);
    jb_session_start_meter(session, sent_to);
    jb_sorting *sorting = NULL;
    jb_status status =
        jb_sorting_open(session, &ordering, jb_budget_free(&session->budget) / HELD_PART, &sorting);
    if (status == JB_OK)
        status = add_rows(table, &key, buckets->count, by_owner ? (uint64_t)session->comm->size : 1,
                          jb_sorting_sink(sorting));
    if (status == JB_OK) {
        jb_sorting_seal(sorting);
        status =
            jb_relation_open(session, schema, jb_budget_free(&session->budget) / HELD_PART, sorted);
    }
    status = jb_agree(session->comm, status);
    if (status == JB_OK)
        status = jb_relation_seal(sorted, jb_sorting_finish(sorting, jb_relation_sink(sorted)));
    jb_sorting_close(sorting);
    free(sent_to);
    return status;
}
