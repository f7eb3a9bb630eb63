#include "processor/plan/bind/expression.h"

#include "core/time_text.h"
#include "processor/functions/cast/cast.h"
#include "processor/functions/cast/string_length.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/calls/function_kinds.h"
#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/calls/input_file.h"
#include "processor/plan/bind/calls/named_arguments.h"
#include "processor/plan/bind/calls/routine_call.h"
#include "processor/plan/bind/calls/seeds.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/grouping/grouped.h"
#include "processor/plan/bind/grouping/time_window.h"
#include "processor/plan/bind/output_name.h"
#include "processor/plan/bind/over/window_call.h"
#include "processor/plan/bind/star.h"
#include "processor/plan/bind/subquery.h"

static const Expr *bind_literal(Binder *binder, const AstExpr *expr) {
    const AstLiteral *literal = &expr->literal;
    Vector *value = vector_new(binder->arena, expr->type, 1);
    value->nulls[0] = literal->is_null;
    switch (type_layout(expr->type)) {
    case LAYOUT_BOOL:
        value->bools[0] = literal->i64 != 0;
        break;
    case LAYOUT_I64:
        value->i64[0] = literal->i64;
        break;
    case LAYOUT_F64:
        value->f64[0] = literal->f64;
        break;
    case LAYOUT_I128:
        value->i128[0] = literal->i128;
        break;
    case LAYOUT_INTERVAL:
        value->intervals[0] = literal->interval;
        break;
    default:
        value->bytes[0] = literal->bytes;
    }
    if (literal->is_text && !timestamp_parse(literal->bytes, binder->builder.zone, value->i64)) {
        error_set(binder->err, "INVALID_TYPED_LITERAL", expr->pos,
                  "the timestamp is out of range in the session's time zone");
        return NULL;
    }
    Expr *constant = ARENA_NEW(binder->arena, Expr);
    *constant = (Expr){.kind = EXPR_CONSTANT,
                       .type = expr->type,
                       .pos = expr->pos,
                       .value = value,
                       .is_literal = true};
    return constant;
}

static const Expr *bind_name(const Scope *scope, const AstExpr *expr) {
    const char *function =
        expr->names.count == 1 ? function_without_parentheses(expr->names.items[0]) : NULL;
    if (function && !scope_has_name(scope, function))
        return bind_expr(scope, &(AstExpr){.kind = AST_CALL, .pos = expr->pos, .name = function});
    return scope_resolve(scope, &expr->names, expr->pos);
}

static const Expr *bind_cast(const Scope *scope, const AstExpr *expr) {
    Binder *binder = scope->binder;
    const Expr *value = bind_expr(scope, expr->args.items[0]);
    if (!value)
        return NULL;
    return expr->kind == AST_CAST ? expr_cast(&binder->builder, value, expr->type, binder->err)
                                  : expr_try_cast(&binder->builder, value, expr->type, binder->err);
}

typedef struct {
    LambdaBinder base; /* must be first */
    Scope scope;
    const AstExpr *lambda;
    size_t first_index;
} PendingLambda;

static const Expr *bind_lambda_body(LambdaBinder *base, const Type *const *parameters, Error *err) {
    const PendingLambda *pending = (const PendingLambda *)base;
    Variables variables = {pending->scope.variables, &pending->lambda->names, parameters,
                           pending->first_index};
    Scope scope = pending->scope;
    scope.variables = &variables;
    const Expr *body = bind_expr(&scope, pending->lambda->args.items[0]);
    if (!body && err != scope.binder->err)
        *err = *scope.binder->err;
    return body;
}

