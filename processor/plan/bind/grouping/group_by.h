/* processor/plan/bind/grouping/group_by.h: binds GROUP BY and DISTINCT. */
#pragma once

#include "processor/plan/bind/select.h"

/* If the SELECT aggregates, makes `input` its groups. */
MUST_CHECK bool bind_group_by(Binder *binder, const AstQuery *query, Input *input);
/* Makes the selection's input its different rows. */
MUST_CHECK bool bind_distinct(Binder *binder, Selection *selection, SourcePos pos);
/* For a column of DISTINCT or of a set operation. */
MUST_CHECK bool check_comparable_column(Binder *binder, const char *name, const Type *type,
                                        SourcePos pos);
/* For the keys or the calls of one aggregation. */
MUST_CHECK bool check_part_count(Binder *binder, size_t count, SourcePos pos);
