#include "processor/functions/logic/logic.h"

#include "core/decimal.h"
#include "processor/functions/cast/cast.h"
#include "processor/functions/coercion.h"

#include <math.h>

/* Spark's order is total, so every comparison is = or <, perhaps swapped and inverted. */
enum { LESS = 1, SWAPPED = 2, INVERTED = 4, NULL_SAFE = 8 };

typedef struct {
    const Vector *left, *right;
    size_t count;
    bool less;
} Operands;

static void compare_integers(Operands operands, uint8_t *restrict results) {
    const int64_t *a = operands.left->i64;
    const int64_t *b = operands.right->i64;
    if (operands.less)
        for (size_t i = 0; i < operands.count; i++)
            results[i] = a[i] < b[i];
    else
        for (size_t i = 0; i < operands.count; i++)
            results[i] = a[i] == b[i];
}

static void compare_doubles(Operands operands, uint8_t *restrict results) {
    const double *a = operands.left->f64;
    const double *b = operands.right->f64;
    if (operands.less)
        for (size_t i = 0; i < operands.count; i++)
            results[i] = (uint8_t)(!(a[i] >= b[i]) & !isnan(a[i]));
    else
        for (size_t i = 0; i < operands.count; i++)
            results[i] =
                (uint8_t)((a[i] == b[i]) | (isunordered(a[i], a[i]) & isunordered(b[i], b[i])));
}

/* Saturates, which keeps the order: no DECIMAL reaches 10^38. */
static inline Int128 scale_up(Int128 value, int digits) {
    Int128 limit = decimal_powers_of_ten[DECIMAL_MAX_PRECISION - digits];
    value = value > limit ? limit : value;
    value = value < -limit ? -limit : value;
    return value * decimal_powers_of_ten[digits];
}

static void compare_decimals(Operands operands, int scale_gap, uint8_t *restrict results) {
    const Int128 *left = operands.left->i128;
    const Int128 *right = operands.right->i128;
    for (size_t i = 0; i < operands.count; i++) {
        Int128 a = scale_gap < 0 ? scale_up(left[i], -scale_gap) : left[i];
        Int128 b = scale_gap > 0 ? scale_up(right[i], scale_gap) : right[i];
        results[i] = operands.less ? a < b : a == b;
    }
}

static void compare_bytes(Operands operands, uint8_t *restrict results) {
    const Bytes *a = operands.left->bytes;
    const Bytes *b = operands.right->bytes;
    if (operands.less)
        for (size_t i = 0; i < operands.count; i++)
            results[i] = bytes_compare(a[i], b[i]) < 0;
    else
        for (size_t i = 0; i < operands.count; i++)
            results[i] = bytes_equal(a[i], b[i]);
}

static void compare_bools(Operands operands, uint8_t *restrict results) {
    const uint8_t *a = operands.left->bools;
    const uint8_t *b = operands.right->bools;
    for (size_t i = 0; i < operands.count; i++)
        results[i] = operands.less ? a[i] < b[i] : a[i] == b[i];
}

static void compare_nested(Operands operands, uint8_t *restrict results) {
    for (uint32_t i = 0; i < operands.count; i++) {
        int order = vector_compare(operands.left, i, operands.right, i);
        results[i] = operands.less ? order < 0 : order == 0;
    }
}

