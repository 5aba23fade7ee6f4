/* What one rank measures during one run of a join: time by phase, and bytes by purpose. */
#pragma once

#include <stdint.h>

typedef enum {
    JB_PHASE_FILTER,
    JB_PHASE_BROADCAST,
    JB_PHASE_PARTITION,
    JB_PHASE_EXCHANGE,
    JB_PHASE_BUILD,
    JB_PHASE_PROBE,
    JB_PHASE_SORT,
    JB_PHASE_MERGE,
    JB_PHASE_AGGREGATE,
    JB_PHASE_BLOOM,
    JB_PHASE_SPILL,
    JB_PHASE_READ,
    JB_PHASE_WAIT,
    JB_PHASES,
} jb_phase;

extern const char *const jb_phase_names[JB_PHASES];

/* The first two are numbered as the sides are. */
typedef enum { JB_SHUFFLED_FACT, JB_SHUFFLED_DIM, JB_BROADCAST, JB_TRAFFIC_KINDS } jb_traffic;

typedef struct jb_timeline jb_timeline;

typedef struct {
    jb_phase phase;
    double phase_start;
    double seconds[JB_PHASES];
    uint64_t sent[JB_TRAFFIC_KINDS], sent_off_node, received, spilled;
    uint64_t transferred; /* all payload given to MPI for other ranks, so once for every hop */
    uint64_t *sent_to;    /* by rank; not owned */
    uint64_t rows_probed;
    jb_timeline *timeline; /* NULL unless the run is traced; not owned */
} jb_meter;

typedef double jb_clock(void);

/* Seconds on the process's clock, which is the system's monotonic one unless another is set. */
double jb_now(void);
void jb_set_clock(jb_clock *clock);

/* Books the time so far to the running phase, starts `phase`, and returns the one it ended. */
jb_phase jb_meter_enter(jb_meter *meter, jb_phase phase);
