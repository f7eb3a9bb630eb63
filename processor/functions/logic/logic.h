/* processor/functions/logic/logic.h: comparisons, three-valued logic and conditional functions. */
#pragma once

#include "processor/functions/function.h"

extern const Function comparison_functions[];
extern const Function connective_functions[];
extern const Function membership_functions[];
extern const Function conditional_functions[];
extern const Function chance_functions[];
extern const Function session_functions[];

/* Refuses the optional argument of a random function that has none of Spark's sequences. */
bool bind_without_seed(Binding *binding, Error *err);
/* Casts all arguments to the one type in which they are compared. */
MUST_CHECK bool logic_unify_compared(Binding *binding, Error *err);

static inline const Expr *logic_call(const Binding *binding, const char *name, const Expr *a,
                                     const Expr *b, Error *err) {
    return expr_call(binding->builder, name, (const Expr *[]){a, b}, 2, binding->pos, err);
}
