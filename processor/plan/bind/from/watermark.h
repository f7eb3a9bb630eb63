/* processor/plan/bind/from/watermark.h: binds WATERMARK time DELAY OF interval. */
#pragma once

#include "processor/plan/bind/scope.h"

/* `input` is the relation that it follows. An expression with an alias adds a column. */
MUST_CHECK bool bind_watermark(Binder *binder, const AstRelation *from, Input *input);
