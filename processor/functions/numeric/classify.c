/* processor/functions/numeric/classify.c: what kind of number a value is, and where it lies. */
#include "processor/functions/cast/number_casts.h"
#include "processor/functions/numeric/tables.h"

#include <math.h>

static bool is_ansi_interval(const Type *type) {
    return type->id == TYPE_INTERVAL_YEAR_MONTH || type->id == TYPE_INTERVAL_DAY_TIME;
}

/* Of a DOUBLE, or of an interval. */
static double amount_at(const Vector *vector, uint32_t row) {
    return vector->type->id == TYPE_DOUBLE ? vector->f64[row] : (double)vector->i64[row];
}

static void sign(const Call *call, Vector *out) {
    for (uint32_t i = 0; i < call->row_count; i++) {
        double value = amount_at(call->args[0], i);
        out->f64[i] = value > 0 ? 1 : value < 0 ? -1 : value;
    }
}

static bool bind_sign(Binding *binding, Error *err) {
    return is_ansi_interval(binding->args[0]->type) ||
           binding_coerce(binding, 0, type_of(TYPE_DOUBLE), err);
}

static void is_nan(const Call *call, Vector *out) {
    const Vector *in = call->args[0];
    for (uint32_t i = 0; i < call->row_count; i++)
        out->bools[i] = !in->nulls[i] && isnan(in->f64[i]);
}

/* A CASE, so that the fallback is evaluated only where it is needed. */
static bool bind_nanvl(Binding *binding, Error *err) {
    const Expr **args = binding->args;
    bool are_floats = args[0]->type->id == TYPE_FLOAT &&
                      (args[1]->type->id == TYPE_FLOAT || args[1]->type->id == TYPE_VOID);
    const Type *type = type_of(are_floats ? TYPE_FLOAT : TYPE_DOUBLE);
    if (!binding_coerce(binding, 0, type, err) || !binding_coerce(binding, 1, type, err))
        return false;
    const ExprBuilder *builder = binding->builder;
    const Expr *value = expr_shared(binding->arena, args[0]);
    const Expr *branches[] = {expr_call(builder, "isnan", &value, 1, binding->pos, err), args[1],
                              value};
    return binding_replace(
        binding,
        expr_with(builder, args[0], expr_call(builder, "case", branches, 3, binding->pos, err)));
}

static int64_t find_bucket(double value, double start, double end, int64_t count) {
    bool ascends = start < end;
    if (ascends ? value < start : value > start)
        return 0;
    if (ascends ? value >= end : value <= end)
        return count + 1;
    int64_t before;
    if (!cast_double_to_bigint((double)count * (value - start) / (end - start), &before))
        return count;
    return before < INT64_MAX ? before + 1 : count;
}

static void width_bucket(const Call *call, Vector *out) {
    for (uint32_t i = 0; i < call->row_count; i++) {
        double value = amount_at(call->args[0], i);
        double start = amount_at(call->args[1], i), end = amount_at(call->args[2], i);
        int64_t count = call->args[3]->i64[i];
        if (count <= 0 || count == INT64_MAX || isnan(value) || !isfinite(start) ||
            !isfinite(end) || start == end)
            out->nulls[i] = 1;
        else
            out->i64[i] = find_bucket(value, start, end, count);
    }
}

static bool bind_width_bucket(Binding *binding, Error *err) {
    const Type *first = binding->args[0]->type;
    const Type *type = type_of(is_ansi_interval(first) ? first->id : TYPE_DOUBLE);
    for (size_t i = 0; i < 3; i++) {
        if (!binding_coerce(binding, i, type, err))
            return false;
    }
    return true;
}

const Function classify_functions[] = {
    {"sign", "sign(x)", "-1.0, 0.0 or 1.0, as a number or interval is negative, zero or positive.",
     1, 1, .result = TYPE_DOUBLE, .kernel = sign, .bind = bind_sign},
    {"signum", "signum(x)", "The same as sign.", 1, 1, .result = TYPE_DOUBLE, .kernel = sign,
     .bind = bind_sign},
    {"isnan",
     "isnan(x)",
     "Whether x is NaN; false for NULL.",
     1,
     1,
     {TYPE_DOUBLE},
     TYPE_BOOLEAN,
     FUNCTION_SEES_NULLS | FUNCTION_CHEAP,
     .kernel = is_nan},
    {"nanvl", "nanvl(x, fallback)", "x, or the fallback where x is NaN.", 2, 2, .bind = bind_nanvl},
    {"width_bucket",
     "width_bucket(x, start, end, count)",
     "Which of count equal buckets holds x, from 1; 0 before them, and count + 1 after.",
     4,
     4,
     {[3] = TYPE_BIGINT},
     TYPE_BIGINT,
     .kernel = width_bucket,
     .bind = bind_width_bucket},
    {0},
};
