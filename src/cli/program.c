#include "cli/program.h"

#include "base/numbers.h"
#include "bench/mpi_settings.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/options.h"
#include "files/json_file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const jb_command *const commands[] = {
    &jb_generate_command, &jb_explain_command, &jb_run_command,       &jb_compare_command,
    &jb_query_command,    &jb_sweep_command,   &jb_advise_command,    &jb_diff_command,
    &jb_analyze_command,  &jb_bucket_command,  &jb_calibrate_command, &jb_predict_command,
    &jb_topology_command,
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
    static const char *const programs[] = {"import", "export", "report", "simulate"};
    for (size_t i = 0; i < JB_COUNT_OF(programs); i++)
        if (strcmp(name, programs[i]) == 0)
            return jb_fail(JB_USAGE, "%s is a program of its own; run joinbench-%s", name, name);
    int chosen = 0;
    JB_TRY(jb_choose_word("command", name, names, JB_COUNT_OF(names), &chosen));
    asked->command = commands[chosen];
    if (asked->wants_help)
        return JB_OK;
    JB_TRY(
        jb_parse_command_line(asked->command, argc - 1, argv + 1, &asked->given, &asked->warnings));
    asked->wants_help = json_is_true(json_object_get(asked->given, "help"));
    return JB_OK;
}

/* A copy whose strings, which may come from any file, cannot command a terminal. */
static json_t *printable(json_t *value) {
    if (json_is_string(value)) {
        char *text = jb_format("%s", json_string_value(value));
        jb_make_printable(text);
        json_t *string = json_string(text);
        free(text);
        return string;
    }
    json_t *copy = json_copy(value), *member = NULL;
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, printable(json_array_get(value, i)));
    const char *name = NULL;
    json_object_foreach(value, name, member) {
        json_object_set_new(copy, name, printable(member));
    }
    return copy;
}

static jb_status deliver(const jb_command *command, const jb_options *options, json_t *record) {
    const char *path = options->json;
    if (!path || strcmp(path, "-") != 0) {
        json_t *shown = printable(record);
        command->show(shown);
        json_decref(shown);
    }
    if (path)
        JB_TRY(jb_write_json(path, record));
    if (fflush(stdout) != 0 || ferror(stdout))
        return jb_fail(JB_FAILED, "cannot write to standard output: %s", strerror(errno));
    return JB_OK;
}

static jb_status run_command(jb_session *session, const jb_command *command, const json_t *merged,
                             int *exit_status) {
    const jb_comm *comm = session->comm;
    jb_options options;
    json_t *record = NULL;
    /* Agreed, since a launcher can give each rank its own arguments. */
    jb_status status = jb_agree(comm, jb_read_options(command->bit, merged, &options));
    session->trace_file = options.trace;
    if (status == JB_OK)
        status = command->run(session, &options, &record);
    if (status == JB_FAILED) /* a change to an input, if there was one, is the better message */
        jb_check_unchanged(comm, &session->inputs);
    if (status == JB_OK)
        status = jb_agree(comm, comm->rank == 0 ? deliver(command, &options, record) : JB_OK);
    if (status == JB_OK && command->exit_status)
        *exit_status =
            (int)jb_comm_max(comm, comm->rank == 0 ? (uint64_t)command->exit_status(record) : 0);
    json_decref(record);
    jb_options_free(&options);
    return status;
}

static jb_status carry_out(const jb_platform *platform, const jb_comm *comm,
                           const invocation *asked, int *exit_status) {
    const char *config_file = json_string_value(json_object_get(asked->given, "config"));
    json_t *config = NULL, *merged = NULL;
    for (size_t i = 0; i < asked->warnings.count; i++)
        jb_notice("warning: %s", asked->warnings.items[i]);
    jb_session session;
    jb_status status = jb_session_open(comm, platform->format, &session);
    if (status == JB_OK && config_file)
        status = jb_read_json(comm, "config", config_file, &config);
    if (status == JB_OK)
        status = jb_agree(comm, jb_merge_arguments(asked->command, config, asked->given, &merged));
    if (status == JB_OK)
        status = run_command(&session, asked->command, merged, exit_status);
    jb_session_close(&session);
    json_decref(merged);
    json_decref(config);
    return status;
}

static void inform(const jb_platform *platform, const invocation *asked) {
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    if (rank && strcmp(rank, "0") != 0)
        return;
    if (asked->wants_version)
        jb_print_version(platform->format);
    else if (asked->command)
        jb_print_command_help(asked->command);
    else
        jb_print_overview(commands, JB_COUNT_OF(commands));
}

static void forget(invocation *asked) {
    json_decref(asked->given);
    jb_words_free(&asked->warnings);
}

int jb_run_program(const jb_platform *platform, int argc, char **argv) {
    invocation asked = {0};
    jb_status status = read_invocation(argc, argv, &asked);
    if (status == JB_OK && (asked.wants_help || asked.wants_version)) {
        inform(platform, &asked);
        forget(&asked);
        return EXIT_SUCCESS;
    }

    jb_comm world;
    jb_note_mpi_settings();
    jb_comm_start(&world);
    if (platform->clock)
        jb_set_clock(platform->clock);
    signal(SIGXFSZ, SIG_IGN); /* past `ulimit -f`, a write then fails like one to a full disk */
    jb_mute_notices(world.rank != 0);
    status = jb_agree(&world, status);
    int exit_status = EXIT_SUCCESS;
    if (status == JB_OK)
        status = carry_out(platform, &world, &asked, &exit_status);
    if (status != JB_OK)
        jb_notice("joinbench: error: %s", jb_message());
    if (status != JB_OK && *jb_message_excerpt()->marks) {
        jb_notice("  %s", jb_message_excerpt()->line);
        jb_notice("  %s", jb_message_excerpt()->marks);
    }
    forget(&asked);
    jb_forget_mpi_settings();
    jb_comm_stop(&world);
    return status == JB_OK ? exit_status : status == JB_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
