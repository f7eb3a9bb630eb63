#include "processor/sql/grammar/table_spec.h"

#include "processor/sql/grammar/expressions.h"
#include "processor/sql/grammar/literals.h"
#include "processor/sql/grammar/names.h"
#include "processor/sql/grammar/nodes.h"
#include "processor/sql/grammar/operands.h"
#include "processor/sql/grammar/types.h"

enum { MAX_SPEC_ITEMS = 10000 };

static const AstExpr *parse_enclosed_expr(Parser *parser) {
    expect(parser, "(");
    const AstExpr *expr = parse_expr(parser);
    expect(parser, ")");
    return expr;
}

static void parse_expectation(Parser *parser, AstStatement *statement, AstExpectation expectation) {
    expectation.condition = parse_enclosed_expr(parser);
    if (take(parser, "ON")) {
        expect(parser, "VIOLATION");
        if (take(parser, "DROP ROW"))
            expectation.action = EXPECT_DROP_ROW;
        else if (take(parser, "FAIL UPDATE"))
            expectation.action = EXPECT_FAIL_UPDATE;
        else
            fail_expecting(parser, "DROP ROW or FAIL UPDATE");
    }
    ARENA_PUSH(parser->arena, statement->expectations, statement->expectation_count, expectation);
}

/* Keys are never enforced, so their options and a foreign key's target mean nothing here. */
static void skip_key_options(Parser *parser) {
    while (take(parser, "NOT ENFORCED") || take(parser, "RELY") || take(parser, "NORELY"))
        continue;
}

static void skip_references(Parser *parser) {
    expect(parser, "REFERENCES");
    parse_dotted_name(parser, "a table's name");
    if (sees(parser, "("))
        parse_columns(parser);
    skip_key_options(parser);
}

/* `column` is the column that the constraint follows, or NULL where it stands alone. */
static void parse_constraint(Parser *parser, AstStatement *statement, const AstExpr *column) {
    AstExpectation expectation = {0};
    if (take(parser, "CONSTRAINT")) {
        expectation.pos = token_pos(parser, peek(parser, 0));
        if (sees_at(parser, 0, "EXPECT ("))
            fail_expecting(parser, "a name for the expectation");
        expectation.name = parse_name(parser, "a name for the constraint");
    }
    if (expectation.name && take(parser, "EXPECT")) {
        parse_expectation(parser, statement, expectation);
    } else if (take(parser, "PRIMARY KEY")) {
        statement->primary_key = column ? exprs_one(parser, column) : parse_columns(parser);
        skip_key_options(parser);
    } else if (take(parser, "FOREIGN KEY") || sees(parser, "REFERENCES")) {
        if (!column)
            parse_columns(parser);
        skip_references(parser);
    } else if (sees(parser, "CHECK")) {
        fail_unsupported(parser, "a CHECK constraint",
                         "Write CONSTRAINT name EXPECT (condition) ON VIOLATION FAIL UPDATE.");
    } else {
        fail_expecting(parser, "EXPECT, PRIMARY KEY or FOREIGN KEY");
    }
}

static bool sees_constraint(Parser *parser) {
    return sees(parser, "CONSTRAINT") || sees(parser, "PRIMARY KEY") || sees(parser, "FOREIGN KEY");
}

static void parse_generated(Parser *parser, AstColumn *column) {
    bool always = !take(parser, "BY DEFAULT");
    expect(parser, always ? "ALWAYS AS" : "AS");
    if (always && !sees(parser, "IDENTITY")) {
        column->generated = parse_enclosed_expr(parser);
        return;
    }
    expect(parser, "IDENTITY");
    column->identity = true;
    column->identity_always = always;
    bool has_options = take(parser, "(");
    column->identity_start = has_options && take(parser, "START WITH") ? parse_integer(parser) : 1;
    column->identity_step = has_options && take(parser, "INCREMENT BY") ? parse_integer(parser) : 1;
    if (has_options)
        expect(parser, ")");
}

static bool parse_column_property(Parser *parser, AstStatement *statement, AstColumn *column,
                                  const AstExpr *reference) {
    if (take(parser, "NOT NULL")) {
        column->not_null = true;
    } else if (take(parser, "COMMENT")) {
        column->comment = parse_string(parser, "a comment in quotes").data;
    } else if (take(parser, "DEFAULT")) {
        column->default_value = parse_expr(parser);
    } else if (take(parser, "GENERATED")) {
        parse_generated(parser, column);
    } else if (take(parser, "MASK")) {
        column->mask = parse_dotted_name(parser, "a function's name");
        if (take(parser, "USING COLUMNS"))
            parse_expr_list(parser);
    } else if (sees_constraint(parser) || sees(parser, "REFERENCES")) {
        parse_constraint(parser, statement, reference);
    } else {
        return false;
    }
    return true;
}