static void compare_kernel(const Call *call, Vector *out) {
    int variant = call->expr->function->variant;
    size_t first = (variant & SWAPPED) != 0;
    Operands operands = {call->args[first], call->args[1 - first], call->row_count,
                         (variant & LESS) != 0};
    const Type *left_type = call->expr->args[first]->type;
    uint8_t *results = out->bools;
    switch (type_layout(left_type)) {
    case LAYOUT_BOOL:
        compare_bools(operands, results);
        break;
    case LAYOUT_I64:
        compare_integers(operands, results);
        break;
    case LAYOUT_F64:
        compare_doubles(operands, results);
        break;
    case LAYOUT_I128:
        compare_decimals(operands, left_type->scale - call->expr->args[1 - first]->type->scale,
                         results);
        break;
    case LAYOUT_BYTES:
        compare_bytes(operands, results);
        break;
    default:
        compare_nested(operands, results);
    }
    if (variant & INVERTED)
        for (size_t i = 0; i < operands.count; i++)
            results[i] ^= 1;
    if (variant & NULL_SAFE) {
        const uint8_t *a = operands.left->nulls;
        const uint8_t *b = operands.right->nulls;
        for (size_t i = 0; i < operands.count; i++)
            results[i] = (uint8_t)((a[i] & b[i]) | (results[i] & ((a[i] | b[i]) ^ 1)));
    }
}

static bool check_orderable(const Binding *binding, const Type *type, Error *err) {
    if (coercion_is_orderable(type))
        return true;
    error_set(err, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", binding->pos,
              "\"%s\" cannot compare values of type %s", binding->function->name,
              type_sql(binding->arena, type));
    return type->id == TYPE_VARIANT && error_hint(err, "Cast the variant first, as in v:a::INT.");
}

static bool cast_compared(Binding *binding, size_t index, const Type *type, Error *err) {
    const Expr *arg = binding->args[index];
    /* All integers are held alike, and so are all floating-point numbers. */
    if ((type_is_integer(arg->type) && type_is_integer(type)) ||
        (type_is_floating(arg->type) && type_is_floating(type)) || arg->kind == EXPR_LAMBDA)
        return true;
    binding->args[index] = expr_cast(binding->builder, arg, type, err);
    return binding->args[index] != NULL;
}

bool logic_unify_compared(Binding *binding, Error *err) {
    const Type *common = binding->args[0]->type;
    for (size_t i = 1; i < binding->arg_count; i++) {
        const Type *type = binding->args[i]->type;
        const Type *wider = coercion_comparison_type(binding->arena, common, type);
        if (!wider) {
            error_set(err,
                      binding->function->max_args == 2 ? "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"
                                                       : "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                      binding->pos, "\"%s\" cannot compare %s with %s", binding->function->name,
                      type_sql(binding->arena, common), type_sql(binding->arena, type));
            return error_hint(err, "Cast one side to the other's type.");
        }
        common = wider;
    }
    if (!check_orderable(binding, common, err))
        return false;
    for (size_t i = 0; i < binding->arg_count; i++)
        if (!cast_compared(binding, i, common, err))
            return false;
    return true;
}

static bool is_exact_number(const Type *type) {
    return type_is_integer(type) || type->id == TYPE_DECIMAL;
}

/* Decimals need no cast to be compared exactly. But where their common type needs over 38 digits,
 * Spark rounds to it first, unless it can count an integer literal's own digits. */
static bool compares_at_own_scales(const Binding *binding) {
    const Expr *a = binding->args[0];
    const Expr *b = binding->args[1];
    if (!is_exact_number(a->type) || !is_exact_number(b->type) ||
        (type_is_integer(a->type) && type_is_integer(b->type)))
        return false;
    if ((a->is_literal && type_is_integer(a->type)) || (b->is_literal && type_is_integer(b->type)))
        return true;
    int scale = coercion_common_type(binding->arena, a->type, b->type)->scale;
    return scale >= a->type->scale && scale >= b->type->scale;
}

static bool bind_comparison(Binding *binding, Error *err) {
    const Type *a = binding->args[0]->type;
    const Type *b = binding->args[1]->type;
    if (type_is_nested(a) || type_is_nested(b))
        binding->flags &= ~(unsigned)FUNCTION_CHEAP;
    if (!compares_at_own_scales(binding))
        return logic_unify_compared(binding, err);
    return cast_compared(binding, 0, coercion_as_decimal(binding->arena, a), err) &&
           cast_compared(binding, 1, coercion_as_decimal(binding->arena, b), err);
}

