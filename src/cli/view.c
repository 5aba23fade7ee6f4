#include "cli/view.h"

#include "plan/planner.h"

#include <string.h>

jb_label jb_size_field(const json_t *record, const char *path) {
    return jb_size_text(jb_count_field(record, path));
}

jb_label jb_seconds_field(const json_t *record, const char *path) {
    return json_is_number(jb_field(record, path)) ? jb_seconds_text(jb_real_field(record, path))
                                                  : (jb_label){"-"};
}

jb_label jb_plan_label(const json_t *plan) {
    const char *side = jb_text_field(plan, "build_side");
    jb_label label;
    snprintf(label.text, sizeof label.text, "%s%s%s", jb_text_field(plan, "strategy"),
             *side ? ":" : "", side);
    return label;
}

jb_job_text jb_job_label(const json_t *record) {
    int ranks = (int)jb_count_field(record, "ranks"), nodes = (int)jb_count_field(record, "nodes");
    const char *platform = jb_text_field(record, "machine.simulation.label");
    if (!*platform)
        platform = jb_text_field(record, "simulated.label"); /* a series of a sweep */
    jb_job_text job;
    int length = snprintf(job.text, sizeof job.text, "%d %srank%s on %d node%s", ranks,
                          *platform ? "simulated " : "", ranks == 1 ? "" : "s", nodes,
                          nodes == 1 ? "" : "s");
    if (*platform)
        snprintf(job.text + length, sizeof job.text - (size_t)length, " (%s)", platform);
    return job;
}

/* Starts the line of a node that is `*depth` below the join, on one side, and goes one deeper. */
static void branch(jb_side side, int *depth) {
    if (*depth == 0)
        printf("  %s", side == JB_FACT ? ":- " : "+- ");
    else
        printf("  %s%*s+- ", side == JB_FACT ? ":" : " ", 3 * *depth - 1, "");
    ++*depth;
}

static void print_input(const json_t *record, jb_side side, int depth, bool is_final) {
    static const char *const filters[] = {"config.fact-filter", "config.dim-filter"};
    const char *name = jb_side_names[side], *filter = jb_text_field(record, filters[side]);
    const json_t *table = jb_field(jb_field(record, "tables"), name);
    uint64_t estimate = jb_count_field(jb_field(record, "plan.estimated_bytes"), name);
    const json_t *measured = jb_field(jb_field(record, "plan.measured_bytes"), name);
    if (*filter) {
        branch(side, &depth);
        printf("Filter [%s]: ", filter);
    }
    char sizes[128];
    int length = snprintf(sizes, sizeof sizes, "estimated %s", jb_size_text(estimate).text);
    if (measured && is_final)
        snprintf(sizes + length, sizeof sizes - (size_t)length, ", measured %s",
                 jb_size_text((uint64_t)json_integer_value(measured)).text);
    const char *statistics = jb_text_field(jb_field(record, "plan.statistics"), name);
    if (*filter && strcmp(statistics, "used") == 0)
        printf("%s (the estimate uses statistics)\n", sizes);
    else if (*filter)
        printf("%s (%s, so the filter does not shrink the estimate; run analyze)\n", sizes,
               statistics);
    branch(side, &depth);
    printf("Scan %s %s: %s rows, %s%s\n", name, jb_text_field(table, "name"),
           jb_count_text(jb_count_field(table, "rows")).text,
           *filter ? jb_size_field(table, "bytes").text : sizes,
           json_is_true(jb_field(table, "streamed")) ? ", streamed" : "");
}

static void print_tree(const json_t *record, const char *strategy_name, const char *build_side,
                       bool is_final) {
    jb_strategy strategy = 0;
    while (strategy + 1 < JB_STRATEGIES && strcmp(jb_strategy_names[strategy], strategy_name) != 0)
        strategy++;
    printf("  %s [%s], %s%s%s\n", jb_spark_join_names[strategy], jb_text_field(record, "config.on"),
           jb_text_field(record, "config.how"), *build_side ? ", build " : "", build_side);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        int depth = 0;
        bool shuffles = strategy == JB_SORT_MERGE || strategy == JB_SHUFFLE_HASH;
        if (strategy == JB_SORT_MERGE &&
            !json_is_true(jb_field(record, "plan.in_buckets.joined_in_place"))) {
            branch(side, &depth);
            puts("Sort");
        }
        if (shuffles &&
            json_is_true(jb_field(jb_field(record, "plan.in_buckets"), jb_side_names[side]))) {
            branch(side, &depth);
            puts("Buckets, already in place");
        } else if (shuffles) {
            branch(side, &depth);
            printf("Exchange hashpartitioning(%d)\n", (int)jb_count_field(record, "ranks"));
        } else if (jb_broadcasts(strategy) && strcmp(build_side, jb_side_names[side]) == 0) {
            branch(side, &depth);
            printf("BroadcastExchange, a copy per %s\n",
                   jb_text_field(record, "config.broadcast-scope"));
        }
        print_input(record, side, depth, is_final);
    }
}

void jb_print_plan(const json_t *record) {
    const json_t *plan = jb_field(record, "plan");
    bool changed = !json_equal(jb_field(plan, "reason"), jb_field(plan, "initial_reason"));
    if (changed) {
        printf("Initial plan: %s\n", jb_text_field(plan, "initial_strategy"));
        print_tree(record, jb_text_field(plan, "initial_strategy"),
                   jb_text_field(plan, "initial_build_side"), false);
        printf("  Why: %s\n\n", jb_text_field(plan, "initial_reason"));
    }
    printf("%s: %s, for %s\n", changed ? "Final plan" : "Plan", jb_text_field(plan, "strategy"),
           jb_job_label(record).text);
    print_tree(record, jb_text_field(plan, "strategy"), jb_text_field(plan, "build_side"), true);
    printf("  Why: %s\n", jb_text_field(plan, "reason"));
    if (*jb_text_field(plan, "tip"))
        printf("  Tip: %s\n", jb_text_field(plan, "tip"));
}

void jb_print_result(const json_t *record) {
    printf("Result     %s rows, checksum %s\n",
           jb_count_text(jb_count_field(record, "result.rows")).text,
           jb_text_field(record, "result.checksum"));
}

void jb_print_runs(const char *label, const json_t *runs) {
    size_t repeats = json_array_size(jb_field(runs, "samples"));
    printf("%-10s %s", label, jb_seconds_field(runs, repeats ? "median" : "first").text);
    if (repeats)
        printf(", the median of %zu (%s to %s; first run %s)", repeats,
               jb_seconds_field(runs, "min").text, jb_seconds_field(runs, "max").text,
               jb_seconds_field(runs, "first").text);
    putchar('\n');
}

void jb_print_outputs(const json_t *record) {
    if (*jb_text_field(record, "config.output"))
        printf("Write      %s, to %s:/result\n", jb_seconds_field(record, "seconds.write").text,
               jb_text_field(record, "config.output"));
    if (*jb_text_field(record, "config.trace"))
        printf("Trace      %s, for ui.perfetto.dev\n", jb_text_field(record, "config.trace"));
}

void jb_print_memory(const json_t *record) {
    printf("Memory     peak %s on the largest rank, of a limit of %s\n",
           jb_size_field(record, "bytes.peak_memory").text,
           jb_size_field(record, "memory_limit").text);
}
