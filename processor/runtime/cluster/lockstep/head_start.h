/* processor/runtime/cluster/lockstep/head_start.h: keeps a partition's order in a cluster that has
 * adopted one machine's state. Shard 0 has its old rows, and another shard its new ones. So under
 * each plan, the others read no stream from a table until shard 0 has caught up and sent what came
 * of that. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* Before each turn, for the flows in their order. Returns whether the other shards must wait. */
bool head_start_lasts(const Dataflow *dataflow, Flow *flow);
bool head_start_pauses(const Update *update, const Input *input);
