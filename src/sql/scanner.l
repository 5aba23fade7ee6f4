/* Splits SQL into tokens. Few words are reserved, so that `date`, `year` and `value` can be names. */
%option reentrant bison-bridge bison-locations noyywrap nounput noinput never-interactive nodefault
%option 8bit case-insensitive prefix="jb_sql_" extra-type="jb_parser *"

%top{
#include "base/memory.h"
#include "grammar.h"
#include "sql/script.h"

#include <ctype.h>

#define YYSTYPE JB_SQL_STYPE
#define YYLTYPE JB_SQL_LTYPE
}

%{
#define YY_DECL static int scan(YYSTYPE *yylval_param, YYLTYPE *yylloc_param, yyscan_t yyscanner)
#define YY_USER_ACTION                                                                            \
    yyextra->spans[0] = (jb_span_of_text){yyextra->offset, yyextra->offset + (size_t)yyleng};     \
    yyextra->offset += (size_t)yyleng;

#define TOKEN(token, kind) return *yylval = jb_token_syntax(yyextra, JB_##kind##_SYNTAX), token
#define KEYWORD(token)                                                                            \
    yyextra->is_keyword[0] = yyextra->last_token != '.';                                          \
    TOKEN(yyextra->is_keyword[0] ? token : WORD, NAME)
#define OPENING(token) TOKEN(starts_statement(yyextra) ? token : WORD, NAME)
#define REFUSE(message) return jb_refuse_text(yyextra, yyextra->spans[0], message), 0

static bool starts_statement(const jb_parser *parser) {
    return parser->last_token == ';' || parser->last_token == STATEMENTS;
}
%}

%x COMMENT SETTING
%s HINTS

/* Of the bytes past ASCII, all but those of a byte order mark and a no-break space. */
LETTER [a-z_\x80-\xc1\xc3-\xee\xf0-\xff]|\xc2[\x80-\x9f\xa1-\xbf]|\xef[\x80-\xba\xbc-\xbf]|\xef\xbb[\x80-\xbe]
NUMBER ([0-9]+("."[0-9]*)?|"."[0-9]+)(e[-+]?[0-9]+)?

%%

[ \t\r\n\f\v]+|"--"[^\n]*|\xef\xbb\xbf|\xc2\xa0
<INITIAL>"/*+"  { BEGIN(HINTS); return HINTS_START; }
<HINTS>"*/"     { BEGIN(INITIAL); return HINTS_END; }
<INITIAL,COMMENT>"/*" { yyextra->open_comments++; BEGIN(COMMENT); }
<COMMENT>"*/"   { if (--yyextra->open_comments == 0) BEGIN(INITIAL); }
<COMMENT>.|\n
<COMMENT><<EOF>> { REFUSE("a comment is not closed"); }

set             { if (!starts_statement(yyextra)) TOKEN(WORD, NAME); BEGIN(SETTING); }
<SETTING>[^;]+|";" { BEGIN(INITIAL); TOKEN(SET, NAME); }
analyze         { OPENING(ANALYZE); }
create          { OPENING(CREATE); }
explain         { OPENING(EXPLAIN); }

all             { KEYWORD(ALL); }
and             { KEYWORD(AND); }
anti            { KEYWORD(ANTI); }
as              { KEYWORD(AS); }
asc             { KEYWORD(ASC); }
between         { KEYWORD(BETWEEN); }
by              { KEYWORD(BY); }
case            { KEYWORD(CASE); }
cast            { KEYWORD(CAST); }
cross           { KEYWORD(CROSS); }
desc            { KEYWORD(DESC); }
distinct        { KEYWORD(DISTINCT); }
else            { KEYWORD(ELSE); }
end             { KEYWORD(END); }
escape          { KEYWORD(ESCAPE); }
exists          { KEYWORD(EXISTS); }
false           { KEYWORD(FALSE_WORD); }
for             { KEYWORD(FOR); }
from            { KEYWORD(FROM); }
full            { KEYWORD(FULL); }
group           { KEYWORD(GROUP); }
having          { KEYWORD(HAVING); }
in              { KEYWORD(IN); }
inner           { KEYWORD(INNER); }
interval        { KEYWORD(INTERVAL); }
is              { KEYWORD(IS); }
join            { KEYWORD(JOIN); }
left            { KEYWORD(LEFT); }
like            { KEYWORD(LIKE); }
limit           { KEYWORD(LIMIT); }
not             { KEYWORD(NOT); }
null            { KEYWORD(NULL_WORD); }
nulls           { KEYWORD(NULLS); }
on              { KEYWORD(ON); }
or              { KEYWORD(OR); }
order           { KEYWORD(ORDER); }
outer           { KEYWORD(OUTER); }
right           { KEYWORD(RIGHT); }
select          { KEYWORD(SELECT); }
semi            { KEYWORD(SEMI); }
then            { KEYWORD(THEN); }
true            { KEYWORD(TRUE_WORD); }
union           { KEYWORD(UNION); }
using           { KEYWORD(USING); }
when            { KEYWORD(WHEN); }
where           { KEYWORD(WHERE); }
with            { KEYWORD(WITH); }

 /* Taken for an alias, each of these would change what a query means. */
