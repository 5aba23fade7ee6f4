#include "cli/join_command.h"

#include "cli/cluster_options.h"
#include "cli/data_options.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "files/json_file.h"

jb_status jb_with_join(jb_session *session, const jb_options *options, jb_join_action *action,
                       json_t **record) {
    jb_settings settings;
    jb_subject subject = {0};
    jb_status status = jb_read_join_settings(session, options, &settings);
    uint64_t ranks = jb_planned_ranks(session->comm, options);
    if (status == JB_OK && ranks > JB_MOST_RANKS)
        status = jb_fail(JB_USAGE, "--nodes times --ranks-per-node is above the limit of %d ranks",
                         JB_MOST_RANKS);
    if (status == JB_OK && options->generates)
        status = jb_read_data_spec(options, (int)ranks, &settings.data);
    if (status == JB_OK)
        status = jb_read_filters(session, options, &settings);
    if (status == JB_OK)
        status = jb_subject_open(session, &settings, UINT64_MAX, &subject);
    if (status == JB_OK) {
        jb_words inputs = jb_subject_files(&subject);
        status = jb_check_outputs(session->comm, options, &inputs);
        jb_words_free(&inputs);
    }
    if (status == JB_OK)
        status = action(&subject, options, record);
    jb_subject_close(&subject);
    jb_settings_free(&settings);
    return status;
}

void jb_warn_of_timings(const jb_session *session) {
    if (jb_timing_doubt(session))
        jb_notice("warning: %s", jb_timing_doubt(session));
}

void jb_warn_of_ignored_hints(const json_t *record) {
    const json_t *hints = jb_field(record, "plan.ignored_hints");
    for (size_t i = 0; i < json_array_size(hints); i++) {
        const json_t *hint = json_array_get(hints, i);
        jb_notice("warning: the hint %s:%s is ignored: %s", jb_text_field(hint, "hint"),
                  jb_text_field(hint, "side"), jb_text_field(hint, "why"));
    }
}
