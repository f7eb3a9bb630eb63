/* connectors/formats/value_text.h: the values that JSON and CSV both hold as text, in the same way:
 * decimals, dates, times and intervals. */
#pragma once

#include "core/decimal.h"
#include "core/time_pattern.h"
#include "core/vector.h"

/* A smaller DECIMAL is written with an exponent. */
enum { SMALLEST_PLAIN_EXPONENT = -6 };

typedef struct {
    const TimeZone *zone;
    const TimePattern *date, *timestamp, *timestamp_ntz; /* optional */
} TimeFormats;

static inline bool value_text_is_temporal(const Type *type) {
    return type->id >= TYPE_DATE && type->id <= TYPE_INTERVAL;
}

static inline int64_t value_text_integer_max(TypeId id) {
    return id == TYPE_TINYINT    ? INT8_MAX
           : id == TYPE_SMALLINT ? INT16_MAX
           : id == TYPE_INT      ? INT32_MAX
                                 : INT64_MAX;
}

/* These set out's value at `row`, only on success, and leave its NULL flag alone. */
MUST_CHECK bool value_text_parse_temporal(const TimeFormats *formats, Bytes text, Vector *out,
                                          uint32_t row);
/* Commas may group the digits. */
MUST_CHECK bool value_text_parse_decimal(Arena *arena, Bytes text, Vector *out, uint32_t row);

/* Optional: a sentence on the option that tells how values of the type are spelt. */
const char *value_text_hint(const Type *type);

void value_text_write_temporal(const TimeFormats *formats, Buffer *out, const Vector *vector,
                               uint32_t row);
/* Any boolean or number, as Java prints it: a very small DECIMAL has an exponent, as in 1E-8. */
void value_text_write_number(Buffer *out, const Vector *vector, uint32_t row);

static inline int64_t time_at_precision(int64_t micros, const Type *time) {
    return time->precision < 6
               ? micros - micros % (int64_t)decimal_powers_of_ten[6 - time->precision]
               : micros;
}
