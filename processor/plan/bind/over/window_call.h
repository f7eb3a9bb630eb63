/* processor/plan/bind/over/window_call.h: binds calls with OVER. Each adds a column to the scope's
 * rows.
 */
#pragma once

#include "processor/functions/description.h"
#include "processor/plan/bind/scope.h"

/* A SELECT's side of its window functions. */
struct Windows {
    const AstWindow *named; /* its WINDOW clause */
    size_t named_count;
    size_t call_count; /* bound so far */
};

/* Whether it has OVER, or needs it. */
bool is_window_call(const AstExpr *call);
FunctionDescription window_description_at(size_t index);
/* Whether one stands anywhere in `expr`, outside its subqueries. */
MUST_CHECK bool find_window_call(Binder *binder, const AstExpr *expr, bool *found);
const Expr *bind_window_call(const Scope *scope, const AstExpr *written);

/* Checks a WINDOW clause, whether or not its windows are used. */
MUST_CHECK bool bind_named_windows(Binder *binder, const AstSelect *select, Windows *windows);
/* The window that a name stands for, or NULL. Any other window stands for itself. */
const AstWindow *windows_resolve(const Windows *windows, const AstWindow *window);
