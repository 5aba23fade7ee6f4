#include "bench/record.h"

#include "base/numbers.h"
#include "bench/measurements.h"
#include "files/json_file.h"

static json_t *hot_keys_json(const jb_hot_keys *hot) {
    json_t *keys = json_array();
    for (size_t i = 0; i < jb_min(hot->count, JB_NAMED_HOT_KEYS); i++)
        json_array_append_new(
            keys, json_pack("{s:o, s:s, s:f}", "key", jb_json_text(hot->hottest[i].text), "side",
                            jb_side_names[hot->hottest[i].side], "share", hot->hottest[i].share));
    return json_pack("{s:I, s:o, s:I, s:I}", "hot_key_count", (json_int_t)hot->count, "hot_keys",
                     keys, "filter_bytes", (json_int_t)hot->filter_bytes, "held_back_rows",
                     (json_int_t)hot->held_back_rows);
}

static void add_of_the_join(const jb_subject *subject, const jb_trial *trial, json_t *record) {
    bool streams = subject->tables[JB_FACT].holding == JB_STREAMED ||
                   subject->tables[JB_DIM].holding == JB_STREAMED;
    json_object_update_new(jb_field(record, "seconds"),
                           json_pack("{s:f, s:f, s:f, s:b}", "load", subject->load_seconds,
                                     "reload", trial->reload_seconds, "write", trial->write_seconds,
                                     "join_includes_io", streams));
    json_object_update_new(jb_field(record, "skew"), hot_keys_json(&trial->step.hot_keys));
    json_object_set_new(record, "bloom_filter", jb_bloom_json(&trial->step.bloom, jb_side_names));
}

json_t *jb_bloom_json(const jb_bloom_outcome *bloom, const char *const side_names[JB_SIDES]) {
    if (!bloom->reason)
        return json_null();
    return json_pack("{s:b, s:s, s:s, s:I, s:o, s:o, s:I}", "used", bloom->is_used, "reason",
                     bloom->reason, "pruned_side", side_names[bloom->pruned], "bytes",
                     (json_int_t)bloom->bytes, "sampled_match_rate",
                     jb_json_real(bloom->match_rate), "false_positive_rate",
                     bloom->is_used ? jb_json_real(bloom->false_positive_rate) : json_null(),
                     "dropped_rows", (json_int_t)bloom->dropped_rows);
}

static json_t *start_record(const jb_subject *subject, const jb_trial *trial) {
    json_t *record = jb_plan_record(subject, &trial->step, true);
    jb_add_circumstances(subject->session, trial->out_of_memory ? "no_memory" : "ok", record);
    if (!trial->out_of_memory)
        return record;
    json_object_set_new(record, "message", jb_json_text(trial->failure));
    const char *const unmeasured[] = {"result", "seconds", "bytes", "skew"};
    for (size_t i = 0; i < JB_COUNT_OF(unmeasured); i++)
        json_object_set_new(record, unmeasured[i], json_null());
    json_object_set_new(record, "per_rank", json_array());
    return record;
}

static json_t *make_record(const jb_subject *subject, const jb_trial *trial, bool compacts) {
    const jb_comm *comm = subject->session->comm;
    json_t *record = comm->rank == 0 ? start_record(subject, trial) : NULL;
    if (trial->out_of_memory)
        return record;
    jb_add_measurements(&trial->timing, "join", compacts, record);
    if (record)
        add_of_the_join(subject, trial, record);
    return record;
}

json_t *jb_run_record(const jb_subject *subject, const jb_trial *trial) {
    return make_record(subject, trial, false);
}

json_t *jb_compact_run_record(const jb_subject *subject, const jb_trial *trial) {
    return make_record(subject, trial, true);
}