static bool bind_between(Binding *binding, Error *err) {
    const Expr *value = expr_shared(binding->arena, binding->args[0]);
    const Expr *above = logic_call(binding, ">=", value, binding->args[1], err);
    const Expr *below = above ? logic_call(binding, "<=", value, binding->args[2], err) : NULL;
    const Expr *both = logic_call(binding, "and", above, below, err);
    return binding_replace(binding, expr_with(binding->builder, binding->args[0], both));
}

static void extreme_kernel(const Call *call, Vector *out) {
    int direction = call->expr->function->variant;
    for (uint32_t row = 0; row < call->row_count; row++) {
        const Vector *best = call->args[0];
        for (size_t i = 1; i < call->arg_count; i++) {
            const Vector *other = call->args[i];
            if (other->nulls[row])
                continue;
            if (best->nulls[row] || vector_compare(other, row, best, row) * direction > 0)
                best = other;
        }
        vector_set(call->arena, out, row, best, row);
    }
}

static bool bind_extreme(Binding *binding, Error *err) {
    bool has_string = false;
    for (size_t i = 0; i < binding->arg_count; i++)
        has_string |= binding->args[i]->type->id == TYPE_STRING;
    /* Unlike the comparisons, these never read a string as another type. */
    for (size_t i = 0; i < binding->arg_count && has_string; i++)
        if (binding->args[i]->type->id != TYPE_STRING && binding->args[i]->type->id != TYPE_VOID)
            return binding_mismatch(binding, i, "STRING, like another argument", err);
    binding->result = binding_unify(binding, 0, binding->arg_count, err);
    return binding->result && check_orderable(binding, binding->result, err);
}

#define COMPARISON(symbol, usage_text, about_text, variant_bits)                                   \
    {                                                                                              \
        .name = (symbol), .usage = (usage_text), .about = (about_text), .min_args = 2,             \
        .max_args = 2, .result = TYPE_BOOLEAN,                                                     \
        .flags = FUNCTION_CHEAP | ((variant_bits)&NULL_SAFE ? FUNCTION_SEES_NULLS : 0),            \
        .kernel = compare_kernel, .bind = bind_comparison, .variant = (variant_bits)               \
    }

const Function comparison_functions[] = {
    COMPARISON("=", "a = b", "Whether the two are equal.", 0),
    COMPARISON("!=", "a != b", "Whether the two differ.", INVERTED),
    COMPARISON("<", "a < b", "Whether a sorts before b.", LESS),
    COMPARISON("<=", "a <= b", "Whether a sorts before b, or equals it.",
               LESS | SWAPPED | INVERTED),
    COMPARISON(">", "a > b", "Whether a sorts after b.", LESS | SWAPPED),
    COMPARISON(">=", "a >= b", "Whether a sorts after b, or equals it.", LESS | INVERTED),
    COMPARISON("<=>", "a <=> b", "Whether the two are equal or both NULL. Never NULL.", NULL_SAFE),
    COMPARISON("equal_null", "equal_null(a, b)", "The same as a <=> b.", NULL_SAFE),
    {.name = "between",
     .usage = "x BETWEEN low AND high",
     .about = "Whether x lies in the range, both ends included.",
     .min_args = 3,
     .max_args = 3,
     .bind = bind_between},
    {.name = "greatest",
     .usage = "greatest(a, b, ...)",
     .about = "The largest argument that is not NULL.",
     .min_args = 2,
     .max_args = ANY_COUNT,
     .flags = FUNCTION_SEES_NULLS,
     .kernel = extreme_kernel,
     .bind = bind_extreme,
     .variant = 1},
    {.name = "least",
     .usage = "least(a, b, ...)",
     .about = "The smallest argument that is not NULL.",
     .min_args = 2,
     .max_args = ANY_COUNT,
     .flags = FUNCTION_SEES_NULLS,
     .kernel = extreme_kernel,
     .bind = bind_extreme,
     .variant = -1},
    {0},
};
