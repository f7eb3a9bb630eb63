/* processor/plan/bind/calls/routine_call.h: writes out a call of a function from CREATE FUNCTION,
 * so that no plan knows of one. */
#pragma once

#include "processor/plan/bind/scope.h"
#include "processor/plan/routines.h"

/* The function that it calls, or NULL if that is built in or unknown. */
const Routine *called_routine(const Binder *binder, const AstExpr *call);
/* As expr->has_subquery, with the bodies of the functions that it calls. */
bool brings_subquery(const Binder *binder, const AstExpr *expr);

const Expr *bind_routine_value(const Scope *scope, const AstExpr *call, const Routine *routine);
/* For a call in FROM. */
Plan *bind_routine_rows(Binder *binder, const AstExpr *call, const Routine *routine);
