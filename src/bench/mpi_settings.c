#include "bench/mpi_settings.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/simulation.h"
#include "files/json_file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
static const char *const families[] = {
    "OMPI_MCA_*", "PRTE_MCA_*", "PMIX_MCA_*", "UCX_*", "UCC_*", "HCOLL_*", "SHARP_*", "FI_*",
    "PSM2_*", "PSM3_*", "MPIR_CVAR_*", "MPICH_*", "I_MPI_*", "MV2_*", "MVP_*"};

/* What launchers tell their ranks, which differs from job to job or follows from the rank count. */
static const char *const of_a_launch[] = {
    "*_MCA_ess", "*_MCA_ess_*", "*_MCA_orte_ess_*", "*_uri", "*_uri[0-9]*", "*jobid*", "*_vpid",
    "*session_dir*", "*tmpdir*", "*_wdir", "*_MCA_orte_app_num", "*_MCA_orte_launch",
    "*_MCA_orte_num_*", "*_MCA_num_*", "*_bound_at_launch", "*_externally_bound",
    "*_applied_binding", "*_MCA_orte_node_regex", "*_nodelist", "*_MCA_orte_cpu_*",
    "*_MCA_cpu_type", "*_MCA_orte_daemonize", "*_MCA_orte_debug*", "*_MCA_plm", "*_MCA_prte_launched",
    "*_MCA_orte_default_hostfile", "*_MCA_orte_default_dash_host", "*_MCA_pmix",
    "*_MCA_mpi_oversubscribe", "*_RUNTIME_QUERY_hint", "*_show_load_errors", "*_UUID",
    "*_INTERFACE_HOSTNAME", "I_MPI_INFO_*", "I_MPI_HYDRA_*", "I_MPI_MPIRUN", "I_MPI_PIN_INFO",
    "I_MPI_PIN_MAP*", "I_MPI_PIN_SKIP_UNITS", "MV2_COMM_WORLD_*", "MV2_NUM_NODES_IN_JOB",
    "MV2_NODE_ID", "OMPI_MCA_PREFIXES"};

static const char *const secret[] = {
    "*_precondition_transports", "*key", "*keys", "*_key_*", "*token*", "*secret*", "*passw*",
    "*credential*", "*_auth*", "*cookie*", "*_vni*"};
/* clang-format on */

static json_t *noted;

static bool matches(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* Of two settings of one name, the first stands. */
static void note(json_t *settings, const char *prefix, const char *assignment) {
    char *copy = jb_format("%s%s", prefix, assignment), *value = strchr(copy, '=');
    if (value) {
        *value++ = '\0';
        const char *name = trimmed(copy);
        if (matches(name, families, JB_COUNT_OF(families)) &&
            !matches(name, of_a_launch, JB_COUNT_OF(of_a_launch)) &&
            !matches(name, secret, JB_COUNT_OF(secret)) && !json_object_get(settings, name))
            json_object_set_new(settings, name, jb_json_text(trimmed(value)));
    }
    free(copy);
}

/* Within a file, the last line for a name stands. */
static void note_file(const char *folder, const char *name) {
    char *path = jb_format("%s%s", folder, name), *line = NULL;
    FILE *file = fopen(path, "r");
    json_t *of_file = json_object();
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        json_t *of_line = json_object();
        line[strcspn(line, "#")] = '\0';
        note(of_line, "OMPI_MCA_", trimmed(line));
        json_object_update_new(of_file, of_line);
    }
    json_object_update_missing_new(noted, of_file);
    if (file)
        fclose(file);
    free(line);
    free(path);
}

static void note_parameter_files(void) {
    const char *named = getenv("OMPI_MCA_mca_base_param_files"), *home = getenv("HOME");
    if (named) {
        char *list = jb_format("%s", named), *rest = list;
        for (const char *path = strsep(&rest, ",:"); path; path = strsep(&rest, ",:"))
            note_file("", path);
        free(list);
        return;
    }
    if (home)
        note_file(home, "/.openmpi/mca-params.conf");
    note_file(JB_OPEN_MPI_ETC, "/openmpi-mca-params.conf");
}

void jb_note_mpi_settings(void) {
    if (jb_simulated())
        return;
    bool is_open_mpi = sizeof JB_OPEN_MPI_ETC > 1;
    noted = json_object();
    if (is_open_mpi)
        note_file(JB_OPEN_MPI_ETC, "/openmpi-mca-params-override.conf");
    for (char **variable = environ; *variable; variable++)
        note(noted, "", *variable);
    if (is_open_mpi)
        note_parameter_files();
}

void jb_forget_mpi_settings(void) {
    json_decref(noted);
    noted = NULL;
}

json_t *jb_mpi_settings_json(void) {
    return noted && !jb_simulated() ? json_deep_copy(noted) : json_object();
}
