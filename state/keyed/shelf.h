/* state/keyed/shelf.h: one map's place in the store: its keys, its reads, and the first of those
 * that failed. Any thread may read. */
#pragma once

#include "state/store.h"

/* Stored: never renumber. */
typedef enum {
    PART_SUMMARY = 1,
    PART_RANGES = 2,    /* first hash */
    PART_RUN_INDEX = 3, /* run */
    PART_RUN_PAGES = 4, /* run, block */
    PART_LOG = 5,       /* save, block */
} ShelfPart;

/* A few snapshots, opened on demand, that all the maps of a pool share. */
typedef struct ShelfReaders ShelfReaders;

ShelfReaders *shelf_readers_new(Store *store);
/* Closes the snapshots, while no thread reads. Later reads see the commits made since. */
void shelf_readers_refresh(ShelfReaders *readers);
void shelf_readers_free(ShelfReaders *readers); /* accepts NULL */

typedef struct {
    ShelfReaders *readers; /* borrowed; NULL with no store */
    uint64_t state_id;
    uint32_t shard;
    Error *_Atomic failure; /* owned */
} Shelf;

Key shelf_state_key(uint64_t state_id);
Key shelf_key(const Shelf *shelf, ShelfPart part);

/* Of a key in SPACE_KEYED that shelf_key began. */
ShelfPart shelf_part_of(Bytes key);
/* Gives such a key to shard 0, and returns the shard that it had. */
uint64_t shelf_key_take_shard(Key *key);

/* Borrowed until the next refresh, and not verified. Has NULL data if absent or unreadable. */
Bytes shelf_read(Shelf *shelf, Key key);
/* Notes a failure, unless one came before it. */
void shelf_fail(Shelf *shelf, const Error *err);
/* The same, for damage to `what`. Returns false. */
bool shelf_damaged(Shelf *shelf, const char *what);
MUST_CHECK bool shelf_check(const Shelf *shelf, Error *err);
void shelf_free(Shelf *shelf);
