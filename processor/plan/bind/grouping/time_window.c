#include "processor/plan/bind/grouping/time_window.h"

#include "core/calendar.h"
#include "core/time_text.h"
#include "processor/functions/cast/cast.h"
#include "processor/functions/expr_equal.h"
#include "processor/functions/time/windows.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/expression.h"

static bool is_session(const AstExpr *call) {
    return strcmp(call->name, "session_window") == 0;
}

bool is_time_window_call(const AstExpr *expr) {
    return expr->kind == AST_CALL && (strcmp(expr->name, "window") == 0 || is_session(expr));
}

bool is_session_column(const Input *input, const Expr *value) {
    return input->time_window && input->time_window->type->id == TYPE_STRUCT &&
           value->kind == EXPR_COLUMN && value->index == input->time_window_column;
}

static const Expr *bind_time(Binder *binder, const AstExpr *call, const Expr *time) {
    TypeId id = time->type->id;
    if (type_is_window(time->type))
        return binder_call(binder, "window_time", &time, 1, call->pos);
    if (id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMP_NTZ)
        return time;
    if (id == TYPE_DATE || id == TYPE_STRING || id == TYPE_VOID)
        return expr_cast(&binder->builder, time, type_of(TYPE_TIMESTAMP), binder->err);
    error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", call->pos,
              "argument 1 of \"%s\" must be TIMESTAMP, but is %s", call->name,
              type_sql(binder->arena, time->type));
    return NULL;
}

static bool bind_interval(Binder *binder, const Expr *expr, CalendarInterval *interval) {
    const Vector *value = expr_evaluate(&binder->builder, expr, "a window's duration", binder->err);
    if (!value)
        return false;
    TypeId id = value->nulls[0] ? TYPE_VOID : value->type->id;
    *interval = (CalendarInterval){0};
    if (id == TYPE_INTERVAL) {
        *interval = value->intervals[0];
    } else if (id == TYPE_INTERVAL_YEAR_MONTH) {
        interval->months = (int32_t)value->i64[0];
    } else if (id == TYPE_INTERVAL_DAY_TIME || id == TYPE_INT || id == TYPE_BIGINT) {
        interval->micros = value->i64[0];
    } else if (id != TYPE_STRING || !calendar_interval_parse(value->bytes[0], interval)) {
        error_set(binder->err, "CANNOT_PARSE_INTERVAL", expr->pos, "this is not a duration");
        return error_hint(binder->err, "Write it like '10 seconds' or '1 hour 30 minutes'.");
    }
    return true;
}

static bool bind_duration(Binder *binder, const Expr *expr, int64_t *duration_us) {
    CalendarInterval interval;
    if (!bind_interval(binder, expr, &interval))
        return false;
    if (interval.months) {
        error_set(binder->err, "CANNOT_PARSE_INTERVAL", expr->pos,
                  "a window cannot be measured in months or years, whose lengths vary");
        return error_hint(binder->err, "Group by date_trunc('month', time), or give it in days.");
    }
    Int128 total_us = (Int128)interval.days * MICROS_PER_DAY + interval.micros;
    *duration_us = (int64_t)total_us;
    return (total_us <= WINDOW_MAX_US && total_us >= -WINDOW_MAX_US) ||
           error_set(binder->err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", expr->pos,
                     "a window's duration must be under 9,000 years");
}

static bool check_window(Binder *binder, TimeWindow window, SourcePos pos) {
    if (window.size_us <= 0 || window.slide_us <= 0)
        return error_set(binder->err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", pos,
                         "a window's size and slide must be more than zero");
    if (window.slide_us > window.size_us)
        return error_set(binder->err, "DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", pos,
                         "a window's slide must be at most its size");
    if (window.offset_us >= window.slide_us || window.offset_us <= -window.slide_us)
        return error_set(binder->err, "DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", pos,
                         "a window's offset must be shorter than its slide");
    if (window.size_us / window.slide_us <= WINDOW_MAX_OVERLAP)
        return true;
    error_set(binder->err, "LIMIT_EXCEEDED", pos, "each row would fall in more than %d windows",
              WINDOW_MAX_OVERLAP);
    return error_hint(binder->err, "Make the slide longer.");
}

