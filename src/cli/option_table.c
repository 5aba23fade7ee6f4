#include "cli/option_table.h"

#include "base/numbers.h"
#include "cli/options.h"
#include "exec/holding.h"
#include "source/generated.h"

#include <string.h>

enum { MOST_REPEATS = 10000 };

static const char *const reuse_names[] = {
    [JB_REUSE_NONE] = "off", [JB_REUSE_ALL] = "on", [JB_REUSE_QUICKLY_READ] = "auto"};

/* Compiles only if jb_options has that member, in that type. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none */
#define FIELD(written, read, member, c_type)                                                       \
    .kind = JB_##written##_OPTION, .type = JB_##read##_VALUE,                                      \
    .field = _Generic(((jb_options *)NULL)->member, c_type                                         \
                      : offsetof(jb_options, member))
/* NOLINTEND(bugprone-macro-parentheses) */

#define TEXT(member) FIELD(TEXT, TEXT, member, const char *)
#define TERMS(member) FIELD(LIST, TEXT, member, const char *)
#define WORDS(member) FIELD(LIST, WORDS, member, jb_words)
#define SIZES(member) FIELD(NUMBER, WORDS, member, jb_words)
#define REPEATED(member) FIELD(REPEATED, WORDS, member, jb_words)
#define FLAG(member) FIELD(FLAG, FLAG, member, bool)
#define SWITCH(member, no, yes)                                                                    \
    FIELD(TEXT, SWITCH, member, bool), .choices = (const char *const[]){no, yes}, .choice_count = 2
#define ON_OFF(member) SWITCH(member, "off", "on")
#define CHOICE(member, names)                                                                      \
    FIELD(TEXT, CHOICE, member, jb_choice), .choices = (names), .choice_count = JB_COUNT_OF(names)
#define COUNT(member, low, high)                                                                   \
    FIELD(NUMBER, COUNT, member, int64_t), .least = (low), .most = (high)
#define COUNTS(member, low, high)                                                                  \
    FIELD(NUMBER, COUNTS, member, jb_counts), .least = (low), .most = (high)
#define REALS(member) FIELD(NUMBER, REALS, member, jb_reals)
#define SIZE(member, other) FIELD(NUMBER, SIZE, member, int64_t), .word = (other)
#define RATE(member) FIELD(TEXT, RATE, member, double)
#define TIME(member) FIELD(TEXT, TIME, member, double)
#define DATA .describes_data = true
#define SPELT_OUT .is_spelt_out = true
#define ENGINE (JB_FOR_PLANS | JB_FOR_CALIBRATE | JB_FOR_BUCKET)