static const Expr *bind_lambda(const Scope *scope, const AstExpr *expr) {
    Binder *binder = scope->binder;
    const AstNames *names = &expr->names;
    for (size_t i = 1; i < names->count; i++) {
        if (!binder_spend(binder, i, expr->pos))
            return NULL;
        for (size_t j = 0; j < i; j++) {
            if (names_equal(names->items[i], names->items[j])) {
                error_set(binder->err, "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                          expr->pos, "the lambda has two parameters named \"%s\"", names->items[i]);
                return NULL;
            }
        }
    }
    const Variables *outer = scope->variables;
    PendingLambda *pending = ARENA_NEW(binder->arena, PendingLambda);
    *pending = (PendingLambda){{.bind = bind_lambda_body},
                               *scope,
                               expr,
                               outer ? outer->first_index + outer->names->count : 0};
    Expr *lambda = ARENA_NEW(binder->arena, Expr);
    *lambda = (Expr){.kind = EXPR_LAMBDA,
                     .type = type_of(TYPE_VOID),
                     .pos = expr->pos,
                     .index = pending->first_index,
                     .parameter_count = names->count,
                     .binder = &pending->base};
    return lambda;
}

/* The arguments, each with the name that a struct's field would take from it, or with none. */
static bool bind_named_arguments(const Scope *scope, const AstExpr *call, bool takes_lambdas,
                                 NamedValues *args) {
    call = builtin_call_by_position(scope->binder, call);
    if (!call)
        return false;
    bool takes_aliases = strcmp(call->name, "struct") == 0;
    for (size_t i = 0; i < call->args.count; i++) {
        const AstExpr *arg = call->args.items[i];
        if (arg->kind == AST_STAR) {
            if (!bind_star(scope, arg, args))
                return false;
            continue;
        }
        NamedValue bound = {.name = field_name_of(arg)};
        if (arg->kind == AST_LAMBDA && takes_lambdas)
            bound.value = bind_lambda(scope, arg);
        else if (arg->kind == AST_ALIAS && takes_aliases && arg->names.count == 1)
            bound.value = bind_expr(scope, arg->args.items[0]);
        else
            bound.value = bind_expr(scope, arg);
        if (!bound.value)
            return false;
        ARENA_PUSH(scope->binder->arena, args->items, args->count, bound);
    }
    return true;
}

static Exprs values_of(Arena *arena, NamedValues named) {
    Exprs values = {ARENA_ARRAY(arena, const Expr *, named.count), named.count};
    for (size_t i = 0; i < named.count; i++)
        values.items[i] = named.items[i].value;
    return values;
}

bool bind_arguments(const Scope *scope, const AstExpr *call, Exprs *args) {
    NamedValues named = {0};
    if (!bind_named_arguments(scope, call, false, &named))
        return false;
    *args = values_of(scope->binder->arena, named);
    return true;
}

const Expr *bind_struct_of(Binder *binder, NamedValues fields, SourcePos pos) {
    Arena *arena = binder->arena;
    const Expr **args = ARENA_ARRAY(arena, const Expr *, 2 * fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        const char *name = fields.items[i].name;
        args[2 * i] = expr_string(arena, name ? name : arena_printf(arena, "col%zu", i + 1));
        args[2 * i + 1] = fields.items[i].value;
    }
    return binder_call(binder, "named_struct", args, 2 * fields.count, pos);
}

/* Its fields take the names of the columns that are zipped, which a function cannot see. */
static const Expr *name_zipped_fields(Binder *binder, const Expr *zipped, NamedValues args) {
    Field *fields = ARENA_ARRAY(binder->arena, Field, args.count);
    for (size_t i = 0; i < args.count; i++) {
        fields[i] = type_child(zipped->type, 0)->fields[i];
        if (args.items[i].name)
            fields[i].name = args.items[i].name;
    }
    const Type *type = type_array(binder->arena, type_struct(binder->arena, fields, args.count));
    return expr_cast(&binder->builder, zipped, type, binder->err);
}

static const char *constant_text(Binder *binder, const Expr *expr) {
    if (expr->kind != EXPR_CONSTANT || expr->type->id != TYPE_STRING || expr->value->nulls[0])
        return NULL;
    return arena_string(binder->arena, expr->value->bytes[0]);
}

