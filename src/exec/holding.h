/* Decides which of a step's tables stay in memory, and which are streamed from their sources. */
#pragma once

#include "exec/step.h"

/* The tables whose memory a shuffle may overwrite. */
typedef enum { JB_REUSE_NONE, JB_REUSE_ALL, JB_REUSE_QUICKLY_READ } jb_reuse;

/* Sets each input's holding, and what they take in the initial workload, whose ranks and memory
 * limit it goes by. */
void jb_choose_holdings(jb_step *step, jb_reuse reuse);

/* Fails where the limit is too small even with both tables streamed. */
jb_status jb_check_memory_limit(const jb_step *step);
