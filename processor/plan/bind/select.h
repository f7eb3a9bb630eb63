/* processor/plan/bind/select.h: binds a SELECT, up to but not including its final projection. */
#pragma once

#include "processor/plan/bind/over/window_call.h"

/* A query's columns as expressions over its input, whose other columns ORDER BY may still read. */
typedef struct {
    Input input;
    NamedValues outputs;
    Windows windows;
} Selection;

/* Both fill `selection`, which starts zeroed. */
MUST_CHECK bool bind_select(Binder *binder, const AstQuery *query, Selection *selection);
void selection_of_plan(Binder *binder, Plan *plan, Selection *selection);

Plan *selection_project(Binder *binder, const Selection *selection, SourcePos pos);
