#include "processor/functions/logic/logic.h"

/* The rows of a call that have no result yet, in order. */
typedef struct {
    uint32_t *rows;
    uint32_t count;
} OpenRows;

static OpenRows all_rows(const Call *call) {
    OpenRows open = {arena_raw(call->arena, call->row_count, sizeof(uint32_t)), call->row_count};
    for (uint32_t row = 0; row < open.count; row++)
        open.rows[row] = row;
    return open;
}

static const Vector *eval_rows(const Call *call, size_t arg, OpenRows open) {
    Frame frame = frame_subset(call->frame, open.rows, open.count);
    return eval_frame(call->context, call->expr->args[arg], &frame);
}

static void take_branch(const Call *call, size_t arg, OpenRows taken, Vector *out) {
    if (taken.count == call->row_count)
        *out = *eval_rows(call, arg, taken);
    else if (taken.count)
        vector_scatter(call->arena, out, taken.rows, eval_rows(call, arg, taken));
}

static void case_kernel(const Call *call, Vector *out) {
    OpenRows open = all_rows(call);
    uint32_t *taken = arena_raw(call->arena, call->row_count, sizeof *taken);
    size_t arg = 0;
    for (; arg + 1 < call->arg_count && open.count; arg += 2) {
        const Vector *condition = eval_rows(call, arg, open);
        const uint8_t *values = condition->bools;
        const uint8_t *nulls = condition->nulls;
        uint32_t taken_count = 0;
        for (uint32_t i = 0; i < open.count; i++) {
            uint32_t row = open.rows[i];
            taken[taken_count] = row;
            open.rows[i - taken_count] = row;
            taken_count += (uint32_t)((values[i] != 0) & (nulls[i] == 0));
        }
        open.count -= taken_count;
        take_branch(call, arg + 1, (OpenRows){taken, taken_count}, out);
    }
    if (arg < call->arg_count)
        take_branch(call, arg, open, out);
    else
        for (uint32_t i = 0; i < open.count; i++)
            out->nulls[open.rows[i]] = 1;
}

static bool bind_case(Binding *binding, Error *err) {
    Binding results = *binding;
    results.args = ARENA_ARRAY(binding->arena, const Expr *, binding->arg_count);
    size_t *places = ARENA_ARRAY(binding->arena, size_t, binding->arg_count);
    size_t count = 0;
    for (size_t i = 0; i < binding->arg_count; i++) {
        if (i % 2 == 1 || i + 1 == binding->arg_count) {
            places[count] = i;
            results.args[count++] = binding->args[i];
        } else if (binding->args[i]->type->id == TYPE_STRING) {
            return binding_mismatch(binding, i, "BOOLEAN", err);
        } else if (!binding_coerce(binding, i, type_of(TYPE_BOOLEAN), err)) {
            return false;
        }
    }
    binding->result = binding_unify(&results, 0, count, err);
    for (size_t i = 0; i < count; i++)
        binding->args[places[i]] = results.args[i];
    return binding->result != NULL;
}

static void coalesce_kernel(const Call *call, Vector *out) {
    const Vector *values = eval_frame(call->context, call->expr->args[0], call->frame);
    if (!memchr(values->nulls, 1, call->row_count)) {
        *out = *values;
        return;
    }
    OpenRows open = all_rows(call);
    for (size_t arg = 1;; arg++) {
        vector_scatter(call->arena, out, open.rows, values);
        uint32_t null_count = 0;
        for (uint32_t i = 0; i < open.count; i++) {
            open.rows[null_count] = open.rows[i];
            null_count += values->nulls[i];
        }
        open.count = null_count;
        if (!open.count || arg == call->arg_count)
            return;
        values = eval_rows(call, arg, open);
    }
}

static bool bind_coalesce(Binding *binding, Error *err) {
    binding->result = binding_unify(binding, 0, binding->arg_count, err);
    return binding->result != NULL;
}

static bool bind_nvl2(Binding *binding, Error *err) {
    binding->args[0] =
        expr_call(binding->builder, "isnotnull", binding->args, 1, binding->pos, err);
    return binding->args[0] && bind_case(binding, err);
}

static bool bind_nullif(Binding *binding, Error *err) {
    const Expr *value = expr_shared(binding->arena, binding->args[0]);
    /* Beside an INT, a decimal would lose its last places. */
    const Expr *zero = value->type->id == TYPE_DECIMAL
                           ? expr_constant(binding->arena,
                                           vector_new(binding->arena, value->type, 1), binding->pos)
                           : expr_integer(binding->arena, TYPE_INT, 0);
    const Expr *unwanted = binding->arg_count == 2 ? binding->args[1] : zero;
    const Expr *args[] = {logic_call(binding, "=", value, unwanted, err),
                          expr_null(binding->arena, value->type), value};
    const Expr *choice = expr_call(binding->builder, "if", args, 3, binding->pos, err);
    return binding_replace(binding, expr_with(binding->builder, binding->args[0], choice));
}

static bool bind_zeroifnull(Binding *binding, Error *err) {
    const Expr *zero = expr_integer(binding->arena, TYPE_INT, 0);
    return binding_replace(binding, logic_call(binding, "coalesce", binding->args[0], zero, err));
}

