/* Binds a request to the sources of its two tables, reading metadata alone. */
#pragma once

#include "join/join.h"
#include "source/source.h"

/* Collective. Has each source choose the columns that the request needs. Once for a pair of
 * sources. */
jb_status jb_choose_columns(const jb_comm *comm, const jb_request *request,
                            jb_source *const sources[JB_SIDES]);

/* Collective. Measures the strings in the first `rows` rows of each, and gives them their forms. */
jb_status jb_measure_sources(const jb_comm *comm, const jb_request *request,
                             jb_source *const sources[JB_SIDES], const uint64_t rows[JB_SIDES]);

/* Replaces `*join`, which may be zeroed. Do it again after a source's strings are measured. */
jb_status jb_bind_sources(const jb_request *request, jb_source *const sources[JB_SIDES],
                          jb_join *join);

/* Collective. Fails unless all ranks see a table of the same shape. */
jb_status jb_check_same_table(const jb_comm *comm, const jb_source *source);
