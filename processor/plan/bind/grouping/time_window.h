/* processor/plan/bind/grouping/time_window.h: binds window(...) and session_window(...). */
#pragma once

#include "processor/plan/bind/scope.h"

bool is_time_window_call(const AstExpr *expr);
/* Extends scope->input with a hidden column of the function's name, and returns it. A row is copied
 * for each window that it is in. For a session, the column is the row's own span. */
const Expr *bind_time_window(const Scope *scope, const AstExpr *call);
/* Whether it is the column that session_window added. */
bool is_session_column(const Input *input, const Expr *value);
