#include "processor/plan/bind/over/window_frame.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/bind/expression.h"

#include <math.h>

static const double day_us = 86400e6;
static const double month_days = 365.2425 / 12;
static const double months_slack_days = 8; /* no run of months is further than this from its mean */

static const Vector *bind_offset(Binder *binder, AstBound bound) {
    const Vector *offset = bind_constant(binder, bound.offset, "a frame's offset");
    if (!offset && error_is(binder->err, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION")) {
        error_set(binder->err, "INVALID_SQL_SYNTAX.INVALID_WINDOW_FRAME_BOUND", bound.offset->pos,
                  "a frame's offset must be a constant");
    }
    return offset;
}

static bool bind_rows_edge(Binder *binder, AstBound bound, FrameEdge *edge) {
    const Vector *offset = bind_offset(binder, bound);
    if (!offset)
        return false;
    if (!type_is_integer(offset->type) || offset->nulls[0] || offset->i64[0] > INT32_MAX ||
        offset->i64[0] < -INT32_MAX)
        return error_set(binder->err, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                         bound.offset->pos, "an offset of ROWS must be an INT");
    *edge = (FrameEdge){EDGE_ROWS,
                        .rows = bound.kind == BOUND_PRECEDING ? -offset->i64[0] : offset->i64[0]};
    return true;
}

/* The type in which a key of this type moves by a number: wide, so that it seldom overflows. */
static const Type *stepping_type(Arena *arena, const Type *key) {
    if (key->id == TYPE_DECIMAL)
        return type_decimal(arena, DECIMAL_MAX_PRECISION, key->scale);
    if (key->id == TYPE_DATE)
        return type_of(TYPE_INT);
    return type_is_integer(key) ? type_of(TYPE_BIGINT) : key;
}

static bool offset_fits(const Type *key, const Type *offset) {
    bool is_months = offset->id == TYPE_INTERVAL_YEAR_MONTH;
    bool is_time = offset->id == TYPE_INTERVAL_DAY_TIME;
    switch (key->id) {
    case TYPE_DATE:
        return type_is_integer(offset) || is_months || (is_time && offset->last_unit == UNIT_DAY);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ:
        return is_months || is_time || offset->id == TYPE_INTERVAL;
    case TYPE_INTERVAL_YEAR_MONTH:
    case TYPE_INTERVAL_DAY_TIME:
        return offset->id == key->id;
    default:
        return type_is_numeric(key) && type_is_numeric(offset);
    }
}

static void measure(const Binder *binder, const Type *key, const Vector *offset, FrameEdge *edge) {
    Layout layout = type_layout(offset->type);
    if (layout == LAYOUT_F64 || layout == LAYOUT_I128) {
        edge->distance = layout == LAYOUT_F64 ? offset->f64[0] : (double)offset->i128[0];
        return;
    }
    if (type_is_integer(offset->type) || offset->type->id == key->id) {
        edge->distance = (double)offset->i64[0];
        return;
    }
    CalendarInterval span = {0};
    if (layout == LAYOUT_INTERVAL)
        span = offset->intervals[0];
    else if (offset->type->id == TYPE_INTERVAL_YEAR_MONTH)
        span.months = (int32_t)offset->i64[0];
    else
        span.micros = offset->i64[0];
    double day = key->id == TYPE_DATE ? 1 : day_us;
    double days = span.months * month_days + span.days + (double)span.micros / day_us;
    bool days_vary = key->id == TYPE_TIMESTAMP && binder->builder.zone != time_zone_utc() &&
                     (span.days || fabs(days) >= 1);
    edge->distance = day * days;
    edge->slack = day * (span.months ? months_slack_days : days_vary);
}

static bool bind_range_edge(Binder *binder, AstBound bound, const SortKey *key, FrameEdge *edge) {
    Arena *arena = binder->arena;
    const ExprBuilder *builder = &binder->builder;
    SourcePos pos = bound.offset->pos;
    const Type *type = key->value->type;
    const Vector *written = bind_offset(binder, bound);
    if (!written)
        return false;
    if (!type_is_numeric(type) && type_layout(type) != LAYOUT_I64)
        return error_set(binder->err, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                         pos,
                         "a RANGE offset needs a number, a time or an interval to sort by, not %s",
                         type_sql(arena, type));
    if (written->nulls[0] || !offset_fits(type, written->type))
        return error_set(binder->err, "DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE", pos,
                         "a sort key of type %s cannot have a RANGE offset of %s",
                         type_sql(arena, type),
                         written->nulls[0] ? "NULL" : type_sql(arena, written->type));
    const Expr *offset = expr_constant(arena, written, pos);
    const Type *result = type;
    if (type_is_numeric(written->type)) {
        const Type *step = stepping_type(arena, type);
        /* At the full precision, a sum of decimals would lose some of its scale. */
        offset = expr_cast(builder, offset,
                           step->id == TYPE_DECIMAL && step->scale < step->precision
                               ? type_decimal(arena, step->precision - 1, step->scale)
                               : step,
                           binder->err);
        result = type_is_numeric(type) ? step : type;
    }
    const Vector *amount =
        offset ? expr_evaluate(builder, offset, "a frame's offset", binder->err) : NULL;
    if (!amount)
        return false;
    bool precedes = bound.kind == BOUND_PRECEDING;
    const Expr *moved = binder_call(binder, precedes != key->descending ? "-" : "+",
                                    (const Expr *[]){key->value, offset}, 2, pos);
    *edge = (FrameEdge){EDGE_VALUE,
                        .value = moved ? expr_cast(builder, moved, result, binder->err) : NULL};
    measure(binder, type, amount, edge);
    edge->distance *= precedes ? -1 : 1;
    return edge->value != NULL;
}

static bool bind_edge(Binder *binder, const AstWindow *window, const WindowSpec *spec,
                      AstBound bound, FrameEdge *edge) {
    bool is_rows = window->frame == FRAME_ROWS;
    if (bound.kind == BOUND_UNBOUNDED_PRECEDING || bound.kind == BOUND_UNBOUNDED_FOLLOWING) {
        *edge = (FrameEdge){.kind = EDGE_UNBOUNDED};
        return true;
    }
    if (!is_rows && !spec->order_count)
        return error_set(binder->err, "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER", window->pos,
                         "a RANGE frame needs ORDER BY");
    if (bound.kind == BOUND_CURRENT_ROW) {
        *edge = (FrameEdge){.kind = is_rows ? EDGE_ROWS : EDGE_PEERS};
        return true;
    }
    if (is_rows)
        return bind_rows_edge(binder, bound, edge);
    if (spec->order_count > 1)
        return error_set(binder->err, "DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER", window->pos,
                         "a RANGE frame with an offset needs exactly one sort key, not %zu",
                         spec->order_count);
    return bind_range_edge(binder, bound, spec->order_by, edge);
}

bool bind_window_frame(Binder *binder, const AstWindow *window, const WindowSpec *spec,
                       WindowCall *call) {
    if (window->frame == FRAME_DEFAULT) {
        call->start = (FrameEdge){.kind = EDGE_UNBOUNDED};
        call->end = (FrameEdge){.kind = spec->order_count ? EDGE_PEERS : EDGE_UNBOUNDED};
        return true;
    }
    if (window->start.kind == BOUND_UNBOUNDED_FOLLOWING ||
        window->end.kind == BOUND_UNBOUNDED_PRECEDING)
        return error_set(
            binder->err, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND", window->pos,
            "a frame can neither start at UNBOUNDED FOLLOWING nor end at UNBOUNDED PRECEDING");
    if (!bind_edge(binder, window, spec, window->start, &call->start) ||
        !bind_edge(binder, window, spec, window->end, &call->end))
        return false;
    if (window->start.offset && window->end.offset &&
        (call->start.rows > call->end.rows || call->start.distance > call->end.distance))
        return error_set(binder->err, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON",
                         window->pos, "the frame starts after it ends");
    return true;
}
