#include "cli/arguments.h"

#include "base/numbers.h"
#include "base/words.h"
#include "bench/plan_record.h"
#include "files/json_file.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_OPTION = 256 };

static json_t *value_of(const jb_option *option, const char *text) {
    json_t *value =
        option->kind == JB_NUMBER_OPTION ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    if (json_is_number(value))
        return value;
    json_decref(value);
    return json_string_nocheck(text);
}

static void set_option(json_t *options, const jb_option *option, const char *text) {
    if (option->kind != JB_REPEATED_OPTION) {
        json_object_set_new(options, option->name,
                            option->kind == JB_FLAG_OPTION ? json_true() : value_of(option, text));
        return;
    }
    if (!json_is_array(json_object_get(options, option->name)))
        json_object_set_new(options, option->name, json_array());
    json_array_append_new(json_object_get(options, option->name), value_of(option, text));
}

/* Where the user means what another command calls by this name. */
static const char *way_out(const jb_command *command, const char *name) {
    if (strcmp(name, "nodes") == 0 && command->bit == JB_FOR_PREDICT)
        return "give --ranks-per-node, or ";
    if (strcmp(name, "ranks") == 0 || strcmp(name, "nodes") == 0)
        return "start its ranks with mpirun -n N or srun, or ";
    if (strcmp(name, "output") == 0 && command->bit == JB_FOR_SWEEP)
        return "name its folder with --results, or ";
    if (strcmp(name, "output") == 0 && command->bit & JB_FOR_JOINS)
        return "only run writes the joined rows; ";
    return "";
}

static jb_status unknown_option(const jb_command *command, const char *given) {
    const char **names = jb_new(jb_option_count, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < jb_option_count; i++)
        if (jb_option_table[i].commands & command->bit)
            names[count++] = jb_option_table[i].name;
    const char *start = given + strspn(given, "-");
    char *name = jb_format("%.*s", (int)strcspn(start, "="), start);
    const char *nearest = jb_nearest_word(name, names, count), *advice = way_out(command, name);
    bool is_of_others = jb_find_option(name, JB_FOR_ALL) && !jb_find_option(name, command->bit);
    free(name);
    free(names);
    if (nearest && !is_of_others)
        return jb_fail(JB_USAGE, "unknown option '%s'; did you mean --%s?", given, nearest);
    return jb_fail(JB_USAGE, "%s takes no option '%s'; %ssee joinbench %s --help", command->name,
                   given, advice, command->name);
}

static jb_status add_operand(const jb_command *command, const char *text, size_t *count,
                             json_t *given) {
    if (*count == JB_MOST_OPERANDS || !command->operands[*count])
        return jb_fail(JB_USAGE,
                       "unexpected argument '%s'; put a value that has spaces in quotes. The usage "
                       "is joinbench %s %s",
                       text, command->name, command->usage);
    json_object_set_new(given, command->operands[(*count)++], json_string_nocheck(text));
    return JB_OK;
}

/* getopt takes the next word for a value even if that is an option, as in `--output --force`. */
static bool took_an_option(char **argv) {
    return optarg == argv[optind - 1] && strncmp(optarg, "--", 2) == 0;
}

static void note_replacement(const json_t *given, const jb_option *option, jb_words *warnings) {
    const char *earlier = json_string_value(json_object_get(given, option->name));
    if (option->kind != JB_LIST_OPTION || !earlier || strcmp(earlier, optarg) == 0)
        return;
    char *text =
        jb_format("--%s '%s' replaces '%s'; to use both, give it once, with a comma between",
                  option->name, optarg, earlier);
    jb_words_add(warnings, text, strlen(text));
    free(text);
}

static bool is_whole_name(const char *word) {
    char *name = jb_format("%.*s", (int)strcspn(word, "="), word);
    bool is_whole = strncmp(name, "--", 2) == 0 && jb_find_option(name + 2, JB_FOR_ALL);
    free(name);
    return is_whole;
}

/* Fills `known` with the options that `word` may name. Those of other commands count too, or getopt
 * would take `--dim-size` as short for `--dim-sizes`. */
