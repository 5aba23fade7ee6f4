#include "sql/parser.h"

#include "base/numbers.h"
#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void jb_refuse_text(jb_parser *parser, jb_span_of_text span, const char *message) {
    if (parser->status == JB_OK)
        parser->status = jb_fail_at(parser->text, span, "%s", message);
}

jb_syntax *jb_add_part(jb_parser *parser, jb_syntax *whole, jb_syntax *part) {
    whole->parts = jb_region_grow(parser->region, whole->parts, whole->count, sizeof part);
    whole->parts[whole->count++] = part;
    if (!part)
        return whole;
    whole->span.end = jb_max(whole->span.end, part->span.end);
    whole->depth = jb_max(whole->depth, part->depth + 1);
    _Static_assert(JB_DEEPEST_SQL == 200, "the message names the limit");
    if (whole->depth > JB_DEEPEST_SQL)
        jb_refuse_text(parser, part->span, "the text passes the limit of 200 levels of nesting");
    return whole;
}

jb_syntax *jb_new_syntax(jb_parser *parser, jb_syntax_kind kind, jb_span_of_text span,
                         int64_t detail, jb_syntax *const *parts, size_t count) {
    jb_syntax *syntax = jb_region_new(parser->region, 1, sizeof *syntax);
    *syntax = (jb_syntax){.kind = kind, .span = span, .detail = detail};
    for (size_t i = 0; i < count; i++)
        jb_add_part(parser, syntax, parts[i]);
    return syntax;
}

jb_syntax *jb_connect(jb_parser *parser, int op, jb_syntax *left, jb_syntax *right) {
    if (left->kind != JB_OPERATOR_SYNTAX || left->detail != op)
        left = jb_new_syntax(parser, JB_OPERATOR_SYNTAX, left->span, op, &left, 1);
    return jb_add_part(parser, left, right);
}

