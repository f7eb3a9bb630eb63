/* processor/plan/pipeline/cluster_limits.h: refuses what only one machine can do. */
#pragma once

#include "processor/plan/graph.h"

/* Returns whether the graph has none of it. */
bool graph_suits_cluster(const Graph *graph, Diagnostics *diagnostics);
