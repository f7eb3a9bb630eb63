/* processor/plan/bind/grouping/grouping_sets.h: ROLLUP, CUBE and GROUPING SETS, as one aggregation
 * of a copy of each row for each set. */
#pragma once

#include "processor/plan/bind/grouping/grouped.h"

enum { GROUPING_SETS_MAX_KEYS = 63 };

/* Extends *plan with the copies. The keys to group them by are those of `grouped`, NULL where a set
 * leaves them out, and then the set's bits and its number. */
MUST_CHECK bool bind_grouping_sets(Binder *binder, const AstGrouping *written,
                                   const Grouped *grouped, Plan **plan, Aggregation *aggregation);
