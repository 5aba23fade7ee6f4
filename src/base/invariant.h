/* What only a fault of ours can break, such as a join's having two inputs. Unlike assert, it holds
 * in every build, so that the analyser and the sanitizers see the program that users run. */
#pragma once

#include <stdlib.h>

#define JB_INVARIANT(holds) ((holds) ? (void)0 : abort())
