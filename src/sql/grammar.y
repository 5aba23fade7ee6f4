/* The part of Spark SQL that docs/sql.md describes. It only builds the tree of syntax.h. */
%define api.pure full
%define api.prefix {jb_sql_}
%define api.value.type {jb_syntax *}
%define api.location.type {jb_span_of_text}
%locations
%param {void *scanner}
%parse-param {jb_parser *parser}
%expect 0

%code requires {
#include "plan/query/tree.h"
#include "sql/parser.h"
}

%code provides {
int jb_sql_lex(jb_syntax **value, jb_span_of_text *span, void *scanner);
}

%code {
#include <string.h>

#define YYLLOC_DEFAULT(span, parts, count)                                                        \
    span = (jb_span_of_text){count ? (parts)[1].start : (parts)[0].end, (parts)[count].end}

#define PARTS(...) (jb_syntax *[]){__VA_ARGS__}, sizeof(jb_syntax *[]){__VA_ARGS__} / sizeof(void *)
#define NODE(kind, span, detail, ...)                                                             \
    jb_new_syntax(parser, JB_##kind##_SYNTAX, span, detail, PARTS(__VA_ARGS__))
#define LEAF(kind, span, detail) jb_new_syntax(parser, JB_##kind##_SYNTAX, span, detail, NULL, 0)
#define LIST(span, ...) NODE(LIST, span, 0, __VA_ARGS__)
#define ADD(list, part) jb_add_part(parser, list, part)
#define OPERATOR(op, span, ...) NODE(OPERATOR, span, JB_##op##_OP, __VA_ARGS__)
#define NEGATED_IF(word, span, test) ((word) ? OPERATOR(NOT, span, test) : (test))

static void jb_sql_error(jb_span_of_text *span, void *scanner, jb_parser *parser, const char *why) {
    if (strstr(why, "memory"))
        jb_refuse_text(parser, *span, "the text passes the limit of 200 levels of nesting");
    jb_refuse_token(parser);
}
}

%token STATEMENTS PREDICATE WORD NO_ALIAS NUMBER STRING HINTS_START HINTS_END
%token AT_MOST AT_LEAST UNEQUAL AS_TYPE
%token ALL ANALYZE AND ANTI AS ASC BETWEEN BY CASE CAST CREATE CROSS DESC DISTINCT ELSE END ESCAPE
%token EXISTS EXPLAIN FALSE_WORD FOR FROM FULL GROUP HAVING IN INNER INTERVAL IS JOIN LEFT LIKE LIMIT
%token NOT NULL_WORD NULLS ON OR ORDER OUTER RIGHT SELECT SEMI SET THEN TRUE_WORD UNION USING WHEN
%token WHERE WITH

%precedence SHORTER
%precedence WORD ')'
%left UNION
%left OR
%left AND
%precedence NOT
%left '+' '-'
%left '*' '/' '%'
%precedence SIGN
%precedence AS_TYPE

%%

text
    : STATEMENTS statements         { parser->result = $2; }
    | PREDICATE expr                { parser->result = $2; }
    ;
statements
    : statement                     { $$ = LIST(@$, $1); }
    | statements ';' statement      { $$ = ADD($1, $3); }
    ;
statement
    : %empty                        { $$ = NULL; }
    | query
    | EXPLAIN explain_mode query    { $$ = NODE(EXPLAIN, @$, 0, $3); }
    | SET                           { $$->kind = JB_SET_SYNTAX; }
    | CREATE replace temporary WORD view_name AS query
                                    { jb_expect_word(parser, $4, "VIEW"); $$ = NODE(VIEW, @$, 0, $5, $7); }
    | ANALYZE WORD name analysis    { jb_expect_word(parser, $2, "TABLE"); $$ = NODE(ANALYZE, @$, 0, $3); }
    ;
explain_mode
    : %empty                        {}
    | WORD                          { jb_expect_word(parser, $1, "EXTENDED|FORMATTED|COST"); }
    ;
replace
    : %empty                        {}
    | OR WORD                       { jb_expect_word(parser, $2, "REPLACE"); }
    ;
temporary
    : WORD                          { jb_expect_word(parser, $1, "TEMP|TEMPORARY"); }
    ;
analysis
    : %empty                        {}
    | WORD WORD analyzed_columns    { jb_expect_word(parser, $1, "COMPUTE");
                                      jb_expect_word(parser, $2, "STATISTICS"); }
    ;
analyzed_columns
    : %empty                        {}
    | FOR ALL WORD                  { jb_expect_word(parser, $3, "COLUMNS"); }
    | FOR WORD names                { jb_expect_word(parser, $2, "COLUMNS"); }
    ;

query
    : open_query
    | enclosed_query
    ;
enclosed_query
    : '(' open_query ')'            { $$ = $2; }
    | '(' enclosed_query ')'        { $$ = $2; }
    ;
open_query
    : select_or_union
    | body ORDER BY orders limit    { $$ = NODE(QUERY, @$, 0, NULL, $1, $4, $5); }
    | body LIMIT count              { $$ = NODE(QUERY, @$, 0, NULL, $1, NULL, $3); }
    | WITH views body order_by limit
                                    { $$ = NODE(QUERY, @$, 0, $2, $3, $4, $5); }
    ;
body
    : select_or_union
    | enclosed_query
    ;
select_or_union
    : SELECT hints distinct items from where group_by having
                                    { $$ = NODE(SELECT, @$, $3 != NULL, $2, $4, $5, $6, $7, $8); }
    | body UNION ALL body %prec UNION
                                    { $$ = NODE(UNION, @2, true, $1, $4); }
    | body UNION DISTINCT body %prec UNION
                                    { $$ = NODE(UNION, @2, false, $1, $4); }
    | body UNION body               { $$ = NODE(UNION, @2, false, $1, $3); }
    ;
views
    : view                          { $$ = LIST(@$, $1); }
    | views ',' view                { $$ = ADD($1, $3); }
    ;
view
    : view_name AS enclosed_query   { $$ = NODE(VIEW, @$, 0, $1, $3); }
    ;
view_name
    : name column_names             { $$ = NODE(ALIAS, @$, 0, $1, $2); }
    ;

hints
    : %empty                        { $$ = LEAF(LIST, @$, 0); }
    | hint_list HINTS_END
    ;
hint_list
    : hints HINTS_START hint        { $$ = ADD($1, $3); }
    | hint_list hint                { $$ = ADD($1, $2); }
    | hint_list ',' hint            { $$ = ADD($1, $3); }
    ;
hint
    : WORD                          { $$ = NODE(HINT, @$, 0, $1, NULL); }
    | WORD '(' exprs ')'            { $$ = NODE(HINT, @$, 0, $1, $3); }
    ;
distinct
    : %empty                        { $$ = NULL; }
    | ALL                           { $$ = NULL; }
    | DISTINCT
    ;
items
    : item                          { $$ = LIST(@$, $1); }
    | items ',' item                { $$ = ADD($1, $3); }
    ;
item
    : expr                          { $$ = NODE(ITEM, @$, 0, $1, NULL); }
    | expr alias_name               { $$ = NODE(ITEM, @$, 0, $1, $2); }
    | '*'                           { $$ = NODE(STAR, @$, 0, NULL); }
    | name '.' '*'                  { $$ = NODE(STAR, @$, 0, $1); }
    ;
from
    : %empty                        { $$ = NULL; }
    | FROM relation                 { $$ = $2; }
    ;
where
    : %empty                        { $$ = NULL; }
    | WHERE expr                    { $$ = $2; }
    ;
group_by
    : %empty                        { $$ = NULL; }
    | GROUP BY exprs                { $$ = $3; }
    ;
having
    : %empty                        { $$ = NULL; }
    | HAVING expr                   { $$ = $2; }
    ;
order_by
    : %empty                        { $$ = NULL; }
    | ORDER BY orders               { $$ = $3; }
    ;
orders
    : order                         { $$ = LIST(@$, $1); }
    | orders ',' order              { $$ = ADD($1, $3); }
    ;
order
    : expr descending nulls         { $$ = NODE(ORDER, @$, $2 != NULL, $1, $3); }
    ;
descending
    : %empty                        { $$ = NULL; }
    | ASC                           { $$ = NULL; }
    | DESC
    ;
nulls
    : %empty                        { $$ = NULL; }
    | NULLS WORD                    { jb_expect_word(parser, $2, "FIRST|LAST"); $$ = $2; }
    ;
limit
    : %empty                        { $$ = NULL; }
    | LIMIT count                   { $$ = $2; }
    ;
count
    : value
    | ALL                           { $$ = NULL; }
    ;

/* As in Spark, a comma binds like any other join. */
relation
    : table
    | join
    ;
join
    : relation ',' table            { $$ = NODE(JOIN, @$, JB_INNER, $1, $3, NULL, NULL); }
    | relation how JOIN table       { $$ = NODE(JOIN, @$, $2->detail, $1, $4, NULL, NULL); }
    | relation how JOIN table ON expr
                                    { $$ = NODE(JOIN, @$, $2->detail, $1, $4, $6, NULL); }
    | relation how JOIN table USING '(' names ')'
                                    { $$ = NODE(JOIN, @$, $2->detail, $1, $4, NULL, $7); }
    ;
how
    : %empty                        { $$ = LEAF(NAME, @$, JB_INNER); }
    | INNER                         { $$->detail = JB_INNER; }
    | CROSS                         { $$->detail = JB_INNER; }
    | LEFT outer                    { $$->detail = JB_LEFT_OUTER; }
    | RIGHT outer                   { $$->detail = JB_RIGHT_OUTER; }
    | FULL outer                    { $$->detail = JB_FULL_OUTER; }
    | SEMI                          { $$->detail = JB_SEMI; }
    | LEFT SEMI                     { $$->detail = JB_SEMI; }
    | ANTI                          { $$->detail = JB_ANTI; }
    | LEFT ANTI                     { $$->detail = JB_ANTI; }
    ;
outer
    : %empty                        {}
    | OUTER
    ;
table
    : name alias                    { $$ = NODE(TABLE, @$, 0, $1, $2); }
    | enclosed_query alias          { $$ = NODE(TABLE, @$, 0, $1, $2); }
    | '(' join ')'                  { $$ = $2; }
    ;
alias
    : %empty                        { $$ = NULL; }
    | alias_name column_names       { $$ = NODE(ALIAS, @$, 0, $1, $2); }
    ;
alias_name
    : WORD
    | AS name                       { $$ = $2; }
    ;
column_names
    : %empty                        { $$ = NULL; }
    | '(' names ')'                 { $$ = $2; }
    ;
names
    : name                          { $$ = LIST(@$, $1); }
    | names ',' name                { $$ = ADD($1, $3); }
    ;
name
    : WORD | NO_ALIAS | ANTI | SEMI | ESCAPE | NULLS
    ;

exprs
    : expr                          { $$ = LIST(@$, $1); }
    | exprs ',' expr                { $$ = ADD($1, $3); }
    ;
expr
    : test
    | expr OR expr                  { $$ = jb_connect(parser, JB_OR_OP, $1, $3); }
    | expr AND expr                 { $$ = jb_connect(parser, JB_AND_OP, $1, $3); }
    | NOT expr                      { $$ = OPERATOR(NOT, @$, $2); }
    ;
test
    : value
    | value comparison value        { $$ = NODE(COMPARISON, @$, $2->detail, $1, $3); }
    | value not BETWEEN value AND value
                                    { $$ = NEGATED_IF($2, @$, NODE(BETWEEN, @$, 0, $1, $4, $6)); }
    | value not IN '(' exprs ')'    { $$ = OPERATOR(IN, @$, $1);
                                      for (size_t i = 0; i < $5->count; i++)
                                          ADD($$, $5->parts[i]);
                                      $$ = NEGATED_IF($2, @$, $$); }
    | value not IN enclosed_query   { $$ = NEGATED_IF($2, @$, NODE(SUBQUERY, @$, JB_IN_SUBQUERY, $4, $1)); }
    | value not LIKE value          { $$ = NEGATED_IF($2, @$, OPERATOR(LIKE, @$, $1, $4)); }
    | value not LIKE value ESCAPE STRING
                                    { $$ = NEGATED_IF($2, @$, OPERATOR(LIKE, @$, $1, $4, $6)); }
    | test IS not NULL_WORD         { $$ = NEGATED_IF($3, @$, OPERATOR(IS_NULL, @$, $1)); }
    | test IS not boolean           { $$ = NEGATED_IF($3, @$, NODE(IS, @$, 0, $1, $4)); }
    | test IS not DISTINCT          { jb_refuse_text(parser, @4, "IS DISTINCT FROM is not supported"); }
    ;
not
    : %empty                        { $$ = NULL; }
    | NOT
    ;
comparison
    : '='                           { $$ = LEAF(NAME, @$, JB_EQUAL); }
    | '<'                           { $$ = LEAF(NAME, @$, JB_LESS); }
    | '>'                           { $$ = LEAF(NAME, @$, JB_GREATER); }
    | AT_MOST                       { $$ = LEAF(NAME, @$, JB_LESS_EQUAL); }
    | AT_LEAST                      { $$ = LEAF(NAME, @$, JB_GREATER_EQUAL); }
    | UNEQUAL                       { $$ = LEAF(NAME, @$, JB_NOT_EQUAL); }
    ;
value
    : primary
    | value '+' value               { $$ = OPERATOR(ADD, @$, $1, $3); }
    | value '-' value               { $$ = OPERATOR(SUBTRACT, @$, $1, $3); }
    | value '*' value               { $$ = OPERATOR(MULTIPLY, @$, $1, $3); }
    | value '/' value               { $$ = OPERATOR(DIVIDE, @$, $1, $3); }
    | value '%' value               { $$ = OPERATOR(REMAINDER, @$, $1, $3); }
    | '-' value %prec SIGN          { $$ = OPERATOR(NEGATE, @$, $2); }
    | '+' value %prec SIGN          { $$ = $2; }
    | value AS_TYPE WORD digits     { $$ = NODE(CAST, @$, 0, $1, $3, $4); }
    ;
primary
    : name                          { $$ = NODE(COLUMN, @$, 0, $1, NULL); }
    | name '.' name                 { $$ = NODE(COLUMN, @$, 0, $3, $1); }
    | NUMBER
    | STRING
    | boolean
    | NULL_WORD                     { $$ = LEAF(NULL, @$, 0); }
    | name STRING                   { $$ = NODE(CAST, @$, 0, $2, $1, NULL); }
    | INTERVAL STRING %prec SHORTER { $$ = NODE(INTERVAL, @$, 1, $2, NULL); }
    | INTERVAL STRING WORD          { $$ = NODE(INTERVAL, @$, 1, $2, $3); }
    | INTERVAL NUMBER WORD          { $$ = NODE(INTERVAL, @$, 1, $2, $3); }
    | INTERVAL '-' NUMBER WORD      { $$ = NODE(INTERVAL, @$, -1, $3, $4); }
    | CAST '(' expr AS WORD digits ')'
                                    { $$ = NODE(CAST, @$, 0, $3, $5, $6); }
    | CASE whens otherwise END      { $$ = NODE(CASE, @$, 0, NULL, $2, $3); }
    | CASE expr whens otherwise END { $$ = NODE(CASE, @$, 0, $2, $3, $4); }
    | name '(' ')'                  { $$ = NODE(CALL, @$, JB_PLAIN_CALL, $1, NULL); }
    | name '(' '*' ')'              { $$ = NODE(CALL, @$, JB_STAR_CALL, $1, NULL); }
    | name '(' exprs ')'            { $$ = NODE(CALL, @$, JB_PLAIN_CALL, $1, $3); }
    | name '(' DISTINCT exprs ')'   { $$ = NODE(CALL, @$, JB_DISTINCT_CALL, $1, $4); }
    | name '(' expr FROM expr ')'   { $$ = NODE(CALL, @$, JB_FROM_CALL, $1, LIST(@$, $3, $5)); }
    | name '(' expr FROM expr FOR expr ')'
                                    { $$ = NODE(CALL, @$, JB_FROM_CALL, $1, LIST(@$, $3, $5, $7)); }
    | '(' expr ')'                  { $$ = $2; }
    | '(' expr ',' exprs ')'        { $$ = $2; jb_refuse_text(parser, @$, "a row of several values is not supported"); }
    | enclosed_query %prec SHORTER  { $$ = NODE(SUBQUERY, @$, JB_SCALAR_SUBQUERY, $1, NULL); }
    | EXISTS enclosed_query         { $$ = NODE(SUBQUERY, @$, JB_EXISTS_SUBQUERY, $2, NULL); }
    ;
boolean
    : TRUE_WORD                     { $$ = LEAF(BOOLEAN, @$, true); }
    | FALSE_WORD                    { $$ = LEAF(BOOLEAN, @$, false); }
    ;
digits
    : %empty                        { $$ = NULL; }
    | '(' NUMBER ')'                { $$ = LIST(@$, $2); }
    | '(' NUMBER ',' NUMBER ')'     { $$ = LIST(@$, $2, $4); }
    ;
whens
    : WHEN expr THEN expr           { $$ = LIST(@$, $2, $4); }
    | whens WHEN expr THEN expr     { $$ = ADD(ADD($1, $3), $5); }
    ;
otherwise
    : %empty                        { $$ = NULL; }
    | ELSE expr                     { $$ = $2; }
    ;
