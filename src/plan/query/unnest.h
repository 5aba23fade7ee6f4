/* Turns subqueries into joins, aggregates and the query's scalars. None runs once for each row. */
#pragma once

#include "plan/query/tree.h"

/* The first rewrite. Fails with JB_USAGE, naming it, for a kind of correlation that it cannot undo.
 */
jb_status jb_unnest_subqueries(jb_query *query);
