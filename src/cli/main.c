#include "cli/help.h"
#include "cli/options.h"
#include "cli/values.h"
#include "comm/launch.h"
#include "files/json_file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const jb_command *const commands[] = {
    &jb_generate_command, &jb_explain_command, &jb_run_command,       &jb_compare_command,
    &jb_sweep_command,    &jb_analyze_command, &jb_calibrate_command, &jb_topology_command,
};

/* What the command line asks for. Reading it needs no MPI, and neither do help and the version. */
typedef struct {
    const jb_command *command;
    json_t *given;
    jb_words warnings; /* kept until the ranks know which of them speaks */
    bool wants_help, wants_version;
} invocation;

static jb_status read_invocation(int argc, char **argv, invocation *asked) {
    if (argc < 2)
        return jb_fail(JB_USAGE, "a command is missing; joinbench --help lists them");
    asked->wants_version = strcmp(argv[1], "--version") == 0;
    asked->wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
                        strcmp(argv[1], "help") == 0;
    if (asked->wants_version || (asked->wants_help && argc == 2))
        return JB_OK;
    const char *names[JB_COUNT_OF(commands)];
    for (size_t i = 0; i < JB_COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    const char *name = argv[asked->wants_help ? 2 : 1];
    if (strcmp(name, "import") == 0 || strcmp(name, "report") == 0)
        return jb_fail(JB_USAGE, "%s is a program of its own; run joinbench-%s", name, name);
    int chosen = 0;
    JB_TRY(jb_choose_word("command", name, names, JB_COUNT_OF(names), &chosen));
    asked->command = commands[chosen];
    if (asked->wants_help)
        return JB_OK;
    JB_TRY(
        jb_parse_command_line(asked->command, argc - 1, argv + 1, &asked->given, &asked->warnings));
    asked->wants_help = jb_is_given(asked->given, "help");
    return JB_OK;
}

static jb_status deliver(const jb_command *command, const json_t *options, const json_t *record) {
    const char *path = jb_text_option(options, "json");
    if (!path || strcmp(path, "-") != 0)
        command->show(record);
    if (path)
        JB_TRY(jb_write_json(path, record));
    if (fflush(stdout) != 0 || ferror(stdout))
        return jb_fail(JB_FAILED, "cannot write to standard output: %s", strerror(errno));
    return JB_OK;
}

static jb_status carry_out(jb_job *job, const invocation *asked) {
    const char *config_file = jb_text_option(asked->given, "config");
    json_t *config = NULL, *options = NULL, *record = NULL;
    for (size_t i = 0; i < asked->warnings.count; i++)
        jb_notice("warning: %s", asked->warnings.items[i]);
    JB_TRY(jb_check_launch(&job->comm));
    JB_TRY(jb_job_survey(job));
    if (config_file)
        JB_TRY(jb_read_json(&job->comm, "config", config_file, &config));
    jb_status status = jb_merge_options(asked->command, config, asked->given, &options);
    if (status == JB_OK)
        status = asked->command->run(job, options, &record);
    if (status == JB_OK)
        status = jb_agree(&job->comm,
                          job->comm.rank == 0 ? deliver(asked->command, options, record) : JB_OK);
    json_decref(record);
    json_decref(options);
    json_decref(config);
    return status;
}

static void inform(const invocation *asked) {
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    if (rank && strcmp(rank, "0") != 0)
        return;
    if (asked->wants_version)
        jb_print_version();
    else if (asked->command)
        jb_print_command_help(asked->command);
    else
        jb_print_overview(commands, JB_COUNT_OF(commands));
}

static void forget(invocation *asked) {
    json_decref(asked->given);
    jb_words_free(&asked->warnings);
}

int main(int argc, char **argv) {
    invocation asked = {0};
    jb_status status = read_invocation(argc, argv, &asked);
    if (status == JB_OK && (asked.wants_help || asked.wants_version)) {
        inform(&asked);
        forget(&asked);
        return EXIT_SUCCESS;
    }

    MPI_Init(NULL, NULL);
    signal(SIGXFSZ, SIG_IGN); /* past `ulimit -f`, a write then fails like one to a full disk */
    jb_job job = {0};
    jb_comm_open(MPI_COMM_WORLD, &job.comm);
    jb_mute_notices(job.comm.rank != 0);
    status = jb_agree(&job.comm, status);
    if (status == JB_OK)
        status = carry_out(&job, &asked);
    if (status != JB_OK)
        jb_notice("joinbench: error: %s", jb_message());
    forget(&asked);
    jb_job_close(&job);
    /* A launcher kills the other ranks when one exits with an error, so let rank 0 finish first. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status == JB_OK ? EXIT_SUCCESS : status == JB_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
