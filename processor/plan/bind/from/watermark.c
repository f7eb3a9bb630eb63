#include "processor/plan/bind/from/watermark.h"

#include "core/calendar.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/event_time.h"

enum { DAYS_IN_A_DELAYS_MONTH = 31, LONGEST_DELAY_DAYS = 365 * 10000 };

static bool bind_delay(Binder *binder, const AstExpr *delay, int64_t *delay_us) {
    const Vector *value = bind_constant(binder, delay, "a watermark's delay");
    if (!value)
        return false;
    CalendarInterval interval = {0};
    if (value->type->id == TYPE_INTERVAL)
        interval = value->intervals[0];
    else if (value->type->id == TYPE_INTERVAL_YEAR_MONTH)
        interval.months = (int32_t)value->i64[0];
    else
        interval.micros = value->i64[0];
    Int128 total_us =
        ((Int128)interval.months * DAYS_IN_A_DELAYS_MONTH + interval.days) * MICROS_PER_DAY +
        interval.micros;
    if (total_us < 0 || total_us > (Int128)LONGEST_DELAY_DAYS * MICROS_PER_DAY)
        return error_set(binder->err, "INVALID_WATERMARK_DELAY", delay->pos,
                         "a watermark's delay must be from zero to 10,000 years");
    *delay_us = (int64_t)total_us / 1000 * 1000;
    return true;
}

static size_t add_column(Binder *binder, Input *input, const char *name, const Expr *value) {
    size_t count = input->plan->schema->field_count;
    input->plan = plan_with_columns(binder->arena, input->plan, &name, &value, 1);
    Qualifier qualifier = input->column_count ? input->columns[0].qualifier : (Qualifier){0};
    input_add_columns(binder->arena, input, qualifier, input->plan->schema, count, SIZE_MAX);
    return count;
}

bool bind_watermark(Binder *binder, const AstRelation *from, Input *input) {
    const AstExpr *written = from->watermark;
    bool has_alias = written->kind == AST_ALIAS;
    const Expr *time = bind_expr(&(Scope){.binder = binder, .input = input},
                                 has_alias ? written->args.items[0] : written);
    int64_t delay_us = 0;
    if (!time || !bind_delay(binder, from->watermark_delay, &delay_us))
        return false;
    if (time->type->id != TYPE_TIMESTAMP) {
        error_set(binder->err, "EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", written->pos,
                  "the event time is %s, and must be TIMESTAMP",
                  type_sql(binder->arena, time->type));
        return error_hint(binder->err, "Write WATERMARK CAST(... AS TIMESTAMP) AS event_time.");
    }
    if (!has_alias && time->kind != EXPR_COLUMN) {
        error_set(binder->err, "REQUIRES_EXPLICIT_NAME_IN_WATERMARK_CLAUSE", written->pos,
                  "an event time that is computed needs a name");
        return error_hint(binder->err, "Add AS event_time before DELAY OF.");
    }
    /* The flow's watermark is the least of all, so each would wait for the other. */
    if (plan_awaits_watermark(input->plan)) {
        error_set(binder->err, "UNSUPPORTED_FEATURE", written->pos,
                  "a second WATERMARK, over rows that wait for the first, is not supported");
        return error_hint(binder->err,
                          "Remove it: a window column, as in window(w, '1 hour'), and the times of "
                          "a join's range are still event times. Or store those rows in a table, "
                          "and put the WATERMARK on that.");
    }
    size_t column =
        has_alias ? add_column(binder, input, written->names.items[0], time) : time->index;
    /* As in Spark, it means nothing to a batch. */
    if (input->plan->streaming)
        input->plan = plan_watermark(binder->arena, input->plan, column, delay_us);
    input->plan = binder_check_plan(binder, input->plan, written->pos);
    return input->plan != NULL;
}
