#include "bench/calibration.h"
#include "bench/calibration_file.h"
#include "cli/command.h"
#include "cli/join_command.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "cli/values.h"
#include "cli/view.h"
#include "source/hdf5/writer.h"

static jb_status measure_and_save(jb_job *job, const json_t *options, jb_settings *settings,
                                  json_t **record) {
    const jb_comm *comm = &job->comm;
    const char *path = NULL;
    JB_TRY(jb_read_engine_settings(job, options, settings));
    JB_TRY(jb_required_option(options, "output", "--output, the file to write,", &path));
    JB_TRY(jb_check_outputs(comm, options, NULL));
    JB_TRY(jb_writer_check(comm, path, jb_is_given(options, "force"), NULL));
    double start = jb_now();
    JB_TRY(jb_calibrate(job, settings, &settings->calibration));
    jb_warn_of_timings(job);
    if (comm->rank != 0)
        return jb_agree(comm, JB_OK);
    *record = jb_calibration_json(&settings->calibration);
    json_object_set_new(*record, "seconds", json_real(jb_now() - start));
    json_object_set_new(*record, "machine", jb_machine_json(job));
    json_object_set(*record, "config", settings->config);
    return jb_agree(comm, jb_write_json(path, *record));
}

static jb_status calibrate(jb_job *job, const json_t *options, json_t **record) {
    jb_settings settings;
    jb_status status = measure_and_save(job, options, &settings, record);
    jb_settings_free(&settings);
    return status;
}

static void print_link(const char *name, const json_t *link) {
    double per_byte = jb_real_field(link, "per_byte");
    if (per_byte > 0)
        printf("%-12s %.1f us a call, %.2f GB/s into each rank\n", name,
               1e6 * jb_real_field(link, "latency"), 1e-9 / per_byte);
}

static void show(const json_t *record) {
    printf("Calibrated %s in %s\n", jb_job_label(record).text,
           jb_seconds_field(record, "seconds").text);
    print_link("Broadcast", jb_field(record, "broadcast"));
    print_link("All-to-all", jb_field(record, "all_to_all"));
    puts("\nNanoseconds per build row + per probe row, for 16-byte rows, by the build side's size "
         "on a rank:");
    const char *name = NULL;
    json_t *curves = NULL;
    json_object_foreach(jb_field(record, "kernels"), name, curves) {
        const json_t *curve = json_array_get(curves, 0);
        printf("%s\n", name);
        for (size_t i = 0; i < json_array_size(curve); i++) {
            const json_t *point = json_array_get(curve, i);
            printf("  %10s %6.1f + %.1f\n",
                   jb_size_text((uint64_t)jb_real_field(point, "table_bytes")).text,
                   1e9 * jb_real_field(point, "per_build_row"),
                   1e9 * jb_real_field(point, "per_probe_row"));
        }
    }
    printf("\nUse it with --planner cost --calibration %s\n",
           jb_text_field(record, "config.output"));
}

const jb_command jb_calibrate_command = {
    .name = "calibrate",
    .bit = JB_FOR_CALIBRATE,
    .usage = "--output FILE [options]",
    .purpose = "Measure this machine's costs for --planner cost, in under 30 seconds",
    .example = "mpirun -n 2 joinbench calibrate --output machine.json",
    .run = calibrate,
    .show = show,
};
