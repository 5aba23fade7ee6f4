#include "bench/crossing.h"

#include <math.h>

/* Positive where broadcasting loses; bounded, so that one that did not fit still sums. */
static double deficit(const jb_duel *duel) {
    return fmax(-100, fmin(100, log(duel->broadcast.median / duel->rival.median)));
}

jb_crossing jb_find_crossing(const jb_duel *duels, size_t count) {
    jb_crossing crossing = {0, NAN, NAN, NAN};
    double lost = 0, least = 0;
    for (size_t i = 0; i < count; i++) {
        lost += deficit(&duels[i]);
        if (lost <= least) {
            least = lost;
            crossing.wins = i + 1;
        }
    }
    if (crossing.wins == 0 || crossing.wins == count)
        return crossing;

    const jb_duel *before = &duels[crossing.wins - 1], *after = before + 1;
    double share = deficit(before) / (deficit(before) - deficit(after));
    crossing.bytes = before->bytes * pow(after->bytes / before->bytes, share);
    for (const jb_duel *duel = duels; duel <= before; duel++)
        if (jb_is_clearly_faster(duel->broadcast, duel->rival))
            crossing.low = duel->bytes;
    for (const jb_duel *duel = duels + count - 1; duel >= after; duel--)
        if (jb_is_clearly_faster(duel->rival, duel->broadcast))
            crossing.high = duel->bytes;
    return crossing;
}
