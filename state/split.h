/* state/split.h: divides one machine's store into a store for each of its shards. Each gets its own
 * keyed state, and the definitions and Kafka cursors. The first gets all else: rows, outboxes and
 * the cursors of tables and files. For one thread. */
#pragma once

#include "state/stored_flow.h"

/* Starts with only `store` set. Nothing may commit to that meanwhile. */
typedef struct {
    Store *store;
    Key next;
    bool is_done;
    Arena arena;
    uint64_t *table_inputs;
    size_t table_input_count;
} StoreSplit;

/* Adds about `budget_bytes` to `parts`, which has an item for each shard. */
MUST_CHECK bool store_split_next(StoreSplit *split, size_t budget_bytes, Changes *parts,
                                 Error *err);
void store_split_free(StoreSplit *split);
