/* processor/runtime/state_check.h: whether saved state is this pipeline's to go on from. */
#pragma once

#include "processor/config/settings.h"
#include "state/store.h"

/* Fails if the state is another pipeline's, has another number of shards, or is a cluster's. */
MUST_CHECK bool state_check_fits(const Settings *settings, Store *store, Snapshot *snapshot,
                                 Error *err);
