/* Config files and records, merged into each command's options and read as every type. */
#include "fuzz.h"

#include "base/numbers.h"
#include "cli/data_options.h"
#include "cli/options.h"
#include "cli/values.h"

static void read_as_every_type(const json_t *options, const char *name) {
    uint64_t count = 1;
    int64_t bytes = 0;
    double real = 0;
    bool on = false;
    if (jb_count_option(options, name, 1, 1000, &count) == JB_OK)
        REQUIRE(count >= 1 && count <= 1000);
    if (jb_size_option(options, name, &bytes) == JB_OK)
        REQUIRE(bytes >= 0);
    if (jb_threshold_option(options, name, &bytes) == JB_OK)
        REQUIRE(bytes >= -1);
    jb_auto_size_option(options, name, &count);
    jb_real_option(options, name, &real);
    jb_switch_option(options, name, "off", "on", &on);
    jb_words items = jb_list_option(options, name);
    jb_words_free(&items);
}

static void read_options(const jb_command *command, const json_t *config, const json_t *options) {
    const json_t *recorded = json_object_get(config, "config");
    for (const jb_option *option = jb_options; option < jb_options + jb_option_count; option++) {
        bool takes_value = option->kind == JB_TEXT_OPTION || option->kind == JB_NUMBER_OPTION;
        if (takes_value && json_object_get(recorded ? recorded : config, option->name))
            read_as_every_type(options, option->name);
    }
    if (command->bit & JB_FOR_DATA) {
        jb_data_spec *specs = NULL;
        size_t count = 0;
        if (jb_read_data_specs(options, 3, &specs, &count) == JB_OK)
            REQUIRE(count > 0);
        free(specs);
    }
    json_t *for_record = jb_options_for_record(options);
    char *text = json_dumps(for_record, 0);
    REQUIRE(text);
    free(text);
    json_decref(for_record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const jb_command *const commands[] = {&jb_generate_command, &jb_run_command,
                                                 &jb_sweep_command};
    json_t *config = json_loadb((const char *)data, size, 0, NULL);
    json_t *given = json_pack("{s:s}", "config", "fuzz.json");
    for (size_t i = 0; config && i < JB_COUNT_OF(commands); i++) {
        json_t *options = NULL;
        if (jb_merge_options(commands[i], config, given, &options) == JB_OK)
            read_options(commands[i], config, options);
        json_decref(options);
    }
    json_decref(given);
    json_decref(config);
    return 0;
}
