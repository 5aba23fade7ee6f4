/* The commands. Each is collective, and every rank returns the same status. */
#pragma once

#include "bench/machine.h"
#include "cli/option_table.h"
#include "cli/options.h"

enum { JB_MOST_OPERANDS = 2 };

typedef struct {
    const char *name;
    unsigned bit;                           /* its JB_FOR_ constant */
    const char *operands[JB_MOST_OPERANDS]; /* their names in a config; NULL after the last */
    const char *usage, *purpose, *example;
    /* On rank 0, `*record` gets what `--json` writes and `show` prints. */
    jb_status (*run)(jb_session *session, const jb_options *options, json_t **record);
    void (*show)(const json_t *record);
    int (*exit_status)(const json_t *record); /* after success; NULL where that is always 0 */
} jb_command;

extern const jb_command jb_generate_command, jb_explain_command, jb_run_command, jb_compare_command,
    jb_sweep_command, jb_analyze_command, jb_calibrate_command, jb_predict_command,
    jb_topology_command, jb_diff_command, jb_advise_command, jb_query_command, jb_bucket_command;
