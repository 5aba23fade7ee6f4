/* What the scanner and the grammar share, and the work that they hand off. Private to this layer.
 */
#pragma once

#include "sql/syntax.h"

typedef struct {
    jb_region *region;
    const char *text;
    bool reads_predicate; /* and not statements */
    jb_syntax *result;
    jb_status status; /* only the first fault is told */

    size_t offset;
    int last_token;
    jb_span_of_text spans[2]; /* of the latest tokens, backwards */
    bool is_keyword[2];       /* of the same */
    size_t open_comments, open_parentheses;
} jb_parser;

/* In scanner.l. Sets the result, or the status. */
void jb_run_parser(jb_parser *parser);

/* Past the limit of nesting, these set the status. */
jb_syntax *jb_new_syntax(jb_parser *parser, jb_syntax_kind kind, jb_span_of_text span,
                         int64_t detail, jb_syntax *const *parts, size_t count);
jb_syntax *jb_add_part(jb_parser *parser, jb_syntax *whole, jb_syntax *part);
/* AND and OR, whose chains stay flat. */
jb_syntax *jb_connect(jb_parser *parser, int op, jb_syntax *left, jb_syntax *right);

/* For the latest token. Text in quotes loses them, and its escapes. */
jb_syntax *jb_token_syntax(jb_parser *parser, jb_syntax_kind kind);

void jb_refuse_text(jb_parser *parser, jb_span_of_text span, const char *message);
/* Sets the status unless `word` is one of `choices`, which have | between them. */
void jb_expect_word(jb_parser *parser, const jb_syntax *word, const char *choices);
/* For the latest token, which the grammar has no place for. */
void jb_refuse_token(jb_parser *parser);
