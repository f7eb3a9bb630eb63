#include "processor/plan/bind/from/range_call.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/sources/range.h"
#include "processor/plan/sources/scan.h"

enum { START, END, STEP, PARTITIONS, PARAMETER_COUNT };

static bool bind_number(Binder *binder, const AstExpr *arg, int64_t *number) {
    const char *what = "an argument of \"range\"";
    const Vector *value = bind_constant(binder, arg, what);
    if (!value)
        return false;
    if (value->nulls[0] || (!type_is_numeric(value->type) && value->type->id != TYPE_STRING))
        return error_set(binder->err, "UNEXPECTED_INPUT_TYPE", arg->pos,
                         "%s must be a number, but this is %s", what,
                         value->nulls[0] ? "NULL" : type_sql(binder->arena, value->type));
    const Expr *cast = expr_cast(&binder->builder, expr_constant(binder->arena, value, arg->pos),
                                 type_of(TYPE_BIGINT), binder->err);
    value = cast ? expr_evaluate(&binder->builder, cast, what, binder->err) : NULL;
    *number = value ? value->i64[0] : 0;
    return value != NULL;
}

static bool bind_numbers(Binder *binder, const AstRelation *from, int64_t *numbers) {
    const AstExpr *call = from->call;
    size_t count = call->args.count;
    if (from->streaming)
        return binder_refuse(binder, from->pos, "STREAM before \"range\"");
    if (count < 1 || count > PARAMETER_COUNT) {
        refuse_argument_count(binder, call, count);
        return error_hint(binder->err, "Write range(end), or range(start, end [, step]).");
    }
    for (size_t i = 0; i < count; i++)
        if (!bind_number(binder, call->args.items[i], &numbers[count == 1 ? END : i]))
            return false;
    return (numbers[STEP] != 0 && numbers[PARTITIONS] > 0) ||
           error_set(binder->err, "FAILED_FUNCTION_CALL", call->pos,
                     "\"range\" needs a step other than 0, and 1 or more partitions");
}

Plan *bind_range_call(Binder *binder, const AstRelation *from) {
    int64_t numbers[PARAMETER_COUNT] = {[STEP] = 1, [PARTITIONS] = 1};
    if (!bind_numbers(binder, from, numbers))
        return NULL;
    const Relation *relation =
        range_relation(binder->arena, numbers[START], numbers[END], numbers[STEP]);
    return scan_new(binder->arena, relation, false, from->call->pos);
}
