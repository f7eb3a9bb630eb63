/* processor/plan/bind/from/unpivot.h: binds UNPIVOT, as a generator. It keeps no state. */
#pragma once

#include "processor/plan/bind/scope.h"

/* Fills `input`, which starts zeroed. */
MUST_CHECK bool bind_unpivot(Binder *binder, const AstRelation *from, Input *input);
