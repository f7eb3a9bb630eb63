/* processor/plan/bind/calls/call_errors.h: the errors of a call, whatever kind of function it is
 * to. Each of these returns false. */
#pragma once

#include "processor/plan/bind/binder.h"

/* Suggests the nearest name. */
bool refuse_unknown_function(Binder *binder, const AstExpr *call);
/* Likewise in FROM. */
bool refuse_unknown_table_function(Binder *binder, const AstExpr *call);
/* The function gives a value where rows are wanted, or the reverse. */
bool refuse_kind_of_function(Binder *binder, const AstExpr *call, bool wants_rows);
bool refuse_argument_count(Binder *binder, const AstExpr *call, size_t count);

/* In place of any that the hint has. */
bool add_usage_to_hint(Binder *binder, const char *usage);
/* If the binder's error is this call's own, adds the nearest name or all the signatures. */
bool explain_failed_call(Binder *binder, const AstExpr *call);
