/* processor/runtime/epochs/scheduler.h: decides when an epoch runs, and which flows take part.
 * For the update's own thread. */
#pragma once

#include "processor/runtime/sources/source.h"

/* How things stand before an epoch. */
typedef struct {
    bool any_running, any_unsettled, all_active, must_wait, awaits_retry, is_stopping;
    int64_t wake_us; /* when to look again at the latest */
    SourceStatus sources;
} Outlook;

/* Runs epochs until a triggered update has read all, no flow is left, a stop is requested, or the
 * plan must be rebuilt. All that they did is then durable. Fails only if the store does. */
MUST_CHECK bool scheduler_run(Dataflow *dataflow, Error *err);
