/* The flow of each kind of node. Private to this folder. Unless they say otherwise, these are
 * collective, and all ranks return the same status. */
#pragma once

#include "exec/query/sieve.h"

/* In execution.c. Scans in the flow apply those of `sieves` that are enabled when they run. */
jb_status jb_open_flow(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                       jb_part **flow);

/* Rows that wait for a join or a scan. The part is in no flow. */
typedef struct jb_held {
    jb_part part;
    jb_relation relation;
    const jb_node *rows_of;
} jb_held;

/* In held.c. A table's rows under the names of a scan node; all rows of a flow; and those of a
 * node, which if it has a twin are made only once. */
jb_status jb_hold_table(jb_running *running, const jb_node *scan, jb_held **held);
jb_status jb_hold_flow(jb_part *flow, const jb_node *taker, jb_held **held);
jb_status jb_hold_node(jb_running *running, const jb_node *node, const jb_node *taker,
                       const jb_sieves *sieves, jb_held **held);
/* Not collective. Books the rows to the stage at hand. */
void jb_start_reading(const jb_held *held);
/* Whether jb_hold_node would take the table itself, with nothing to run. */
bool jb_is_bare_table(const jb_node *node, const jb_sieves *sieves);

/* In scan.c. Gives the `attributes` of the rows that pass `predicate`, which may be NULL, and
 * closes `held` with itself. */
jb_status jb_open_scan(jb_held *held, const jb_node *node, const jb_expr *predicate,
                       jb_attributes attributes, const jb_sieves *sieves, jb_part **flow);

/* In steps.c; not collective. Each adds a step to `*flow`. The last gives each of the
 * attributes as the column at its place in `wanted`. */
jb_status jb_add_filter(const jb_node *node, const jb_expr *predicate, jb_part **flow);
jb_status jb_add_projection(const jb_node *node, jb_part **flow);
jb_status jb_add_conversion(const jb_node *node, jb_attributes attributes, const jb_schema *wanted,
                            jb_part **flow);

/* In sources.c. */
jb_status jb_open_one_row(jb_running *running, const jb_node *node, jb_part **flow);
jb_status jb_open_aggregate(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                            jb_part **flow);
jb_status jb_open_sort(jb_running *running, const jb_node *node, jb_part **flow);
jb_status jb_open_union(jb_running *running, const jb_node *node, jb_part **flow);

/* In joining.c. */
jb_status jb_open_join(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                       jb_part **flow);
