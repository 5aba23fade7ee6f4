/* The join that a command is to measure, as the options ask. A query has no use for the request,
 * the tables or their estimates. */
#pragma once

#include "bench/network_fit.h"
#include "exec/holding.h"
#include "source/generated.h"

#include <jansson.h>

typedef struct {
    json_t *config;               /* the options as requested, for the record; not owned */
    const char *tables[JB_SIDES]; /* NULL for generated ones, which `data` then describes */
    jb_data_spec data;
    jb_request request;
    jb_region region; /* holds its filters in SQL */
    jb_policy policy; /* without the sizes and the rank count */
    jb_calibration calibration;
    jb_link_cost given_network;  /* each cost is negative where it was not given */
    jb_network_fit fit;          /* of 0 records where there was none */
    uint64_t node_memory;        /* of the nodes planned for; 0 for this machine's */
    int64_t estimates[JB_SIDES]; /* negative where the planner makes its own */
    const char *statistics;
    bool scales_dim;  /* in a sweep of given tables, where otherwise it takes prefixes */
    uint64_t buckets; /* to sort both tables into as they are loaded; or 0 */
    uint64_t repeat;
    jb_reuse reuse;
    bool strategies[JB_STRATEGIES]; /* those to compare; none for all that suit the condition */
} jb_settings;

/* Makes `workload` that of a job of another size. Without a given memory limit, each rank gets its
 * share of a node's memory. */
void jb_resize_job(const jb_session *session, const jb_settings *settings, uint64_t ranks,
                   uint64_t nodes, jb_workload *workload);
