/* processor/runtime/flows/flow_events.h: tells the user and the event log what flows have done.
 * For the update's own thread. */
#pragma once

#include "processor/runtime/sources/source.h"

/* `status` is one of Lakeflow's, such as STARTING or COMPLETED. */
void flow_note_status(Update *update, FlowTotals *flow, const char *status);
/* Stops the flow, unless it has stopped already. Only a retry starts it again. */
void flow_fail(Dataflow *dataflow, Flow *flow, const Error *err);
/* What flow_fail comes to, in a cluster once the shards have agreed on it. */
void flow_note_failure(Update *update, Flow *flow, const Error *err);
/* Tells of a fault that stands at the end of an epoch, or with NULL that none does. It stops a
 * triggered update's flow; a continuous one goes on, since later input may put it right. */
void flow_judge_fault(Dataflow *dataflow, Flow *flow, const Error *fault);
/* The flow is not stopped, but gives nothing while the cause stands. */
void flow_note_hold(Update *update, FlowTotals *flow, const Error *cause);
void flow_note_recovery(Update *update, FlowTotals *flow);
/* Stops every flow that reads a table which a stopped flow feeds. */
void flows_skip_dependants(Dataflow *dataflow);
/* Starts again the skipped flows that no stopped flow feeds any more. */
void flows_resume_dependants(Dataflow *dataflow);
/* What all of its inputs have yet to read. */
Unread flow_measure(const Flow *flow);
/* Has a backlog that has changed logged in due time, even if no row moves until then. */
void flows_note_backlog(Dataflow *dataflow);
/* Marks the flows whose rows stem from the event log. */
void flows_find_echoes(Dataflow *dataflow);
/* The commit while flows run. It adds each flow's counts since its last sealed event, since every
 * commit replaces the event log's open segment. The counts of a flow that reads the log are sealed
 * only along with other news, or they would feed it for ever. */
MUST_CHECK bool flows_commit(Dataflow *dataflow, bool seal, Error *err);