static const struct option *candidates(const char *word, struct option *known) {
    bool is_whole = word && is_whole_name(word);
    struct option *next = known;
    for (size_t i = 0; i < jb_option_count; i++) {
        const jb_option *option = &jb_option_table[i];
        if (jb_find_option(option->name, JB_FOR_ALL) == option &&
            (is_whole || !option->is_spelt_out))
            *next++ = (struct option){option->name, option->argument != NULL, NULL,
                                      FIRST_OPTION + (int)i};
    }
    *next = (struct option){0};
    return known;
}

static jb_status read_arguments(const jb_command *command, int argc, char **argv,
                                struct option *known, json_t *given, jb_words *warnings) {
    size_t operands = 0;
    optind = 0;
    for (int found = 0, at = 1;
         (found = getopt_long(argc, argv, "-:h", candidates(argv[at], known), NULL)) != -1;
         at = optind) {
        const jb_option *option =
            found >= FIRST_OPTION ? &jb_option_table[found - FIRST_OPTION] : NULL;
        option = option ? jb_find_option(option->name, command->bit) : NULL;
        if (option)
            note_replacement(given, option, warnings);
        if (found == 1)
            JB_TRY(add_operand(command, optarg, &operands, given));
        else if (found == 'h')
            json_object_set_new(given, "help", json_true());
        else if (found == ':' || (option && took_an_option(argv)))
            return jb_fail(JB_USAGE, "%s needs a value", argv[at]);
        else if (option)
            set_option(given, option, optarg);
        else
            return unknown_option(command, argv[at]);
    }
    for (; optind < argc; optind++)
        JB_TRY(add_operand(command, argv[optind], &operands, given));
    return JB_OK;
}

jb_status jb_parse_command_line(const jb_command *command, int argc, char **argv, json_t **given,
                                jb_words *warnings) {
    struct option *known = jb_new(jb_option_count + 1, sizeof *known);
    *given = json_object();
    jb_status status = read_arguments(command, argc, argv, known, *given, warnings);
    free(known);
    return status;
}

