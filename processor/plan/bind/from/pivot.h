/* processor/plan/bind/from/pivot.h: binds PIVOT, as one aggregation with a filtered call for each
 * value.
 */
#pragma once

#include "processor/plan/bind/scope.h"

/* Fills `input`, which starts zeroed. */
MUST_CHECK bool bind_pivot(Binder *binder, const AstRelation *from, Input *input);
