#include "bench/scratch_tables.h"

#include <stdlib.h>
#include <unistd.h>

static const char payload_name[] = "fact.h5";

jb_status jb_scratch_tables_open(jb_session *session, const char *parent,
                                 jb_scratch_tables *tables) {
    const jb_comm *comm = session->comm;
    *tables = (jb_scratch_tables){.session = session};
    JB_TRY(jb_agree(comm, comm->rank == 0 ? jb_scratch_open(parent, &tables->scratch) : JB_OK));
    char *folder = comm->rank == 0 ? jb_format("%s", tables->scratch.path) : NULL;
    jb_comm_share_text(comm, &folder);
    tables->point_file = jb_format("%s/tables.h5", folder);
    tables->payload_file = jb_format("%s/%s", folder, payload_name);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        tables->names[side] = jb_format("%s:/%s", tables->point_file, jb_side_names[side]);
    free(folder);
    return JB_OK;
}

void jb_scratch_tables_close(jb_scratch_tables *tables) {
    if (tables->session)
        jb_watch_clear(
            &tables->session->inputs); /* or their removal would hide a failure's cause */
    jb_scratch_close(&tables->scratch);
    free(tables->point_file);
    free(tables->payload_file);
    free(tables->names[JB_FACT]);
    free(tables->names[JB_DIM]);
}

/* The old file goes first, so that the folder never holds both. */
static jb_status replace(const jb_scratch_tables *tables, const char *path,
                         jb_source *const *sources, jb_written_table *written, size_t count) {
    jb_session *session = tables->session;
    jb_watch_clear(&session->inputs); /* a generated sweep has no others */
    if (session->comm->rank == 0)
        unlink(path);
    return jb_write_sources(session->comm, session->format, path, false, sources, written, count);
}

static jb_status store_payload(jb_scratch_tables *tables, const jb_data_spec *data,
                               jb_source *payload) {
    if (payload->schema.count == 0 ||
        (tables->has_payload && jb_same_fact_payload(data, &tables->payload_of)))
        return JB_OK;
    tables->has_payload = false;
    JB_TRY(
        replace(tables, tables->payload_file, &payload, &(jb_written_table){.group = "/fact"}, 1));
    tables->has_payload = true;
    tables->payload_of = *data;
    return JB_OK;
}

jb_status jb_scratch_tables_store(jb_scratch_tables *tables, jb_settings *settings) {
    const jb_data_spec *data = &settings->data;
    jb_source *payload = jb_generated_columns(data, JB_FACT, false, true);
    jb_source *sources[JB_SIDES] = {jb_generated_columns(data, JB_FACT, true, false),
                                    jb_generated_columns(data, JB_DIM, true, true)};
    jb_written_table written[JB_SIDES] = {
        {.group = "/fact", .linked = &payload->schema, .linked_file = payload_name},
        {.group = "/dim"}};
    jb_status status = store_payload(tables, data, payload);
    if (status == JB_OK)
        status = replace(tables, tables->point_file, sources, written, JB_SIDES);
    jb_source_close(payload);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_source_close(sources[side]);
        settings->tables[side] = tables->names[side];
    }
    return status;
}
