#include "processor/sql/grammar/names.h"

#include "processor/sql/grammar/literals.h"

enum { MAX_OPTIONS = 1000 };

static const char *name_of(Arena *arena, Bytes text) {
    if (text.data[0] != '`')
        return arena_string(arena, text);
    char *name = arena_chars(arena, text.size), *end = name;
    for (size_t i = 1; i + 1 < text.size; i += text.data[i] == '`' ? 2 : 1)
        *end++ = text.data[i];
    *end = '\0';
    return name;
}

const char *parse_name(Parser *parser, const char *what) {
    if (token_is_name(peek(parser, 0)))
        return name_of(parser->arena, advance(parser)->text);
    fail_expecting(parser, what);
    return "";
}

/* Splits the text that IDENTIFIER was given. */
static bool split_name(Arena *arena, const char *at, AstNames *names) {
    for (;; at++) {
        Lexeme lexeme = lexer_scan(at);
        if (lexeme.kind != TOKEN_WORD && lexeme.kind != TOKEN_QUOTED_NAME)
            return false;
        ARENA_PUSH(arena, names->items, names->count, name_of(arena, (Bytes){at, lexeme.size}));
        at += lexeme.size;
        if (*at != '.')
            return *at == '\0';
    }
}

static void parse_identifier_clause(Parser *parser, AstNames *names) {
    const Token *first = peek(parser, 0);
    expect(parser, "IDENTIFIER (");
    Buffer text = {0};
    do
        buffer_append(&text, parse_string(parser, "a name in quotes"));
    while (take(parser, "||"));
    expect(parser, ")");
    if (!split_name(parser->arena, buffer_string(&text), names)) {
        parser_fail(parser, "PARSE_SYNTAX_ERROR", pos_since(parser, first),
                    "Put `backticks` around a part that has other than letters, digits and _.",
                    "%s does not give a name", written_since(parser, first));
        ARENA_PUSH(parser->arena, names->items, names->count, "");
    }
    buffer_free(&text);
}

AstNames parse_dotted_name(Parser *parser, const char *what) {
    const Token *first = peek(parser, 0);
    AstNames names = {0};
    do {
        if (sees_at(parser, 0, "IDENTIFIER (") && sees_string_at(parser, 2))
            parse_identifier_clause(parser, &names);
        else
            ARENA_PUSH(parser->arena, names.items, names.count, parse_name(parser, what));
    } while (!sees_at(parser, 0, ". *") && take(parser, "."));
    names.pos = pos_since(parser, first);
    return names;
}

AstNames parse_names(Parser *parser, const char *what) {
    const Token *first = peek(parser, 0);
    AstNames names = {0};
    do
        ARENA_PUSH(parser->arena, names.items, names.count, parse_name(parser, what));
    while (take(parser, ","));
    names.pos = pos_since(parser, first);
    return names;
}

AstNames parse_name_list(Parser *parser, const char *what) {
    expect(parser, "(");
    AstNames names = parse_names(parser, what);
    expect(parser, ")");
    return names;
}

bool sees_statement(const Parser *parser) {
    return sees_at(parser, 0, "APPLY CHANGES INTO") ||
           (sees_at(parser, 0, "CREATE") &&
            token_is(peek(parser, 1), "OR PRIVATE TEMPORARY TEMP STREAMING INCREMENTAL LIVE "
                                      "MATERIALIZED VIEW FLOW TABLE FUNCTION"));
}

const char *parse_alias(Parser *parser, const char *clause_words) {
    if (take(parser, "AS"))
        return parse_name(parser, "an alias");
    const Token *token = peek(parser, 0);
    if (!token_is_name(token) || token_is(token, clause_words) || sees_statement(parser))
        return NULL;
    parser->after_alias = parser->index + 1;
    return parse_name(parser, "an alias");
}

static const char *parse_option_text(Parser *parser, const char *what) {
    if (sees_string_at(parser, 0))
        return parse_string(parser, what).data;
    const Token *first = peek(parser, 0);
    if (peek(parser, token_is(first, "-"))->kind == TOKEN_NUMBER) {
        take(parser, "-");
        advance(parser);
        return arena_string(parser->arena, text_since(parser, first));
    }
    AstNames names = parse_dotted_name(parser, what);
    return names_joined(parser->arena, &names);
}

void parse_options(Parser *parser, Options *options) {
    expect(parser, "(");
    do {
        const Token *first = peek(parser, 0);
        Option option = {.key = parse_option_text(parser, "a key"), .value = "true"};
        option.pos = pos_since(parser, first);
        if (options_find(options, option.key))
            parser_fail(parser, "DUPLICATE_KEY", option.pos, "Remove one of them.",
                        "key %s is given twice", written_since(parser, first));
        if (options->count == MAX_OPTIONS)
            parser_fail(parser, "LIMIT_EXCEEDED", option.pos, "Remove some of them.",
                        "this list has more than %d keys", MAX_OPTIONS);
        if (take(parser, "=") || !token_is(peek(parser, 0), ", )"))
            option.value = parse_option_text(parser, "a value");
        options_set(parser->arena, options, option);
    } while (take(parser, ","));
    expect(parser, ")");
}
