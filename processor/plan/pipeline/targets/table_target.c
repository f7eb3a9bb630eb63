#include "processor/plan/pipeline/targets/table_target.h"

#include "processor/functions/cast/string_length.h"
#include "processor/plan/pipeline/cdc/cdc_columns.h"
#include "processor/plan/pipeline/cdc/cdc_target.h"
#include "processor/plan/pipeline/flow_binding.h"
#include "processor/plan/pipeline/properties.h"
#include "processor/plan/pipeline/targets/clustering.h"
#include "processor/plan/pipeline/targets/columns.h"
#include "processor/plan/pipeline/targets/computed_columns.h"
#include "processor/plan/sources/scan.h"

static bool is_cdc_target(const Dataset *table) {
    return table->flow_count && flow_cdc(&table->flows[0]);
}

static const Type *inferred_schema(const Analysis *analysis, const Dataset *table, Error *err) {
    const Type *schema = NULL;
    for (size_t i = 0; i < table->flow_count; i++) {
        const Flow *flow = &table->flows[i];
        schema = columns_merged(analysis, flow, schema, flow_columns(analysis->arena, flow), err);
        if (!schema)
            return NULL;
    }
    if (is_cdc_target(table))
        return cdc_with_history_columns(analysis, table, schema, err);
    return schema ? schema : type_struct(analysis->arena, NULL, 0);
}

/* A column that is listed with no type takes that of the flows. If none has a type, the list only
 * describes some of the flows' columns. */
static const Type *table_schema(const Analysis *analysis, const Dataset *table, Error *err) {
    const AstStatement *statement = table->statement;
    size_t count = statement->column_count, typed_count = 0;
    for (size_t i = 0; i < count; i++)
        typed_count += statement->columns[i].type != NULL;
    bool infers = count == 0 || typed_count < count;
    const Type *inferred = infers ? inferred_schema(analysis, table, err) : NULL;
    if (infers && !inferred)
        return NULL;
    Field *fields = ARENA_ARRAY(analysis->arena, Field, count);
    for (size_t i = 0; i < count; i++) {
        const AstColumn *column = &statement->columns[i];
        ptrdiff_t index = inferred ? type_find_field(inferred, column->name) : -1;
        if (!column->type && index < 0) {
            error_set(err, "UNRESOLVED_COLUMN", column->pos,
                      "column \"%s\" has no type, and no flow gives it", column->name);
            error_hint(err, "Columns match by name: give it a type, or select it with AS.");
            return NULL;
        }
        fields[i] = (Field){column->name,
                            column->type ? column->type : type_child(inferred, (size_t)index)};
    }
    const Type *declared = type_struct(analysis->arena, fields, count);
    const Field *repeated = repeated_field(analysis->arena, declared);
    if (!repeated)
        return typed_count ? declared : inferred;
    error_set(err, "COLUMN_ALREADY_EXISTS", statement->columns[repeated - declared->fields].pos,
              "column \"%s\" is declared twice", repeated->name);
    error_hint(err, "Remove one of them. Names ignore letter case.");
    return NULL;
}

/* Only a length that the table itself declares is enforced. */
static bool declares_length(const Dataset *table) {
    const AstStatement *statement = table->statement;
    for (size_t i = 0; i < statement->column_count; i++)
        if (statement->columns[i].type && type_limits_length(statement->columns[i].type))
            return true;
    return false;
}

static void enforce_lengths(const Analysis *analysis, const Dataset *table, const Expr **values) {
    ExprBuilder builder = analysis_builder(analysis);
    for (size_t i = 0; i < table->statement->column_count; i++) {
        const AstColumn *column = &table->statement->columns[i];
        if (column->type)
            values[i] = expr_within_length(&builder, values[i], column->type, column->name);
    }
}

