/* processor/runtime/cluster/log/restore.h: brings a shard's store level with the ledger, reading
 * only what it lacks. Different shards may be restored at once. */
#pragma once

#include "processor/runtime/cluster/log/ledger.h"
#include "state/store.h"

/* Any thread may read these, and several restores may add to them. */
typedef struct {
    _Atomic int64_t wanted_records, records, bytes;
} RestoreProgress;

typedef struct {
    Broker *broker;
    const InternalTopics *topics;
    const Ledger *ledger;
    const char *folder; /* that holds a folder for each shard */
    bool omits_entries; /* of keyed state, which only a run needs */
    bool omits_rows;    /* of tables and outboxes, too */
    RestoreProgress *progress;
} RestoreSpec;

/* The caller closes the store. One that is damaged or too far behind is made anew. */
Store *restore_shard(const RestoreSpec *spec, uint32_t shard, Error *err);
const char *shard_folder(Arena *arena, const char *folder, uint32_t shard);
