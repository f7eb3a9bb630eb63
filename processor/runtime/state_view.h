/* processor/runtime/state_view.h: a pipeline's state as of one commit, for those who only read: one
 * machine's store, or a store for each shard of a cluster. A table is the sum of their parts. */
#pragma once

#include "processor/runtime/cluster/mirror.h"

/* Starts zeroed, and must not move. */
typedef struct {
    Store **stores;
    uint32_t count; /* 0 until it is open */
    Store *own;
    Mirror mirror;
} StateView;

/* Fails with STATE_NOT_FOUND where the pipeline has not run, and then needs no closing. */
MUST_CHECK bool state_view_open(StateView *view, const Reporter *reporter, MirrorExtent extent,
                                Error *err);
void state_view_close(StateView *view);
