/* processor/runtime/cluster/lockstep/failures.h: a flow that fails on one shard fails on all, with
 * one error. For the update's own thread. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* Stops the flow here, and keeps the error for the next agreement on its totals' `failure`. */
void lockstep_propose_failure(Flow *flow, const Error *err);
/* After that agreement: fails the flows for which any shard has proposed it. */
void lockstep_take_failures(Dataflow *dataflow);
