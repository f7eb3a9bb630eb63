/* processor/runtime/dry_run.h: a pipeline's graph, built as an update would build it, for commands
 * that change nothing. For one thread. */
#pragma once

#include "processor/runtime/sources/kafka/topic_schemas.h"
#include "processor/runtime/state_view.h"
#include "processor/runtime/update.h"

/* Points into itself, so it must not move. */
typedef struct {
    Arena arena;
    Reporter reporter;
    Brokers brokers;
    StateView state;
    Store *store; /* shard 0's; NULL where the pipeline has never run */
    TopicSchemas schemas;
    Diagnostics diagnostics;
    const Graph *graph; /* NULL if the pipeline is invalid */
} DryRun;

/* Fails if the state cannot be read, but builds the graph regardless. Free it either way. */
MUST_CHECK bool dry_run_open(DryRun *run, const Settings *settings, bool offline, Host *host,
                             Error *err);
/* The same, but for a cluster it also fetches an outline of each shard, which takes time. */
MUST_CHECK bool dry_run_open_with_state(DryRun *run, const Settings *settings, Host *host,
                                        Error *err);
/* As dry_run_open, and also reports each path of read_files that is not there. */
MUST_CHECK bool dry_run_open_to_validate(DryRun *run, const Settings *settings, bool offline,
                                         Host *host, Error *err);
/* As dry_run_open, with the lock of a run, for a pipeline that has state. */
MUST_CHECK bool dry_run_open_to_write(DryRun *run, const Settings *settings, bool offline,
                                      Host *host, Error *err);
/* One machine's store counts as one shard. */
uint32_t dry_run_shard_count(const DryRun *run);
Store *dry_run_store(const DryRun *run, uint32_t shard);
/* Prints the diagnostics, and with them `failure` unless it is NULL. */
UpdateResult dry_run_report(DryRun *run, const Error *failure);
void dry_run_free(DryRun *run);
