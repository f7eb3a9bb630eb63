/* processor/runtime/control/retries.h: tries failed flows and updates again, with back-off, where
 * the cause may pass by itself. A bad row or invalid SQL would only fail again. For the update's
 * own thread. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* Between epochs. Restarts, with a new plan, the flows whose time has come. Returns the monotonic
 * time of the next retry, or 0 if none is awaited. */
int64_t retries_poll_flows(Dataflow *dataflow, int64_t now_us);

/* For an update that has failed: how long to wait before the next, or 0 if there is to be none.
 * Tells the user, and adds an event to the update's last commit. */
int64_t retries_plan_update(UpdateRetries *retries, Update *update);
/* Returns false if a stop is requested meanwhile. */
bool retries_wait(Host *host, int64_t duration_us);
