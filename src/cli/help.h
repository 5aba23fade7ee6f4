/* --help and --version. */
#pragma once

#include "cli/command.h"

void jb_print_overview(const jb_command *const *commands, size_t count);
void jb_print_command_help(const jb_command *command);
void jb_print_version(const jb_table_format *format);
