/* processor/plan/bind/from/range_call.h: the arguments of the table function range. */
#pragma once

#include "processor/plan/bind/binder.h"

Plan *bind_range_call(Binder *binder, const AstRelation *from);
