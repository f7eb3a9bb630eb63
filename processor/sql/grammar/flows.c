#include "processor/sql/grammar/flows.h"

#include "processor/sql/grammar/expressions.h"
#include "processor/sql/grammar/names.h"
#include "processor/sql/grammar/operands.h"
#include "processor/sql/grammar/queries.h"
#include "processor/sql/grammar/relations.h"

static AstColumnChoice parse_column_choice(Parser *parser) {
    AstColumnChoice choice = {.present = true, .except = take(parser, "*")};
    if (!choice.except || take(parser, "EXCEPT"))
        choice.names = parse_columns(parser);
    return choice;
}

static AstStoredAs parse_stored_as(Parser *parser) {
    if (take(parser, "BITEMPORAL"))
        return STORED_BITEMPORAL;
    expect(parser, "SCD TYPE");
    bool keeps_history = bytes_equal(peek(parser, 0)->text, bytes_of("2"));
    if (!keeps_history && !bytes_equal(peek(parser, 0)->text, bytes_of("1")))
        fail_expecting(parser, "1 or 2");
    advance(parser);
    return keeps_history ? STORED_SCD_2 : STORED_SCD_1;
}

static void refuse_next(Parser *parser, const char *words, const char *hint) {
    if (sees(parser, words))
        parser_fail(parser, "PARSE_SYNTAX_ERROR", token_pos(parser, peek(parser, 0)), hint,
                    "\"%s\" cannot stand here in AUTO CDC", words);
}

static void refuse_misplaced_clause(Parser *parser) {
    static const char *const clauses[] = {"IGNORE NULL UPDATES", "APPLY AS", "COLUMNS", "STORED AS",
                                          "TRACK HISTORY"};
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        refuse_next(parser, clauses[i],
                    "The order is KEYS, IGNORE NULL UPDATES, APPLY AS DELETE, APPLY AS TRUNCATE, "
                    "SEQUENCE BY, COLUMNS, STORED AS, TRACK HISTORY, COLUMNS TO UPDATE.");
}

static void parse_change_clauses(Parser *parser, AstCdc *cdc) {
    cdc->ignore_null_updates = take(parser, "IGNORE NULL UPDATES");
    if (cdc->ignore_null_updates && take(parser, "ON"))
        cdc->ignore_null_columns = parse_column_choice(parser);
    if (take(parser, "APPLY AS DELETE WHEN"))
        cdc->delete_when = parse_expr(parser);
    if (take(parser, "APPLY AS TRUNCATE WHEN"))
        cdc->truncate_when = parse_expr(parser);
    expect(parser, "SEQUENCE BY");
    cdc->sequence = parse_expr(parser);
    refuse_next(parser, ",", "Put several values in one: SEQUENCE BY STRUCT(a, b).");
    if (take(parser, "SYSTEM SEQUENCE BY"))
        cdc->system_sequence = parse_expr(parser);
    if (!sees(parser, "COLUMNS TO UPDATE") && take(parser, "COLUMNS"))
        cdc->columns = parse_column_choice(parser);
}

static void parse_cdc(Parser *parser, AstFlow *flow) {
    AstCdc *cdc = &flow->cdc;
    flow->kind = FLOW_AUTO_CDC;
    expect(parser, "FROM");
    if (sees(parser, "SNAPSHOT (")) {
        advance(parser);
        cdc->snapshot = parse_subquery(parser);
        if (take(parser, "WITH VERSION"))
            cdc->snapshot_version = parse_subquery(parser);
    } else {
        cdc->source = parse_relation(parser);
    }
    expect(parser, "KEYS");
    cdc->keys = parse_columns(parser);
    refuse_next(parser, "WHERE", "Filter the source in a temporary view, and read FROM that.");
    if (cdc->source)
        parse_change_clauses(parser, cdc);
    if (take(parser, "STORED AS"))
        cdc->stored_as = parse_stored_as(parser);
    if (take(parser, "TRACK HISTORY ON"))
        cdc->track_history = parse_column_choice(parser);
    if (cdc->source && take(parser, "COLUMNS TO UPDATE"))
        cdc->columns_to_update = parse_column(parser);
    if (cdc->source)
        refuse_misplaced_clause(parser);
}

/* The planner refuses REPLACE by its kind, so its operands are not kept. */
static void parse_rows(Parser *parser, AstFlow *flow) {
    if (take(parser, "REPLACE WHERE")) {
        flow->kind = FLOW_REPLACE_WHERE;
        parse_expr(parser);
    } else if (take(parser, "REPLACE USING")) {
        flow->kind = FLOW_REPLACE_USING;
        parse_columns(parser);
        expect(parser, "SEQUENCE BY");
        parse_expr(parser);
    }
    /* Published examples leave it out, and columns match by name either way. */
    if (take(parser, "BY"))
        expect(parser, "NAME");
    flow->query = parse_query(parser);
}

void parse_flow(Parser *parser, AstFlow *flow) {
    flow->pos = token_pos(parser, peek(parser, 0));
    bool applies_changes = take(parser, "AUTO CDC") || take(parser, "APPLY CHANGES");
    if (!applies_changes && !take(parser, "INSERT"))
        fail_expecting(parser, "INSERT INTO or AUTO CDC INTO");
    flow->once = take(parser, "ONCE");
    expect(parser, "INTO");
    if (!token_is(peek(parser, 1), ". BY SELECT FROM") && take(parser, "ONCE"))
        flow->once = true;
    AstNames target = parse_dotted_name(parser, "a table's name, or topics.NAME");
    if (!parser->failed)
        flow->target = target;
    if (applies_changes) {
        parse_cdc(parser, flow);
        return;
    }
    take(parser, "BY NAME");
    parse_rows(parser, flow);
}

void parse_inline_flow(Parser *parser, AstFlow *flow) {
    flow->pos = token_pos(parser, peek(parser, 0));
    bool applies_changes = take(parser, "AUTO CDC");
    if (!applies_changes && !take(parser, "INSERT") && !sees(parser, "REPLACE"))
        fail_expecting(parser, "INSERT BY NAME, AUTO CDC or REPLACE");
    flow->once = take(parser, "ONCE");
    (applies_changes ? parse_cdc : parse_rows)(parser, flow);
}
