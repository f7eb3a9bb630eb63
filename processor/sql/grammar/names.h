/* processor/sql/grammar/names.h: names, lists of names, aliases and lists of options. */
#pragma once

#include "processor/sql/grammar/cursor.h"

/* `what` names it in an error: "a column name". */
const char *parse_name(Parser *parser, const char *what);
/* a.b.c or IDENTIFIER('a.b.c'). Stops before .* */
AstNames parse_dotted_name(Parser *parser, const char *what);
/* a, b, c */
AstNames parse_names(Parser *parser, const char *what);
/* (a, b, c) */
AstNames parse_name_list(Parser *parser, const char *what);

/* [AS] name, or NULL. Without AS, a word that is one of `clause_words` is no alias. */
const char *parse_alias(Parser *parser, const char *clause_words);
/* Whether the next words can only be the start of a statement. */
bool sees_statement(const Parser *parser);

/* (key [=] value, ...), where either side may be unquoted and a missing value is "true". */
void parse_options(Parser *parser, Options *options);
