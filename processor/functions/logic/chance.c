/* Random numbers and strings. The generator is Spark's, so that a seed gives Spark's first value;
 * the binder allows a seed only where there is no second row. */
#include "processor/functions/logic/logic.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/text/murmur.h"
#include "processor/functions/text/text_call.h"

#include <math.h>
#include <stdlib.h>

/* Murmur3 of the seed's eight bytes, highest first. */
static uint32_t scrambled(uint64_t seed, uint32_t hash) {
    uint64_t bytes = __builtin_bswap64(seed);
    return (uint32_t)murmur(&bytes, sizeof bytes, hash);
}

static uint64_t first_state(const Call *call) {
    return call->data ? *(const uint64_t *)call->data : random_next(call->context->random) | 1;
}

/* Marsaglia's xorshift. */
static uint64_t next_bits(uint64_t *state, int count) {
    *state ^= *state << 21;
    *state ^= *state >> 35;
    *state ^= *state << 4;
    return *state & ((UINT64_C(1) << count) - 1);
}

static double next_fraction(uint64_t *state) {
    uint64_t high = next_bits(state, 26);
    return (double)(high << 27 | next_bits(state, 27)) * 0x1p-53;
}

static void fraction_kernel(const Call *call, Vector *out) {
    uint64_t state = first_state(call);
    for (uint32_t row = 0; row < call->row_count; row++)
        out->f64[row] = next_fraction(&state);
}

/* The polar method. */
static void normal_kernel(const Call *call, Vector *out) {
    uint64_t state = first_state(call);
    for (uint32_t row = 0; row < call->row_count;) {
        double x = 2 * next_fraction(&state) - 1, y = 2 * next_fraction(&state) - 1;
        double square = x * x + y * y;
        if (square < 1 && square > 0)
            out->f64[row++] = x * sqrt(-2 * log(square) / square);
    }
}