static bool conform_flow(Analysis *analysis, Dataset *table, Flow *flow, TableDef *definition,
                         Error *err) {
    if (!flow_cdc(flow) && type_equal(flow->plan->schema, table->schema) &&
        !declares_length(table) && !table_computes_columns(table))
        return true;
    const Expr **values = columns_assigned(analysis, table, flow,
                                           flow_columns(analysis->arena, flow), table->schema, err);
    if (!values || !compute_columns(analysis, table, flow, definition, values, err))
        return false;
    enforce_lengths(analysis, table, values);
    if (flow_cdc(flow))
        return cdc_end_flow(analysis, table, flow, values, definition, err);
    flow->plan = plan_project(analysis->arena, flow->plan, table->schema, values);
    return true;
}

static void conform_flows(Analysis *analysis, Dataset *table, TableDef *definition) {
    Error err;
    if (is_cdc_target(table) && !cdc_choose_sequence(analysis, table, &err)) {
        analysis_report(analysis, table, &err);
        return;
    }
    for (size_t i = 0; i < table->flow_count; i++)
        if (!conform_flow(analysis, table, &table->flows[i], definition, &err))
            analysis_report(analysis, is_cdc_target(table) ? table : NULL, &err);
}

const Expr *bind_over_table(Analysis *analysis, Dataset *table, const AstExpr *expr) {
    Error err;
    const Expr *bound = bind_over_columns(analysis, table, expr, &err);
    if (!bound) {
        hint_at_empty_topic(table, &err);
        analysis_report(analysis, NULL, &err);
    }
    return bound;
}

static void add_expectation(Analysis *analysis, Dataset *table, TableDef *definition,
                            const AstExpectation *written) {
    static const ViolationAction actions[] = {[EXPECT_WARN] = VIOLATION_WARN,
                                              [EXPECT_DROP_ROW] = VIOLATION_DROP,
                                              [EXPECT_FAIL_UPDATE] = VIOLATION_FAIL};
    for (const AstExpectation *other = table->statement->expectations; other < written; other++)
        if (names_equal(other->name, written->name))
            analysis_fail(analysis, NULL, "DUPLICATE_CONSTRAINT_NAME", written->pos,
                          "Rename one: its counts are logged under its name.",
                          "there are two expectations named \"%s\"", written->name);
    const Expr *condition = bind_over_table(analysis, table, written->condition);
    if (!condition)
        return;
    if (condition->type->id == TYPE_VOID)
        condition = expr_null(analysis->arena, type_of(TYPE_BOOLEAN));
    if (condition->type->id != TYPE_BOOLEAN) {
        analysis_fail(analysis, NULL, "DATATYPE_MISMATCH", written->condition->pos,
                      "Write a condition, such as amount > 0 or id IS NOT NULL.",
                      "expectation \"%s\" is %s, not BOOLEAN", written->name,
                      type_sql(analysis->arena, condition->type));
        return;
    }
    ARENA_PUSH(analysis->arena, definition->expectations, definition->expectation_count,
               (Expectation){written->name, written->pos, condition, actions[written->action]});
}

/* NOT NULL is about what is stored, so a row that an expectation drops passes it. */
static const Expr *not_null_condition(const Analysis *analysis, const TableDef *definition,
                                      const AstColumn *column, Error *err) {
    ExprBuilder builder = analysis_builder(analysis);
    size_t index = (size_t)type_find_field(definition->schema, column->name);
    const Expr *value =
        expr_column(builder.arena, index, type_child(definition->schema, index), column->pos);
    const Expr *condition = expr_call(&builder, "isnotnull", &value, 1, column->pos, err);
    for (size_t i = 0; i < definition->expectation_count && condition; i++) {
        if (definition->expectations[i].action != VIOLATION_DROP)
            continue;
        const Expr *sides[] = {definition->expectations[i].condition,
                               expr_boolean(builder.arena, true)};
        const Expr *is_kept = expr_call(&builder, "<=>", sides, 2, column->pos, err);
        const Expr *either[] = {condition,
                                expr_call(&builder, "not", &is_kept, 1, column->pos, err)};
        condition = expr_call(&builder, "or", either, 2, column->pos, err);
    }
    return condition;
}

