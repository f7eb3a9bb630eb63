#include "processor/functions/time/arithmetic.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/coercion.h"
#include "processor/functions/time/datetime.h"
#include "processor/functions/time/interval_math.h"
#include "processor/functions/time/shift.h"

static int64_t sign_of(const Call *call) {
    return datetime_setting(call) == '-' ? -1 : 1;
}

/* For a TIMESTAMP or TIMESTAMP_NTZ whose days all have 24 hours. */
static void add_elapsed_kernel(const Call *call, Vector *out) {
    const int64_t *times = call->args[0]->i64, *steps = call->args[1]->i64;
    int64_t *results = out->i64;
    bool subtracts = sign_of(call) < 0;
    for (uint32_t row = 0, count = call->row_count; row < count; row++)
        if (subtracts ? __builtin_sub_overflow(times[row], steps[row], &results[row])
                      : __builtin_add_overflow(times[row], steps[row], &results[row]))
            datetime_fail_overflow(call, out, row);
}

static void shift_timestamp_kernel(const Call *call, Vector *out) {
    const TimeZone *zone = time_zone_of(out->type, call->context->zone);
    if (call->args[1]->type->id == TYPE_INTERVAL_DAY_TIME && (!zone || !zone->rules)) {
        add_elapsed_kernel(call, out);
        return;
    }
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!time_shift_by(zone, call->args[0]->i64[row], time_step_of(call->args[1], row),
                           sign_of(call), &out->i64[row]))
            datetime_fail_overflow(call, out, row);
}

static void shift_date_kernel(const Call *call, Vector *out) {
    const Vector *steps = call->args[1];
    int64_t sign = sign_of(call);
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (out->nulls[row])
            continue;
        CalendarInterval step = type_is_integer(steps->type)
                                    ? (CalendarInterval){.days = (int32_t)steps->i64[row]}
                                    : time_step_of(steps, row);
        if (step.micros)
            call_fail(call, out, row, "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION",
                      "a DATE cannot move by part of a day; cast it to TIMESTAMP first");
        int64_t days = call->args[0]->i64[row];
        if (!fits_int32(sign * step.months))
            datetime_fail_overflow(call, out, row);
        else if (step.months)
            days = calendar_add_months(days, (int32_t)(sign * step.months));
        if (!fits_int32(days))
            call_fail(call, out, row, "ARITHMETIC_OVERFLOW",
                      "the month is out of the range of DATE");
        datetime_set_date(call, out, row, days + sign * step.days);
    }
}

static void shift_time_kernel(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Int128 time = call->args[0]->i64[row] + (Int128)sign_of(call) * call->args[1]->i64[row];
        if (time >= 0 && time < MICROS_PER_DAY)
            out->i64[row] = (int64_t)time;
        else if (!fits_int64(time * 1000)) /* Spark counts nanoseconds */
            call_fail(call, out, row, "ARITHMETIC_OVERFLOW", "the interval is too long for a TIME");
        else
            datetime_fail_overflow(call, out, row);
    }
}

/* As the clocks show it, so a day that daylight saving shortens still counts 24 hours. */
static void difference_kernel(const Call *call, Vector *out) {
    const Type *type = call->args[0]->type;
    const TimeZone *zone = time_zone_of(type, call->context->zone);
    Int128 unit = type->id == TYPE_DATE ? MICROS_PER_DAY : 1;
    for (uint32_t row = 0; row < call->row_count; row++) {
        int64_t a = call->args[0]->i64[row], b = call->args[1]->i64[row];
        Int128 micros = ((Int128)a - b) * unit;
        if (zone && zone->rules)
            micros +=
                (Int128)(time_zone_offset(zone, a) - time_zone_offset(zone, b)) * MICROS_PER_SECOND;
        out->i64[row] = (int64_t)micros;
        if (!fits_int64(micros))
            datetime_fail_overflow(call, out, row);
    }
}

static bool is_interval(const Type *type) {
    return type->id >= TYPE_INTERVAL_YEAR_MONTH && type->id <= TYPE_INTERVAL;
}

/* A place in time, as opposed to a length of it. */
static bool is_moment(const Type *type) {
    return datetime_has_date(type) || type->id == TYPE_TIME;
}

static bool refuse(const Binding *binding, Error *err) {
    const Type *first = binding->args[0]->type, *last = binding->args[binding->arg_count - 1]->type;
    const char *types = type_sql(binding->arena, first);
    if (binding->arg_count == 2)
        types = arena_printf(binding->arena, "%s and %s", types, type_sql(binding->arena, last));
    error_set(err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", binding->pos,
              "\"%s\" does not apply to %s", binding->function->name, types);
    if (is_moment(first) || is_moment(last))
        error_hint(err,
                   "Add or subtract an interval, such as INTERVAL 1 DAY, or for a DATE an INT.");
    return false;
}

static bool finish(Binding *binding, Kernel *kernel, const Type *result) {
    binding->kernel = kernel;
    binding->result = result;
    return true;
}

static void swap_operands(Binding *binding) {
    const Expr *first = binding->args[0];
    binding->args[0] = binding->args[1];
    binding->args[1] = first;
}

