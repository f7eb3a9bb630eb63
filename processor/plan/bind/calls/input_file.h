/* processor/plan/bind/calls/input_file.h: input_file_name and its kin, which read _metadata. */
#pragma once

#include "processor/plan/bind/scope.h"

bool is_input_file_function(const char *name);
const Expr *bind_input_file_call(const Scope *scope, const AstExpr *call);