/* A scalar as the command line would have it, or NULL. */
static char *scalar_text(const json_t *value) {
    if (json_is_string(value))
        return jb_format("%s", json_string_value(value));
    if (json_is_boolean(value))
        return jb_format("%s", json_is_true(value) ? "on" : "off");
    return json_is_number(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
}

/* An array repeats the option, or makes a comma list. */
static jb_status set_from_config(json_t *options, const jb_option *option, const json_t *value) {
    if (option->kind == JB_FLAG_OPTION) {
        if (!json_is_boolean(value))
            return jb_fail(JB_USAGE, "'%s' must be true or false", option->name);
        json_object_set_new(options, option->name, json_boolean(json_is_true(value)));
        return JB_OK;
    }
    char *list = jb_format("%s", "");
    size_t count = json_is_array(value) ? json_array_size(value) : 1, done = 0;
    for (char *item;
         done < count &&
         (item = scalar_text(json_is_array(value) ? json_array_get(value, done) : value));
         done++) {
        char *longer = jb_format("%s%s%s", list, done ? "," : "", item);
        if (option->kind == JB_REPEATED_OPTION)
            set_option(options, option, item);
        free(item);
        free(list);
        list = longer;
    }
    if (option->kind != JB_REPEATED_OPTION)
        set_option(options, option, list);
    free(list);
    return done == count
               ? JB_OK
               : jb_fail(JB_USAGE, "'%s' must be text, a number or a list of them", option->name);
}

static bool is_listed(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static jb_status apply_entry(const jb_command *command, const char *name, const json_t *value,
                             json_t *options) {
    static const char *const others[] = {"file",   "table", "fact", "dim",
                                         "before", "after", "sql",  "description"};
    const jb_option *option = jb_find_option(name, command->bit);
    if (option)
        return set_from_config(options, option, value);
    if (is_listed(name, command->operands, JB_MOST_OPERANDS)) {
        json_object_set_new(options, name, json_deep_copy(value));
        return json_is_string(value) ? JB_OK : jb_fail(JB_USAGE, "'%s' must be text", name);
    }
    /* One file may serve several commands. */
    bool is_known =
        jb_find_option(name, JB_FOR_ALL) || is_listed(name, others, JB_COUNT_OF(others));
    return is_known ? JB_OK : unknown_option(command, name);
}

static jb_status apply_config(const jb_command *command, const json_t *config, json_t *options) {
    /* Repeating a run must not replace what it wrote. */
    static const char *const never[] = {"config", "help", "force", "output", "json", "trace"};
    bool is_record = json_is_object(json_object_get(config, "config"));
    if (is_record && jb_count_field(config, "format") > JB_RECORD_FORMAT)
        return jb_fail(JB_USAGE, "a newer joinbench wrote this record");
    if (!json_is_object(config))
        return jb_fail(JB_USAGE, "it must be a JSON object of option names");
    const char *name = NULL;
    json_t *value = NULL,
           *entries = is_record ? json_object_get(config, "config") : (json_t *)config;
    json_object_foreach(entries, name, value) {
        if (!json_is_null(value) && !is_listed(name, never, is_record ? JB_COUNT_OF(never) : 2))
            JB_TRY(apply_entry(command, name, value, options));
    }
    return JB_OK;
}

static void set_default(json_t *options, const jb_option *option) {
    json_object_set_new(options, option->name,
                        option->usual                        ? value_of(option, option->usual)
                        : option->kind == JB_REPEATED_OPTION ? json_array()
                        : option->kind == JB_FLAG_OPTION     ? json_false()
                                                             : json_null());
}

/* A single join gets those of the data options only once it is known to generate its tables. */
static json_t *defaults(const jb_command *command) {
    json_t *options = json_object();
    for (size_t i = 0; i < JB_MOST_OPERANDS && command->operands[i]; i++)
        json_object_set_new(options, command->operands[i], json_null());
    for (const jb_option *option = jb_option_table; option < jb_option_table + jb_option_count;
         option++)
        if (option->commands & command->bit &&
            (!option->describes_data || !(command->bit & JB_FOR_SINGLE_JOINS)))
            set_default(options, option);
    return options;
}

static bool is_set(const json_t *options, const char *name) {
    return json_object_get(options, name) && !json_is_null(json_object_get(options, name));
}

static jb_status refuse_beside_tables(const jb_option *option) {
    return jb_fail(JB_USAGE,
                   "--%s is for generated tables; leave it out, or leave out FACT and DIM",
                   option->name);
}

static bool is_usual(const jb_option *option, const json_t *options) {
    char *text = scalar_text(json_object_get(options, option->name));
    bool usual = !text || (option->usual && strcmp(text, option->usual) == 0);
    free(text);
    return usual;
}

/* A join is of the tables named, or of generated ones. Beside named tables, data options would be
 * ignored, so they are refused; but a config that a sweep takes may serve a single join too. */
static jb_status settle_tables(const jb_command *command, const json_t *given, json_t *options) {
    bool has_tables = is_set(options, "fact") || is_set(options, "dim"), has_data = false;
    const jb_option *end = jb_option_table + jb_option_count;
    for (const jb_option *option = jb_option_table; option < end; option++) {
        if (!option->describes_data)
            continue;
        bool sweeps = command->bit == JB_FOR_SWEEP;
        if (has_tables && (sweeps ? !is_usual(option, options) : is_set(given, option->name)))
            return refuse_beside_tables(option);
        if (has_tables && !sweeps)
            json_object_del(options, option->name);
        has_data |= !sweeps && is_set(options, option->name);
    }
    if (!has_data)
        return JB_OK;
    for (const jb_option *option = jb_option_table; option < end; option++)
        if (option->describes_data && !is_set(options, option->name))
            set_default(options, option);
    if (!is_set(options, "on"))
        json_object_set_new(options, "on", json_string("key"));
    return JB_OK;
}

jb_status jb_merge_arguments(const jb_command *command, const json_t *config, const json_t *given,
                             json_t **merged) {
    static const char *const alternatives[][2] = {{"dim-rows", "dim-size"},
                                                  {"fact-rows", "fact-rows-per-rank"}};
    *merged = defaults(command);
    if (config && apply_config(command, config, *merged) != JB_OK)
        return jb_fail(JB_USAGE, "in the config %s: %s", jb_text_field(given, "config"),
                       jb_message());
    for (size_t i = 0; i < JB_COUNT_OF(alternatives); i++)
        for (size_t one = 0; one < 2; one++)
            if (json_object_get(given, alternatives[i][one]))
                json_object_set_new(*merged, alternatives[i][1 - one], json_null());
    json_object_update(*merged, (json_t *)given);
    json_object_del(*merged, "help");
    return command->bit & JB_FOR_JOINS ? settle_tables(command, given, *merged) : JB_OK;
}
