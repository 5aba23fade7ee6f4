#include "cli/values.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>

bool jb_is_given(const json_t *options, const char *name) {
    const json_t *value = json_object_get(options, name);
    return value && !json_is_null(value) && !json_is_false(value);
}

const char *jb_text_option(const json_t *options, const char *name) {
    return json_string_value(json_object_get(options, name));
}

jb_status jb_required_option(const json_t *options, const char *name, const char *shown_as,
                             const char **text) {
    *text = jb_text_option(options, name);
    return *text && **text ? JB_OK
                           : jb_fail(JB_USAGE, "%s is missing; --help shows an example", shown_as);
}

/* Also of a value that was stored as a number, for which `digits` is the room. */
static const char *text_of(const json_t *options, const char *name, jb_label *digits) {
    const json_t *value = json_object_get(options, name);
    if (!json_is_number(value))
        return json_string_value(value);
    *digits = (jb_label){{0}};
    json_dumpb(value, digits->text, sizeof digits->text - 1, JSON_ENCODE_ANY);
    return digits->text;
}

jb_status jb_count_option(const json_t *options, const char *name, uint64_t least, uint64_t most,
                          uint64_t *value) {
    jb_label digits;
    const char *text = text_of(options, name, &digits);
    if (text && !jb_parse_count(text, value))
        return jb_fail(JB_USAGE, "--%s takes a whole number such as 1000, 1e8 or 64Mi, not '%s'",
                       name, text);
    if (text && (*value < least || *value > most))
        return jb_fail(JB_USAGE, "--%s must be from %s to the limit of %s, not %s", name,
                       jb_count_text(least).text, jb_count_text(most).text, text);
    return JB_OK;
}

jb_status jb_real_option(const json_t *options, const char *name, double *value) {
    jb_label digits;
    const char *text = text_of(options, name, &digits);
    return !text || jb_parse_real(text, value)
               ? JB_OK
               : jb_fail(JB_USAGE, "--%s takes a number, not '%s'", name, text);
}

/* `word`, if not NULL, is the one other thing that may be written; it stands for `meaning`. */
static jb_status size_or_word(const json_t *options, const char *name, const char *word,
                              int64_t meaning, int64_t *value) {
    jb_label digits;
    const char *text = text_of(options, name, &digits);
    uint64_t bytes = 0;
    if (!text)
        return JB_OK;
    if (word && strcmp(text, word) == 0)
        *value = meaning;
    else if (jb_parse_size(text, &bytes))
        *value = (int64_t)bytes;
    else
        return jb_fail(JB_USAGE, "--%s takes a size such as 4096, 64KiB or 10MiB%s%s, not '%s'",
                       name, word ? ", or " : "", word ? word : "", text);
    return JB_OK;
}

jb_status jb_size_option(const json_t *options, const char *name, int64_t *value) {
    return size_or_word(options, name, NULL, 0, value);
}

jb_status jb_threshold_option(const json_t *options, const char *name, int64_t *value) {
    return size_or_word(options, name, "-1", -1, value);
}

jb_status jb_auto_size_option(const json_t *options, const char *name, uint64_t *value) {
    int64_t bytes = -1;
    JB_TRY(size_or_word(options, name, "auto", -1, &bytes));
    *value = bytes < 0 ? 0 : bytes == 0 ? 1 : (uint64_t)bytes;
    return JB_OK;
}

jb_status jb_choice_option(const json_t *options, const char *name, const char *const *choices,
                           size_t count, int *value) {
    const char *text = jb_text_option(options, name);
    char what[64];
    snprintf(what, sizeof what, "--%s", name);
    return text ? jb_choose_word(what, text, choices, count, value) : JB_OK;
}

jb_status jb_switch_option(const json_t *options, const char *name, const char *no, const char *yes,
                           bool *value) {
    int choice = *value;
    JB_TRY(jb_choice_option(options, name, (const char *[]){no, yes}, 2, &choice));
    *value = choice;
    return JB_OK;
}

jb_words jb_list_option(const json_t *options, const char *name) {
    jb_label digits;
    jb_words items = {0};
    for (const char *text = text_of(options, name, &digits); text;) {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        jb_words_add(&items, text, length);
        text = text[length] ? text + length + 1 : NULL;
    }
    return items;
}
