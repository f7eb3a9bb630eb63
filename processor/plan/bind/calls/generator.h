/* processor/plan/bind/calls/generator.h: explode and its kin, which give several rows for each. */
#pragma once

#include "processor/functions/description.h"
#include "processor/plan/bind/scope.h"

bool generator_exists(const char *name);
FunctionDescription generator_description_at(size_t index);
/* Extends scope->input->plan with the call's columns, named by `aliases` if there are any. They
 * come last, from *first on. With `outer`, a row that generates none is kept with NULLs. */
MUST_CHECK bool bind_generator(const Scope *scope, const AstExpr *call, bool outer,
                               const AstNames *aliases, size_t *first);
/* The input's columns, and then those that the generator `name` gives for `collection`. */
Plan *generator_expand(Binder *binder, const char *name, Plan *input, const Expr *collection,
                       SourcePos pos);
/* A plan with a row for each struct of an array, whose expression reads no column. */
Plan *generator_inline_rows(Binder *binder, const Expr *array, SourcePos pos);
