#include "processor/plan/bind/binder.h"

bool binder_spend(Binder *binder, size_t cost, SourcePos pos) {
    binder->cost += cost;
    if (binder->cost <= BIND_MAX_COST)
        return true;
    error_set(binder->err, "QUERY_TOO_COMPLEX", pos,
              "the query has more than %d parts, with its views and WITH queries written out",
              BIND_MAX_COST);
    return error_hint(binder->err, "Store a part that it reads many times as a table.");
}

Plan *binder_check_plan(Binder *binder, Plan *plan, SourcePos pos) {
    if (!plan || !binder_spend(binder, 1 + plan->schema->field_count, pos))
        return NULL;
    if (plan->depth > PLAN_MAX_DEPTH) {
        error_set(binder->err, "QUERY_TOO_COMPLEX", pos,
                  "the query has more than %d steps one after another", PLAN_MAX_DEPTH);
        error_hint(binder->err, "Store an intermediate result as a table.");
        return NULL;
    }
    if (!plan->pos.file || plan->input_count)
        plan->pos = pos;
    return plan;
}

bool binder_refuse(Binder *binder, SourcePos pos, const char *what) {
    return error_set(binder->err, "UNSUPPORTED_FEATURE", pos, "%s is not supported", what);
}

const Expr *binder_call(Binder *binder, const char *name, const Expr *const *args, size_t count,
                        SourcePos pos) {
    return expr_call(&binder->builder, name, args, count, pos, binder->err);
}