static const Expr *bind_subscript(Binder *binder, Exprs args, SourcePos pos) {
    const Type *type = args.items[0]->type;
    const char *name = constant_text(binder, args.items[1]);
    bool has_fields = (type->id == TYPE_ARRAY ? type_child(type, 0) : type)->id == TYPE_STRUCT;
    if (name && has_fields)
        return bind_field(binder, args.items[0], name, pos);
    if (type->id != TYPE_STRUCT)
        return binder_call(binder, "[]", args.items, args.count, pos);
    error_set(binder->err, "INVALID_EXTRACT_FIELD_TYPE", pos,
              "the subscript of a struct must be a constant string");
    return NULL;
}

static const Expr *bind_secret(Binder *binder, const AstExpr *call, Exprs args) {
    const char *scope = args.count == 2 ? constant_text(binder, args.items[0]) : NULL;
    const char *key = scope ? constant_text(binder, args.items[1]) : NULL;
    if (!key) {
        error_set(binder->err,
                  args.count == 2 ? "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT"
                                  : "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                  call->pos, "\"%s\" takes two constant strings", call->name);
        error_hint(binder->err, "Usage: %s(scope, key)", call->name);
        return NULL;
    }
    const char *setting = arena_printf(binder->arena, "%s.%s", scope, key);
    const Option *secret = options_find(&binder->settings->secrets, setting);
    if (secret)
        return expr_string(binder->arena, secret->value);
    if (strcmp(call->name, "try_secret") == 0)
        return expr_null(binder->arena, type_of(TYPE_STRING));
    error_set(binder->err, "INVALID_SECRET_LOOKUP", call->pos,
              "there is no secret \"%s\" in scope \"%s\"", key, scope);
    error_hint(binder->err, "Set secrets.%s in pipeline.properties, for example to ${env:NAME}.",
               setting);
    return NULL;
}

static const Expr *bind_setting(Binder *binder, const AstExpr *call, const char *value) {
    if (call->args.count == 0)
        return expr_string(binder->arena, value);
    error_set(binder->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", call->pos,
              "\"%s\" takes no arguments", call->name);
    return NULL;
}

bool bind_check_plain_call(Binder *binder, const AstExpr *call) {
    const AstCallClauses *clauses = &call->clauses;
    if (!clauses->over && (aggregate_exists(call->name) || is_grouping_call(call)))
        return refuse_misplaced_aggregate(binder, call);
    const char *kind =
        clauses->over ? "the window function" : function_unsupported_kind(call->name);
    if (kind)
        return binder_refuse(binder, call->pos,
                             arena_printf(binder->arena, "%s \"%s\"", kind, call->name));
    const char *clause = NULL;
    if (clauses->distinct)
        clause = "DISTINCT";
    else if (clauses->filter)
        clause = "FILTER";
    else if (clauses->ignore_nulls)
        clause = "IGNORE NULLS";
    else if (clauses->within_group.count)
        clause = "WITHIN GROUP";
    return !clause || error_set(binder->err, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                                call->pos, "\"%s\" does not take %s", call->name, clause);
}

static const Expr *bind_call(const Scope *scope, const AstExpr *call) {
    Binder *binder = scope->binder;
    const char *name = call->name;
    const Routine *routine = called_routine(binder, call);
    if (routine)
        return bind_routine_value(scope, call, routine);
    if (generator_exists(name)) {
        error_set(binder->err, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", call->pos,
                  "\"%s\" gives rows, so it cannot stand where one value is needed", name);
        error_hint(binder->err,
                   "Make it an item of the select list by itself, or use LATERAL VIEW.");
        return NULL;
    }
    if (is_window_call(call))
        return bind_window_call(scope, call);
    if (is_time_window_call(call))
        return bind_time_window(scope, call);
    if (is_input_file_function(name))
        return bind_input_file_call(scope, call);
    bool is_struct = strcmp(name, "struct") == 0;
    NamedValues named = {0};
    Scope inner = *scope;
    inner.is_negated = call->has_subquery && negates_operands(scope, call);
    if (!bind_check_plain_call(binder, call) || !check_seed_allowed(scope, call) ||
        !bind_named_arguments(&inner, call, !is_struct && !call->spelling, &named))
        return NULL;
    if (is_struct)
        return bind_struct_of(binder, named, call->pos);

    Exprs args = values_of(binder->arena, named);
    if (strcmp(name, "[]") == 0 && args.count == 2 && call->spelling)
        return bind_subscript(binder, args, call->pos);
    if (strcmp(name, "secret") == 0 || strcmp(name, "try_secret") == 0)
        return bind_secret(binder, call, args);
    if (strcmp(name, "current_catalog") == 0)
        return bind_setting(binder, call, binder->settings->catalog);
    if (strcmp(name, "current_schema") == 0 || strcmp(name, "current_database") == 0)
        return bind_setting(binder, call, binder->settings->schema);
    if (!ignore_char_padding(&binder->builder, name, args.items, args.count, binder->err))
        return NULL;
    const Expr *result = binder_call(binder, name, args.items, args.count, call->pos);
    if (result && strcmp(name, "arrays_zip") == 0)
        return name_zipped_fields(binder, result, named);
    return result;
}

