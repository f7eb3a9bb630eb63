/* processor/runtime/control/selection.h: which tables and flows an update refreshes fully, and
 * which it leaves out, by its options and the reset tokens. For the update's own thread. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* Lives in the dataflow's arena, with a flag for each of its tables or flows. */
typedef struct {
    bool refreshes_all;
    bool *table_is_refreshed;
    bool *flow_is_refreshed; /* of flows into a sink */
} RefreshSelection;

/* Selects nothing once the update has begun. Adds the tokens that it acts on to the next commit. */
MUST_CHECK bool selection_of_refresh(Dataflow *dataflow, Snapshot *snapshot,
                                     RefreshSelection *selection, Error *err);
/* Sets `is_unselected` in the totals of the flows that --refresh leaves out. */
MUST_CHECK bool selection_mark_flows(Dataflow *dataflow, const RefreshSelection *selection,
                                     Error *err);
/* The one flow that has this name or target. */
Flow *selection_find_flow(Dataflow *dataflow, const char *written, Error *err);
