/* processor/plan/bind/from/change_reading.h: the ways to ask for a table's changes. */
#pragma once

#include "processor/plan/bind/binder.h"
#include "processor/plan/sources/table_changes.h"

/* From the options after a table's name. Leaves *reading NULL if they ask for nothing. */
MUST_CHECK bool bind_change_options(Binder *binder, const AstRelation *from,
                                    const ChangeReading **reading);
/* From a call of table_changes. */
const ChangeReading *bind_change_range(Binder *binder, const AstRelation *from, AstNames *table);
