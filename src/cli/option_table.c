#include "cli/option_table.h"

#include <string.h>

#define TEXT JB_TEXT_OPTION
#define LIST JB_LIST_OPTION
#define NUMBER JB_NUMBER_OPTION
#define ENGINE (JB_FOR_JOINS | JB_FOR_CALIBRATE)

/* clang-format off */
const jb_option jb_options[] = {
    {"dim-sizes", "SIZES", NUMBER, JB_FOR_SWEEP, NULL, "a comma list, or a range such as 64KiB..256MiB"},
    {"results", "DIR", TEXT, JB_FOR_SWEEP, NULL, "the folder to add to; a sweep resumes from it"},
    {"refine", "on|off", TEXT, JB_FOR_SWEEP, "on", "measure more sizes around the crossings"},
    {"scratch-dir", "DIR", TEXT, JB_FOR_SWEEP, NULL, "for generated tables, seen by all nodes [the results]"},
    {"label", "TEXT", TEXT, JB_FOR_SWEEP, NULL, "keeps this sweep apart from like ones in the folder"},

    {"fact-rows", "N", NUMBER, JB_FOR_DATA, NULL, "rows of the fact table [8Mi]"},
    {"fact-rows-per-rank", "N", NUMBER, JB_FOR_DATA, NULL, "the same per rank, for weak scaling"},
    {"dim-rows", "N", NUMBER, JB_FOR_GENERATE, NULL, "rows of the dimension table [64Ki]"},
    {"dim-size", "SIZE", NUMBER, JB_FOR_GENERATE, NULL, "the same in bytes"},
    {"keys", "STYLE", TEXT, JB_FOR_DATA, "sparse", "sparse, dense or string"},
    {"fact-columns", "N", NUMBER, JB_FOR_DATA, "1", "8-byte payload columns of fact"},
    {"dim-columns", "N", NUMBER, JB_FOR_DATA, "1", "8-byte payload columns of dim"},
    {"zipf", "S", NUMBER, JB_FOR_DATA, "0", "skew of fact's keys; 0 is uniform"},
    {"match-rate", "F", NUMBER, JB_FOR_DATA, "1", "the share of fact rows that match"},
    {"dim-duplicates", "K", NUMBER, JB_FOR_DATA, "1", "dim rows per key"},
    {"seed", "N", NUMBER, JB_FOR_DATA, "1", "the same seed gives the same tables"},

    {"on", "COND", LIST, JB_FOR_JOINS, NULL, "terms such as key or 'a=b,t<end'; all must hold"},
    {"how", "TYPE", TEXT, JB_FOR_JOINS, "inner", "inner, left, right, full, semi or anti"},
    {"fact-select", "COLS", LIST, JB_FOR_JOINS, NULL, "fact's columns to carry besides the condition's [all]"},
    {"dim-select", "COLS", LIST, JB_FOR_JOINS, NULL, "the same for dim [all]"},
    {"fact-filter", "COND", LIST, JB_FOR_JOINS, NULL, "terms such as 'year>=2020,city=Oslo'"},
    {"dim-filter", "COND", LIST, JB_FOR_JOINS, NULL, "the same for dim"},
    {"threshold", "SIZE", NUMBER, JB_FOR_JOINS, "10MiB", "broadcast at or below this estimate; -1 never"},
    {"hint", "NAME[:SIDE]", JB_REPEATED_OPTION, JB_FOR_JOINS, NULL, "broadcast, merge, shuffle_hash or shuffle_replicate_nl"},
    {"strategy", "NAME[:SIDE]", TEXT, JB_FOR_JOINS, NULL, "bypass the planner with one of the strategies"},
    {"strategies", "NAMES", LIST, JB_FOR_COMPARE | JB_FOR_SWEEP, NULL, "those to compare [all that suit the condition]"},
    {"prefer-sort-merge", "on|off", TEXT, JB_FOR_JOINS, "on", "off lets the rules pick a shuffle hash join"},
    {"planner", "spark|cost", TEXT, JB_FOR_JOINS, "spark", "Spark's rules, or the lowest predicted time"},
    {"calibration", "FILE", TEXT, JB_FOR_JOINS, NULL, "the costs that calibrate measured"},
    {"fact-estimate", "SIZE", NUMBER, JB_FOR_JOINS, NULL, "replace the planner's estimate of fact"},
    {"dim-estimate", "SIZE", NUMBER, JB_FOR_JOINS, NULL, "the same for dim"},
    {"statistics", "FILE", TEXT, JB_FOR_JOINS | JB_FOR_ANALYZE, NULL, "the column statistics [beside the table]"},
    {"adaptive", "on|off", TEXT, JB_FOR_JOINS, "on", "plan again on the sizes measured after filters"},
    {"adaptive-threshold", "SIZE", NUMBER, JB_FOR_JOINS, NULL, "switch to a broadcast at or below this [the threshold]"},
    {"skew", "on|off", TEXT, JB_FOR_JOINS, "on", "keep hot keys from overloading one rank"},
    {"broadcast-scope", "rank|node", TEXT, JB_FOR_JOINS, "rank", "a copy per rank, or one per node in shared memory"},
    {"memory-limit", "SIZE", NUMBER, ENGINE, "auto", "per rank; auto is a share of the node or job"},
    {"spill-dir", "DIR", TEXT, JB_FOR_JOINS, NULL, "where rows that do not fit wait [$TMPDIR]"},
    {"reuse-inputs", "auto|on|off", TEXT, JB_FOR_RUN | JB_FOR_EXPLAIN, "auto", "shuffle into the tables' memory; a repeat reloads them"},
    {"round-size", "SIZE", NUMBER, ENGINE, "auto", "the most that a rank sends in one exchange round"},
    {"simd", "VARIANT", TEXT, ENGINE, "auto", "auto, portable, avx2 or avx512"},
    {"repeat", "N", NUMBER, JB_FOR_JOINS & ~JB_FOR_SWEEP, "3", "timed runs after the first"},
    {"repeat", "N", NUMBER, JB_FOR_SWEEP, "7", "timed runs after the first"},
    {"ranks", "N", NUMBER, JB_FOR_EXPLAIN, NULL, "plan for this many ranks [as launched]"},
    {"nodes", "N", NUMBER, JB_FOR_EXPLAIN, NULL, "on this many nodes [as many as their cores need]"},
    {"bounds", NULL, JB_FLAG_OPTION, JB_FOR_RUN, NULL, "also time reading the inputs, and a bare shuffle"},
    {"output", "FILE", TEXT, JB_FOR_RUN, NULL, "write the result to this HDF5 file"},
    {"output", "FILE", TEXT, JB_FOR_CALIBRATE, NULL, "write the costs to this JSON file"},

    {"json", "FILE", TEXT, JB_FOR_ALL, NULL, "also write the record; - prints nothing but it"},
    {"config", "FILE", TEXT, JB_FOR_ALL, NULL, "options from a JSON object, or from a record"},
    {"force", NULL, JB_FLAG_OPTION, JB_FOR_ALL, NULL, "allow replacing an existing data file"},
    {"help", NULL, JB_FLAG_OPTION, JB_FOR_ALL, NULL, "show this help"},
};
/* clang-format on */

const size_t jb_option_count = sizeof jb_options / sizeof *jb_options;

const jb_option *jb_find_option(const char *name, unsigned commands) {
    for (size_t i = 0; i < jb_option_count; i++)
        if (jb_options[i].commands & commands && strcmp(jb_options[i].name, name) == 0)
            return &jb_options[i];
    return NULL;
}
