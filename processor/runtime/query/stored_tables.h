/* processor/runtime/query/stored_tables.h: all of a pipeline's tables as of one commit. No snapshot
 * stays open, so a slow reader never keeps the store from reusing space. */
#pragma once

#include "processor/runtime/tables/table.h"

typedef struct StoredTables StoredTables;
struct StoredTables {
    Store *store;
    Table *items; /* sorted by name; the event log and the dead letters too */
    size_t count;
    Bytes open_events;  /* the event log's last segment, or empty */
    StoredTables *next; /* in a cluster: the next shard's parts of them */
};

/* They live in the arena, and borrow the stores. The first store's tables count the rows of all. */
MUST_CHECK bool stored_tables_load(StoredTables *tables, Arena *arena, Store *const *stores,
                                   uint32_t count, Error *err);
/* By its folded, qualified name; or NULL. */
const Table *stored_tables_find(const StoredTables *tables, const char *name);
