/* Says where a prediction goes beyond what was measured. */
#pragma once

#include "bench/subject.h"

/* The network that the subject's predictions use, and where it is from; null where there is none.
 */
json_t *jb_network_json(const jb_settings *settings);

/* A list of sentences, for the job that the subject is planned for. */
json_t *jb_extrapolations(const jb_subject *subject);

/* Whether it spans nodes, and nothing is known of the network between them. */
bool jb_lacks_network(const jb_subject *subject);
