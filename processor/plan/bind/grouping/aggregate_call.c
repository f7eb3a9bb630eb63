#include "processor/plan/bind/grouping/aggregate_call.h"

#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/grouping/grouped.h"
#include "processor/plan/join/conjuncts.h"

bool find_aggregates_in_window(Binder *binder, const AstWindow *window, AstExprs *calls) {
    for (size_t i = 0; i < window->partition_by.count; i++)
        if (!find_aggregate_calls(binder, window->partition_by.items[i], calls))
            return false;
    for (size_t i = 0; i < window->order_by.count; i++)
        if (!find_aggregate_calls(binder, window->order_by.items[i].value, calls))
            return false;
    return true;
}

bool find_aggregate_calls(Binder *binder, const AstExpr *expr, AstExprs *calls) {
    if (!expr || (!expr->args.count && expr->kind != AST_CALL))
        return true;
    if (!binder_spend(binder, 1, expr->pos))
        return false;
    const AstWindow *over = expr->clauses.over;
    if (expr->kind == AST_CALL && !over &&
        (aggregate_exists(expr->name) || is_grouping_call(expr))) {
        ARENA_PUSH(binder->arena, calls->items, calls->count, expr);
        return true;
    }
    for (size_t i = 0; i < expr->args.count; i++)
        if (!find_aggregate_calls(binder, expr->args.items[i], calls))
            return false;
    return !over || (find_aggregates_in_window(binder, over, calls) &&
                     find_aggregate_calls(binder, expr->clauses.filter, calls));
}

bool refuse_misplaced_aggregate(Binder *binder, const AstExpr *call) {
    if (is_grouping_call(call))
        return error_set(binder->err, "UNSUPPORTED_GROUPING_EXPRESSION", call->pos,
                         "\"%s\" needs GROUP BY with ROLLUP, CUBE or GROUPING SETS", call->name);
    error_set(binder->err, "UNSUPPORTED_EXPR_FOR_OPERATOR", call->pos,
              "the aggregate function \"%s\" cannot be used here", call->name);
    return error_hint(binder->err, "Filter groups with HAVING, or aggregate in a subquery%s.",
                      binder->enclosing ? ". An aggregate of the outer query is not supported here"
                                        : "");
}

bool reclassify_misplaced_aggregate(Binder *binder, ErrorClass error_class) {
    if (error_is(binder->err, "UNSUPPORTED_EXPR_FOR_OPERATOR"))
        binder->err->error_class = error_class;
    return false;
}

bool call_counts_rows(const AstExpr *call) {
    const AstExpr *only = call->args.count == 1 ? call->args.items[0] : NULL;
    return only && only->kind == AST_STAR && !only->names.count && !only->args.count &&
           !call->clauses.distinct && strcmp(call->name, "count") == 0;
}

static bool bind_within_group(const Scope *scope, AstOrder order, AggregateSyntax *syntax) {
    const Expr **values = ARENA_ARRAY(scope->binder->arena, const Expr *, order.count);
    KeyOrder *orders = ARENA_ARRAY(scope->binder->arena, KeyOrder, order.count);
    for (size_t i = 0; i < order.count; i++) {
        orders[i] = (KeyOrder){order.items[i].descending, !order.items[i].nulls_first};
        values[i] = bind_expr(scope, order.items[i].value);
        if (!values[i])
            return false;
    }
    syntax->order_by = values;
    syntax->orders = orders;
    syntax->order_count = order.count;
    return true;
}

/* SQL makes such an aggregate one of the query around the subquery. */
static bool reads_only_outer_row(Exprs args) {
    bool reads_any = false, reads_own = false;
    for (size_t i = 0; i < args.count; i++) {
        reads_any |= expr_facts(args.items[i]).reads_columns;
        reads_own |= conjunct_sides(args.items[i], 0) != 0;
    }
    return reads_any && !reads_own;
}

bool bind_aggregate_call(const Scope *scope, const AstExpr *written, AggregateCall *call) {
    Binder *binder = scope->binder;
    const AstCallClauses *clauses = &written->clauses;
    AggregateSyntax syntax = {.name = written->name,
                              .pos = written->pos,
                              .distinct = clauses->distinct,
                              .ignore_nulls = clauses->ignore_nulls,
                              .respect_nulls = clauses->respect_nulls};
    if (!written->args.count && strcmp(written->name, "count") == 0) {
        error_set(binder->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", written->pos,
                  "\"count\" needs an argument");
        return error_hint(binder->err, "Write count(*) to count rows.");
    }
    Exprs args = {0};
    if ((!call_counts_rows(written) && !bind_arguments(scope, written, &args)) ||
        !bind_within_group(scope, clauses->within_group, &syntax))
        return reclassify_misplaced_aggregate(binder, "NESTED_AGGREGATE_FUNCTION");
    if (reads_only_outer_row(args)) {
        binder_refuse(binder, written->pos, "an aggregate of only the outer query's columns");
        return error_hint(binder->err, "Aggregate in a subquery of the outer query's FROM.");
    }
    syntax.args = args.items;
    syntax.arg_count = args.count;
    syntax.filter = clauses->filter ? bind_condition(scope, clauses->filter, "FILTER") : NULL;
    if (clauses->filter && !syntax.filter)
        return reclassify_misplaced_aggregate(binder, "INVALID_AGGREGATE_FILTER.AGGREGATE");
    if (!aggregate_bind(&binder->builder, &syntax, call, binder->err))
        return false;
    if (clauses->respect_nulls && call->required.count && strcmp(call->name, "collect_union") != 0)
        return binder_refuse(binder, written->pos,
                             arena_printf(binder->arena, "RESPECT NULLS on \"%s\"", written->name));
    return true;
}
