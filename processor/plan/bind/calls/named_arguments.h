/* processor/plan/bind/calls/named_arguments.h: puts arguments that are given as name => value in
 * their places. */
#pragma once

#include "processor/plan/bind/binder.h"
#include "processor/sql/statement.h"

bool call_names_arguments(const AstExpr *call);
/* For each parameter, its argument, or NULL where its default applies. NULL after an error. */
const AstExpr **arguments_in_order(Binder *binder, const AstExpr *call, AstColumns parameters);
/* The same call of a built-in function, with every argument by position. NULL after an error. */
const AstExpr *builtin_call_by_position(Binder *binder, const AstExpr *call);
