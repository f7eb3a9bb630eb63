/* processor/plan/bind/grouping/aggregate_call.h: finds and binds the calls of aggregate functions.
 */
#pragma once

#include "processor/functions/aggregates/aggregate.h"
#include "processor/plan/bind/scope.h"

/* Appends the outermost in `expr`, which may be NULL, and the calls of grouping and grouping_id.
 * Those of a subquery are its own. */
MUST_CHECK bool find_aggregate_calls(Binder *binder, const AstExpr *expr, AstExprs *calls);
MUST_CHECK bool find_aggregates_in_window(Binder *binder, const AstWindow *window, AstExprs *calls);
MUST_CHECK bool bind_aggregate_call(const Scope *scope, const AstExpr *written,
                                    AggregateCall *call);
bool call_counts_rows(const AstExpr *call); /* it is count(*) */
/* The error for an aggregate in a place that has no groups. */
bool refuse_misplaced_aggregate(Binder *binder, const AstExpr *call);
/* Gives that error, if it is the one, the class that Spark has for the place. Returns false. */
bool reclassify_misplaced_aggregate(Binder *binder, ErrorClass error_class);