static bool bind_decode(Binding *binding, Error *err) {
    const Expr *value = expr_shared(binding->arena, binding->args[0]);
    for (size_t i = 1; i + 1 < binding->arg_count; i += 2) {
        binding->args[i] = logic_call(binding, "<=>", value, binding->args[i], err);
        if (!binding->args[i])
            return false;
    }
    /* Spark's default is a NULL STRING, which takes part in the result's type. */
    size_t count = (binding->arg_count - 1) | 1;
    const Expr **branches = ARENA_ARRAY(binding->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        branches[i] = i + 1 < binding->arg_count ? binding->args[i + 1]
                                                 : expr_null(binding->arena, type_of(TYPE_STRING));
    const Expr *choice = expr_call(binding->builder, "case", branches, count, binding->pos, err);
    return binding_replace(binding, expr_with(binding->builder, binding->args[0], choice));
}

static void raise_error_kernel(const Call *call, Vector *out) {
    const Vector *messages = call->args[0];
    for (uint32_t row = 0; row < call->row_count; row++) {
        Bytes message = messages->nulls[row] ? bytes_of("null") : messages->bytes[row];
        call_fail(call, out, row, "USER_RAISED_EXCEPTION", "%.*s", BYTES_ARGS(message));
    }
}

static bool bind_assert_true(Binding *binding, Error *err) {
    const Expr *message = binding->arg_count == 2
                              ? binding->args[1]
                              : expr_string(binding->arena, "the asserted condition is not true");
    const Expr *args[] = {
        binding->args[0], expr_null(binding->arena, type_of(TYPE_VOID)),
        expr_call(binding->builder, "raise_error", &message, 1, binding->pos, err)};
    return binding_replace(binding, expr_call(binding->builder, "if", args, 3, binding->pos, err));
}

const Function conditional_functions[] = {
    {.name = "case",
     .usage = "CASE WHEN condition THEN value ... [ELSE value] END",
     .about = "The value of the first true condition. No other value is evaluated.",
     .min_args = 2,
     .max_args = ANY_COUNT,
     .flags = FUNCTION_LAZY,
     .kernel = case_kernel,
     .bind = bind_case},
    {.name = "if",
     .usage = "if(condition, a, b)",
     .about = "a where the condition is true, and b elsewhere.",
     .min_args = 3,
     .max_args = 3,
     .flags = FUNCTION_LAZY,
     .kernel = case_kernel,
     .bind = bind_case},
    {.name = "iff",
     .usage = "iff(condition, a, b)",
     .about = "The same as if.",
     .min_args = 3,
     .max_args = 3,
     .flags = FUNCTION_LAZY,
     .kernel = case_kernel,
     .bind = bind_case},
    {.name = "nvl2",
     .usage = "nvl2(x, a, b)",
     .about = "a where x has a value, and b where it is NULL.",
     .min_args = 3,
     .max_args = 3,
     .flags = FUNCTION_LAZY,
     .kernel = case_kernel,
     .bind = bind_nvl2},
    {.name = "coalesce",
     .usage = "coalesce(a, ...)",
     .about = "The first argument that is not NULL. Later ones are not evaluated.",
     .min_args = 1,
     .max_args = ANY_COUNT,
     .flags = FUNCTION_LAZY,
     .kernel = coalesce_kernel,
     .bind = bind_coalesce},
    {.name = "nvl",
     .usage = "nvl(x, fallback)",
     .about = "x, or the fallback where x is NULL.",
     .min_args = 2,
     .max_args = 2,
     .flags = FUNCTION_LAZY,
     .kernel = coalesce_kernel,
     .bind = bind_coalesce},
    {.name = "ifnull",
     .usage = "ifnull(x, fallback)",
     .about = "The same as nvl.",
     .min_args = 2,
     .max_args = 2,
     .flags = FUNCTION_LAZY,
     .kernel = coalesce_kernel,
     .bind = bind_coalesce},
    {.name = "nullif",
     .usage = "nullif(x, unwanted)",
     .about = "x, or NULL where it equals the second argument.",
     .min_args = 2,
     .max_args = 2,
     .bind = bind_nullif},
    {.name = "nullifzero",
     .usage = "nullifzero(x)",
     .about = "x, or NULL where it is 0.",
     .min_args = 1,
     .max_args = 1,
     .bind = bind_nullif},
    {.name = "zeroifnull",
     .usage = "zeroifnull(x)",
     .about = "x, or 0 where it is NULL.",
     .min_args = 1,
     .max_args = 1,
     .bind = bind_zeroifnull},
    {.name = "decode",
     .usage = "decode(x, key, value, ... [, default])",
     .about = "The value of the first key that equals x. A NULL key matches NULL.",
     .min_args = 3,
     .max_args = ANY_COUNT,
     .bind = bind_decode},
    {.name = "raise_error",
     .usage = "raise_error(message)",
     .about = "Fails the row with this message.",
     .min_args = 1,
     .max_args = 1,
     .params = {TYPE_STRING},
     .flags = FUNCTION_SEES_NULLS,
     .kernel = raise_error_kernel},
    {.name = "assert_true",
     .usage = "assert_true(condition [, message])",
     .about = "NULL where the condition is true; fails any other row.",
     .min_args = 1,
     .max_args = 2,
     .params = {TYPE_BOOLEAN, TYPE_STRING},
     .bind = bind_assert_true},
    {0},
};
