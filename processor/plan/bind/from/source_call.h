/* processor/plan/bind/from/source_call.h: turns the arguments of read_files and its kin into text.
 */
#pragma once

#include "processor/plan/bind/binder.h"

/* The SCAN for a FROM_FUNCTION whose name is a source function's. */
Plan *bind_source_call(Binder *binder, const AstRelation *from);
