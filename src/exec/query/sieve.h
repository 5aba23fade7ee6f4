/* The keys of a join's finished side, with which a scan under its other side drops rows that cannot
 * match, before it reads any of their other columns. Private to this folder. */
#pragma once

#include "exec/query/part.h"

typedef struct {
    jb_part part;
    jb_relation *keys; /* until it is built */
    const jb_column *column;
    bool is_enabled, is_built;
    bool is_retired;     /* its keys are gone */
    const jb_part *scan; /* that would use it */
    jb_key_filter filter;
    uint64_t dropped_rows;
} jb_sieve;

/* A list of those that apply to the attributes of one node. */
typedef struct jb_sieves {
    const jb_attribute *attribute;
    jb_sieve *sieve;
    const struct jb_sieves *next;
} jb_sieves;

/* Adds one, not yet enabled, that tests `attribute` against the column of `keys` with that key. */
const jb_sieves *jb_add_sieve(jb_running *running, const jb_node *join, jb_relation *keys,
                              const jb_attribute *key, const jb_attribute *attribute,
                              const jb_sieves *sieves);
/* Those that mean the same for one of the node's inputs. */
const jb_sieves *jb_sieves_for(jb_running *running, const jb_node *node, jb_side side,
                               const jb_sieves *sieves);

/* Collective, both. A sieve is built once it is enabled and a scan has asked for it. The first does
 * not ask where the forms of the columns or their numbers of rows do not suit. */
jb_status jb_ask_for_sieve(jb_sieve *sieve, const jb_part *scan, const jb_column *column,
                           uint64_t total_rows);
jb_status jb_enable_sieve(jb_sieve *sieve);

/* Narrows the picks of a batch without NULL lanes. */
void jb_apply_sieve(const jb_sieve *sieve, const jb_schema *schema, const jb_column *column,
                    const jb_batch *batch, jb_selection_vector *picks);
/* As jb_selector_cost. */
double jb_sieve_cost(const jb_sieve *sieve);
