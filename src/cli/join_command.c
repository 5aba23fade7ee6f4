#include "cli/join_command.h"

#include "cli/join_options.h"
#include "cli/outputs.h"
#include "files/json_file.h"

jb_status jb_with_join(jb_job *job, const json_t *options, jb_join_action *action,
                       json_t **record) {
    jb_settings settings;
    jb_loaded_join join = {0};
    jb_status status = jb_read_join_settings(job, options, true, &settings);
    if (status == JB_OK)
        status = jb_join_open(job, &settings, UINT64_MAX, &join);
    if (status == JB_OK) {
        jb_words inputs = jb_join_input_files(&join);
        status = jb_check_outputs(&job->comm, options, &inputs);
        jb_words_free(&inputs);
    }
    if (status == JB_OK)
        status = action(&join, options, record);
    jb_join_close(&join);
    jb_settings_free(&settings);
    return status;
}

void jb_warn_of_timings(const jb_job *job) {
    if (jb_timing_doubt(job))
        jb_notice("warning: %s", jb_timing_doubt(job));
}

void jb_warn_of_ignored_hints(const json_t *record) {
    const json_t *hints = jb_field(record, "plan.ignored_hints");
    for (size_t i = 0; i < json_array_size(hints); i++) {
        const json_t *hint = json_array_get(hints, i);
        jb_notice("warning: the hint %s:%s is ignored: %s", jb_text_field(hint, "hint"),
                  jb_text_field(hint, "side"), jb_text_field(hint, "why"));
    }
}
