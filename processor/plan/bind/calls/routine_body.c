#include "processor/plan/bind/calls/routine_body.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/grouping/time_window.h"
#include "processor/plan/bind/over/window_call.h"
#include "processor/plan/bind/query.h"
#include "processor/plan/bind/subquery.h"

/* What the caller's names stand for, set aside while a body is bound. */
typedef struct {
    NamedQuery *named_queries;
    EnclosingInput *enclosing;
    const AstStatement *statement;
    size_t inlined_depth;
} Caller;

static Caller enter(Binder *binder, const Routine *routine) {
    Catalog *catalog = binder->catalog;
    Caller caller = {binder->named_queries, binder->enclosing, catalog->statement,
                     catalog->inlined_depth};
    binder->named_queries = NULL;
    binder->enclosing = NULL;
    catalog->statement = routine->statement;
    catalog->inlined_depth += routine->own_depth;
    return caller;
}

static void leave(Binder *binder, Caller caller) {
    binder->named_queries = caller.named_queries;
    binder->enclosing = caller.enclosing;
    binder->catalog->statement = caller.statement;
    binder->catalog->inlined_depth = caller.inlined_depth;
}

const Expr *routine_cast(Binder *binder, const Expr *value, const Type *type) {
    value = expr_cast(&binder->builder, value, type, binder->err);
    if (!value)
        return NULL;
    Expr *plain = ARENA_NEW(binder->arena, Expr);
    *plain = *value;
    plain->is_literal = false;
    if (plain->type->length_rule != LENGTH_ANY)
        plain->type = type;
    return plain;
}

Input routine_parameters(Arena *arena, const Routine *routine, const Expr *const *values) {
    AstColumns parameters = routine->function->parameters;
    Input input = {.columns = ARENA_ARRAY(arena, InputColumn, parameters.count),
                   .column_count = parameters.count};
    Qualifier qualifier = qualifier_of_alias(arena, routine_short_name(routine));
    for (size_t i = 0; i < parameters.count; i++)
        input.columns[i] =
            (InputColumn){qualifier, parameters.items[i].name, values[i]->type, .value = values[i]};
    return input;
}

const Expr *routine_bind_default(Binder *binder, const Routine *routine,
                                 const AstColumn *parameter) {
    Caller caller = enter(binder, routine);
    const Expr *value =
        bind_expr(&(Scope){.binder = binder, .input = &(Input){0}}, parameter->default_value);
    leave(binder, caller);
    return value;
}

static bool check_one_row(Binder *binder, const AstExpr *expr) {
    if (expr->kind == AST_CALL && (aggregate_exists(expr->name) || generator_exists(expr->name) ||
                                   is_window_call(expr) || is_time_window_call(expr))) {
        error_set(binder->err, "USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS", expr->pos,
                  "a function works on one row, so it cannot call \"%s\" here", expr->name);
        return error_hint(binder->err, "Use it in a subquery, or on the function's result.");
    }
    for (size_t i = 0; i < expr->args.count; i++)
        if (!check_one_row(binder, expr->args.items[i]))
            return false;
    return true;
}

static bool name_result(Binder *binder, const Routine *routine) {
    return error_prefix(binder->err, "for the result of \"%s\": ", routine_short_name(routine));
}

const Expr *routine_bind_value(Binder *binder, const Routine *routine, Input *parameters,
                               size_t first_variable) {
    const AstFunction *function = routine->function;
    if (!check_one_row(binder, function->value))
        return NULL;
    Variables none = {.names = &(AstNames){0}, .first_index = first_variable};
    Caller caller = enter(binder, routine);
    const Expr *value = bind_expr(
        &(Scope){.binder = binder, .input = parameters, .variables = &none}, function->value);
    leave(binder, caller);
    if (!value)
        return NULL;
    value = routine_cast(binder, value, function->result ? function->result : value->type);
    if (!value)
        name_result(binder, routine);
    return value;
}

