/* processor/runtime/epochs/stride.h: how much of a topic's backlog one epoch reads.
 * Each commit costs a sync and a Kafka transaction, and saves again every key that it touched. So
 * epochs grow while records are left waiting and their commits stay small, and otherwise return to
 * epoch_budget at once. */
#pragma once

#include "processor/runtime/sources/source.h"

/* Before the reading: sets the epoch's `topic_bytes`, `output_bytes` and `deadline_us`. */
void stride_plan(const Dataflow *dataflow, Epoch *epoch);
/* On a worker, between batches: whether it has read its share. */
bool stride_is_spent(const Dataflow *dataflow, const Epoch *epoch, const Worker *worker);
/* Once the epoch's changes are listed, and before they are committed. */
void stride_adapt(Dataflow *dataflow);
