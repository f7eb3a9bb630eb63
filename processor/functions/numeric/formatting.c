/* processor/functions/numeric/formatting.c: numbers to and from text in a given format. */
#include "processor/functions/cast/failure.h"
#include "processor/functions/coercion.h"
#include "processor/functions/numeric/number_pattern.h"
#include "processor/functions/numeric/picture.h"
#include "processor/functions/numeric/tables.h"

/* Compiles argument 1 into the binding's data. A NULL format makes every row NULL. */
static const Picture *bind_picture(Binding *binding, Error *err) {
    const Vector *format = binding_constant(binding, 1, err);
    if (!format)
        return NULL;
    Picture *picture = ARENA_NEW(binding->arena, Picture);
    binding->data = picture;
    if (format->nulls[0] || picture_compile(format->bytes[0], binding->args[1]->pos, picture, err))
        return picture;
    return NULL;
}

static void to_number(const Call *call, Vector *out) {
    for (uint32_t i = 0; i < call->row_count; i++) {
        if (out->nulls[i] || picture_parse(call->data, call->args[0]->bytes[i], &out->i128[i]) ||
            call_fails_quietly(call, out, i))
            continue;
        call_fail(call, out, i, "INVALID_FORMAT.MISMATCH_INPUT",
                  "%s does not match the number format %s; use try_to_number to get NULL instead",
                  cast_quote_value(call, call->args[0], i),
                  cast_quote_value(call, call->args[1], i));
    }
}

static bool bind_to_number(Binding *binding, Error *err) {
    const Picture *picture = bind_picture(binding, err);
    if (!picture)
        return false;
    int precision = picture->whole_digits + picture->scale;
    if (precision > DECIMAL_MAX_PRECISION)
        return error_set(err, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", binding->args[1]->pos,
                         "the number format has %d digits, and a DECIMAL holds up to %d", precision,
                         DECIMAL_MAX_PRECISION);
    if (precision > 0)
        binding->result = type_decimal(binding->arena, precision, picture->scale);
    return true;
}

static void decimal_to_char(const Call *call, Vector *out) {
    const Vector *in = call->args[0];
    char text[PICTURE_TEXT_MAX];
    for (uint32_t i = 0; i < call->row_count; i++) {
        if (out->nulls[i])
            continue;
        char *end = picture_write(call->data, text, (Decimal){in->i128[i], in->type->scale});
        out->bytes[i] = arena_copy(call->arena, (Bytes){text, (size_t)(end - text)});
    }
}

static bool replace_with_call(Binding *binding, const char *name, size_t count, Error *err) {
    return binding_replace(
        binding, expr_call(binding->builder, name, binding->args, count, binding->pos, err));
}

static bool bind_binary_to_char(Binding *binding, Error *err) {
    const Vector *format = binding_constant(binding, 1, err);
    if (!format)
        return false;
    const char *name = format->nulls[0] ? "" : arena_string(binding->arena, format->bytes[0]);
    name = name_folded(binding->arena, name);
    if (strcmp(name, "base64") == 0 || strcmp(name, "hex") == 0)
        return replace_with_call(binding, name, 1, err);
    if (strcmp(name, "utf-8") == 0)
        return replace_with_call(binding, "decode", 2, err);
    error_set(err, "INVALID_PARAMETER_VALUE.BINARY_FORMAT", binding->args[1]->pos,
              "'%s' is not a format for BINARY", name);
    return error_hint(err, "Use 'base64', 'hex' or 'utf-8'.");
}

static bool bind_to_char(Binding *binding, Error *err) {
    const Type *type = binding->args[0]->type;
    if (type->id >= TYPE_DATE && type->id <= TYPE_TIME)
        return replace_with_call(binding, "date_format", 2, err);
    if (type->id == TYPE_BINARY)
        return bind_binary_to_char(binding, err);
    return binding_coerce(binding, 0, coercion_as_decimal(binding->arena, type), err) &&
           bind_picture(binding, err);
}

/* False after making the row NULL. */
static bool find_pattern(const Call *call, Vector *out, uint32_t row, NumberPattern *pattern) {
    const Vector *format = call->args[1];
    if (format->type->id != TYPE_STRING) {
        out->nulls[row] = format->i64[row] < 0;
        *pattern = number_pattern_with_places(format->i64[row]);
    } else if (!number_pattern_compile(format->bytes[row], pattern)) {
        call_fail(call, out, row, "INVALID_PARAMETER_VALUE.PATTERN",
                  "%s is not a number pattern such as '#,##0.00', of up to %d bytes",
                  cast_quote_value(call, format, row), NUMBER_PATTERN_MAX_SIZE);
    }
    return !out->nulls[row];
}

static void format_number(const Call *call, Vector *out) {
    const Vector *in = call->args[0];
    Buffer *text = call->context->scratch;
    bool is_constant = call->expr->args[1]->kind == EXPR_CONSTANT, is_known = false;
    NumberPattern pattern;
    for (uint32_t i = 0; i < call->row_count; i++) {
        if (out->nulls[i] || (!is_known && !find_pattern(call, out, i, &pattern)))
            continue;
        is_known = is_constant;
        text->size = 0;
        if (type_is_floating(in->type))
            number_pattern_write_double(&pattern, text, in->f64[i]);
        else if (type_is_integer(in->type))
            number_pattern_write_decimal(&pattern, text, (Decimal){in->i64[i], 0});
        else
            number_pattern_write_decimal(&pattern, text, (Decimal){in->i128[i], in->type->scale});
        out->bytes[i] = arena_copy(call->arena, buffer_view(text));
    }
}

static bool bind_format_number(Binding *binding, Error *err) {
    const Type *value = binding->args[0]->type, *format = binding->args[1]->type;
    if (!type_is_numeric(value) && value->id != TYPE_VOID)
        return binding_mismatch(binding, 0, "a number", err);
    return type_is_integer(format) || format->id == TYPE_STRING || format->id == TYPE_VOID ||
           binding_mismatch(binding, 1, "an integer or a string", err);
}

const Function formatting_functions[] = {
    {"to_number",
     "to_number(text, format)",
     "Reads a DECIMAL in a format such as 'S$9,999.99'.",
     2,
     2,
     {TYPE_STRING, TYPE_STRING},
     TYPE_DECIMAL,
     .kernel = to_number,
     .bind = bind_to_number},
    {"try_to_number",
     "try_to_number(text, format)",
     "As to_number, but NULL for text that does not match.",
     2,
     2,
     {TYPE_STRING, TYPE_STRING},
     TYPE_DECIMAL,
     FUNCTION_TRY,
     .kernel = to_number,
     .bind = bind_to_number},
    {"to_char",
     "to_char(x, format)",
     "Writes a number in a format of to_number, a time in a pattern of date_format, or BINARY as "
     "'base64', 'hex' or 'utf-8'.",
     2,
     2,
     {TYPE_VOID, TYPE_STRING},
     TYPE_STRING,
     .kernel = decimal_to_char,
     .bind = bind_to_char},
    {"to_varchar",
     "to_varchar(x, format)",
     "The same as to_char.",
     2,
     2,
     {TYPE_VOID, TYPE_STRING},
     TYPE_STRING,
     .kernel = decimal_to_char,
     .bind = bind_to_char},
    {"format_number", "format_number(x, places or pattern)",
     "Writes x with commas and that many places, or in a pattern such as '#,##0.00'.", 2, 2,
     .result = TYPE_STRING, .kernel = format_number, .bind = bind_format_number},
    {0},
};