static void parse_column_definition(Parser *parser, AstStatement *statement) {
    const Token *first = peek(parser, 0);
    if (sees_at(parser, 0, "EXPECT ("))
        parser_fail(parser, "PARSE_SYNTAX_ERROR", token_pos(parser, first),
                    "Write CONSTRAINT name EXPECT (condition).", "this expectation has no name");
    AstColumn column = {.pos = token_pos(parser, first)};
    column.name = parse_name(parser, "a column's name, or CONSTRAINT");
    AstExpr *reference = node_new(parser, first, (AstExpr){.kind = AST_NAME});
    ARENA_PUSH(parser->arena, reference->names.items, reference->names.count, column.name);
    if (!token_is(peek(parser, 0), ", ) COMMENT NOT MASK"))
        column.type = parse_type(parser);
    while (parse_column_property(parser, statement, &column, reference))
        continue;
    ARENA_PUSH(parser->arena, statement->columns, statement->column_count, column);
}

static void parse_items(Parser *parser, AstStatement *statement) {
    do {
        if (statement->column_count + statement->expectation_count >= MAX_SPEC_ITEMS)
            parser_fail(parser, "LIMIT_EXCEEDED", token_pos(parser, peek(parser, 0)),
                        "Split it into several tables.",
                        "this table has more than %d columns and expectations", MAX_SPEC_ITEMS);
        if (sees_constraint(parser))
            parse_constraint(parser, statement, NULL);
        else
            parse_column_definition(parser, statement);
    } while (take(parser, ","));
    if (!take(parser, ")"))
        fail_expecting(parser, "\",\" or \")\"");
}

static const Option *parse_clause_value(Parser *parser, const char *clause, bool is_quoted) {
    Option *option = ARENA_NEW(parser->arena, Option);
    option->key = clause;
    option->pos = token_pos(parser, peek(parser, 0));
    option->value = is_quoted ? parse_string(parser, "a path in quotes").data
                              : parse_name(parser, "a table format");
    return option;
}

static AstRefreshPolicy parse_refresh_policy(Parser *parser) {
    if (take(parser, "INCREMENTAL"))
        return take(parser, "STRICT") ? REFRESH_INCREMENTAL_STRICT : REFRESH_INCREMENTAL;
    if (take(parser, "FULL"))
        return REFRESH_FULL;
    if (!take(parser, "AUTO"))
        fail_expecting(parser, "AUTO, INCREMENTAL or FULL");
    return REFRESH_AUTO;
}

static void parse_row_filter(Parser *parser, AstStatement *statement) {
    statement->row_filter = parse_dotted_name(parser, "a function's name");
    expect(parser, "ON");
    if (!take(parser, "( )"))
        parse_expr_list(parser);
}

/* Returns the clause's name, or NULL if none comes next. */
static const char *parse_table_clause(Parser *parser, AstStatement *statement) {
    if (take(parser, "USING")) {
        statement->format = parse_clause_value(parser, "USING", false);
        return "USING";
    }
    if (take(parser, "LOCATION")) {
        statement->location = parse_clause_value(parser, "LOCATION", true);
        return "LOCATION";
    }
    if (take(parser, "PARTITIONED BY")) {
        statement->partitioned_by = parse_columns(parser);
        return "PARTITIONED BY";
    }
    if (take(parser, "CLUSTER BY")) {
        statement->cluster_by_auto = take(parser, "AUTO");
        if (!statement->cluster_by_auto && !take(parser, "NONE"))
            statement->cluster_by = parse_columns(parser);
        return "CLUSTER BY";
    }
    if (take(parser, "WITH ROW FILTER")) {
        parse_row_filter(parser, statement);
        return "WITH ROW FILTER";
    }
    if (statement->kind == STATEMENT_MATERIALIZED_VIEW && take(parser, "REFRESH POLICY")) {
        statement->refresh_policy = parse_refresh_policy(parser);
        return "REFRESH POLICY";
    }
    if (sees(parser, "SCHEDULE") || sees(parser, "TRIGGER ON UPDATE"))
        fail_unsupported(parser, "a schedule on one table",
                         "Set mode and pipelines.trigger.interval in pipeline.properties.");
    return NULL;
}

static const char *parse_clause(Parser *parser, AstStatement *statement) {
    if (take(parser, "COMMENT")) {
        statement->comment = parse_string(parser, "a comment in quotes").data;
        return "COMMENT";
    }
    if (take(parser, "TBLPROPERTIES")) {
        parse_options(parser, &statement->properties);
        return "TBLPROPERTIES";
    }
    bool is_stored = statement->kind == STATEMENT_STREAMING_TABLE ||
                     statement->kind == STATEMENT_MATERIALIZED_VIEW;
    return is_stored ? parse_table_clause(parser, statement) : NULL;
}

void parse_table_spec(Parser *parser, AstStatement *statement) {
    if (!take(parser, "( )") && take(parser, "("))
        parse_items(parser, statement);
    Options seen = {0};
    for (;;) {
        SourcePos pos = token_pos(parser, peek(parser, 0));
        const char *clause = parse_clause(parser, statement);
        if (!clause)
            return;
        if (options_find(&seen, clause))
            parser_fail(parser, "DUPLICATE_CLAUSES", pos, "Merge them, or remove one.",
                        "%s is given twice", clause);
        options_set(parser->arena, &seen, (Option){clause, "", pos});
    }
}
