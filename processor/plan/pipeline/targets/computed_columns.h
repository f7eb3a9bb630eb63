/* processor/plan/pipeline/targets/computed_columns.h: DEFAULT, GENERATED ALWAYS AS and IDENTITY. */
#pragma once

#include "processor/plan/pipeline/analysis.h"

bool table_computes_columns(const Dataset *table);
/* Puts them into `values`, which has the flow's value for each of the table's columns. */
MUST_CHECK bool compute_columns(Analysis *analysis, Dataset *table, const Flow *flow,
                                TableDef *definition, const Expr **values, Error *err);
