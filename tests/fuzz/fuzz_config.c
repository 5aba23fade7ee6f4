/* Config files and records, merged into each command's options and read into their types. */
#include "fuzz.h"

#include "base/numbers.h"
#include "cli/arguments.h"
#include "cli/data_options.h"
#include "cli/options.h"

static void check_options(const jb_options *options) {
    REQUIRE(options->repeat == JB_UNSET || (options->repeat >= 0 && options->repeat <= 10000));
    REQUIRE(options->threshold == JB_UNSET || options->threshold >= -1);
    if (options->generates) {
        jb_data_spec *specs = NULL;
        size_t count = 0;
        if (jb_read_data_specs(options, 3, &specs, &count) == JB_OK)
            REQUIRE(count > 0);
        free(specs);
    }
    char *text = json_dumps(options->config, 0);
    REQUIRE(text);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const jb_command *const commands[] = {&jb_generate_command, &jb_run_command,
                                                 &jb_sweep_command};
    json_t *config = json_loadb((const char *)data, size, 0, NULL);
    json_t *given = json_pack("{s:s}", "config", "fuzz.json");
    for (size_t i = 0; config && i < JB_COUNT_OF(commands); i++) {
        json_t *merged = NULL;
        jb_options options = {0};
        if (jb_merge_arguments(commands[i], config, given, &merged) == JB_OK &&
            jb_read_options(commands[i]->bit, merged, &options) == JB_OK)
            check_options(&options);
        jb_options_free(&options);
        json_decref(merged);
    }
    json_decref(given);
    json_decref(config);
    return 0;
}
