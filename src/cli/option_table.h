/* Every option: its name, type, default and help, and the commands that take it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sets of commands. */
enum {
    JB_FOR_GENERATE = 1 << 0,
    JB_FOR_EXPLAIN = 1 << 1,
    JB_FOR_RUN = 1 << 2,
    JB_FOR_COMPARE = 1 << 3,
    JB_FOR_SWEEP = 1 << 4,
    JB_FOR_ANALYZE = 1 << 5,
    JB_FOR_CALIBRATE = 1 << 6,
    JB_FOR_TOPOLOGY = 1 << 7,
    JB_FOR_PREDICT = 1 << 8,
    JB_FOR_ADVISE = 1 << 9,
    JB_FOR_DIFF = 1 << 10,
    JB_FOR_QUERY = 1 << 11,
    JB_FOR_BUCKET = 1 << 12,
    JB_FOR_SINGLE_JOINS = JB_FOR_EXPLAIN | JB_FOR_RUN | JB_FOR_COMPARE,
    JB_FOR_JOINS = JB_FOR_SINGLE_JOINS | JB_FOR_SWEEP,
    JB_FOR_DATA = JB_FOR_GENERATE | JB_FOR_JOINS | JB_FOR_PREDICT,
    JB_FOR_PLANS = JB_FOR_JOINS | JB_FOR_QUERY,
    JB_FOR_ALL = (1 << 13) - 1,
};

/* How an option is written and recorded. */
typedef enum {
    JB_TEXT_OPTION,
    JB_NUMBER_OPTION, /* recorded as a JSON number where it is written as one */
    JB_LIST_OPTION,   /* text with commas, which a user may expect to add to by repeating it */
    JB_REPEATED_OPTION,
    JB_FLAG_OPTION,
} jb_option_kind;

/* What it is read as. */
typedef enum {
    JB_TEXT_VALUE,
    JB_FLAG_VALUE,
    JB_SWITCH_VALUE,
    JB_CHOICE_VALUE,
    JB_COUNT_VALUE,
    JB_SIZE_VALUE,
    JB_RATE_VALUE,
    JB_TIME_VALUE,
    JB_COUNTS_VALUE,
    JB_REALS_VALUE,
    JB_WORDS_VALUE,
} jb_value_kind;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads */
typedef struct {
    const char *name, *argument;
    unsigned commands;
    const char *usual; /* the default, or NULL */
    const char *help;

    jb_option_kind kind;
    jb_value_kind type;
    size_t field;         /* its offset in jb_options */
    uint64_t least, most; /* of a count */
    const char *word;     /* that a size may be instead, and is read as -1; or NULL */
    const char *const *choices;
    size_t choice_count;
    bool describes_data; /* of generated tables */
    /* Cannot be shortened, since that would make a shortening that scripts use ambiguous. Set it
     * for every new option. */
    bool is_spelt_out;
} jb_option;

extern const jb_option jb_option_table[];
extern const size_t jb_option_count;

/* The option of that name that one of `commands` takes, or NULL. */
const jb_option *jb_find_option(const char *name, unsigned commands);
