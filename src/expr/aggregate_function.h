/* The aggregate functions, and the types that they take and give. */
#pragma once

#include "expr/expression.h"

typedef enum {
    JB_COUNT,
    JB_SUM,
    JB_MIN,
    JB_MAX,
    JB_AVG,
    JB_AGGREGATE_FUNCTIONS
} jb_aggregate_function;
extern const char *const jb_aggregate_names[JB_AGGREGATE_FUNCTIONS];

typedef struct {
    jb_aggregate_function function;
    bool is_distinct;
    const jb_attribute *argument; /* NULL in count(*) */
    const jb_attribute *result;
} jb_aggregate_call;

/* Fails with JB_USAGE where the function takes no such argument. */
jb_status jb_aggregate_type(jb_aggregate_function function, jb_type argument, jb_type *result);
