/* processor/plan/bind/from/from.h: binds a FROM clause. */
#pragma once

#include "processor/plan/bind/scope.h"

/* Fills `input`, which starts zeroed. */
MUST_CHECK bool bind_from(Binder *binder, const AstRelation *from, Input *input);