static bool check_own_names(Binder *binder, const Routine *routine, const Type *schema) {
    const AstQuery *query = routine->function->query;
    while (query->input_count)
        query = query->inputs[0];
    for (size_t i = 0; i < query->select.items.count; i++) {
        const AstExpr *item = query->select.items.items[i];
        if (item->kind == AST_LITERAL || (item->kind == AST_CALL && !generator_exists(item->name) &&
                                          !is_time_window_call(item))) {
            error_set(binder->err, "USER_DEFINED_FUNCTIONS.SQL_TABLE_UDF_MISSING_COLUMN_NAMES",
                      item->pos, "this column of \"%s\" has no name", routine_short_name(routine));
            return error_hint(binder->err,
                              "Name it with AS, or list the columns after RETURNS TABLE.");
        }
    }
    if (!binder_spend(binder, schema->field_count * schema->field_count / 1024, query->pos))
        return false;
    for (size_t i = 0; i < schema->field_count; i++)
        if (type_find_field(schema, schema->fields[i].name) != (ptrdiff_t)i)
            return error_set(binder->err, "DUPLICATE_ROUTINE_RETURNS_COLUMNS", query->pos,
                             "the function has two columns named \"%s\"", schema->fields[i].name);
    return true;
}

static Plan *with_declared_columns(Binder *binder, const Routine *routine, Plan *rows) {
    AstColumns columns = routine->function->columns;
    SourcePos pos = routine->function->query->pos;
    if (!columns.count)
        return check_own_names(binder, routine, rows->schema) ? rows : NULL;
    if (columns.count != rows->schema->field_count) {
        error_set(binder->err, "USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH", pos,
                  "\"%s\" lists %zu column%s, but its query gives %zu", routine_short_name(routine),
                  columns.count, columns.count == 1 ? "" : "s", rows->schema->field_count);
        return NULL;
    }
    Field *fields = ARENA_ARRAY(binder->arena, Field, columns.count);
    const Expr **values = ARENA_ARRAY(binder->arena, const Expr *, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        const AstColumn *column = &columns.items[i];
        values[i] = routine_cast(
            binder, expr_column(binder->arena, i, type_child(rows->schema, i), column->pos),
            column->type);
        if (!values[i]) {
            name_result(binder, routine);
            return NULL;
        }
        fields[i] = (Field){column->name, values[i]->type};
    }
    const Type *schema = type_struct(binder->arena, fields, columns.count);
    return binder_check_plan(binder, plan_project(binder->arena, rows, schema, values), pos);
}

Plan *routine_bind_rows(Binder *binder, const Routine *routine, Input *parameters,
                        Correlation *correlation) {
    const AstQuery *query = routine->function->query;
    Caller caller = enter(binder, routine);
    EnclosingInput enclosing;
    enclosing_enter(binder, &enclosing, parameters, query->pos);
    Plan *rows = bind_subquery(binder, query);
    leave(binder, caller);
    *correlation = enclosing.correlation;
    return rows ? with_declared_columns(binder, routine, rows) : NULL;
}

static bool check_defaults(Binder *binder, const Routine *routine) {
    AstColumns parameters = routine->function->parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        const AstColumn *parameter = &parameters.items[i];
        const Expr *value =
            parameter->default_value ? routine_bind_default(binder, routine, parameter) : NULL;
        if (parameter->default_value && !(value && routine_cast(binder, value, parameter->type)))
            return false;
    }
    return true;
}

const Type *routine_bind_definition(Binder *binder, const Routine *routine) {
    const AstFunction *function = routine->function;
    SourcePos pos = routine->statement->name.pos;
    if (routine->is_broken) {
        routine_report_fault(routine, pos, binder->err);
        return NULL;
    }
    if (function->reads_no_data && routine->reads_tables) {
        error_set(binder->err, "INVALID_SQL_FUNCTION_DATA_ACCESS", pos,
                  "\"%s\" reads a table, which CONTAINS SQL rules out",
                  routine_short_name(routine));
        error_hint(binder->err, "Write READS SQL DATA.");
        return NULL;
    }
    if (!check_defaults(binder, routine))
        return NULL;
    /* Values of a row around the body, which is never joined to it. */
    Correlation unknown = {&binder->builder, .id = binder->subquery_count++};
    const Expr **values = ARENA_ARRAY(binder->arena, const Expr *, function->parameters.count);
    for (size_t i = 0; i < function->parameters.count; i++)
        values[i] = correlation_read(
            &unknown, expr_column(binder->arena, i, function->parameters.items[i].type, pos));
    Input parameters = routine_parameters(binder->arena, routine, values);
    if (function->query) {
        const Plan *rows = routine_bind_rows(binder, routine, &parameters, &unknown);
        return rows ? rows->schema : NULL;
    }
    parameters.plan = plan_one_row(binder->arena);
    const Expr *value = routine_bind_value(binder, routine, &parameters, 0);
    return value ? value->type : NULL;
}
