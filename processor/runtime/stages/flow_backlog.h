/* processor/runtime/stages/flow_backlog.h: follows the sources' backlog through a flow's plan. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* Fills the backlog of the flow, its inputs and its watermarks, as of what this epoch has read so
 * far, and adds it to its table's. Call it for each flow in order, after tables_clear_backlog. */
void flow_note_backlog(Flow *flow, Arena *arena);
void tables_clear_backlog(Dataflow *dataflow);
/* Whether a batch input of the flow has a backlog, on any shard. */
bool flow_batch_is_behind(const Flow *flow);
