#include "processor/plan/bind/calls/routine_call.h"

#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/calls/named_arguments.h"
#include "processor/plan/bind/calls/routine_body.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/builtins/builtins.h"
#include "processor/plan/subquery/apply.h"

/* An argument that cannot fail, and is no larger than this, is copied to where the body reads it,
 * so that joins and filters see through the call. */
enum { COPIED_ARGUMENT_MAX_NODES = 8 };

const Routine *called_routine(const Binder *binder, const AstExpr *call) {
    Catalog *catalog = binder->catalog;
    if (call->kind != AST_CALL || call->spelling || !catalog || !catalog->routines ||
        builtin_exists(call->name))
        return NULL;
    return routines_find(catalog->routines(catalog), catalog->statement, call->name);
}

bool brings_subquery(const Binder *binder, const AstExpr *expr) {
    const Routine *routine = called_routine(binder, expr);
    bool found = expr->has_subquery || (routine && routine->has_subquery);
    for (size_t i = 0; i < expr->args.count && !found; i++)
        found = brings_subquery(binder, expr->args.items[i]);
    return found;
}

static bool check_call(Binder *binder, const AstExpr *call, const Routine *routine,
                       bool wants_rows) {
    if (routine->is_broken)
        return routine_report_fault(routine, call->pos, binder->err);
    if (wants_rows != (routine->function->query != NULL))
        return refuse_kind_of_function(binder, call, wants_rows);
    if (call->clauses.over)
        return error_set(binder->err, "UNSUPPORTED_SQL_UDF_USAGE", call->pos,
                         "\"%s\" is no aggregate or window function, so it takes no OVER",
                         call->name);
    AstExpr own = *call; /* its name may be one that is refused as a built-in function's */
    own.name = routine->function->is_temporary
                   ? arena_printf(binder->arena, "session.%s", routine->name)
                   : routine->name;
    return bind_check_plain_call(binder, &own);
}

static bool hint_usage(Binder *binder, const Routine *routine) {
    return add_usage_to_hint(binder, routine_usage(binder->arena, routine));
}

/* Leaves NULL where a default applies. */
static bool bind_given(const Scope *scope, const AstExpr *call, const Routine *routine,
                       const Expr **values) {
    Binder *binder = scope->binder;
    AstColumns parameters = routine->function->parameters;
    if (call_names_arguments(call)) {
        const AstExpr **written = arguments_in_order(binder, call, parameters);
        if (!written)
            return hint_usage(binder, routine);
        for (size_t i = 0; i < parameters.count; i++) {
            values[i] = written[i] ? bind_expr(scope, written[i]) : NULL;
            if (written[i] && !values[i])
                return false;
        }
        return true;
    }
    Exprs given = {0};
    if (!bind_arguments(scope, call, &given))
        return false;
    if (given.count > parameters.count ||
        (given.count < parameters.count && !parameters.items[given.count].default_value))
        return refuse_argument_count(binder, call, given.count) || hint_usage(binder, routine);
    for (size_t i = 0; i < given.count; i++)
        values[i] = given.items[i];
    return true;
}

/* One for each parameter, of its type. As in Spark, they are cast as by CAST. */
static const Expr **bind_values(const Scope *scope, const AstExpr *call, const Routine *routine) {
    Binder *binder = scope->binder;
    AstColumns parameters = routine->function->parameters;
    const Expr **values = ARENA_ARRAY(binder->arena, const Expr *, parameters.count + 1);
    if (!bind_given(scope, call, routine, values))
        return NULL;
    for (size_t i = 0; i < parameters.count; i++) {
        const AstColumn *parameter = &parameters.items[i];
        if (!values[i])
            values[i] = routine_bind_default(binder, routine, parameter);
        if (!values[i])
            return NULL;
        values[i] = routine_cast(binder, values[i], parameter->type);
        if (!values[i]) {
            error_prefix(binder->err, "for parameter \"%s\" of \"%s\": ", parameter->name,
                         call->name);
            hint_usage(binder, routine);
            return NULL;
        }
    }
    return values;
}

/* The definition is sound, so what fails in its body depends on the call. */
static void name_the_call(Binder *binder, const AstExpr *call) {
    if (!binder->catalog->inlined_depth && call->pos.file)
        error_prefix(binder->err, "in \"%s\", as called at %s:%u: ", call->name, call->pos.file,
                     call->pos.line);
}