/* clang-format off */
const jb_option jb_option_table[] = {
    {"file", "FILE", JB_FOR_QUERY, NULL, "read the SQL from this file",
     TEXT(file), SPELT_OUT},
    {"query", "SQL", JB_FOR_SWEEP, NULL, "sweep the thresholds of this query",
     TEXT(query), SPELT_OUT},
    {"query-file", "FILE", JB_FOR_SWEEP, NULL, "the same, from a file",
     TEXT(query_file), SPELT_OUT},
    {"grow", "TABLE", JB_FOR_SWEEP, NULL, "the table of the query that --dim-sizes resizes",
     TEXT(grow), SPELT_OUT},
    {"tables", "SOURCE", JB_FOR_QUERY | JB_FOR_SWEEP, NULL, "a file's tables, a folder's files, or NAME=TABLE; may be repeated",
     REPEATED(table_sources), SPELT_OUT},
    {"explain", NULL, JB_FOR_QUERY, NULL, "show the plan, and run nothing",
     FLAG(explains), SPELT_OUT},

    {"by", "COLS", JB_FOR_BUCKET, NULL, "the key, in the order in which joins will name it",
     WORDS(bucket_keys)},
    {"buckets", "N", JB_FOR_BUCKET, NULL, "at least as many as a job will have ranks",
     COUNT(buckets, 1, JB_MOST_BUCKETS)},

    {"dim-sizes", "SIZES", JB_FOR_SWEEP, NULL, "a comma list, or a range such as 64KiB..256MiB",
     SIZES(dim_sizes)},
    {"results", "DIR", JB_FOR_SWEEP, NULL, "the folder to add to; a sweep resumes from it",
     TEXT(results)},
    {"refine", "on|off", JB_FOR_SWEEP, "on", "measure more sizes around the crossings",
     ON_OFF(refine)},
    {"resize", "prefix|scale", JB_FOR_SWEEP, "prefix", "how DIM is sized; scale also grows it, and holds the match rate",
     SWITCH(scales_dim, "prefix", "scale"), SPELT_OUT},
    {"scratch-dir", "DIR", JB_FOR_SWEEP, NULL, "for generated tables, seen by all nodes [the results]",
     TEXT(scratch_dir)},
    {"label", "TEXT", JB_FOR_SWEEP, NULL, "keeps this sweep apart from like ones in the folder",
     TEXT(label)},

    {"fact-rows", "N", JB_FOR_DATA, NULL, "rows of the fact table [8Mi]",
     COUNT(fact_rows, 0, JB_MAX_ROWS), DATA},
    {"fact-rows-per-rank", "N", JB_FOR_DATA, NULL, "the same per rank, for weak scaling",
     COUNT(fact_rows_per_rank, 0, JB_MAX_ROWS), DATA},
    {"dim-rows", "N", JB_FOR_GENERATE | JB_FOR_SINGLE_JOINS | JB_FOR_PREDICT, NULL, "rows of the dimension table [64Ki]",
     COUNT(dim_rows, 0, JB_MAX_ROWS), DATA},
    {"dim-size", "SIZE", JB_FOR_GENERATE | JB_FOR_SINGLE_JOINS | JB_FOR_PREDICT, NULL, "the same in bytes",
     SIZE(dim_size, NULL), DATA},
    {"keys", "STYLE", JB_FOR_DATA, "sparse", "sparse, dense or string",
     CHOICE(keys, jb_key_style_names), DATA},
    {"fact-columns", "N", JB_FOR_DATA, "1", "8-byte payload columns of fact",
     COUNTS(payload_columns[JB_FACT], 0, JB_MAX_COLUMNS - 1), DATA},
    {"dim-columns", "N", JB_FOR_DATA, "1", "8-byte payload columns of dim",
     COUNTS(payload_columns[JB_DIM], 0, JB_MAX_COLUMNS - 1), DATA},
    {"zipf", "S", JB_FOR_DATA, "0", "skew of fact's keys; 0 is uniform",
     REALS(zipf), DATA},
    {"match-rate", "F", JB_FOR_DATA, "1", "the share of fact rows that match",
     REALS(match_rate), DATA},
    {"dim-duplicates", "K", JB_FOR_DATA, "1", "dim rows per key",
     COUNTS(dim_duplicates, 1, JB_MAX_ROWS), DATA},
    {"seed", "N", JB_FOR_DATA, "1", "the same seed gives the same tables",
     COUNTS(seed, 0, INT64_MAX), DATA},
    {"schema", "ssb", JB_FOR_GENERATE | JB_FOR_QUERY | JB_FOR_SWEEP, NULL, "generate the Star Schema Benchmark's five tables",
     TEXT(schema), SPELT_OUT},
    {"scale", "F", JB_FOR_GENERATE | JB_FOR_QUERY | JB_FOR_SWEEP, NULL, "their size; 1 is 6 million rows of lineorder [1]",
     REALS(scale), SPELT_OUT},

    {"on", "COND", JB_FOR_JOINS, NULL, "terms such as key or 'a=b,t<end'; all must hold",
     TERMS(on)},
    {"how", "TYPE", JB_FOR_JOINS, "inner", "inner, left, right, full, semi or anti",
     CHOICE(how, jb_join_type_names)},
    {"fact-select", "COLS", JB_FOR_JOINS, NULL, "fact's columns to carry besides the condition's [all]",
     TERMS(selects[JB_FACT])},
    {"dim-select", "COLS", JB_FOR_JOINS, NULL, "the same for dim [all]",
     TERMS(selects[JB_DIM])},
    {"fact-filter", "COND", JB_FOR_JOINS, NULL, "terms such as 'year>=2020,city=Oslo', or SQL",
     TERMS(filters[JB_FACT])},
    {"dim-filter", "COND", JB_FOR_JOINS, NULL, "the same for dim",
     TERMS(filters[JB_DIM])},
    {"threshold", "SIZE", JB_FOR_PLANS, "10MiB", "broadcast at or below this estimate; -1 never",
     SIZE(threshold, "-1")},
    {"hint", "NAME[:SIDE]", JB_FOR_JOINS, NULL, "broadcast, merge, shuffle_hash, shuffle_replicate_nl or range",
     REPEATED(hints)},
    {"hint", "NAME:TABLE", JB_FOR_QUERY, NULL, "as /*+ NAME(TABLE) */ does; may be repeated",
     REPEATED(hints)},
    {"strategy", "NAME[:SIDE]", JB_FOR_PLANS, NULL, "bypass the planner with one of the strategies",
     TEXT(strategy)},
    {"strategies", "NAMES", JB_FOR_COMPARE | JB_FOR_SWEEP, NULL, "those to compare [all that suit the condition]",
     WORDS(strategies)},
    {"prefer-sort-merge", "on|off", JB_FOR_PLANS, "on", "off lets the rules pick a shuffle hash join",
     ON_OFF(prefer_sort_merge)},
    {"planner", "spark|cost", JB_FOR_PLANS, "spark", "Spark's rules, or the lowest predicted time",
     SWITCH(plans_by_cost, "spark", "cost")},
    {"calibration", "FILE", JB_FOR_PLANS | JB_FOR_PREDICT, NULL, "the costs that calibrate measured",
     TEXT(calibration)},
    {"fact-estimate", "SIZE", JB_FOR_JOINS, NULL, "replace the planner's estimate of fact",
     SIZE(estimates[JB_FACT], NULL)},
    {"dim-estimate", "SIZE", JB_FOR_JOINS, NULL, "the same for dim",
     SIZE(estimates[JB_DIM], NULL)},
    {"statistics", "FILE", JB_FOR_PLANS | JB_FOR_ANALYZE, NULL, "the column statistics [beside the table]",
     TEXT(statistics)},
    {"adaptive", "on|off", JB_FOR_PLANS, "on", "plan again on the sizes measured after filters",
     ON_OFF(adaptive)},
    {"adaptive-threshold", "SIZE", JB_FOR_PLANS, NULL, "switch to a broadcast at or below this [the threshold]",
     SIZE(adaptive_threshold, "-1")},
    {"skew", "on|off", JB_FOR_PLANS, "on", "keep hot keys from overloading one rank",
     ON_OFF(skew)},
    {"bloom-filter", "auto|on|off", JB_FOR_PLANS, "auto", "drop rows without a partner before a shuffle",
     CHOICE(bloom_filter, jb_bloom_mode_names), SPELT_OUT},
    {"buckets", "N", JB_FOR_JOINS, NULL, "try buckets: sort both tables into N as they are loaded",
     COUNT(buckets, 1, JB_MOST_BUCKETS), SPELT_OUT},
    {"broadcast-scope", "rank|node", JB_FOR_PLANS | JB_FOR_PREDICT, "rank", "a copy per rank, or one per node in shared memory",
     SWITCH(broadcasts_per_node, "rank", "node")},
    {"exchange", "auto|flat|node", JB_FOR_PLANS | JB_FOR_PREDICT, "auto", "shuffle rank to rank, or combined within each node",
     CHOICE(exchange, jb_exchange_names), SPELT_OUT},
    {"overlap", "on|off", JB_FOR_PLANS | JB_FOR_PREDICT, "on", "between nodes, partition while the last round travels",
     ON_OFF(overlap), SPELT_OUT},
    {"memory-limit", "SIZE", ENGINE | JB_FOR_PREDICT, "auto", "per rank; auto is a share of the node or job",
     SIZE(memory_limit, "auto")},
    {"spill-dir", "DIR", JB_FOR_PLANS | JB_FOR_BUCKET, NULL, "where rows that do not fit wait [$TMPDIR]",
     TEXT(spill_dir)},
    {"reuse-inputs", "auto|on|off", JB_FOR_RUN | JB_FOR_EXPLAIN | JB_FOR_PREDICT, "auto", "shuffle into the tables' memory; a repeat reloads them",
     CHOICE(reuse_inputs, reuse_names)},
    {"round-size", "SIZE", ENGINE | JB_FOR_PREDICT, "auto", "the most that a rank sends in one exchange round",
     SIZE(round_size, "auto")},
    {"simd", "VARIANT", ENGINE, "auto", "auto, portable, avx2 or avx512",
     CHOICE(simd, jb_simd_names)},
    {"repeat", "N", JB_FOR_SINGLE_JOINS | JB_FOR_QUERY, "3", "timed runs after the first",
     COUNT(repeat, 0, MOST_REPEATS)},
    {"repeat", "N", JB_FOR_SWEEP, "7", "timed runs after the first",
     COUNT(repeat, 0, MOST_REPEATS)},
    {"ranks", "N", JB_FOR_EXPLAIN, NULL, "plan for this many ranks [as launched]",
     COUNT(ranks, 1, JB_MOST_RANKS)},
    {"ranks", "N", JB_FOR_QUERY, NULL, "with --explain, plan for this many ranks [as launched]",
     COUNT(ranks, 1, JB_MOST_RANKS)},
    {"ranks", "LIST", JB_FOR_PREDICT, NULL, "rank counts such as 64,256, or 64..4096, which doubles",
     SIZES(rank_counts)},
    {"nodes", "N", JB_FOR_EXPLAIN, NULL, "on this many nodes [as many as their cores need]",
     COUNT(nodes, 1, JB_MOST_RANKS)},
    {"ranks-per-node", "K", JB_FOR_EXPLAIN | JB_FOR_PREDICT, NULL, "the ranks that such a node runs [this machine's cores]",
     COUNT(ranks_per_node, 1, JB_MOST_RANKS), SPELT_OUT},
    {"node-memory", "SIZE", JB_FOR_PLANS | JB_FOR_PREDICT, NULL, "the memory of the nodes planned for [this machine's]",
     SIZE(node_memory, NULL), SPELT_OUT},
    {"network-bandwidth", "RATE", JB_FOR_EXPLAIN | JB_FOR_PREDICT, NULL, "a node's link, such as 100gbit [the calibration's]",
     RATE(network_bandwidth), SPELT_OUT},
    {"network-latency", "TIME", JB_FOR_EXPLAIN | JB_FOR_PREDICT, NULL, "of that link; a message crosses two [the same]",
     TIME(network_latency), SPELT_OUT},
    {"fit", "DIR", JB_FOR_PREDICT, NULL, "fit the network to this sweep; may be repeated",
     REPEATED(fitted_sweeps), SPELT_OUT},
    {"plan-for", "NxK", JB_FOR_RUN | JB_FOR_QUERY | JB_FOR_COMPARE | JB_FOR_SWEEP, NULL, "run nothing: check and size a job of N nodes of K ranks",
     TEXT(plan_for), SPELT_OUT},
    {"trace", "FILE", JB_FOR_RUN | JB_FOR_QUERY | JB_FOR_COMPARE, NULL, "write every rank's timeline, for Perfetto",
     TEXT(trace), SPELT_OUT},
    {"tolerance", "F", JB_FOR_DIFF, "0.1", "the share by which AFTER may be slower",
     REALS(tolerance), SPELT_OUT},
    {"bounds", NULL, JB_FOR_RUN, NULL, "also time reading the inputs, and a bare shuffle",
     FLAG(bounds)},
    {"output", "FILE", JB_FOR_RUN | JB_FOR_QUERY, NULL, "write the result to this HDF5 file",
     TEXT(output)},
    {"output", "FILE", JB_FOR_CALIBRATE, NULL, "write the costs to this JSON file",
     TEXT(output)},

    {"json", "FILE", JB_FOR_ALL, NULL, "also write the record; - prints nothing but it",
     TEXT(json)},
    {"config", "FILE", JB_FOR_ALL, NULL, "options from a JSON object, or from a record",
     TEXT(config_file)},
    {"force", NULL, JB_FOR_ALL, NULL, "allow replacing an existing data file",
     FLAG(force)},
    {"help", NULL, JB_FOR_ALL, NULL, "show this help",
     FLAG(help)},
};
/* clang-format on */

const size_t jb_option_count = sizeof jb_option_table / sizeof *jb_option_table;

const jb_option *jb_find_option(const char *name, unsigned commands) {
    for (size_t i = 0; i < jb_option_count; i++)
        if (jb_option_table[i].commands & commands && strcmp(jb_option_table[i].name, name) == 0)
            return &jb_option_table[i];
    return NULL;
}
