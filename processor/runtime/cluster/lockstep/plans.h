/* processor/runtime/cluster/lockstep/plans.h: what shards agree on around a plan. On one machine
 * these change nothing. For the update's own thread. */
#pragma once

#include "processor/runtime/cluster/lockstep/agreement.h"
#include "processor/runtime/flows/dataflow.h"

/* For a shard. Once the term is broken it fails, and the update commits nothing more. */
bool lockstep_agree(Update *update, Agreement *agreement);

/* One shard infers the schemas, and the others take them, so that all build the same graph. */
bool lockstep_is_planner(Update *update);
/* After the planner has built its graph, and before the others do. Also sets `planned_us`. */
void lockstep_share_schemas(Update *update, bool is_planner);
/* Before the plan's first commit, which it makes a joint one. Fails if any shard has. */
MUST_CHECK bool lockstep_agree_on_plan(Dataflow *dataflow, bool ok, Error *err);
/* Waits for all shards, and fails if any has. */
MUST_CHECK bool lockstep_agree_on_outcome(Update *update, bool ok, Error *err);
