#include "processor/runtime/cluster/placement.h"

#include "state/key_hash.h"

static uint32_t reversed(uint32_t number, uint32_t limit) {
    uint32_t result = 0;
    for (uint32_t bit = 1; bit < limit; bit <<= 1)
        result = result << 1 | ((number & bit) != 0);
    return result;
}

/* An instance has a run of shards, so partitions take them far apart: 0, 8, 4, 12, 2 and so on. */
uint32_t shard_of_partition(const char *topic, int32_t partition, uint32_t shard_count) {
    uint32_t turn = (uint32_t)partition % shard_count;
    for (uint32_t i = 0;; i++) {
        uint32_t place = reversed(i, shard_count);
        if (place < shard_count && turn-- == 0)
            return (place + key_shard(key_hash(bytes_of(topic)), shard_count)) % shard_count;
    }
}
