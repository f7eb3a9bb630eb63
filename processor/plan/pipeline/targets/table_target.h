/* processor/plan/pipeline/targets/table_target.h: a table's columns, expectations and clauses. */
#pragma once

#include "processor/plan/pipeline/analysis.h"

/* Needs its flows bound. Sets its schema and definition, and makes each flow give those columns. */
void build_table(Analysis *analysis, Dataset *table);
/* NULL after reporting an error. The table's readers are still analysed: its columns are known. */
const Expr *bind_over_table(Analysis *analysis, Dataset *table, const AstExpr *expr);
