#include "base/rates.h"
#include "bench/calibration.h"
#include "bench/calibration_file.h"
#include "cli/command.h"
#include "cli/join_command.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "cli/view.h"
#include "files/whole_file.h"

static jb_status calibrate(jb_session *session, const jb_options *options, json_t **record) {
    const jb_comm *comm = session->comm;
    const char *path = options->output;
    jb_calibration calibration;
    JB_TRY(jb_tune_session(options, session));
    JB_TRY(jb_require(path, "--output, the file to write,"));
    JB_TRY(jb_check_outputs(comm, options, NULL));
    JB_TRY(jb_check_new_file(comm, path, options->force));
    double start = jb_now();
    JB_TRY(jb_calibrate(session, &calibration));
    jb_warn_of_timings(session);
    if (comm->rank != 0)
        return jb_agree(comm, JB_OK);
    *record = jb_calibration_json(&calibration);
    json_object_set_new(*record, "seconds", json_real(jb_now() - start));
    json_object_set_new(*record, "date", jb_date_json());
    json_object_set_new(*record, "machine", jb_machine_json(session));
    json_object_set(*record, "config", options->config);
    return jb_agree(comm, jb_write_json(path, *record));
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
    if (jb_real_field(record, "network.per_byte") > 0)
        printf("%-12s %s a link, %s into each node\n", "Network",
               jb_latency_text(jb_real_field(record, "network.latency")).text,
               jb_rate_text(1 / jb_real_field(record, "network.per_byte")).text);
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
    printf("\nUse it with predict, or --planner cost, as --calibration %s\n",
           jb_text_field(record, "config.output"));
}

const jb_command jb_calibrate_command = {
    .name = "calibrate",
    .bit = JB_FOR_CALIBRATE,
    .usage = "--output FILE [options]",
    .purpose = "Measure this machine's costs for predict and --planner cost, in under 30 seconds",
    .example = "mpirun -n 2 joinbench calibrate --output machine.json",
    .run = calibrate,
    .show = show,
};
