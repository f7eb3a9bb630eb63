/* processor/functions/cast/cast.h: CAST and TRY_CAST between all types, in ANSI mode. */
#pragma once

#include "core/buffer.h"
#include "processor/functions/expr.h"

/* Adds no call if `value` has that type. Fails with DATATYPE_MISMATCH. */
const Expr *expr_cast(const ExprBuilder *builder, const Expr *value, const Type *to, Error *err);
const Expr *expr_try_cast(const ExprBuilder *builder, const Expr *value, const Type *to,
                          Error *err);

/* Appends a value as CAST(... AS STRING) gives it, and "null" for NULL. */
void cast_write_text(Buffer *out, const Vector *vector, uint32_t row, const TimeZone *zone);
