/* processor/runtime/cluster/echoes.h: tells when a shard only says what another has just said.
 * Starts zeroed; one thread at a time. */
#pragma once

#include "core/bytes.h"

enum { ECHOES_REMEMBERED = 1024 };

typedef struct {
    struct {
        uint64_t hash;
        int64_t said_us;
        uint32_t shard;
    } recent[ECHOES_REMEMBERED];
    size_t count;
} Echoes;

/* Whether another shard has said it within the last minute. If not, this one now has. */
bool echoes_hear(Echoes *echoes, uint32_t shard, Bytes said, int64_t now_us);
