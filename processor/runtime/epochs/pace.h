/* processor/runtime/epochs/pace.h: measures each epoch, and holds the next to its EpochSize. */
#pragma once

#include "processor/runtime/sources/source.h"

/* On a worker, between batches: whether it has read its share of the topics. */
bool pace_ends_reading(const Dataflow *dataflow, const Epoch *epoch, Worker *worker);
/* Once the epoch's changes are listed, and before they are committed. */
void pace_note_epoch(Dataflow *dataflow, int64_t started_us);
/* Before an epoch, if the last left nothing waiting: lets records gather. */
void pace_leave_gap(Dataflow *dataflow);
