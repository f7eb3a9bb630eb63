#include "processor/runtime/cluster/echoes.h"

#include "state/key_hash.h"

enum { ECHO_US = 60 * 1000 * 1000 };

bool echoes_hear(Echoes *echoes, uint32_t shard, Bytes said, int64_t now_us) {
    uint64_t hash = key_hash(said);
    for (size_t i = 0; i < echoes->count && i < ECHOES_REMEMBERED; i++)
        if (echoes->recent[i].hash == hash && echoes->recent[i].shard != shard &&
            now_us - echoes->recent[i].said_us < ECHO_US)
            return true;
    size_t slot = echoes->count++ % ECHOES_REMEMBERED;
    echoes->recent[slot].hash = hash;
    echoes->recent[slot].said_us = now_us;
    echoes->recent[slot].shard = shard;
    return false;
}
