/* Calibration files, and the times that are predicted from them. */
#include "fuzz.h"

#include "base/numbers.h"
#include "bench/calibration_file.h"

#include <math.h>

static void predict(const jb_calibration *calibration, uint64_t dim_rows, size_t words,
                    uint64_t ranks) {
    jb_workload workload = {.rows = {1 << 26, dim_rows},
                            .keyed_words = {2, words},
                            .loop_words = {2, words},
                            .ranks = ranks,
                            .nodes = jb_divide_up(ranks, 16),
                            .unmatched_share = 0.5,
                            .has_dense_keys = true,
                            .sharers = 1,
                            .memory_limit = 1 << 30};
    for (jb_strategy strategy = 0; jb_needs_equality(strategy); strategy++) {
        double seconds = jb_predict_seconds(calibration, &workload, strategy, JB_DIM);
        REQUIRE(isfinite(seconds) && seconds >= 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint64_t dim_rows[] = {0, 1000, 1 << 20, JB_MAX_ROWS};
    json_t *json = json_loadb((const char *)data, size, 0, NULL);
    jb_calibration calibration;
    if (json && jb_calibration_from_json(json, &calibration) == JB_OK) {
        for (size_t i = 0; i < JB_COUNT_OF(dim_rows); i++) {
            predict(&calibration, dim_rows[i], 2, 1);
            predict(&calibration, dim_rows[i], 500, 4096);
        }
    }
    json_decref(json);
    return 0;
}