static const Expr *bind_plain_value(const Scope *scope, const AstExpr *call, const Routine *routine,
                                    const Expr **values) {
    Binder *binder = scope->binder;
    size_t count = routine->function->parameters.count;
    const Variables *outer = scope->variables;
    size_t first = outer ? outer->first_index + outer->names->count : 0, next = first;
    const Expr **shared = ARENA_ARRAY(binder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        ExprFacts facts = expr_facts(values[i]);
        if (facts.is_cheap && !facts.is_volatile && facts.node_count <= COPIED_ARGUMENT_MAX_NODES)
            continue;
        shared[next - first] = values[i];
        values[i] = expr_variable(binder->arena, next++, values[i]->type, values[i]->pos);
    }
    Input input = routine_parameters(binder->arena, routine, values);
    const Expr *body = routine_bind_value(binder, routine, &input, next);
    if (!body)
        name_the_call(binder, call);
    return body && next > first ? expr_let(&binder->builder, first, shared, next - first, body)
                                : body;
}

static bool append_column(Binder *binder, Plan **plan, const char *name, const Expr **value) {
    size_t index = (*plan)->schema->field_count;
    *plan = binder_check_plan(binder, plan_with_columns(binder->arena, *plan, &name, value, 1),
                              (*value)->pos);
    *value = expr_column(binder->arena, index, (*value)->type, (*value)->pos);
    return *plan != NULL;
}

/* Its subqueries are joined to the caller's rows, of which the arguments become columns. */
static const Expr *bind_joined_value(const Scope *scope, const AstExpr *call,
                                     const Routine *routine, const Expr **values) {
    Binder *binder = scope->binder;
    Input *rows = scope->input;
    AstColumns parameters = routine->function->parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        ExprFacts facts = expr_facts(values[i]);
        if (facts.first_variable != SIZE_MAX) {
            error_set(binder->err, "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_SQL_UDF", call->pos,
                      "\"%s\" has a subquery, so it cannot take a lambda's parameter", call->name);
            return NULL;
        }
        bool needs_column = rows->pair ? expr_is_random(values[i])
                                       : values[i]->kind == EXPR_CALL && !expr_is_path(values[i]);
        if (needs_column &&
            !append_column(binder, &rows->plan, parameters.items[i].name, &values[i]))
            return NULL;
    }
    Input input = routine_parameters(binder->arena, routine, values);
    input.plan = rows->plan;
    input.pair = rows->pair;
    const Expr *body = routine_bind_value(binder, routine, &input, 0);
    if (body)
        rows->plan = input.plan;
    else
        name_the_call(binder, call);
    return body;
}

const Expr *bind_routine_value(const Scope *scope, const AstExpr *call, const Routine *routine) {
    Binder *binder = scope->binder;
    if (!check_call(binder, call, routine, false) || (routine->has_subquery && scope->is_probe))
        return NULL;
    if (routine->has_subquery && !scope->input->plan) {
        binder_refuse(binder, call->pos,
                      arena_printf(binder->arena, "\"%s\" has a subquery, and one in this place",
                                   call->name));
        return NULL;
    }
    Scope plain = *scope;
    plain.is_negated = false;
    const Expr **values = bind_values(&plain, call, routine);
    if (!values)
        return NULL;
    const Expr *value = (routine->has_subquery ? bind_joined_value
                                               : bind_plain_value)(scope, call, routine, values);
    return value && expr_check_limits(value, call->pos, binder->err) ? value : NULL;
}

/* The rows of a lateral join, without the columns of the arguments that come first. */
static Plan *without_arguments(Binder *binder, Plan *joined, const Type *schema, SourcePos pos) {
    size_t first = joined->schema->field_count - schema->field_count;
    const Expr **columns = ARENA_ARRAY(binder->arena, const Expr *, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++)
        columns[i] = expr_column(binder->arena, first + i, type_child(schema, i), pos);
    return binder_check_plan(binder, plan_project(binder->arena, joined, schema, columns), pos);
}

/* The arguments are one row. Those that come of chance or of a subquery are its columns, and the
 * body is then a lateral subquery of that row. */
Plan *bind_routine_rows(Binder *binder, const AstExpr *call, const Routine *routine) {
    Input row = {.plan = plan_one_row(binder->arena)};
    const Expr **values =
        check_call(binder, call, routine, true)
            ? bind_values(&(Scope){.binder = binder, .input = &row}, call, routine)
            : NULL;
    if (!values)
        return NULL;
    AstColumns parameters = routine->function->parameters;
    for (size_t i = 0; i < parameters.count; i++)
        if (expr_is_random(values[i]) &&
            !append_column(binder, &row.plan, parameters.items[i].name, &values[i]))
            return NULL;
    Input input = routine_parameters(binder->arena, routine, values);
    Correlation correlation;
    Plan *rows = routine_bind_rows(binder, routine, &input, &correlation);
    if (!rows)
        name_the_call(binder, call);
    if (!rows || !correlation.slot_count)
        return rows;
    correlation.pos = call->pos;
    correlation.outer = row.plan;
    return apply_lateral(&correlation, JOIN_TYPE_INNER, rows, NULL)
               ? without_arguments(binder, correlation.outer, rows->schema, call->pos)
               : NULL;
}
