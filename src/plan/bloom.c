#include "plan/bloom.h"

#include "base/numbers.h"

const char *const jb_bloom_mode_names[JB_BLOOM_MODES] = {"auto", "on", "off"};

static const uint64_t largest_creation_side = 10 * JB_MIB, least_application_side = 10 * JB_GIB;

/* With these, 0.5% and 20% of the absent keys pass. */
enum { BITS_PER_KEY = 16, FEWEST_BITS_PER_KEY = 4, LIMIT_PART = 16 };
/* 3% pass. A row that passes costs little more here than one that misses the cache in the filter.
 */
enum { COLD_BITS_PER_KEY = 8 };
enum { LEAST_SPARED = 4 * JB_MIB }; /* fewer bytes are shuffled within the caches */

jb_side jb_pruned_by_rules(const jb_situation *situation, const bool is_filtered[JB_SIDES],
                           const uint64_t scanned[JB_SIDES]) {
    jb_join_type how = situation->how;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_side other = jb_other_side(side);
        bool may_prune = how == JB_INNER || how == JB_SEMI ||
                         how == (side == JB_LEFT ? JB_RIGHT_OUTER : JB_LEFT_OUTER);
        if (may_prune && is_filtered[other] && situation->bytes[other] <= largest_creation_side &&
            scanned[side] >= least_application_side)
            return side;
    }
    return JB_SIDES;
}

uint64_t jb_bloom_filter_bytes(uint64_t keys, uint64_t memory_limit) {
    uint64_t most_bits = 8 * jb_min(memory_limit / LIMIT_PART, 8 * JB_GIB);
    return FEWEST_BITS_PER_KEY * keys > most_bits
               ? 0
               : 8 * jb_bitmap_words(jb_clamp(BITS_PER_KEY * keys, 1, most_bits));
}

uint64_t jb_cold_filter_bytes(uint64_t keys, uint64_t build_rows, uint64_t row_bytes,
                              uint64_t ranks, uint64_t room) {
    uint64_t bytes = 8 * jb_bitmap_words(COLD_BITS_PER_KEY * jb_max(keys, 1));
    uint64_t spared =
        (build_rows - jb_min(keys, build_rows)) / ranks * row_bytes; /* on each rank */
    /* Every rank merges the whole filter, which crosses its link twice. */
    bool pays = keys <= build_rows / 2 && spared >= jb_max(4 * bytes, LEAST_SPARED);
    return pays && bytes <= room ? bytes : 0;
}

/* Setting or testing a key's bits costs what it does to miss in a hash table whose directory is as
 * large. Merging sends the filter through each link twice. */
double jb_predict_with_bloom(const jb_calibration *calibration, const jb_workload *workload,
                             jb_strategy strategy, jb_side pruned, double passing_share) {
    jb_side creating = jb_other_side(pruned);
    jb_workload fewer = *workload;
    fewer.rows[pruned] = (uint64_t)((double)workload->rows[pruned] * passing_share);
    fewer.unmatched_share = 0;
    double bytes = (double)jb_bloom_filter_bytes(workload->rows[creating], workload->memory_limit);
    double keys =
        (double)(workload->rows[JB_LEFT] + workload->rows[JB_RIGHT]) / (double)workload->ranks;
    const jb_links *links = &calibration->links;
    double per_byte = (workload->ranks > workload->nodes ? links->node.per_byte : 0) +
                      (workload->nodes > 1 ? links->network.per_byte : 0);
    double per_key =
        calibration->leaves_out_computing ? 0 : jb_seconds_per_miss(calibration, 8 * bytes);
    return keys * per_key + 2 * bytes * per_byte +
           jb_predict_seconds(calibration, &fewer, strategy, creating);
}
