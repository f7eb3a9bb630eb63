/* processor/plan/bind/calls/routine_body.h: binds the parts of a CREATE FUNCTION. They see the
 * parameters, and the tables and functions that their own file sees, but nothing of the caller. */
#pragma once

#include "processor/plan/bind/scope.h"
#include "processor/plan/routines.h"
#include "processor/plan/subquery/correlation.h"

/* As CAST, and the result is no literal, whatever it was. */
const Expr *routine_cast(Binder *binder, const Expr *value, const Type *type);
/* Gives each parameter's name its value. It has no plan. */
Input routine_parameters(Arena *arena, const Routine *routine, const Expr *const *values);

const Expr *routine_bind_default(Binder *binder, const Routine *routine,
                                 const AstColumn *parameter);
/* Its lambdas number their variables from `first_variable`. */
const Expr *routine_bind_value(Binder *binder, const Routine *routine, Input *parameters,
                               size_t first_variable);
/* `correlation` gets a slot for each value that reads a column. */
Plan *routine_bind_rows(Binder *binder, const Routine *routine, Input *parameters,
                        Correlation *correlation);
/* Binds all of it with unknown arguments. Returns the result's type: for a table, a STRUCT. */
const Type *routine_bind_definition(Binder *binder, const Routine *routine);
