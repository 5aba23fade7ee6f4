#include "bench/resizing.h"

#include "base/units.h"
#include "exec/binding.h"
#include "exec/match_rate.h"
#include "exec/scale/scaled_tables.h"

#include <math.h>

static uint64_t own_rows(const jb_resizing *resizing) {
    return resizing->whole.tables[JB_DIM].total_rows;
}

jb_status jb_resizing_open(jb_session *session, const jb_settings *settings,
                           jb_resizing *resizing) {
    *resizing = (jb_resizing){.first_match_rate = NAN};
    JB_TRY(jb_subject_open(session, settings, JB_WHOLE_DIM, &resizing->whole));
    if (!settings->scales_dim)
        return JB_OK;
    JB_TRY(jb_check_scalable(&resizing->whole.join));
    if (own_rows(resizing) == 0)
        return jb_fail(JB_FAILED, "%s has no rows, so --resize scale has nothing to scale",
                       resizing->whole.sources[JB_DIM]->name);
    return JB_OK;
}

void jb_resizing_close(jb_resizing *resizing) {
    if (resizing->has_census)
        jb_census_free(&resizing->census);
    jb_subject_close(&resizing->whole);
}

jb_status jb_resizing_count_keys(jb_resizing *resizing) {
    jb_subject *whole = &resizing->whole;
    if (!whole->settings->scales_dim)
        return JB_OK;
    JB_TRY(jb_subject_measure(whole));
    resizing->has_census = true;
    return jb_take_census(whole->session, &whole->join, whole->sources, &resizing->census);
}

static jb_status scaled_rows(const jb_resizing *resizing, const jb_words *items, double row_bytes,
                             int64_t threshold, jb_sizes *sizes) {
    JB_TRY(jb_parse_sizes(items, 1, threshold, sizes));
    size_t count = 0;
    uint64_t last_bytes = 0;
    for (size_t i = 0; i < sizes->count; i++) {
        uint64_t bytes = sizes->rows[i];
        uint64_t rows = jb_scaled_rows_within(&resizing->census, bytes, row_bytes);
        /* A byte past the threshold stands for a row past it. */
        if (i > 0 && last_bytes == (uint64_t)threshold && bytes == last_bytes + 1)
            rows = sizes->rows[count - 1] + 1;
        if (count == 0 || rows > sizes->rows[count - 1])
            sizes->rows[count++] = rows;
        last_bytes = bytes;
    }
    sizes->count = count;
    return JB_OK;
}

jb_status jb_resized_rows(const jb_resizing *resizing, const jb_words *items, jb_sizes *sizes) {
    const jb_settings *settings = resizing->whole.settings;
    int64_t threshold = settings->policy.estimated.threshold;
    uint64_t bytes = resizing->whole.estimates[JB_DIM].whole_bytes;
    double row_bytes = (double)bytes / fmax(1, (double)own_rows(resizing));
    JB_TRY(resizing->has_census ? scaled_rows(resizing, items, row_bytes, threshold, sizes)
                                : jb_parse_sizes(items, row_bytes, threshold, sizes));
    uint64_t largest = sizes->rows[sizes->count - 1];
    if (settings->scales_dim)
        return largest < JB_MAX_ROWS
                   ? JB_OK
                   : jb_fail(JB_USAGE, "--dim-sizes asks for more than a table's %s rows",
                             jb_count_text(JB_MAX_ROWS).text);
    if (largest > own_rows(resizing))
        jb_notice("note: the dimension table is only %s, so the sweep ends there; --resize scale "
                  "would grow it",
                  jb_size_text(bytes).text);
    jb_cap_sizes(sizes, own_rows(resizing));
    return JB_OK;
}

jb_status jb_rows_when_resized(jb_resizing *resizing, uint64_t wanted, uint64_t *rows) {
    *rows = wanted;
    return resizing->has_census ? jb_count_scaled_rows(&resizing->census, wanted, rows) : JB_OK;
}

jb_status jb_open_resized(jb_resizing *resizing, uint64_t wanted, uint64_t rows,
                          jb_subject *subject) {
    JB_TRY(jb_subject_open(resizing->whole.session, resizing->whole.settings, rows, subject));
    if (!resizing->has_census || rows == own_rows(resizing))
        return JB_OK;
    return jb_subject_scale(subject, &resizing->census, wanted);
}

void jb_note_match_rate(jb_resizing *resizing, double rate) {
    if (isnan(resizing->first_match_rate))
        resizing->first_match_rate = rate;
    double first = resizing->first_match_rate;
    bool moves = jb_match_rates_differ(first, rate);
    if (!moves || resizing->has_warned || resizing->whole.settings->scales_dim)
        return;
    resizing->has_warned = true;
    jb_notice(
        "note: the match rate moves with the prefix of dim, so far from %.3g%% to %.3g%%, and "
        "so these sizes are different joins; --resize scale holds it",
        100 * first, 100 * rate);
}