static char *put_character(char *out, unsigned long code) {
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(more ? (0xff80 >> more | code >> 6 * more) & 0xff : code);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* Spark's escapes. `*at` is on the character after the backslash, and is left on the last one read.
 */
static char *put_escaped(const char **at, char *out) {
    static const char letters[] = "0bnrtZ", meant[] = "\0\b\n\r\t\032";
    size_t digits = **at == 'u' ? 4 : **at == 'U' ? 8 : 0;
    if (digits && strspn(*at + 1, "0123456789abcdefABCDEF") >= digits) {
        char number[9] = {0};
        memcpy(number, *at + 1, digits);
        *at += digits;
        return put_character(out, strtoul(number, NULL, 16));
    }
    if (**at == '%' || **at == '_')
        *out++ = '\\';
    const char *letter = strchr(letters, **at);
    *out++ = *(letter ? &meant[letter - letters] : *at);
    return out;
}

jb_syntax *jb_token_syntax(jb_parser *parser, jb_syntax_kind kind) {
    jb_span_of_text span = parser->spans[0];
    const char *at = parser->text + span.start, *end = parser->text + span.end;
    char *text = jb_region_new(parser->region, span.end - span.start + 1, 1), *out = text;
    bool is_quoted = kind == JB_STRING_SYNTAX || *at == '`';
    char quote = *at;
    for (at += is_quoted, end -= is_quoted; at < end; at++) {
        if (kind == JB_STRING_SYNTAX && *at == '\\') {
            at++;
            out = put_escaped(&at, out);
            continue;
        }
        *out++ = *at;
        at += is_quoted && *at == quote;
    }
    while (kind == JB_STRING_SYNTAX && out > text && !out[-1]) /* as in a table */
        out--;
    jb_syntax *syntax = jb_new_syntax(parser, kind, span, out - text, NULL, 0);
    syntax->text = text;
    return syntax;
}

static bool is_among(const char *word, size_t length, const char *choices) {
    for (size_t own = 0; *choices; choices += own + (choices[own] == '|')) {
        own = strcspn(choices, "|");
        if (own == length && strncasecmp(word, choices, length) == 0)
            return true;
    }
    return false;
}

void jb_expect_word(jb_parser *parser, const jb_syntax *word, const char *choices) {
    if (!is_among(word->text, strlen(word->text), choices))
        jb_refuse_text(parser, word->span,
                       jb_region_format(parser->region, "expected %s here", choices));
}

static const struct {
    const char *words, *what;
} unsupported[] = {
    {"over|window|qualify", "window functions are"},
    {"intersect|except|minus", "INTERSECT and EXCEPT, for which semi and anti joins may do, are"},
    {"natural", "NATURAL JOIN, for which USING may do, is"},
    {"lateral", "LATERAL is"},
    {"offset|fetch", "OFFSET and FETCH are"},
    {"rollup|cube|grouping|sets", "ROLLUP, CUBE and GROUPING SETS are"},
    {"pivot|unpivot", "PIVOT and UNPIVOT are"},
    {"tablesample", "TABLESAMPLE is"},
    {"cluster|distribute|sort", "CLUSTER BY, DISTRIBUTE BY and SORT BY are"},
    {"recursive", "WITH RECURSIVE is"},
    {"values", "VALUES is"},
    {"filter", "FILTER, for which CASE within the aggregate may do, is"},
    {"rlike|regexp|ilike|similar", "any pattern but that of LIKE is"},
    {"any|some", "a comparison with ANY or SOME, for which EXISTS may do, is"},
    {"div", "DIV is"},
    {"collate", "COLLATE is"},
    {"insert|update|delete|merge|drop|alter|truncate|cache|use|show|describe|into",
     "statements other than SELECT, SET, CREATE TEMP VIEW and ANALYZE TABLE are"},
};

static const char *why_unsupported(const jb_parser *parser, jb_span_of_text span) {
    const char *word = parser->text + span.start;
    size_t length = span.end - span.start;
    for (size_t i = 0; i < JB_COUNT_OF(unsupported); i++)
        if (is_among(word, length, unsupported[i].words))
            return jb_region_format(parser->region, "%s not supported", unsupported[i].what);
    return NULL;
}

static const char *misspelt_keyword(const jb_parser *parser, jb_span_of_text span) {
    static const char *const keywords[] = {"SELECT", "FROM",  "WHERE",   "GROUP", "HAVING",
                                           "ORDER",  "LIMIT", "BETWEEN", "JOIN",  "DISTINCT"};
    char *word = jb_region_format(parser->region, "%.*s", (int)(span.end - span.start),
                                  parser->text + span.start);
    for (char *at = word; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const char *nearest = jb_nearest_word(word, keywords, JB_COUNT_OF(keywords));
    return nearest && strlen(word) > 3 && strcmp(word, nearest) != 0 ? nearest : NULL;
}

void jb_refuse_token(jb_parser *parser) {
    jb_span_of_text span = parser->spans[0];
    const char *token = parser->text + span.start;
    for (size_t back = 0; back < JB_COUNT_OF(parser->is_keyword); back++)
        if (why_unsupported(parser, parser->spans[back]))
            jb_refuse_text(parser, parser->spans[back],
                           why_unsupported(parser, parser->spans[back]));
    for (size_t back = 0; back < JB_COUNT_OF(parser->is_keyword); back++) {
        const char *meant = misspelt_keyword(parser, parser->spans[back]);
        if (meant && !parser->is_keyword[back])
            jb_refuse_text(
                parser, parser->spans[back],
                jb_region_format(parser->region, "syntax error; did you mean %s?", meant));
    }
    if (!*token)
        jb_refuse_text(parser, parser->spans[1], "the text ends too early");
    jb_refuse_text(
        parser, span,
        jb_region_format(parser->region, "syntax error at '%.*s'%s",
                         (int)jb_min(span.end - span.start, 40), token,
                         parser->is_keyword[0] ? "; if that is a name, put it in backticks"
                         : *token == '/' && token[1] == '*' ? "; a hint must follow SELECT"
                                                            : ""));
}
