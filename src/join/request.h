/* A join as the user wrote it. */
#pragma once

#include "expr/condition.h"

typedef enum {
    JB_INNER,
    JB_LEFT_OUTER,
    JB_RIGHT_OUTER,
    JB_FULL_OUTER,
    JB_SEMI,
    JB_ANTI,
    JB_JOIN_TYPES
} jb_join_type;
extern const char *const jb_join_type_names[JB_JOIN_TYPES];

static inline bool jb_is_existence_join(jb_join_type how) {
    return how == JB_SEMI || how == JB_ANTI;
}

static inline bool jb_reaches_result(jb_join_type how, jb_side side) {
    return side == JB_LEFT || !jb_is_existence_join(how);
}

typedef struct {
    jb_join_type how;
    jb_condition on, filters[JB_SIDES];
    bool select_all[JB_SIDES];
    jb_words selected[JB_SIDES];
} jb_request;

/* The columns that the request names on one side. The caller frees them. */
jb_words jb_named_columns(const jb_request *request, jb_side side);
/* Whether one side's unnamed columns are needed too. */
bool jb_uses_all_columns(const jb_request *request, jb_side side);
/* Whether the condition or the result needs a column, and so it counts towards its side's size. */
bool jb_carries_column(const jb_request *request, jb_side side, const char *name);
void jb_request_free(jb_request *request);
