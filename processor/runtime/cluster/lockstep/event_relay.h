/* processor/runtime/cluster/lockstep/event_relay.h: a cluster has one event log, on shard 0, which
 * sees all that the shards agree on. What only another shard can know is relayed to it, and logged
 * once however many say it. For the update's own thread. */
#pragma once

#include "processor/runtime/cluster/echoes.h"
#include "processor/runtime/tables/event_log.h"

/* Starts with only `shard`. */
struct EventRelay {
    uint32_t shard;
    Buffer outgoing; /* for shard 0 */
    Echoes echoes;
    uint32_t speaker; /* of the event that is being logged */
};

/* Whether the event goes into this shard's own log. */
bool event_relay_admits(EventRelay *relay, int64_t time_us, const Event *event);
/* On shard 0: logs what another shard had outgoing. */
void event_relay_receive(EventLog *log, uint32_t shard, Bytes events, int64_t time_us);