static void string_kernel(const Call *call, Vector *out) {
    static const char pool[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint64_t state = first_state(call);
    TextWriter writer = {.call = call, .out = out};
    for (uint32_t row = 0; row < call->row_count; row++) {
        size_t size = (size_t)call->args[0]->i64[row];
        char *to = text_writer_begin(&writer, row, size);
        if (!to)
            continue;
        for (size_t i = 0; i < size; i++)
            to[i] = pool[abs((int32_t)next_bits(&state, 32) % (int32_t)(sizeof pool - 1))];
        text_writer_end(&writer, row, to + size);
    }
}

static bool check_seed(const Binding *binding, size_t index, Error *err) {
    TypeId id = binding->args[index]->type->id;
    return id == TYPE_INT || id == TYPE_BIGINT || id == TYPE_VOID ||
           binding_mismatch(binding, index, "INT or BIGINT", err);
}

/* A seed is the one optional argument, and NULL counts as 0. */
static bool bind_seed(Binding *binding, Error *err) {
    size_t index = binding->function->min_args;
    if (binding->arg_count == index)
        return true;
    const Vector *given =
        check_seed(binding, index, err) ? binding_constant(binding, index, err) : NULL;
    if (!given)
        return false;
    uint64_t seed = given->nulls[0] ? 0 : (uint64_t)given->i64[0];
    uint32_t low = scrambled(seed, 0x3C074A61);
    uint64_t *state = ARENA_NEW(binding->arena, uint64_t);
    *state = (uint64_t)scrambled(seed, low) << 32 | low;
    binding->data = state;
    binding->arg_count = index;
    return true;
}

static bool bind_string(Binding *binding, Error *err) {
    const Vector *length = binding_constant(binding, 0, err);
    if (!length)
        return false;
    if (length->nulls[0])
        binding->args[0] = expr_integer(binding->arena, TYPE_INT, 0);
    else if (length->i64[0] < 0)
        return error_set(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", binding->pos,
                         "the length of a random string cannot be negative");
    return bind_seed(binding, err);
}

static const Type *uniform_type(const Type *low, const Type *high) {
    if (low->id == TYPE_VOID || high->id == TYPE_VOID)
        return type_of(TYPE_DOUBLE);
    if (low->id == TYPE_DECIMAL && high->id == TYPE_DECIMAL) {
        bool is_wider = low->scale >= high->scale &&
                        low->precision - low->scale >= high->precision - high->scale;
        return is_wider ? low : high;
    }
    if (type_is_floating(low) != type_is_floating(high))
        return type_is_floating(low) ? low : high;
    return low->id > high->id ? low : high;
}

static bool bind_uniform(Binding *binding, Error *err) {
    const Type *type = uniform_type(binding->args[0]->type, binding->args[1]->type);
    for (size_t i = 0; i < 2; i++) {
        if (!type_is_numeric(binding->args[i]->type) && binding->args[i]->type->id != TYPE_VOID)
            return binding_mismatch(binding, i, "a number", err);
        if (!binding_constant(binding, i, err) ||
            !binding_coerce(binding, i, type_of(TYPE_DOUBLE), err))
            return false;
    }
    if (binding->arg_count > 2 && !check_seed(binding, 2, err))
        return false;
    const Expr *low = binding->args[0],
               *width = logic_call(binding, "-", binding->args[1], low, err);
    const Expr *fraction = expr_call(binding->builder, "rand", binding->args + 2,
                                     binding->arg_count - 2, binding->pos, err);
    const Expr *value =
        logic_call(binding, "+", low, logic_call(binding, "*", width, fraction, err), err);
    return value && binding_replace(binding, expr_cast(binding->builder, value, type, err));
}

static void uuid_kernel(const Call *call, Vector *out) {
    char *text = arena_chars(call->arena, (size_t)call->row_count * UUID_TEXT_SIZE);
    for (uint32_t row = 0; row < call->row_count; row++, text += UUID_TEXT_SIZE) {
        random_uuid(call->context->random, text);
        out->bytes[row] = (Bytes){text, UUID_TEXT_SIZE};
    }
}

bool bind_without_seed(Binding *binding, Error *err) {
    if (binding->arg_count == binding->function->min_args)
        return true;
    error_set(err, "UNSUPPORTED_FEATURE", binding->pos, "a seed for \"%s\" is not supported",
              binding->function->name);
    return error_hint(err,
                      "Leave it out. For values that repeat, hash a key, as with xxhash64(id).");
}

const Function chance_functions[] = {
    {"rand", "rand([seed])", "A random number from 0 up to, but not including, 1.", 0, 1,
     .result = TYPE_DOUBLE, .flags = FUNCTION_VOLATILE | FUNCTION_TAKES_SEED,
     .kernel = fraction_kernel, .bind = bind_seed},
    {"random", "random([seed])", "The same as rand.", 0, 1, .result = TYPE_DOUBLE,
     .flags = FUNCTION_VOLATILE | FUNCTION_TAKES_SEED, .kernel = fraction_kernel,
     .bind = bind_seed},
    {"randn", "randn([seed])", "A random number from the standard normal distribution.", 0, 1,
     .result = TYPE_DOUBLE, .flags = FUNCTION_VOLATILE | FUNCTION_TAKES_SEED,
     .kernel = normal_kernel, .bind = bind_seed},
    {"randstr", "randstr(length [, seed])", "Random ASCII letters and digits. Not for secrets.", 1,
     2, .params = {TYPE_INT}, .result = TYPE_STRING,
     .flags = FUNCTION_VOLATILE | FUNCTION_TAKES_SEED, .kernel = string_kernel,
     .bind = bind_string},
    {"uniform", "uniform(low, high [, seed])",
     "A random number between two constants, of their type.", 2, 3, .flags = FUNCTION_TAKES_SEED,
     .bind = bind_uniform},
    {"uuid", "uuid()", "A new random UUID for each row.", 0, 1, .result = TYPE_STRING,
     .flags = FUNCTION_VOLATILE, .kernel = uuid_kernel, .bind = bind_without_seed},
    {0},
};
