#include "processor/plan/bind.h"

#include "processor/plan/bind/calls/routine_body.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/query.h"

static Binder binder_of(const BindContext *context, Error *err) {
    return (Binder){.arena = context->arena,
                    .builder = {context->arena, context->settings->zone},
                    .settings = context->settings,
                    .catalog = context->catalog,
                    .err = err};
}

Plan *bind_query(const BindContext *context, const AstQuery *query, Error *err) {
    Binder binder = binder_of(context, err);
    Plan *plan = bind_subquery(&binder, query);
    if (plan)
        plan->bind_cost = binder.cost;
    return plan;
}

const Expr *bind_row_expr(const BindContext *context, const AstExpr *expr, const char *table,
                          const Type *schema, Error *err) {
    Binder binder = binder_of(context, err);
    Input input = {0};
    input_add_columns(binder.arena, &input, qualifier_of_alias(binder.arena, table), schema, 0,
                      SIZE_MAX);
    return bind_expr(&(Scope){.binder = &binder, .input = &input}, expr);
}

const Type *bind_routine(const BindContext *context, const Routine *routine, Error *err) {
    Binder binder = binder_of(context, err);
    return routine_bind_definition(&binder, routine);
}
