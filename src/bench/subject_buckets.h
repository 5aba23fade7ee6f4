/* The buckets of a subject's tables: those that they were stored in, or that --buckets asks for. */
#pragma once

#include "bench/subject.h"

/* For the initial plan, which takes tables at their word. */
void jb_expect_buckets(jb_subject *subject);
/* Collective. Once the strings are measured, and before the tables are loaded. */
jb_status jb_place_tables(jb_subject *subject);