static bool is_in_primary_key(const AstStatement *statement, const AstColumn *column) {
    for (size_t i = 0; i < statement->primary_key.count; i++)
        if (names_equal(statement->primary_key.items[i]->names.items[0], column->name))
            return true;
    return false;
}

/* As in Lakeflow, AUTO CDC enforces NOT NULL only in a primary key: an event may be partial. */
static void add_expectations(Analysis *analysis, Dataset *table, TableDef *definition) {
    const AstStatement *statement = table->statement;
    for (size_t i = 0; i < statement->expectation_count; i++)
        add_expectation(analysis, table, definition, &statement->expectations[i]);
    for (size_t i = 0; i < statement->column_count; i++) {
        const AstColumn *column = &statement->columns[i];
        if (!column->not_null || (is_cdc_target(table) && !is_in_primary_key(statement, column)))
            continue;
        Error err;
        Expectation rule = {arena_printf(analysis->arena, "%s NOT NULL", column->name), column->pos,
                            not_null_condition(analysis, definition, column, &err), VIOLATION_FAIL};
        if (rule.condition)
            ARENA_PUSH(analysis->arena, definition->expectations, definition->expectation_count,
                       rule);
        else
            analysis_report(analysis, NULL, &err);
    }
}

static bool check_has_source(Analysis *analysis, Dataset *table) {
    if (table->flow_count || table->statement->column_count)
        return true;
    table->is_broken = true;
    if (!analysis->has_lost_flow)
        analysis_fail(analysis, table, "PIPELINE_DATASET_WITHOUT_FLOW", table->pos,
                      "Add AS and a query, or CREATE FLOW name AS INSERT INTO it BY NAME.",
                      "table \"%s\" has no query, no flow and no columns",
                      analysis_short_name(analysis, table->name));
    return false;
}

static void build_late_table(Analysis *analysis, Dataset *table) {
    TableDef *definition = ARENA_NEW(analysis->arena, TableDef);
    *definition = (TableDef){.name = table->name,
                             .pos = table->pos,
                             .schema = late_rows_schema(),
                             .reset_allowed = true,
                             .holds_late_rows = true};
    table->schema = definition->schema;
    table->table = definition;
}

static bool table_retracts(const Dataset *table) {
    bool retracts = is_materialized_view(table);
    for (size_t i = 0; i < table->flow_count; i++)
        retracts |= table->flows[i].plan->retracts;
    return retracts;
}

void build_table(Analysis *analysis, Dataset *table) {
    if (table->holds_late_rows) {
        build_late_table(analysis, table);
        return;
    }
    const AstStatement *statement = table->statement;
    if (!check_has_source(analysis, table))
        return;
    Error err;
    table->schema = table_schema(analysis, table, &err);
    if (!table->schema || !columns_check_typed(analysis, table, table->schema, &err)) {
        hint_at_empty_topic(table, &err);
        analysis_report(analysis, table, &err);
        return;
    }
    TableDef *definition = ARENA_NEW(analysis->arena, TableDef);
    *definition = (TableDef){.name = table->name,
                             .pos = table->pos,
                             .schema = table->schema,
                             .comment = statement->comment,
                             .properties = statement->properties,
                             .reset_allowed = table_allows_reset(analysis, table),
                             .is_private = statement->is_private,
                             .is_view = is_materialized_view(table)};
    apply_clustering(analysis, table, definition);
    apply_export(analysis, table, definition);
    conform_flows(analysis, table, definition);
    definition->retracts = table_retracts(table);
    add_expectations(analysis, table, definition);
    for (size_t i = 0; i < statement->primary_key.count; i++)
        bind_over_table(analysis, table, statement->primary_key.items[i]);
    table->table = definition;
}
