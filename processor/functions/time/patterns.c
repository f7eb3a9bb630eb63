/* Dates, timestamps and times to and from text, by a pattern that is the second argument. */
#include "processor/functions/time/datetime.h"

#include "core/time_pattern.h"
#include "core/time_text.h"
#include "processor/functions/cast/cast.h"
#include "processor/functions/cast/failure.h"

#define DEFAULT_PATTERN "yyyy-MM-dd HH:mm:ss"

/* `from` and `to` are the types of a call's first argument and of its result. */
static const TimePattern *compile(Arena *arena, Bytes text, const Type *from, const Type *to,
                                  Error *err) {
    const TimePattern *pattern = time_pattern_compile(arena, text, err);
    if (!pattern && from->id == TYPE_TIME &&
        error_is(err, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION"))
        err->error_class = "INVALID_DATETIME_PATTERN"; /* no older Spark had the type */
    if (!pattern || (from->id == TYPE_STRING && !time_pattern_check_parsing(pattern, err)))
        return NULL;
    if ((from->id != TYPE_TIME && to->id != TYPE_TIME) || time_pattern_is_clock_only(pattern))
        return pattern;
    error_set(
        err, from->id == TYPE_TIME ? "INVALID_PARAMETER_VALUE.PATTERN" : "INVALID_DATETIME_PATTERN",
        NO_POS, "datetime pattern \"%.*s\" has a date or a zone, and a TIME has neither",
        BYTES_ARGS(text));
    return NULL;
}

/* Compiles a constant pattern once, into the call's data. */
static bool bind_pattern(Binding *binding, Error *err) {
    if (binding->arg_count == 1) {
        const Expr *value = binding->args[0];
        binding->args = ARENA_ARRAY(binding->arena, const Expr *, 2);
        binding->args[0] = value;
        binding->args[1] = expr_string(binding->arena, DEFAULT_PATTERN);
        binding->arg_count = 2;
    }
    const Expr *text = binding->args[1];
    if (text->kind != EXPR_CONSTANT || text->value->nulls[0])
        return true;
    binding->data = compile(binding->arena, text->value->bytes[0], binding->args[0]->type,
                            binding->result, err);
    if (!binding->data)
        err->pos = text->pos;
    return binding->data != NULL;
}

/* Patterns from a column. Rows that repeat the one before them share its work. */
typedef struct {
    Arena arena;
    Bytes text;
    const TimePattern *pattern;
} PatternColumn;

/* NULL if out[row] is NULL, or has just failed. */
static const TimePattern *pattern_of(PatternColumn *column, const Call *call, Vector *out,
                                     uint32_t row) {
    if (out->nulls[row])
        return NULL;
    if (call->data)
        return call->data;
    if (column->pattern && bytes_equal(column->text, call->args[1]->bytes[row]))
        return column->pattern;
    Error err;
    arena_reset(&column->arena);
    column->text = call->args[1]->bytes[row];
    column->pattern = compile(&column->arena, column->text, call->args[0]->type, out->type, &err);
    if (!column->pattern)
        call_fail(call, out, row, err.error_class, "%s", err.message);
    return column->pattern;
}

static void format_kernel(const Call *call, Vector *out) {
    const Type *type = call->args[0]->type;
    const TimeZone *zone = type->id == TYPE_TIME ? NULL : call->context->zone;
    int64_t unit = type->id == TYPE_BIGINT ? MICROS_PER_SECOND : 1;
    Buffer *text = call->context->scratch;
    PatternColumn patterns = {0};
    for (uint32_t row = 0; row < call->row_count; row++) {
        int64_t micros = 0;
        if (__builtin_mul_overflow(call->args[0]->i64[row], unit, &micros))
            call_fail(call, out, row, "DATETIME_OVERFLOW",
                      "the seconds are out of the range of TIMESTAMP");
        const TimePattern *pattern = pattern_of(&patterns, call, out, row);
        if (!pattern)
            continue;
        text->size = 0;
        time_pattern_write(pattern, text, micros, zone);
        out->bytes[row] = arena_copy(call->arena, buffer_view(text));
    }
    arena_free(&patterns.arena);
}

static bool bind_format(Binding *binding, Error *err) {
    if (binding->args[0]->type->id != TYPE_TIME &&
        !binding_coerce(binding, 0, type_of(TYPE_TIMESTAMP), err))
        return false;
    return bind_pattern(binding, err);
}

static void fail_parse(const Call *call, Vector *out, uint32_t row) {
    if (call->expr->flags & FUNCTION_TRY) {
        out->nulls[row] = 1;
        return;
    }
    bool is_time = out->type->id == TYPE_TIME;
    call_fail(call, out, row, is_time ? "CANNOT_PARSE_TIME" : "CANNOT_PARSE_TIMESTAMP",
              "%s does not fit the pattern %s, or is no such time; try_to_%s gives NULL instead",
              cast_quote_value(call, call->args[0], row),
              call->arg_count == 2 ? cast_quote_value(call, call->args[1], row) : "'HH:mm:ss'",
              is_time                      ? "time"
              : out->type->id == TYPE_DATE ? "date"
                                           : "timestamp");
}

static void parse_kernel(const Call *call, Vector *out) {
    TypeId id = out->type->id;
    const TimeZone *zone = id == TYPE_TIME || id == TYPE_TIMESTAMP_NTZ ? NULL : call->context->zone;
    PatternColumn patterns = {0};
    for (uint32_t row = 0; row < call->row_count; row++) {
        const TimePattern *pattern = pattern_of(&patterns, call, out, row);
        int64_t micros = 0;
        if (pattern && !time_pattern_parse(pattern, call->args[0]->bytes[row], zone, &micros))
            fail_parse(call, out, row);
        out->i64[row] = id == TYPE_DATE     ? time_zone_wall_time(zone, micros).days
                        : id == TYPE_BIGINT ? micros / MICROS_PER_SECOND
                                            : micros;
    }
    arena_free(&patterns.arena);
}

static void parse_time_kernel(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!out->nulls[row] && !time_parse(call->args[0]->bytes[row], &out->i64[row]))
            fail_parse(call, out, row);
}

/* With no pattern, or no text for one to read, this is a cast. */
static bool bind_parse(Binding *binding, Error *err) {
    const Type *from = binding->args[0]->type, *to = binding->result;
    bool is_seconds = binding->arg_count == 1 && type_is_numeric(from) && to->id == TYPE_TIMESTAMP;
    bool is_text = !is_seconds && !datetime_has_date(from);
    if (is_text && !binding_coerce(binding, 0, type_of(TYPE_STRING), err))
        return false;
    if (is_text && binding->arg_count == 2)
        return bind_pattern(binding, err);
    return binding_replace(binding, (binding->flags & FUNCTION_TRY ? expr_try_cast : expr_cast)(
                                        binding->builder, binding->args[0], to, err));
}

static bool bind_parse_time(Binding *binding, Error *err) {
    if (binding->arg_count == 2)
        return bind_pattern(binding, err);
    binding->kernel = parse_time_kernel;
    return true;
}

/* Unlike unix_seconds, this cuts toward zero. */
static void whole_seconds_kernel(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++)
        out->i64[row] = call->args[0]->i64[row] / MICROS_PER_SECOND;
}

