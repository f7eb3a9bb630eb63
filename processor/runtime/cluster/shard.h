/* processor/runtime/cluster/shard.h: one shard during a term: a store of its own, and a thread that
 * runs an ordinary update on it. Its commits go through the changelog and the ledger first. */
#pragma once

#include "processor/runtime/cluster/lockstep/event_relay.h"
#include "processor/runtime/cluster/log/log_writer.h"
#include "processor/runtime/cluster/term.h"

struct Shard {
    Host host; /* must be first; its update's */
    Committer committer;
    Term *term;
    uint32_t index, count;
    Settings settings; /* with its share of the instance's memory and disk */
    pthread_t thread;
    atomic_bool has_ended;

    /* Its thread's, and then its update's. */
    Store *store;
    LogWriter log;
    EventRelay relay;
    bool cannot_trim; /* and has warned of it */
};

void shard_init(Shard *shard, Term *term, uint32_t index);
/* Restores it, and runs its update. */
void shard_start(Shard *shard);
void shard_join(Shard *shard);
void shard_free(Shard *shard);

/* For its update. */
void shard_note_begun(Shard *shard);
/* Says how the update ends, unless the term is broken, which is then what ends it. */
void shard_conclude(Shard *shard, UpdateResult result, int64_t retry_in_us,
                    const UpdateRetries *retries);
/* Whether the instance ends with this update, and this shard speaks for it. */
bool shard_has_last_word(const Shard *shard);
