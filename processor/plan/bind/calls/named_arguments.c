#include "processor/plan/bind/calls/named_arguments.h"

#include "core/suggest.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/builtins/builtins.h"
#include "processor/plan/builtins/named_parameters.h"
#include "processor/sql/parser.h"

bool call_names_arguments(const AstExpr *call) {
    for (size_t i = 0; i < call->args.count; i++)
        if (call->args.items[i]->kind == AST_NAMED_ARGUMENT)
            return true;
    return false;
}

/* SIZE_MAX after an error. */
static size_t find_parameter(Binder *binder, const AstExpr *call, const AstExpr *arg,
                             AstColumns parameters) {
    Suggestion suggestion = {.wanted = arg->name};
    const char *names = "";
    for (size_t i = 0; i < parameters.count; i++)
        if (names_equal(parameters.items[i].name, arg->name))
            return i;
    for (size_t i = 0; i < parameters.count; i++) {
        suggestion_offer(&suggestion, parameters.items[i].name);
        names =
            arena_printf(binder->arena, "%s%s%s", names, i ? ", " : "", parameters.items[i].name);
    }
    error_set(binder->err, "UNRECOGNIZED_PARAMETER_NAME", arg->pos,
              "\"%s\" has no parameter named \"%s\"", call->name, arg->name);
    if (suggestion.best)
        error_hint(binder->err, "Did you mean \"%s\"?", suggestion.best);
    else if (parameters.count)
        error_hint(binder->err, "The parameters are: %s.", names);
    return SIZE_MAX;
}

static bool place_argument(Binder *binder, const AstExpr *call, size_t index,
                           size_t positional_count, AstColumns parameters, const AstExpr **placed) {
    const AstExpr *arg = call->args.items[index];
    if (index >= positional_count && arg->kind != AST_NAMED_ARGUMENT) {
        error_set(binder->err, "UNEXPECTED_POSITIONAL_ARGUMENT", arg->pos,
                  "this argument of \"%s\" has no name, but follows one that has", call->name);
        return error_hint(binder->err, "Put the arguments with names last.");
    }
    size_t place = index < positional_count ? index : find_parameter(binder, call, arg, parameters);
    if (place == SIZE_MAX)
        return false;
    if (place >= parameters.count)
        return refuse_argument_count(binder, call, call->args.count);
    if (placed[place])
        return error_set(
            binder->err,
            place < positional_count
                ? "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED"
                : "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE",
            arg->pos, "parameter \"%s\" of \"%s\" is given twice", arg->name, call->name);
    placed[place] = index < positional_count ? arg : arg->args.items[0];
    return true;
}

const AstExpr **arguments_in_order(Binder *binder, const AstExpr *call, AstColumns parameters) {
    const AstExpr **placed = ARENA_ARRAY(binder->arena, const AstExpr *, parameters.count + 1);
    size_t positional_count = 0;
    while (positional_count < call->args.count &&
           call->args.items[positional_count]->kind != AST_NAMED_ARGUMENT)
        positional_count++;
    for (size_t i = 0; i < call->args.count; i++)
        if (!place_argument(binder, call, i, positional_count, parameters, placed))
            return NULL;
    for (size_t i = 0; i < parameters.count; i++) {
        if (!placed[i] && !parameters.items[i].default_value) {
            error_set(binder->err, "REQUIRED_PARAMETER_NOT_FOUND", call->pos,
                      "\"%s\" needs a value for \"%s\"", call->name, parameters.items[i].name);
            return NULL;
        }
    }
    return placed;
}

static AstColumns builtin_parameters(Binder *binder, const AstExpr *call) {
    AstColumns parameters = {0};
    for (const NamedParameter *named = named_parameters_of(call->name); named && named->name;
         named++) {
        AstColumn parameter = {.name = named->name};
        if (named->fallback)
            parameter.default_value =
                sql_parse_expr(binder->arena, &(SqlSource){.text = named->fallback}, binder->err);
        ARENA_PUSH(binder->arena, parameters.items, parameters.count, parameter);
    }
    return parameters;
}

const AstExpr *builtin_call_by_position(Binder *binder, const AstExpr *call) {
    if (!call_names_arguments(call))
        return call;
    if (!builtin_exists(call->name)) {
        refuse_unknown_function(binder, call);
        return NULL;
    }
    AstColumns parameters = builtin_parameters(binder, call);
    if (!parameters.count) {
        error_set(binder->err, "NAMED_PARAMETERS_NOT_SUPPORTED", call->pos,
                  "\"%s\" takes no argument by name", call->name);
        error_hint(binder->err, "Give the arguments by position.");
        return NULL;
    }
    const AstExpr **args = arguments_in_order(binder, call, parameters);
    if (!args)
        return NULL;
    for (size_t i = 0; i < parameters.count; i++)
        if (!args[i])
            args[i] = parameters.items[i].default_value;
    AstExpr *copy = ARENA_NEW(binder->arena, AstExpr);
    *copy = *call;
    copy->args = (AstExprs){args, parameters.count};
    return copy;
}
