#include "bench/plan_record.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/outputs.h"
#include "cli/view.h"

static json_t *table_json(const jb_data_spec *spec, jb_side side) {
    uint64_t bytes = spec->rows[side] * jb_generated_row_bytes(spec, side);
    return json_pack("{s:I, s:I}", "rows", (json_int_t)spec->rows[side], "bytes",
                     (json_int_t)bytes);
}

static jb_status write_tables(const jb_session *session, const jb_data_spec *spec, const char *path,
                              bool force) {
    jb_source *sources[JB_SIDES] = {jb_generated_columns(spec, JB_FACT, true, true),
                                    jb_generated_columns(spec, JB_DIM, true, true)};
    jb_written_table tables[JB_SIDES] = {{.group = "/fact"}, {.group = "/dim"}};
    jb_status status =
        jb_write_sources(session->comm, session->format, path, force, sources, tables, JB_SIDES);
    jb_source_close(sources[JB_FACT]);
    jb_source_close(sources[JB_DIM]);
    return status;
}

static jb_status generate(jb_session *session, const jb_options *options, json_t **record) {
    const char *path = options->file;
    jb_data_spec spec;
    JB_TRY(jb_require(path, "the FILE to write"));
    JB_TRY(jb_read_data_spec(options, session->comm->size, &spec));
    JB_TRY(jb_check_hdf5_name(session->comm, path, "/fact and /dim"));
    JB_TRY(jb_check_outputs(session->comm, options, NULL));
    double start = jb_now();
    JB_TRY(write_tables(session, &spec, path, options->force));
    *record = json_pack("{s:i, s:o, s:i, s:{s:o, s:o}, s:{s:f}}", "format", JB_RECORD_FORMAT,
                        "config", json_incref(options->config), "ranks", session->comm->size,
                        "tables", "fact", table_json(&spec, JB_FACT), "dim",
                        table_json(&spec, JB_DIM), "seconds", "write", jb_now() - start);
    return JB_OK;
}

static void show(const json_t *record) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const json_t *table = jb_field(jb_field(record, "tables"), jb_side_names[side]);
        printf("Wrote %s:/%s: %s rows, %s\n", jb_text_field(record, "config.file"),
               jb_side_names[side], jb_count_text(jb_count_field(table, "rows")).text,
               jb_size_field(table, "bytes").text);
    }
}

const jb_command jb_generate_command = {
    .name = "generate",
    .bit = JB_FOR_GENERATE,
    .operands = {"file"},
    .usage = "FILE [options]",
    .purpose = "Write a fact and a dimension table, /fact and /dim, to an HDF5 file",
    .example = "mpirun -n 2 joinbench generate data.h5 --fact-rows 16Mi --dim-size 8MiB",
    .run = generate,
    .show = show,
};
