#include "processor/plan/bind/over/window_call.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/coercion.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/calls/function_kinds.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/over/counter_diff.h"
#include "processor/plan/bind/over/window_frame.h"

static WindowFunction function_named(const char *name) {
    WindowFunction function = 0;
    while (function < WINDOW_AGGREGATE && strcmp(window_function_name(function), name) != 0)
        function++;
    return function;
}

bool is_window_call(const AstExpr *call) {
    return call->clauses.over || function_named(call->name) != WINDOW_AGGREGATE ||
           is_counter_diff(call);
}

bool find_window_call(Binder *binder, const AstExpr *expr, bool *found) {
    *found |= expr->kind == AST_CALL && expr->clauses.over;
    for (size_t i = 0; i < expr->args.count && !*found; i++)
        if (!binder_spend(binder, 1, expr->pos) ||
            !find_window_call(binder, expr->args.items[i], found))
            return false;
    return true;
}

/* Named windows. */

const AstWindow *windows_resolve(const Windows *windows, const AstWindow *window) {
    for (size_t hops = 0; window && window->base; hops++) {
        const char *name = window->base;
        window = NULL;
        for (size_t i = 0; i < windows->named_count && hops < windows->named_count; i++)
            if (names_equal(windows->named[i].name, name))
                window = &windows->named[i];
    }
    return window;
}

static const AstWindow *resolve(Binder *binder, const Windows *windows, const AstWindow *window) {
    const AstWindow *resolved = windows_resolve(windows, window);
    if (!resolved) {
        error_set(binder->err, "MISSING_WINDOW_SPECIFICATION", window->pos,
                  "no window is defined as \"%s\"", window->base);
        error_hint(binder->err, "Add WINDOW %s AS (PARTITION BY ... ORDER BY ...) to this SELECT.",
                   window->base);
    }
    return resolved;
}

bool bind_named_windows(Binder *binder, const AstSelect *select, Windows *windows) {
    *windows = (Windows){select->windows, select->window_count, 0};
    for (size_t i = 0; i < select->window_count; i++) {
        const AstWindow *window = &select->windows[i];
        if (!binder_spend(binder, select->window_count, window->pos) ||
            !resolve(binder, windows, window))
            return false;
        for (size_t j = 0; j < i; j++)
            if (names_equal(select->windows[j].name, window->name))
                return error_set(binder->err, "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION",
                                 window->pos, "WINDOW defines \"%s\" twice", window->name);
    }
    return true;
}

/* PARTITION BY and ORDER BY. */

static const Expr *bind_key(const Scope *scope, const AstExpr *key, ErrorClass error_class) {
    const Expr *value = bind_expr(scope, key);
    if (!value || coercion_is_orderable(value->type))
        return value;
    error_set(scope->binder->err, error_class, key->pos, "values of type %s have no order",
              type_sql(scope->binder->arena, value->type));
    return NULL;
}

