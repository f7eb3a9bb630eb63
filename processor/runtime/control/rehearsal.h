/* processor/runtime/control/rehearsal.h: an update's own checks of a graph against the saved state,
 * for commands that must agree with it. What it would commit is dropped. For one thread. */
#pragma once

#include "processor/runtime/dry_run.h"
#include "processor/runtime/flows/dataflow.h"

/* Points into itself, so it must not move. */
typedef struct {
    Settings settings;
    Update update;
    Dataflow dataflow;
    Snapshot *snapshot;
    Error refusal; /* of such an update, if it has a class */
} Rehearsal;

/* `run` has a store and a graph. Fails only if the store does. Close it either way. */
MUST_CHECK bool rehearsal_open(Rehearsal *rehearsal, DryRun *run, uint32_t shard,
                               const UpdateOptions *options, Error *err);
void rehearsal_close(Rehearsal *rehearsal);
