#include "cli/help.h"

#include "files/json_file.h"

#include <string.h>

void jb_print_overview(const jb_command *const *commands, size_t count) {
    puts("Usage: joinbench COMMAND [options]\n\n"
         "Runs and measures distributed joins, under mpirun, under srun, or alone as one rank.\n\n"
         "Commands:");
    for (size_t i = 0; i < count; i++)
        printf("  %-10s %s\n", commands[i]->name, commands[i]->purpose);
    puts("\njoinbench COMMAND --help lists a command's options; joinbench --version names the "
         "libraries.\n"
         "joinbench-import converts CSV and Parquet to HDF5, and joinbench-export converts back.\n"
         "joinbench-report plots sweeps, records and predictions.\n"
         "joinbench-simulate runs a command on a simulated cluster.\n\n"
         "Example:\n"
         "  joinbench generate data.h5\n"
         "  mpirun -n 2 joinbench run data.h5:/fact data.h5:/dim --on key");
}

void jb_print_command_help(const jb_command *command) {
    printf("Usage: joinbench %s %s\n\n%s.\n\nOptions, with their defaults in brackets:\n",
           command->name, command->usage, command->purpose);
    for (const jb_option *option = jb_option_table; option < jb_option_table + jb_option_count;
         option++) {
        if (!(option->commands & command->bit))
            continue;
        int length = printf("  --%s %s", option->name, option->argument ? option->argument : "");
        printf("%*s%s", 31 - length, "", option->help);
        if (option->usual)
            printf(" [%s]", option->usual);
        putchar('\n');
    }
    if (command->bit & (JB_FOR_JOINS | JB_FOR_ANALYZE | JB_FOR_BUCKET))
        puts("\nA table is FILE or FILE:/path.");
    if (command->bit & JB_FOR_JOINS)
        puts("The strategies are broadcast_hash, sort_merge, shuffle_hash, broadcast_nested_loop,\n"
             "cartesian and broadcast_range. A SIDE is fact or dim [dim].");
    if (command->bit & JB_FOR_SINGLE_JOINS)
        puts("In place of FACT and DIM, --fact-rows to --seed describe the tables that generate "
             "would\n"
             "write. They are made in memory, and joined on key.");
    if (command->bit & JB_FOR_SWEEP)
        puts("Given FACT and DIM, a sweep resizes DIM; otherwise it generates the "
             "tables, and\n"
             "--fact-columns to --seed take comma lists. Given a query, it measures each plan\n"
             "that some threshold selects, and --hint takes NAME:TABLE.");
    puts("\nExample:");
    if (strstr(command->example, "data.h5") && command->bit != JB_FOR_GENERATE)
        puts("  joinbench generate data.h5");
    printf("  %s\n", command->example);
}

void jb_print_version(const jb_table_format *format) {
    json_t *versions = jb_libraries_json(format);
    printf("joinbench %s (commit %s)\nMPI: %s\nHDF5 %s, hwloc %s, jansson %s\n", jb_version,
           jb_commit, jb_text_field(versions, "mpi"), jb_text_field(versions, "hdf5"),
           jb_text_field(versions, "hwloc"), jb_text_field(versions, "jansson"));
    json_decref(versions);
}
