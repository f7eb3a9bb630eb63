/* processor/plan/pipeline/targets/columns.h: matches a query's columns to a target's, by name. The
 * fields of structs match by name too. */
#pragma once

#include "processor/plan/pipeline/analysis.h"

/* `value` as it is stored in a column of type `to`. */
const Expr *column_assigned(const ExprBuilder *builder, const Expr *value, const Type *to,
                            const char *column, SourcePos pos, Error *err);
/* One expression over the flow's plan for each column of `schema`: NULL where `columns`, which are
 * some of the plan's, lack it. Fails if they have one that `schema` lacks. */
const Expr **columns_assigned(const Analysis *analysis, const Dataset *target, const Flow *flow,
                              const Type *columns, const Type *schema, Error *err);

/* The columns of `schema`, which may be NULL, then those that only `columns` has. A column of both
 * takes a type that holds the values of both. */
const Type *columns_merged(const Analysis *analysis, const Flow *flow, const Type *schema,
                           const Type *columns, Error *err);
/* Fails if there are none, or if one is of type VOID or holds it. */
MUST_CHECK bool columns_check_typed(const Analysis *analysis, const Dataset *target,
                                    const Type *schema, Error *err);
/* "Did you mean" for a column that `schema` lacks, or else `fallback`. */
void hint_at_column(const Type *schema, const char *wanted, const char *fallback, Error *err);
