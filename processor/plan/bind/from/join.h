/* processor/plan/bind/from/join.h: binds a join of two relations. */
#pragma once

#include "processor/plan/bind/scope.h"

/* Fills `input`, which starts zeroed. */
MUST_CHECK bool bind_join(Binder *binder, const AstRelation *from, Input *input);
