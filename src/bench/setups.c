#include "bench/setups.h"

#include "base/memory.h"
#include "base/words.h"
#include "bench/machine.h"
#include "bench/mpi_settings.h"
#include "files/json_file.h"

#include <stdlib.h>
#include <string.h>

void jb_note_setup(json_t *setups, const json_t *record) {
    const json_t *machine = jb_field(record, "machine");
    json_t *setup = json_pack("{s:O*, s:O*, s:O*}", "build", jb_field(machine, "build"),
                              "libraries", jb_field(machine, "libraries"), "mpi_settings",
                              jb_field(machine, "mpi_settings"));
    bool is_known = false;
    for (size_t i = 0; i < json_array_size(setups); i++)
        is_known |= json_equal(setup, json_array_get(setups, i));
    if (!is_known)
        json_array_append(setups, setup);
    json_decref(setup);
}

static char *value_text(const json_t *value) {
    if (!value)
        return jb_format("unset");
    return json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII);
}

static void add_difference(const char *name, const json_t *then, const json_t *now,
                           jb_words *differences) {
    if (json_equal(then, now))
        return;
    char *was = value_text(then), *is = value_text(now);
    char *text = jb_format("%s was %s and is %s", name, was, is);
    if (!jb_words_contain(differences, text))
        jb_words_add(differences, text, strlen(text));
    free(text);
    free(is);
    free(was);
}

/* Older records lack some groups, of which nothing can then be said. */
static void add_differences(json_t *then, json_t *now, jb_words *differences) {
    json_t *names = then ? json_copy(then) : json_object();
    if (then)
        json_object_update(names, now);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *name = json_object_iter_key(at);
        add_difference(name, json_object_get(then, name), json_object_get(now, name), differences);
    }
    json_decref(names);
    json_decref(now);
}

void jb_warn_of_setups(const jb_session *session, const json_t *setups, const char *folder,
                       json_t *warned) {
    for (size_t i = 0; i < json_array_size(setups); i++) {
        const json_t *setup = json_array_get(setups, i);
        jb_words differences = {0};
        add_differences(jb_field(setup, "mpi_settings"), jb_mpi_settings_json(), &differences);
        size_t of_mpi = differences.count;
        add_differences(jb_field(setup, "libraries"), jb_libraries_json(session->format),
                        &differences);
        add_differences(jb_field(setup, "build"), jb_build_json(), &differences);
        char *list = jb_list_words((const char *const *)differences.items, differences.count);
        jb_make_printable(list);
        if (differences.count > 0 && !json_object_get(warned, list)) {
            json_object_set_new_nocheck(warned, list, json_true());
            jb_notice(
                "warning: the answer rests on points that %s already holds, measured with %s. "
                "To measure them again, use another --label or --results. What differs: %s",
                folder,
                of_mpi == 0                   ? "another build"
                : of_mpi == differences.count ? "other MPI settings"
                                              : "another build and other MPI settings",
                list);
        }
        free(list);
        jb_words_free(&differences);
    }
}
