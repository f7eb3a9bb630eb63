#include "connectors/formats/value_text.h"

#include "core/calendar.h"
#include "core/decimal.h"
#include "core/number_text.h"
#include "core/time_text.h"

static bool parse_date(const TimePattern *pattern, Bytes text, int64_t *days) {
    if (!pattern)
        return date_parse(text, days);
    if (!time_pattern_parse(pattern, text, NULL, days))
        return false;
    *days = floor_div(*days, MICROS_PER_DAY);
    return true;
}

/* Whether anything follows the time of day. A cast would drop that zone, but a reader must not. */
static bool names_a_zone(Bytes text) {
    bool in_time = false;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        in_time |= byte == ':';
        if (in_time && (uint8_t)byte > ' ' && byte != '.' && (byte < '0' || byte > ':'))
            return true;
    }
    return false;
}

static bool parse_integer_layout(const TimeFormats *formats, const Type *type, Bytes text,
                                 int64_t *value) {
    switch (type->id) {
    case TYPE_DATE:
        return parse_date(formats->date, text, value);
    case TYPE_TIMESTAMP:
        return formats->timestamp
                   ? time_pattern_parse(formats->timestamp, text, formats->zone, value)
                   : timestamp_parse(text, formats->zone, value);
    case TYPE_TIMESTAMP_NTZ:
        return formats->timestamp_ntz
                   ? time_pattern_parse(formats->timestamp_ntz, text, NULL, value)
                   : !names_a_zone(text) && timestamp_parse(text, NULL, value);
    case TYPE_TIME:
        if (!time_parse(text, value))
            return false;
        *value = time_at_precision(*value, type);
        return true;
    default:
        return interval_parse(text, type, value);
    }
}

bool value_text_parse_temporal(const TimeFormats *formats, Bytes text, Vector *out, uint32_t row) {
    if (out->type->id == TYPE_INTERVAL) {
        CalendarInterval interval;
        if (!calendar_interval_parse(text, &interval))
            return false;
        out->intervals[row] = interval;
        return true;
    }
    int64_t value;
    if (!parse_integer_layout(formats, out->type, text, &value))
        return false;
    out->i64[row] = value;
    return true;
}

const char *value_text_hint(const Type *type) {
    switch (type->id) {
    case TYPE_DATE:
        return "Give the pattern of the dates, as in dateFormat => 'dd/MM/yyyy'.";
    case TYPE_TIMESTAMP:
        return "Give the pattern of the times, as in timestampFormat => 'dd/MM/yyyy HH:mm'.";
    case TYPE_TIMESTAMP_NTZ:
        return "Give the pattern of the times, as in timestampNTZFormat => 'dd/MM/yyyy HH:mm'.";
    default:
        return NULL;
    }
}

bool value_text_parse_decimal(Arena *arena, Bytes text, Vector *out, uint32_t row) {
    if (text.size && memchr(text.data, ',', text.size)) {
        char *digits = arena_chars(arena, text.size);
        size_t size = 0;
        for (size_t i = 0; i < text.size; i++)
            if (text.data[i] != ',')
                digits[size++] = text.data[i];
        text = (Bytes){digits, size};
    }
    Int128 value;
    if (decimal_parse(text, out->type->precision, out->type->scale, &value) != DECIMAL_PARSED)
        return false;
    out->i128[row] = value;
    return true;
}

static char *write_without_pattern(char *to, const TimeZone *zone, const Vector *vector,
                                   uint32_t row) {
    switch (vector->type->id) {
    case TYPE_DATE:
        return date_write(to, vector->i64[row]);
    case TYPE_TIMESTAMP:
        return timestamp_write_json(to, vector->i64[row], zone);
    case TYPE_TIMESTAMP_NTZ:
        return timestamp_write_json(to, vector->i64[row], NULL);
    case TYPE_TIME:
        return time_write(to, vector->i64[row]);
    case TYPE_INTERVAL:
        return calendar_interval_write(to, vector->intervals[row]);
    default:
        return interval_write(to, vector->i64[row], vector->type);
    }
}

void value_text_write_temporal(const TimeFormats *formats, Buffer *out, const Vector *vector,
                               uint32_t row) {
    TypeId id = vector->type->id;
    int64_t midnight_us;
    if (id == TYPE_TIMESTAMP && formats->timestamp) {
        time_pattern_write(formats->timestamp, out, vector->i64[row], formats->zone);
    } else if (id == TYPE_TIMESTAMP_NTZ && formats->timestamp_ntz) {
        time_pattern_write(formats->timestamp_ntz, out, vector->i64[row], NULL);
    } else if (id == TYPE_DATE && formats->date &&
               !__builtin_mul_overflow(vector->i64[row], MICROS_PER_DAY, &midnight_us)) {
        time_pattern_write(formats->date, out, midnight_us, NULL);
    } else {
        char *to = buffer_reserve(out, TIME_TEXT_MAX);
        out->size += (size_t)(write_without_pattern(to, formats->zone, vector, row) - to);
    }
}

static char *write_decimal(char *to, Int128 value, int scale) {
    if (scale <= -SMALLEST_PLAIN_EXPONENT)
        return decimal_write(to, value, scale);
    int fraction_digits = decimal_digit_count(value) - 1;
    if (fraction_digits - scale >= SMALLEST_PLAIN_EXPONENT)
        return decimal_write(to, value, scale);
    to = decimal_write(to, value, fraction_digits);
    *to++ = 'E';
    return integer_write(to, fraction_digits - scale);
}

void value_text_write_number(Buffer *out, const Vector *vector, uint32_t row) {
    char *to = buffer_reserve(out, DECIMAL_TEXT_MAX + NUMBER_TEXT_MAX);
    switch (vector->type->id) {
    case TYPE_BOOLEAN:
        to = bytes_write(to, bytes_of(vector->bools[row] ? "true" : "false"));
        break;
    case TYPE_FLOAT:
        to = float_write(to, (float)vector->f64[row]);
        break;
    case TYPE_DOUBLE:
        to = double_write(to, vector->f64[row]);
        break;
    case TYPE_DECIMAL:
        to = write_decimal(to, vector->i128[row], vector->type->scale);
        break;
    default:
        to = integer_write(to, vector->i64[row]);
    }
    out->size = (size_t)(to - out->data);
}
