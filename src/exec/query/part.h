/* The parts of a running query. Private to this folder.
 *
 * A *flow* is a source of rows and the local steps after it, named by its last part. Opening a
 * node's flow runs every stage that must end before it, and leaves the node's own stage open, so
 * that the nodes above can add their steps. Running a flow into an end makes it a stage. Steps
 * never call a collective while they consume, since the source may be in the middle of an exchange.
 */
#pragma once

#include "exec/query/execution.h"
#include "expr/evaluation.h"

typedef struct jb_part jb_part;

/* Any may be NULL. */
typedef struct {
    jb_status (*consume)(jb_part *self, const jb_batch *batch);
    /* Collective. A source gives all its rows here. */
    jb_status (*finish)(jb_part *self);
    /* Also takes a part that failed to open. */
    void (*close)(jb_part *self);
} jb_part_functions;

typedef struct {
    const jb_node *node; /* NULL for the result */
    size_t stage;
    jb_phase phase;
} jb_activity;

typedef struct jb_running {
    jb_execution *execution;
    jb_session *session;
    jb_workload workload; /* without rows */
    uint64_t floor;       /* of free memory, which a shuffle needs to get through */
    jb_window *windows;   /* by node; kept from run to run */
    bool has_run;

    jb_region region; /* this and the rest are of one run */
    jb_part *newest;
    jb_schema result;
    jb_status text_status; /* fails where a long string could not be read back */
    jb_activity activity;
    double since;
    uint64_t broadcast, shuffled, spilled; /* by the meter, at that time */
} jb_running;

/* The first member of each kind of part. It and its schema last until the next run starts. */
struct jb_part {
    const jb_part_functions *does;
    jb_running *running;
    const jb_node *node;
    jb_phase phase;
    jb_part *before, *next, *older;
    jb_schema schema;  /* of the rows that it gives, by their attributes' keys */
    size_t batch_rows; /* the most that it takes at once */
    jb_arena arena;
    /* Of a source or of held rows, once it has run: rows that are equal in all of either list are
     * on one rank. A list may be empty, and then says nothing. */
    jb_attributes placed_by[JB_SIDES];
    uint64_t rows;
    bool counts_for_node; /* its rows are those of its node */
    bool is_shared;       /* and so stays open until the run ends */
    bool is_closed;

    jb_batch slice;
    const jb_column **picked; /* for jb_pass_on_picks: the input's column for each of its own */
    jb_batch view, room;
};

/* Zeroed. `before` is NULL for a source. */
void *jb_new_part(jb_running *running, const jb_part_functions *does, size_t size,
                  const jb_node *node, jb_phase phase, jb_part *before);
/* Takes NULL too, and leaves a shared part open. */
void jb_close_part(jb_part *part);
jb_evaluation jb_evaluation_for(jb_part *part, const jb_schema *input);
/* Half of the free memory above the floor: what comes later needs its share too. */
uint64_t jb_next_allowance(const jb_running *running);

/* Before a store of long strings is closed. */
static inline void jb_note_text_status(jb_running *running, const jb_text_store *store) {
    running->text_status =
        running->text_status == JB_OK ? store->texts.status : running->text_status;
}

/* Books the time and the bytes so far, starts `activity`, and returns the one that it ended. */
jb_activity jb_switch_to(jb_running *running, jb_activity activity);
/* The same within the current stage. */
jb_activity jb_work_on(jb_running *running, const jb_node *node, jb_phase phase);

/* Gives a batch to the next part. `part` is a jb_part, so that this can be a sink's function. */
jb_status jb_pass_on(void *part, const jb_batch *batch);

static inline jb_sink jb_onward_sink(jb_part *part) {
    return (jb_sink){.consume = jb_pass_on, .self = part};
}

/* For a part that gives some of the columns and rows of its input. The first makes its schema. The
 * second takes NULL picks for the first `count` rows. */
jb_status jb_pick_columns(jb_part *part, const jb_schema *input, jb_attributes attributes);
jb_status jb_pass_on_picks(jb_part *part, const jb_batch *batch, const uint32_t *picks,
                           size_t count);

/* Steps move no rows, so these go by the flow's source. The second is whether rows with equal
 * `keys` are on one rank. */
void jb_inherit_placement(jb_part *heir, const jb_part *flow);
bool jb_is_placed_by(const jb_part *flow, jb_attributes keys);

/* Collective. Runs a flow into `sink`, whose work is that of `taker`, and closes its parts. */
jb_status jb_run_flow(jb_part *flow, const jb_node *taker, jb_phase phase, jb_sink sink);
