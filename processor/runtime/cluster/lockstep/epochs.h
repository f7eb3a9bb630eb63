/* processor/runtime/cluster/lockstep/epochs.h: what shards agree on in an epoch, so that together
 * they do what one machine's workers would. On one machine these change nothing. For the update's
 * own thread.
 *
 * Whether a shard comes to an agreement must rest only on what was agreed before. */
#pragma once

#include "processor/runtime/epochs/scheduler.h"

/* Sleeps for what is left of cluster.commit.interval, unless input waits. */
void lockstep_keep_pace(const Dataflow *dataflow);
/* Before each epoch: which flows take part, and whether the plan or the update ends. */
void lockstep_take_turn(Dataflow *dataflow, Outlook *outlook);
/* After the reading: which flows have anything to do. */
void lockstep_end_reading(Dataflow *dataflow);
/* Whether any shard may have work for the flow's steps. `has_run` is of the flows before it. */
bool lockstep_flow_is_due(const Flow *flow, bool has_run);
/* Before its steps: its backlog, its clock, and which steps have work. */
void lockstep_begin_flow(Dataflow *dataflow, Flow *flow, bool *has_paused_stream);
/* Before a round of a step: trades its exchanges, and turns them. */
void lockstep_begin_round(Dataflow *dataflow, Flow *flow, KeyedOperator *op, uint32_t round);
void lockstep_end_round(KeyedOperator *op, uint32_t round);
/* Makes each flag true if it is on any shard. */
void lockstep_share_flags(Dataflow *dataflow, Flow *flow, const char *subject, bool *const *flags,
                          size_t count);
/* After the steps: the flows' failures, faults and counts, and whether the commit is joint. */
void lockstep_settle(Dataflow *dataflow, bool has_run, int64_t began_us);
/* As wakeup_wait on the host, between epochs. */
void lockstep_rest(Update *update, uint64_t seen, int64_t timeout_us);