static bool bind_unix_timestamp(Binding *binding, Error *err) {
    const Type *from = binding->args[0]->type;
    if (datetime_has_date(from)) {
        binding->kernel = whole_seconds_kernel;
        binding->arg_count = 1;
        return datetime_coerce_timestamp(binding, 0, err);
    }
    if (from->id != TYPE_STRING && from->id != TYPE_VOID)
        return binding_mismatch(binding, 0, "a string, a date or a timestamp", err);
    return binding_coerce(binding, 0, type_of(TYPE_STRING), err) && bind_pattern(binding, err);
}

const Function time_pattern_functions[] = {
    {"date_format", "date_format(timestamp, pattern)",
     "The timestamp as text, by a pattern such as 'yyyy-MM-dd HH:mm'.", 2, 2,
     .params = {TYPE_VOID, TYPE_STRING}, .result = TYPE_STRING, .kernel = format_kernel,
     .bind = bind_format},
    {"from_unixtime", "from_unixtime(seconds [, pattern])",
     "Seconds since 1970 UTC as text, by default as " DEFAULT_PATTERN ".", 1, 2,
     .params = {TYPE_BIGINT, TYPE_STRING}, .result = TYPE_STRING, .kernel = format_kernel,
     .bind = bind_pattern},
    {"to_date", "to_date(x [, pattern])", "The date that x spells. With no pattern, a cast.", 1, 2,
     .params = {TYPE_VOID, TYPE_STRING}, .result = TYPE_DATE, .kernel = parse_kernel,
     .bind = bind_parse},
    {"try_to_date", "try_to_date(x [, pattern])", "As to_date, but NULL where that fails.", 1, 2,
     .params = {TYPE_VOID, TYPE_STRING}, .result = TYPE_DATE, .flags = FUNCTION_TRY,
     .kernel = parse_kernel, .bind = bind_parse},
    {"to_timestamp", "to_timestamp(x [, pattern])",
     "The timestamp that x spells. With no pattern, a cast.", 1, 2,
     .params = {TYPE_VOID, TYPE_STRING}, .result = TYPE_TIMESTAMP, .kernel = parse_kernel,
     .bind = bind_parse},
    {"try_to_timestamp", "try_to_timestamp(x [, pattern])",
     "As to_timestamp, but NULL where that fails.", 1, 2, .params = {TYPE_VOID, TYPE_STRING},
     .result = TYPE_TIMESTAMP, .flags = FUNCTION_TRY, .kernel = parse_kernel, .bind = bind_parse},
    {"to_timestamp_ltz", "to_timestamp_ltz(x [, pattern])", "The same as to_timestamp.", 1, 2,
     .params = {TYPE_VOID, TYPE_STRING}, .result = TYPE_TIMESTAMP, .kernel = parse_kernel,
     .bind = bind_parse},
    {"to_timestamp_ntz", "to_timestamp_ntz(x [, pattern])",
     "As to_timestamp, but gives a TIMESTAMP_NTZ.", 1, 2, .params = {TYPE_VOID, TYPE_STRING},
     .result = TYPE_TIMESTAMP_NTZ, .kernel = parse_kernel, .bind = bind_parse},
    {"to_time", "to_time(x [, pattern])", "The time of day that x spells.", 1, 2,
     .params = {TYPE_STRING, TYPE_STRING}, .result = TYPE_TIME, .kernel = parse_kernel,
     .bind = bind_parse_time},
    {"try_to_time", "try_to_time(x [, pattern])", "As to_time, but NULL where that fails.", 1, 2,
     .params = {TYPE_STRING, TYPE_STRING}, .result = TYPE_TIME, .flags = FUNCTION_TRY,
     .kernel = parse_kernel, .bind = bind_parse_time},
    {"unix_timestamp", "unix_timestamp(x [, pattern])",
     "The seconds since 1970 UTC of a timestamp, or of text, by default as " DEFAULT_PATTERN ".", 1,
     2, .params = {TYPE_VOID, TYPE_STRING}, .result = TYPE_BIGINT, .kernel = parse_kernel,
     .bind = bind_unix_timestamp},
    {"to_unix_timestamp", "to_unix_timestamp(x [, pattern])",
     "The same as unix_timestamp with arguments.", 1, 2, .params = {TYPE_VOID, TYPE_STRING},
     .result = TYPE_BIGINT, .kernel = parse_kernel, .bind = bind_unix_timestamp},
    {0},
};
