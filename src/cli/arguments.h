/* Gathers a command's arguments into one JSON object: defaults, then a config, then the command
 * line.
 */
#pragma once

#include "base/words.h"
#include "cli/command.h"

/* `argv[0]` is the command's name. Free `*given` and `warnings` even on failure. */
jb_status jb_parse_command_line(const jb_command *command, int argc, char **argv, json_t **given,
                                jb_words *warnings);

/* `config` is an object of options, a record or NULL. Free `*merged` even on failure. */
jb_status jb_merge_arguments(const jb_command *command, const json_t *config, const json_t *given,
                             json_t **merged);
