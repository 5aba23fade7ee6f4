/* How many of the left rows find a partner, whatever the type of the join. */
#pragma once

#include "exec/step.h"

/* Collective. Runs the semi join of a step's inputs, which are loaded; `request` is the step's own.
 * `*rate` is a share of the left rows that pass their filter, and NAN where none does. */
jb_status jb_measure_match_rate(const jb_step *step, const jb_request *request, double *rate);

/* By more than sampling gives: a twentieth of the greater. */
bool jb_match_rates_differ(double a, double b);
