#include "processor/plan/bind/over/counter_diff.h"

#include "processor/functions/numeric/counter.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/calls/named_arguments.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/over/window_call.h"

/* The value in the last row before this one that has a counter. */
static const Expr *bind_earlier(const Scope *scope, const WindowSpec *spec, const Expr *value,
                                const Expr *counter, SourcePos pos) {
    Binder *binder = scope->binder;
    AggregateSyntax last = {"last", pos, &value, 1,
                            .filter = binder_call(binder, "isnotnull", &counter, 1, pos)};
    WindowCall call = {WINDOW_AGGREGATE, pos, value->type, .start = {.kind = EDGE_UNBOUNDED},
                       .end = {EDGE_ROWS, .rows = -1}};
    if (!last.filter || !aggregate_bind(&binder->builder, &last, &call.aggregate, binder->err))
        return NULL;
    size_t column = 0;
    Plan *plan = plan_over(binder->arena, scope->input->plan, spec, &call, &column);
    if (!binder_check_plan(binder, plan, pos))
        return NULL;
    scope->input->plan = plan;
    scope->windows->call_count++;
    return expr_column(binder->arena, column, value->type, pos);
}

bool is_counter_diff(const AstExpr *call) {
    return strcmp(call->name, "counter_diff") == 0;
}

static bool check_syntax(Binder *binder, const AstExpr *call, const AstWindow *window) {
    if (call->args.count < 1 || call->args.count > 2)
        return refuse_argument_count(binder, call, call->args.count);
    if (!window->order_by.count || window->frame != FRAME_DEFAULT) {
        error_set(binder->err,
                  window->order_by.count ? "WINDOW_FUNCTION_AND_FRAME_MISMATCH"
                                         : "WINDOW_FUNCTION_FRAME_NOT_ORDERED",
                  window->pos, "\"counter_diff\" needs a window with ORDER BY, and with no frame");
        return error_hint(binder->err, "Write OVER (PARTITION BY ... ORDER BY ...).");
    }
    AstExpr plain = *call;
    plain.clauses.over = NULL;
    return bind_check_plain_call(binder, &plain);
}

const Expr *bind_counter_diff(const Scope *scope, const AstExpr *call, const AstWindow *window,
                              const WindowSpec *spec) {
    Binder *binder = scope->binder;
    SourcePos pos = call->pos;
    Exprs args = {0};
    call = builtin_call_by_position(binder, call);
    if (!call || !check_syntax(binder, call, window) || !bind_arguments(scope, call, &args))
        return NULL;
    if (!args.count || args.count != call->args.count) {
        binder_refuse(binder, pos, "* in this function");
        return NULL;
    }
    const Expr *inputs[COUNTER_LAST_START + 1] = {0};
    for (size_t i = 0; i < args.count; i++) {
        const Expr *arg = args.items[i];
        if (arg->type->id == TYPE_VOID)
            arg = expr_null(binder->arena, type_of(i ? TYPE_TIMESTAMP : TYPE_DOUBLE));
        if (i ? arg->type->id != TYPE_TIMESTAMP && arg->type->id != TYPE_TIMESTAMP_NTZ
              : !type_is_numeric(arg->type)) {
            error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", pos,
                      "argument %zu of \"counter_diff\" must be %s, but is %s", i + 1,
                      i ? "a timestamp" : "a number", type_sql(binder->arena, arg->type));
            return NULL;
        }
        inputs[2 * i] = arg;
        inputs[2 * i + 1] = bind_earlier(scope, spec, arg, inputs[COUNTER_VALUE], pos);
        if (!inputs[2 * i + 1])
            return NULL;
    }
    return expr_kernel(&binder->builder, (Expr){.type = inputs[COUNTER_VALUE]->type,
                                                .pos = pos,
                                                .args = inputs,
                                                .arg_count = 2 * args.count,
                                                .label = "counter_diff",
                                                .kernel = counter_diff_kernel,
                                                .flags = FUNCTION_SEES_NULLS});
}
