/* processor/plan/bind/calls/function_kinds.h: the names that are not those of plain scalar
 * functions. */
#pragma once

#include "core/base.h"

typedef struct {
    const char *kind;  /* in the message */
    const char *title; /* in the reference */
    const char *names; /* each has a space on both sides; a last * stands for any ending */
} RefusedFunctions;

const RefusedFunctions *refused_functions_at(size_t index); /* NULL past the last */
/* Words such as "the aggregate function", for one that Spark has and a query cannot use; or NULL.
 */
const char *function_unsupported_kind(const char *name);
/* The function that a bare name such as CURRENT_DATE calls, or NULL. */
const char *function_without_parentheses(const char *name);