except|intersect|minus|natural|lateral|offset|over|window|qualify|tablesample|pivot|unpivot |
filter|div|rlike|regexp|ilike|collate|asof|positional { TOKEN(NO_ALIAS, NAME); }

{LETTER}({LETTER}|[0-9])* { TOKEN(WORD, NAME); }
`([^`]|``)+`    { TOKEN(WORD, NAME); }
{NUMBER}        { TOKEN(NUMBER, NUMBER); }
{NUMBER}{LETTER} { REFUSE("a number takes no suffix, and a name that starts with a digit needs backticks"); }
'([^'\\]|\\(.|\n)|'')*'|\"([^"\\]|\\(.|\n)|\"\")*\" { TOKEN(STRING, STRING); }
['"`]           { REFUSE("this quote is not closed"); }

"<="            { return AT_MOST; }
">="            { return AT_LEAST; }
"<>"|"!="       { return UNEQUAL; }
"=="            { return '='; }
"::"            { return AS_TYPE; }
"||"|"<=>"|[&|^~] { REFUSE("this operator is not supported"); }
"("             { if (++yyextra->open_parentheses > JB_DEEPEST_SQL)
                      REFUSE("the text passes the limit of 200 levels of nesting");
                  return '('; }
")"             { yyextra->open_parentheses -= yyextra->open_parentheses > 0; return ')'; }
[-+*/%<>=,.;]   { return *yytext; }
.               { REFUSE("this character has no meaning here"); }
<<EOF>>         { yyextra->spans[0] = (jb_span_of_text){yyextra->offset, yyextra->offset}; return 0; }

%%

/* The first token tells the grammar what to read. */
int jb_sql_lex(YYSTYPE *value, YYLTYPE *span, void *scanner) {
    jb_parser *parser = yyget_extra(scanner);
    parser->spans[1] = parser->spans[0];
    parser->is_keyword[1] = parser->is_keyword[0];
    parser->is_keyword[0] = false;
    int first = parser->reads_predicate ? PREDICATE : STATEMENTS;
    int token = parser->status != JB_OK ? 0 : parser->last_token ? scan(value, span, scanner) : first;
    *span = parser->spans[0];
    return parser->last_token = token;
}

void jb_run_parser(jb_parser *parser) {
    yyscan_t scanner = NULL;
    yylex_init_extra(parser, &scanner);
    yy_scan_string(parser->text, scanner);
    jb_sql_parse(scanner, parser);
    yylex_destroy(scanner);
}

char *jb_words_of_query(const char *text) {
    jb_region region = {0};
    jb_parser parser = {.region = &region, .text = text};
    yyscan_t scanner = NULL;
    yylex_init_extra(&parser, &scanner);
    yy_scan_string(text, scanner);
    char *words = jb_new(2 * strlen(text) + 1, 1), *end = words;
    bool is_in_hint = false;
    YYSTYPE value;
    YYLTYPE span;
    for (int token, last = '('; (token = jb_sql_lex(&value, &span, scanner));) {
        is_in_hint = token == HINTS_START || (is_in_hint && token != HINTS_END);
        if (is_in_hint || token == HINTS_END || token == SET || token == ';' || token == STATEMENTS)
            continue;
        if (last != '(' && last != '.' && token != ')' && token != '.' && token != ',')
            *end++ = ' ';
        for (size_t at = span.start; at < span.end; at++)
            *end++ = token == STRING ? text[at] : (char)tolower((unsigned char)text[at]);
        last = token;
    }
    yylex_destroy(scanner);
    jb_region_free(&region);
    return words;
}
