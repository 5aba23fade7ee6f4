#include "bench/plan_record.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/outputs.h"
#include "cli/view.h"

typedef struct {
    jb_source *sources[JB_SSB_TABLES];
    const char *const *names;
    size_t count;
} generated_tables;

static jb_status open_pair(const jb_options *options, int ranks, generated_tables *tables) {
    jb_data_spec spec;
    JB_TRY(jb_read_data_spec(options, ranks, &spec));
    tables->names = jb_side_names;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        tables->sources[tables->count++] = jb_generated_columns(&spec, side, true, true);
    return JB_OK;
}

static jb_status open_ssb(const jb_options *options, generated_tables *tables) {
    jb_ssb_spec spec;
    JB_TRY(jb_read_ssb_spec(options, &spec));
    tables->names = jb_ssb_table_names;
    for (jb_ssb_table table = 0; table < JB_SSB_TABLES; table++) {
        jb_source *source = tables->sources[tables->count++] = jb_ssb_source(&spec, table);
        JB_TRY(source->does->choose(source, NULL, JB_ALL_COLUMNS));
    }
    return JB_OK;
}

static json_t *tables_json(const generated_tables *tables) {
    json_t *all = json_object();
    for (size_t i = 0; i < tables->count; i++) {
        const jb_source *source = tables->sources[i];
        uint64_t bytes = 0;
        for (size_t column = 0; column < source->schema.count; column++)
            bytes += source->rows * source->schema.columns[column].width;
        json_object_set_new(
            all, tables->names[i],
            json_pack("{s:I, s:I}", "rows", (json_int_t)source->rows, "bytes", (json_int_t)bytes));
    }
    return all;
}

static jb_status write_tables(const jb_session *session, const jb_options *options,
                              const generated_tables *tables, json_t **record) {
    JB_TRY(jb_check_hdf5_name(session->comm, options->file,
                              options->schema ? "/lineorder and the others" : "/fact and /dim"));
    JB_TRY(jb_check_outputs(session->comm, options, NULL));
    jb_label groups[JB_SSB_TABLES];
    jb_written_table written[JB_SSB_TABLES];
    for (size_t i = 0; i < tables->count; i++) {
        snprintf(groups[i].text, sizeof groups[i].text, "/%s", tables->names[i]);
        written[i] = (jb_written_table){.group = groups[i].text};
    }
    double start = jb_now();
    JB_TRY(jb_write_sources(session->comm, session->format, options->file, options->force,
                            tables->sources, written, tables->count));
    *record = json_pack("{s:i, s:o, s:i, s:o, s:{s:f}}", "format", JB_RECORD_FORMAT, "config",
                        json_incref(options->config), "ranks", session->comm->size, "tables",
                        tables_json(tables), "seconds", "write", jb_now() - start);
    return JB_OK;
}

static jb_status generate(jb_session *session, const jb_options *options, json_t **record) {
    JB_TRY(jb_require(options->file, "the FILE to write"));
    generated_tables tables = {0};
    jb_status status = options->schema || options->scale.count
                           ? open_ssb(options, &tables)
                           : open_pair(options, session->comm->size, &tables);
    if (status == JB_OK)
        status = write_tables(session, options, &tables, record);
    for (size_t i = 0; i < tables.count; i++)
        jb_source_close(tables.sources[i]);
    return status;
}

static void show(const json_t *record) {
    const char *name = NULL;
    json_t *table = NULL;
    json_object_foreach((json_t *)jb_field(record, "tables"), name, table) {
        printf("Wrote %s:/%s: %s rows, %s\n", jb_text_field(record, "config.file"), name,
               jb_count_text(jb_count_field(table, "rows")).text,
               jb_size_field(table, "bytes").text);
    }
}

const jb_command jb_generate_command = {
    .name = "generate",
    .bit = JB_FOR_GENERATE,
    .operands = {"file"},
    .usage = "FILE [options]",
    .purpose = "Write /fact and /dim, or a benchmark's tables, to an HDF5 file",
    .example = "mpirun -n 2 joinbench generate data.h5 --fact-rows 16Mi --dim-size 8MiB",
    .run = generate,
    .show = show,
};
