/* processor/plan/bind/over/counter_diff.h: counter_diff, written as an expression of the row and of
 * the last one before it that has a counter. */
#pragma once

#include "processor/plan/bind/scope.h"
#include "processor/plan/over/over.h"

bool is_counter_diff(const AstExpr *call);
const Expr *bind_counter_diff(const Scope *scope, const AstExpr *call, const AstWindow *window,
                              const WindowSpec *spec);