static const Expr *bind_windows(Binder *binder, const Expr *time, Exprs args, SourcePos pos) {
    TimeWindow window = {0};
    if (!bind_duration(binder, args.items[1], &window.size_us) ||
        !bind_duration(binder, args.items[args.count > 2 ? 2 : 1], &window.slide_us) ||
        (args.count > 3 && !bind_duration(binder, args.items[3], &window.offset_us)) ||
        !check_window(binder, window, pos))
        return NULL;
    return expr_windows_of(&binder->builder, time, window, pos);
}

static const Expr *bind_span(Binder *binder, const Expr *time, const Expr *gap, SourcePos pos) {
    CalendarInterval fixed = {0};
    bool is_fixed = gap->kind == EXPR_CONSTANT && !gap->value->nulls[0];
    if (is_fixed && !bind_interval(binder, gap, &fixed))
        return NULL;
    TypeId id = gap->type->id;
    if (is_fixed && !fixed.months && !fixed.days)
        gap = expr_integer(binder->arena, TYPE_INTERVAL_DAY_TIME, fixed.micros);
    else if (id != TYPE_INTERVAL_DAY_TIME && id != TYPE_INTERVAL_YEAR_MONTH)
        gap = expr_cast(&binder->builder, gap, type_of(TYPE_INTERVAL), binder->err);
    const Expr *end = binder_call(binder, "+", (const Expr *[]){time, gap}, 2, pos);
    return end ? expr_struct(&binder->builder, window_type(binder->arena, time->type),
                             (const Expr *[]){time, end})
               : NULL;
}

static Plan *generate_windows(Arena *arena, Plan *input, const char *name, const Expr *windows) {
    size_t count = input->schema->field_count;
    Field *fields = ARENA_ARRAY(arena, Field, count + 1);
    for (size_t i = 0; i < count; i++)
        fields[i] = input->schema->fields[i];
    fields[count] = (Field){name, type_child(windows->type, 0)};
    const Expr **exprs = ARENA_ARRAY(arena, const Expr *, 1);
    exprs[0] = windows;
    Plan *plan = plan_new(arena, PLAN_GENERATE, type_struct(arena, fields, count + 1), &input, 1);
    plan->exprs = exprs;
    plan->expr_count = 1;
    return plan;
}

static bool add_column(Binder *binder, Input *input, const AstExpr *call, const Expr *source) {
    Plan *plan = is_session(call)
                     ? plan_with_columns(binder->arena, input->plan, &call->name, &source, 1)
                     : generate_windows(binder->arena, input->plan, call->name, source);
    if (!binder_check_plan(binder, plan, call->pos))
        return false;
    input->plan = plan;
    input->time_window = source;
    input->time_window_column = plan->schema->field_count - 1;
    input_add_columns(binder->arena, input, (Qualifier){0}, plan->schema, input->time_window_column,
                      0);
    return true;
}

static bool check_call(const Scope *scope, const AstExpr *call, size_t arg_count) {
    Binder *binder = scope->binder;
    if (!scope->input->plan || scope->variables)
        return binder_refuse(binder, call->pos, "a time window in this place");
    if (arg_count >= 2 && arg_count <= (is_session(call) ? 2 : 4))
        return true;
    refuse_argument_count(binder, call, arg_count);
    return error_hint(binder->err, "Usage: %s(time, %s)", call->name,
                      is_session(call) ? "gap" : "size [, slide [, offset]]");
}

const Expr *bind_time_window(const Scope *scope, const AstExpr *call) {
    Binder *binder = scope->binder;
    Input *input = scope->input;
    Exprs args = {0};
    if (!bind_check_plain_call(binder, call) || !bind_arguments(scope, call, &args) ||
        !check_call(scope, call, args.count))
        return NULL;
    const Expr *source = bind_time(binder, call, args.items[0]);
    if (source)
        source = is_session(call) ? bind_span(binder, source, args.items[1], call->pos)
                                  : bind_windows(binder, source, args, call->pos);
    if (!source || (!input->time_window && !add_column(binder, input, call, source)))
        return NULL;
    size_t column = input->time_window_column;
    if (expr_equal(input->time_window, source))
        return expr_column(binder->arena, column, type_child(input->plan->schema, column),
                           call->pos);
    error_set(binder->err, "MULTIPLE_TIME_WINDOWS", call->pos,
              "one SELECT cannot have two different time windows");
    error_hint(binder->err, "Put one of them in a subquery.");
    return NULL;
}
