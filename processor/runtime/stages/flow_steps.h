/* processor/runtime/stages/flow_steps.h: the parts of a flow that have keyed state, and what that
 * state means. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* Lists the steps, with operators but no state: those of its operator tree in that order, then
 * those that only the runtime knows. */
void flow_steps_plan(Dataflow *dataflow, Flow *flow);
/* Once the steps have their ids. */
MUST_CHECK bool flow_steps_open(Dataflow *dataflow, Flow *flow, Error *err);
/* Forgets the state that is in memory. */
void flow_steps_close(Dataflow *dataflow, const Flow *flow);
KeyedUsage flow_steps_usage(const Update *update, const Flow *flow);
/* Changes whenever the flow would make something else of its batch inputs. */
uint64_t flow_batch_fingerprint(const Dataflow *dataflow, const Flow *flow);
