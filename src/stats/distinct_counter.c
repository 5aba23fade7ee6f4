#include "stats/distinct_counter.h"

#include <math.h>
#include <stddef.h>

/* What the empty registers should weigh, given their share: Ertl's correction (2017), which keeps
 * the estimate unbiased for small counts with no second method to switch to. */
static double weight_of_empty(double share) {
    double weight = share;
    for (int doubling = 0; share > 0; doubling++) {
        share *= share;
        weight += ldexp(share, doubling);
    }
    return weight;
}

uint64_t jb_distinct_estimate(const jb_distinct_counter *counter) {
    size_t empty = 0;
    double weight = 0;
    for (size_t i = 0; i < JB_REGISTERS; i++) {
        if (counter->registers[i] == 0)
            empty++;
        else
            weight += ldexp(1, -counter->registers[i]);
    }
    if (empty == JB_REGISTERS)
        return 0;
    weight = weight / JB_REGISTERS + weight_of_empty((double)empty / JB_REGISTERS);
    return (uint64_t)llround(JB_REGISTERS / (2 * M_LN2 * weight));
}
