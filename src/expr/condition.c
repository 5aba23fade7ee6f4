#include "expr/condition.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

/* Longer spellings first. */
static const struct {
    const char *text;
    jb_operator op;
} operators[] = {{"!=", JB_NOT_EQUAL}, {"<=", JB_LESS_EQUAL}, {">=", JB_GREATER_EQUAL},
                 {"<>", JB_NOT_EQUAL}, {"==", JB_EQUAL},      {"=", JB_EQUAL},
                 {"<", JB_LESS},       {">", JB_GREATER}};

static bool read_operator(const char **at, jb_operator *op) {
    for (size_t i = 0; i < JB_COUNT_OF(operators); i++) {
        size_t length = strlen(operators[i].text);
        if (strncmp(*at, operators[i].text, length) == 0) {
            *at += length;
            *op = operators[i].op;
            return true;
        }
    }
    return false;
}

/* Inside quotes, the quote itself is written twice, as in SQL. */
static jb_status read_quoted(const char **at, char *word) {
    char quote = *(*at)++;
    for (; **at != quote || (*at)[1] == quote; (*at)++) {
        if (!**at)
            return jb_fail(JB_USAGE, "a closing %c is missing", quote);
        *at += **at == quote;
        *word++ = **at;
    }
    (*at)++;
    return JB_OK;
}

/* Reads a word in one of `quotes`, or a bare one that ends before one of `stops`. */
static jb_status read_word(const char **at, const char *what, const char *quotes, const char *stops,
                           char **word) {
    *at += strspn(*at, blanks);
    *word = jb_new(strlen(*at) + 1, 1);
    if (**at && strchr(quotes, **at)) {
        JB_TRY(read_quoted(at, *word));
    } else {
        size_t length = strcspn(*at, stops);
        while (length > 0 && strchr(blanks, (*at)[length - 1]))
            length--;
        if (length == 0)
            return jb_fail(JB_USAGE, "%s is missing", what);
        memcpy(*word, *at, length);
        *at += length;
    }
    *at += strspn(*at, blanks);
    return JB_OK;
}

static jb_status read_name(const char **at, char **name) {
    return read_word(at, "a column name", "\"", ",=!<>", name);
}

static jb_status read_term(const char **at, bool is_filter, jb_term *term) {
    JB_TRY(read_name(at, &term->left));
    if (read_operator(at, &term->op)) {
        *at += strspn(*at, blanks);
        term->is_quoted = **at == '\'' || **at == '"';
        return is_filter ? read_word(at, "a value", "'\"", ",=<>", &term->right)
                         : read_name(at, &term->right);
    }
    if (is_filter)
        return jb_fail(JB_USAGE, "one of = != < <= > >= must follow '%s'", term->left);
    term->right = jb_format("%s", term->left);
    term->op = JB_EQUAL;
    term->bare_name = true;
    return JB_OK;
}

static jb_status end_of_item(const char *at) {
    if (*at && *at != ',')
        return jb_fail(JB_USAGE,
                       "unexpected '%.40s'; separate terms with commas, and put a name that holds "
                       "a sign in double quotes and such a value in single quotes",
                       at);
    return JB_OK;
}

static jb_status read_terms(const char *at, bool is_filter, jb_condition *condition) {
    *condition = (jb_condition){0};
    do {
        if (condition->count == JB_MAX_COLUMNS)
            return jb_fail(JB_USAGE, "it has more than %d terms", JB_MAX_COLUMNS);
        condition->terms = jb_resize(condition->terms, condition->count + 1, sizeof(jb_term));
        jb_term *term = &condition->terms[condition->count++];
        *term = (jb_term){0};
        JB_TRY(read_term(&at, is_filter, term));
        JB_TRY(end_of_item(at));
    } while (*at++);
    return JB_OK;
}

static jb_status in_context(jb_status status, const char *what, const char *text) {
    if (status != JB_OK)
        jb_set_message("cannot read the %s '%.200s': %s", what, text, jb_message());
    return status;
}

jb_status jb_parse_join_condition(const char *text, jb_condition *condition) {
    return in_context(read_terms(text, false, condition), "condition", text);
}

jb_status jb_parse_filter(const char *text, jb_condition *condition) {
    return in_context(read_terms(text, true, condition), "filter", text);
}

jb_status jb_parse_column_list(const char *text, jb_words *names) {
    *names = (jb_words){0};
    const char *at = text + strspn(text, blanks);
    jb_status status = JB_OK;
    for (bool more = *at != '\0'; more; more = status == JB_OK && *at++) {
        char *name = NULL;
        status = read_word(&at, "a column name", "\"", ",", &name);
        if (status == JB_OK)
            status = end_of_item(at);
        jb_words_add(names, name, strlen(name));
        free(name);
    }
    return in_context(status, "column list", text);
}

bool jb_parse_literal(const char *text, jb_kind *kind, uint64_t *bits) {
    *kind = JB_SIGNED;
    *bits = strcasecmp(text, "true") == 0;
    if (*bits || strcasecmp(text, "false") == 0)
        return true;

    char *end = NULL;
    errno = 0;
    *bits = text[0] == '-' ? (uint64_t)strtoimax(text, &end, 10) : strtoumax(text, &end, 10);
    if (end != text && !*end && errno == 0 && text[0] != ' ') {
        *kind = text[0] != '-' && *bits > INT64_MAX ? JB_UNSIGNED : JB_SIGNED;
        return true;
    }
    double value = text[0] == '-' ? -INFINITY : INFINITY;
    bool is_number = strcasecmp(text + (text[0] == '-'), "inf") == 0 || jb_parse_real(text, &value);
    *kind = JB_FLOAT;
    memcpy(bits, &value, sizeof *bits);
    return is_number;
}

bool jb_has_equality(const jb_condition *condition) {
    for (size_t i = 0; i < condition->count; i++)
        if (condition->terms[i].op == JB_EQUAL)
            return true;
    return false;
}

void jb_condition_free(jb_condition *condition) {
    for (size_t i = 0; i < condition->count; i++) {
        free(condition->terms[i].left);
        free(condition->terms[i].right);
    }
    free(condition->terms);
    *condition = (jb_condition){0};
}
