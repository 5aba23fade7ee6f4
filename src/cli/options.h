/* A command's options, each in its type. option_table.c says which option fills which field. */
#pragma once

#include "base/words.h"
#include "table/schema.h"

#include <jansson.h>

/* An option without a default that is not given, or one that the command does not take, is this as
 * a number, and otherwise NULL, false or empty. */
#define JB_UNSET INT64_MIN

enum { JB_MOST_RANKS = 1 << 24 };

/* One value, or in a sweep those of a comma list. */
typedef struct {
    int64_t *items;
    size_t count;
} jb_counts;

typedef struct {
    double *items;
    size_t count;
} jb_reals;

/* An index into the option's choices. */
typedef int jb_choice;

typedef struct {
    json_t *config; /* all of them as a record holds them; owned, as the lists are */
    const char *file, *table, *tables[JB_SIDES]; /* the operands */
    const char *before, *after, *sql;

    jb_words table_sources;
    bool explains;
    const char *query, *query_file, *grow;

    jb_words dim_sizes;
    const char *results, *scratch_dir, *label;
    bool refine, scales_dim;

    bool generates; /* the tables are those that the next options describe */
    int64_t fact_rows, fact_rows_per_rank, dim_rows, dim_size;
    jb_choice keys;
    jb_counts payload_columns[JB_SIDES], dim_duplicates, seed;
    jb_reals zipf, match_rate;
    const char *schema; /* a benchmark whose tables take the place of those */
    jb_reals scale;

    const char *on, *selects[JB_SIDES], *filters[JB_SIDES];
    jb_choice how;

    int64_t threshold, adaptive_threshold, estimates[JB_SIDES];
    jb_words hints, strategies;
    const char *strategy, *calibration, *statistics;
    bool prefer_sort_merge, plans_by_cost, adaptive;

    bool skew, overlap, broadcasts_per_node;
    int64_t memory_limit, round_size; /* -1 for auto */
    const char *spill_dir;
    jb_choice reuse_inputs, simd, exchange, bloom_filter;
    jb_words bucket_keys;
    int64_t buckets;

    int64_t repeat, ranks, nodes, ranks_per_node, node_memory;
    jb_words rank_counts, fitted_sweeps;
    double network_bandwidth, network_latency; /* bytes a second, and seconds; -1 if not given */
    const char *plan_for;
    jb_reals tolerance;
    const char *output, *json, *trace, *config_file;
    bool bounds, force, help;
} jb_options;

/* `merged` is what jb_merge_arguments gave for the command with this JB_FOR_ bit, and must outlive
 * the options. Fails with JB_USAGE, naming the option. Free them even then. */
jb_status jb_read_options(unsigned command, const json_t *merged, jb_options *options);
void jb_options_free(jb_options *options);

/* Fails where `text` is NULL or empty. */
jb_status jb_require(const char *text, const char *shown_as);
/* For a limit that depends on other options, or on the job. Passes JB_UNSET. */
jb_status jb_check_range(const char *option, int64_t value, uint64_t least, uint64_t most);

static inline uint64_t jb_given_or(int64_t value, uint64_t otherwise) {
    return value == JB_UNSET ? otherwise : (uint64_t)value;
}
