/* processor/runtime/cluster/placement.h: which shard reads a partition of an input topic. Cursors
 * rest on it, so it can never change. */
#pragma once

#include "core/base.h"

uint32_t shard_of_partition(const char *topic, int32_t partition, uint32_t shard_count);