/* Spark reads the text as a timestamp, and gives text back. */
static bool bind_text_shift(Binding *binding, Error *err) {
    if (binding->flags & FUNCTION_TRY)
        binding->args[0] =
            expr_try_cast(binding->builder, binding->args[0], type_of(TYPE_TIMESTAMP), err);
    if (!binding->args[0] || !binding_coerce(binding, 0, type_of(TYPE_TIMESTAMP), err))
        return false;
    const Expr *shifted = expr_kernel(binding->builder, (Expr){.type = type_of(TYPE_TIMESTAMP),
                                                               .pos = binding->pos,
                                                               .args = binding->args,
                                                               .arg_count = 2,
                                                               .function = binding->function,
                                                               .kernel = shift_timestamp_kernel,
                                                               .data = binding->data,
                                                               .flags = binding->flags});
    return binding_replace(binding,
                           expr_cast(binding->builder, shifted, type_of(TYPE_STRING), err));
}

/* The second operand is an interval, or a number of days. */
static bool bind_shift(Binding *binding, Error *err) {
    const Type *moment = binding->args[0]->type, *step = binding->args[1]->type;
    bool has_hours = step->id == TYPE_INTERVAL_DAY_TIME && step->last_unit != UNIT_DAY;
    bool is_days = type_is_integer(step) && step->id != TYPE_BIGINT;
    if (moment->id == TYPE_DATE && (is_days || (is_interval(step) && !has_hours)))
        return finish(binding, shift_date_kernel, moment);
    if (datetime_has_date(moment) && is_interval(step))
        return datetime_coerce_timestamp(binding, 0, err) &&
               finish(binding, shift_timestamp_kernel, binding->args[0]->type);
    if (moment->id == TYPE_TIME && step->id == TYPE_INTERVAL_DAY_TIME)
        return finish(binding, shift_time_kernel,
                      step->last_unit == UNIT_SECOND ? type_of(TYPE_TIME) : moment);
    if (moment->id == TYPE_STRING &&
        (step->id == TYPE_INTERVAL_DAY_TIME || step->id == TYPE_INTERVAL))
        return bind_text_shift(binding, err);
    return refuse(binding, err);
}

static bool bind_sum(Binding *binding, char op, Error *err) {
    const Type *a = binding->args[0]->type, *b = binding->args[1]->type;
    const Type *common = coercion_common_type(binding->arena, a, b);
    if (common && is_interval(common))
        return binding_unify(binding, 0, 2, err) && finish(binding, interval_add_kernel, common);
    if (common && op == '-') {
        if (a->id == TYPE_TIMESTAMP_NTZ || b->id == TYPE_TIMESTAMP_NTZ) /* Spark compares clocks */
            common = type_of(TYPE_TIMESTAMP_NTZ);
        IntervalUnit first = common->id == TYPE_TIME ? UNIT_HOUR : UNIT_DAY;
        IntervalUnit last = common->id == TYPE_DATE ? UNIT_DAY : UNIT_SECOND;
        return binding_coerce(binding, 0, common, err) && binding_coerce(binding, 1, common, err) &&
               finish(binding, difference_kernel, type_interval(binding->arena, first, last));
    }
    if (op == '+' && !is_moment(a) && (is_moment(b) || b->id == TYPE_STRING))
        swap_operands(binding);
    if (binding->args[1]->type->id == TYPE_VOID &&
        !binding_coerce(binding, 1, type_of(TYPE_INTERVAL_DAY_TIME), err))
        return false;
    return bind_shift(binding, err);
}

static bool bind_scale(Binding *binding, char op, Error *err) {
    if (op == '*' && is_interval(binding->args[1]->type))
        swap_operands(binding);
    const Type *interval = binding->args[0]->type, *factor = binding->args[1]->type;
    if (!is_interval(interval) || !coercion_is_implicit(factor, type_of(TYPE_DOUBLE)))
        return refuse(binding, err);
    if ((interval->id == TYPE_INTERVAL || !type_is_numeric(factor)) &&
        !binding_coerce(binding, 1, type_of(TYPE_DOUBLE), err))
        return false;
    return finish(binding, interval_scale_kernel, type_of(interval->id));
}

static bool bind_quotient(Binding *binding, Error *err) {
    const Type *common =
        coercion_common_type(binding->arena, binding->args[0]->type, binding->args[1]->type);
    if (!common || !is_interval(common) || common->id == TYPE_INTERVAL)
        return refuse(binding, err);
    return binding_unify(binding, 0, 2, err) &&
           finish(binding, interval_quotient_kernel, type_of(TYPE_BIGINT));
}

bool time_arithmetic_bind(Binding *binding, char op, Error *err) {
    const Type *first = binding->args[0]->type;
    datetime_bind_setting(binding, op);
    switch (op) {
    case '+':
    case '-':
        return bind_sum(binding, op, err);
    case '*':
    case '/':
        return bind_scale(binding, op, err);
    case 'd':
        return bind_quotient(binding, err);
    default:
        if (!is_interval(first) || (op == 'a' && first->id == TYPE_INTERVAL))
            return refuse(binding, err);
        return finish(binding, interval_sign_kernel, first);
    }
}