static bool bind_spec(const Scope *scope, const AstWindow *window, WindowSpec *spec) {
    Arena *arena = scope->binder->arena;
    const Expr **partition_by = ARENA_ARRAY(arena, const Expr *, window->partition_by.count);
    SortKey *order_by = ARENA_ARRAY(arena, SortKey, window->order_by.count);
    *spec =
        (WindowSpec){partition_by, window->partition_by.count, order_by, window->order_by.count};
    for (size_t i = 0; i < spec->partition_count; i++) {
        partition_by[i] =
            bind_key(scope, window->partition_by.items[i], "EXPRESSION_TYPE_IS_NOT_ORDERABLE");
        if (!partition_by[i])
            return false;
    }
    for (size_t i = 0; i < spec->order_count; i++) {
        const AstSortKey *key = &window->order_by.items[i];
        order_by[i] =
            (SortKey){bind_key(scope, key->value, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE"),
                      key->descending, key->nulls_first};
        if (!order_by[i].value)
            return false;
    }
    return true;
}

/* Functions. */

static const struct {
    const char *usage, *about;
    uint8_t min_args, max_args;
} signatures[WINDOW_AGGREGATE] = {
    [WINDOW_ROW_NUMBER] = {"row_number() OVER window", "The row's place in its partition, from 1.",
                           0, 0},
    /* Spark lets ranks repeat their sort keys as arguments, and reads none. */
    [WINDOW_RANK] = {"rank() OVER window",
                     "One more than the number of rows that sort before this one.", 0, UINT8_MAX},
    [WINDOW_DENSE_RANK] = {"dense_rank() OVER window", "As rank, with no gaps after ties.", 0,
                           UINT8_MAX},
    [WINDOW_PERCENT_RANK] = {"percent_rank() OVER window",
                             "The share of the partition's other rows that sort before this one.",
                             0, UINT8_MAX},
    [WINDOW_CUME_DIST] = {"cume_dist() OVER window",
                          "The share of the partition that does not sort after this row.", 0, 0},
    [WINDOW_NTILE] = {"ntile(buckets) OVER window",
                      "Which of that many even runs of the partition has the row, from 1.", 0, 1},
    [WINDOW_LAG] = {"lag(x [, offset [, default]]) OVER window",
                    "The x of an earlier row of the partition.", 1, 3},
    [WINDOW_LEAD] = {"lead(x [, offset [, default]]) OVER window",
                     "The x of a later row of the partition.", 1, 3},
    [WINDOW_NTH_VALUE] = {"nth_value(x, n) OVER window", "The x of the frame's row n, from 1.", 2,
                          2},
};

FunctionDescription window_description_at(size_t index) {
    if (index >= COUNT_OF(signatures))
        return (FunctionDescription){0};
    return (FunctionDescription){window_function_name((WindowFunction)index),
                                 signatures[index].usage, signatures[index].about};
}

static bool check_syntax(Binder *binder, const AstExpr *written, WindowFunction function) {
    const AstCallClauses *clauses = &written->clauses;
    size_t count = written->args.count;
    if (count < signatures[function].min_args || count > signatures[function].max_args) {
        refuse_argument_count(binder, written, count);
        return error_hint(binder->err, "Usage: %s", signatures[function].usage);
    }
    const char *clause = NULL;
    if (clauses->filter)
        clause = "FILTER";
    else if (clauses->within_group.count)
        clause = "WITHIN GROUP";
    else if (clauses->ignore_nulls && function < WINDOW_LAG)
        clause = "IGNORE NULLS";
    return !clause || error_set(binder->err, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                                written->pos, "\"%s\" does not take %s", written->name, clause);
}

/* Argument `index`, which is 1 if it is absent. */
static bool bind_number(Binder *binder, const AstExpr *written, Exprs args, size_t index,
                        int64_t least, int64_t *number) {
    *number = 1;
    if (index >= args.count)
        return true;
    const Expr *arg = args.items[index];
    const char *what =
        arena_printf(binder->arena, "argument %zu of \"%s\"", index + 1, written->name);
    if (!coercion_is_implicit(arg->type, type_of(TYPE_INT)))
        return error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", arg->pos,
                         "%s must be INT, but is %s", what, type_sql(binder->arena, arg->type));
    arg = expr_cast(&binder->builder, arg, type_of(TYPE_INT), binder->err);
    const Vector *value = arg ? expr_evaluate(&binder->builder, arg, what, binder->err) : NULL;
    if (!value)
        return false;
    *number = value->i64[0];
    return (!value->nulls[0] && *number >= least) ||
           error_set(binder->err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", written->pos,
                     "%s must be %s", what, least > 0 ? "1 or more" : "a number");
}

static bool bind_neighbour(Binder *binder, const AstExpr *written, Exprs args, WindowCall *call) {
    if (!bind_number(binder, written, args, 1, INT32_MIN, &call->number))
        return false;
    call->number *= call->function == WINDOW_LAG ? -1 : 1;
    call->ignores_nulls &= call->number != 0;
    call->start = call->end = (FrameEdge){EDGE_ROWS, .rows = call->number};
    if (call->ignores_nulls) {
        call->start = call->end = (FrameEdge){EDGE_ROWS, .rows = call->number < 0 ? -1 : 1};
        *(call->number < 0 ? &call->start : &call->end) = (FrameEdge){.kind = EDGE_UNBOUNDED};
    }
    if (args.count < 3 || args.items[2]->type->id == TYPE_VOID)
        return true;
    if (!coercion_is_implicit(args.items[2]->type, call->type))
        return error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", args.items[2]->pos,
                         "the default of \"%s\" must be %s, as its value is", written->name,
                         type_sql(binder->arena, call->type));
    call->fallback = expr_cast(&binder->builder, args.items[2], call->type, binder->err);
    return call->fallback != NULL;
}

/* A ranking function accepts only the frame that it has anyway. */
static bool check_own_frame(Binder *binder, const AstExpr *written, const AstWindow *window,
                            const WindowCall *call) {
    AstFrameKind kind = call->function == WINDOW_CUME_DIST ? FRAME_RANGE : FRAME_ROWS;
    if (window->frame == FRAME_DEFAULT ||
        (!call->value && window->frame == kind && window->start.kind == BOUND_UNBOUNDED_PRECEDING &&
         window->end.kind == BOUND_CURRENT_ROW))
        return true;
    error_set(binder->err, "WINDOW_FUNCTION_AND_FRAME_MISMATCH", window->pos,
              "\"%s\" does not take this frame", written->name);
    return error_hint(binder->err, "Leave out ROWS or RANGE.");
}

