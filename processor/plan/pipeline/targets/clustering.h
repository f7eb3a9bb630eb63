/* processor/plan/pipeline/targets/clustering.h: CLUSTER BY, and PARTITIONED BY, which means the
 * same. */
#pragma once

#include "processor/plan/pipeline/analysis.h"

/* For a table whose columns are known. */
void apply_clustering(Analysis *analysis, Dataset *table, TableDef *definition);