static void refuse_misplaced(Binder *binder, const AstExpr *expr) {
    switch (expr->kind) {
    case AST_STAR:
        error_set(binder->err, "INVALID_USAGE_OF_STAR_OR_REGEX", expr->pos,
                  "* can stand only in a select list or among a function's arguments");
        break;
    case AST_LAMBDA:
        error_set(binder->err, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", expr->pos,
                  "a lambda can only be an argument of a function such as transform or filter");
        break;
    case AST_ALIAS:
        error_set(binder->err, "MULTI_ALIAS_WITHOUT_GENERATOR", expr->pos,
                  "this value cannot take %s",
                  expr->names.count > 1 ? "several names" : "a name here");
        break;
    case AST_NAMED_ARGUMENT:
        binder_refuse(binder, expr->pos, "an argument given by name to this function");
        error_hint(binder->err, "Give the arguments by position.");
        break;
    default:
        binder_refuse(binder, expr->pos, "a TABLE argument to this function");
    }
}

const Expr *bind_expr(const Scope *scope, const AstExpr *expr) {
    if (!binder_spend(scope->binder, 1, expr->pos) || (scope->is_probe && expr->query))
        return NULL;
    const Expr *of_groups = NULL;
    if (scope->input->grouped && bind_grouped(scope, expr, &of_groups))
        return of_groups;
    switch (expr->kind) {
    case AST_LITERAL:
        return bind_literal(scope->binder, expr);
    case AST_NAME:
        return bind_name(scope, expr);
    case AST_FIELD: {
        const Expr *value = bind_expr(scope, expr->args.items[0]);
        return value ? bind_field(scope->binder, value, expr->name, expr->pos) : NULL;
    }
    case AST_CALL: {
        const Expr *value = bind_call(scope, expr);
        if (!value && !scope->is_probe)
            explain_failed_call(scope->binder, expr);
        return value;
    }
    case AST_CAST:
    case AST_TRY_CAST:
        return bind_cast(scope, expr);
    case AST_SUBQUERY:
    case AST_EXISTS:
    case AST_IN_SUBQUERY:
        return bind_subquery_expr(scope, expr);
    default:
        refuse_misplaced(scope->binder, expr);
        return NULL;
    }
}

const Expr *bind_condition(const Scope *scope, const AstExpr *expr, const char *clause) {
    Binder *binder = scope->binder;
    const Expr *condition = bind_expr(scope, expr);
    if (!condition || condition->type->id == TYPE_BOOLEAN)
        return condition;

    error_set(binder->err, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", expr->pos,
              "the condition of %s must be BOOLEAN, but is %s", clause,
              type_sql(binder->arena, condition->type));
    error_hint(binder->err, "Compare it with a value, or test it with IS NOT NULL.");
    return NULL;
}

const Vector *bind_constant(Binder *binder, const AstExpr *expr, const char *what) {
    const Expr *value = bind_expr(&(Scope){.binder = binder, .input = &(Input){0}}, expr);
    return value ? expr_evaluate(&binder->builder, value, what, binder->err) : NULL;
}
