/* state/store.h: the state folder: one LMDB file in which every value carries a checksum.
 * One process writes and any number read. Any thread may open a snapshot; one commits at a time.
 * A process opens a folder once: a second handle would reset the first one's locks. */
#pragma once

#include "core/random.h"
#include "state/changes.h"

enum { STORE_FORMAT_VERSION = 1 };

typedef struct Store Store;
typedef struct Snapshot Snapshot;

/* Fixed when the store is created. */
typedef struct {
    char id[UUID_TEXT_SIZE + 1];
    uint32_t shard_count;
} StoreIdentity;

/* Creates the folder and the store if need be, and locks out other writers. */
Store *store_open_to_write(const char *folder, uint32_t shard_count, Error *err);
/* The same for one of `sibling_count` stores of one shard each, which a log elsewhere can bring up
 * to date. So a power cut may undo its last commit. */
Store *store_open_replica(const char *folder, uint32_t sibling_count, Error *err);
/* Fails with STATE_NOT_FOUND where no pipeline has run. */
Store *store_open_to_read(const char *folder, Error *err);
void store_close(Store *store); /* accepts NULL */

/* Whether some process has the folder open to write. */
bool store_has_writer(const Store *store);
/* For the writer: whether any process has the store open to read. */
bool store_has_readers(const Store *store);
/* Between these, a thread of the writer's own process counts as such a reader. */
void store_begin_reading(Store *store);
void store_end_reading(Store *store);
const char *store_folder(const Store *store);
/* What its values take as of the last commit. The file also holds free space, which is reused. */
MUST_CHECK bool store_used_bytes(Store *store, uint64_t *bytes, Error *err);
const StoreIdentity *store_identity(const Store *store);
/* Borrowed from the store. */
Committer *store_committer(Store *store);

/* Keep a snapshot briefly: while it is open, no later commit can reuse space. */
Snapshot *snapshot_open(Store *store, Error *err);
void snapshot_close(Snapshot *snapshot); /* accepts NULL */

/* Values are borrowed until the snapshot closes. An absent one has NULL data. */
MUST_CHECK bool snapshot_get(Snapshot *snapshot, Key key, Bytes *value, Error *err);
/* For a value whose parts carry their own checksums, so that one can be read without the rest. */
MUST_CHECK bool snapshot_get_unverified(Snapshot *snapshot, Key key, Bytes *value, Error *err);
/* The stored size of a value, without reading it; 0 if it is absent. */
MUST_CHECK bool snapshot_size(Snapshot *snapshot, Key key, size_t *size, Error *err);
/* Visits the values under `prefix` in key order, until `visit` returns false with `err` set. */
typedef bool StoreVisitor(void *context, Bytes key, Bytes value, Error *err);
MUST_CHECK bool snapshot_scan(Snapshot *snapshot, Key prefix, StoreVisitor *visit, void *context,
                              Error *err);
/* The same for all values from `first` on. */
MUST_CHECK bool snapshot_scan_from(Snapshot *snapshot, Key first, StoreVisitor *visit,
                                   void *context, Error *err);
/* Replaces the contents of `value` with the latest committed value, which must exist. */
MUST_CHECK bool store_read(Store *store, Key key, Buffer *value, Error *err);

/* Sets CORRUPT_STATE with the way out, and returns false. `what` reads like "a cursor". */
bool store_damaged(Error *err, const char *what);