static bool bind_own_function(const Scope *scope, const AstExpr *written, const AstWindow *window,
                              const WindowSpec *spec, WindowCall *call) {
    Binder *binder = scope->binder;
    WindowFunction function = call->function;
    Exprs args = {0};
    if (!check_syntax(binder, written, function) || !bind_arguments(scope, written, &args))
        return false;
    if (!spec->order_count) {
        error_set(binder->err, "WINDOW_FUNCTION_FRAME_NOT_ORDERED", written->pos,
                  "\"%s\" needs a window with ORDER BY", written->name);
        return error_hint(binder->err, "Write OVER (PARTITION BY ... ORDER BY ...).");
    }
    if (function < WINDOW_LAG) {
        bool is_fraction = function == WINDOW_PERCENT_RANK || function == WINDOW_CUME_DIST;
        call->type = type_of(is_fraction ? TYPE_DOUBLE : TYPE_INT);
        call->end.kind = window_function_counts_rows_before(function) ? EDGE_ROWS : EDGE_UNBOUNDED;
        return check_own_frame(binder, written, window, call) &&
               (function != WINDOW_NTILE ||
                bind_number(binder, written, args, 0, 1, &call->number));
    }
    if (args.count < signatures[function].min_args) /* a * that stood for nothing */
        return binder_refuse(binder, written->pos, "* in this function");
    call->value = args.items[0];
    call->type = call->value->type;
    call->ignores_nulls = written->clauses.ignore_nulls;
    if (function == WINDOW_NTH_VALUE)
        return bind_number(binder, written, args, 1, 1, &call->number) &&
               bind_window_frame(binder, window, spec, call);
    return check_own_frame(binder, written, window, call) &&
           bind_neighbour(binder, written, args, call);
}

static bool bind_aggregate(const Scope *scope, const AstExpr *written, const AstWindow *window,
                           const WindowSpec *spec, WindowCall *call) {
    Binder *binder = scope->binder;
    const char *name = written->name;
    const char *kind = function_unsupported_kind(name);
    if (kind)
        return binder_refuse(binder, written->pos,
                             arena_printf(binder->arena, "%s \"%s\"", kind, name));
    if (!aggregate_exists(name) && !binder_call(binder, name, NULL, 0, written->pos) &&
        error_is(binder->err, "UNRESOLVED_ROUTINE"))
        return false;
    if (!aggregate_exists(name))
        return error_set(
            binder->err, "UNSUPPORTED_EXPR_FOR_WINDOW", written->pos,
            "\"%s\" is neither an aggregate nor a window function, so it takes no OVER", name);
    if (!bind_aggregate_call(scope, written, &call->aggregate) ||
        !bind_window_frame(binder, window, spec, call))
        return false;
    call->type = call->aggregate.raw_type;
    bool needs_whole = written->clauses.within_group.count || strcmp(name, "median") == 0;
    if (needs_whole && (call->start.kind != EDGE_UNBOUNDED || call->end.kind != EDGE_UNBOUNDED))
        return error_set(binder->err, "INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", window->pos,
                         "\"%s\" takes a window with no ORDER BY or frame", name);
    return true;
}

static bool check_place(const Scope *scope, const AstExpr *written) {
    Error *err = scope->binder->err;
    if (!written->clauses.over) {
        error_set(err, "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", written->pos, "\"%s\" needs OVER",
                  written->name);
        return error_hint(err, "Write %s(...) OVER (PARTITION BY ... ORDER BY ...).",
                          written->name);
    }
    if (!scope->windows) {
        error_set(err, "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", written->pos,
                  "the window function \"%s\" cannot be used here", written->name);
        return error_hint(err, "Filter on it with QUALIFY, or compute it in a subquery.");
    }
    if (scope->input->plan->streaming) {
        error_set(err, "NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING", written->pos,
                  "the window function \"%s\" cannot read a stream", written->name);
        return error_hint(err, "Use it in a MATERIALIZED VIEW, which is incremental too. For each "
                               "key's first row there is also SELECT DISTINCT ON.");
    }
    if (written->clauses.distinct) {
        error_set(err, "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", written->pos,
                  "\"%s\" cannot take both DISTINCT and OVER", written->name);
        return error_hint(err, "To count different values, write size(collect_set(x) OVER (...)).");
    }
    return true;
}

const Expr *bind_window_call(const Scope *scope, const AstExpr *written) {
    Binder *binder = scope->binder;
    if (!check_place(scope, written))
        return NULL;
    Scope rows = *scope; /* it runs once for a row, and not for each element that a lambda sees */
    rows.variables = NULL;
    const AstWindow *window = resolve(binder, scope->windows, written->clauses.over);
    WindowSpec spec;
    WindowCall call = {.function = function_named(written->name), .pos = written->pos};
    if (!window || !bind_spec(&rows, window, &spec))
        return NULL;
    if (is_counter_diff(written))
        return bind_counter_diff(&rows, written, window, &spec);
    if (!(call.function == WINDOW_AGGREGATE ? bind_aggregate : bind_own_function)(
            &rows, written, window, &spec, &call))
        return NULL;
    size_t column = 0;
    Plan *plan = plan_over(binder->arena, scope->input->plan, &spec, &call, &column);
    if (!binder_check_plan(binder, plan, written->pos))
        return NULL;
    scope->input->plan = plan;
    scope->windows->call_count++;
    const Expr *value = expr_column(binder->arena, column, call.type, written->pos);
    return call.function == WINDOW_AGGREGATE
               ? aggregate_result(&binder->builder, &call.aggregate, value)
               : value;
}
