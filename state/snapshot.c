/* Reads the store as of one commit, checking each value. Declared in state/store.h. */
#include "state/store_internal.h"

#include <stdlib.h>

struct Snapshot {
    Store *store;
    MDB_txn *transaction;
};

Snapshot *snapshot_open(Store *store, Error *err) {
    MDB_txn *transaction = NULL;
    if (!store_check(store, mdb_txn_begin(store->env, NULL, MDB_RDONLY, &transaction), err))
        return NULL;
    Snapshot *snapshot = heap_zeroed(1, sizeof *snapshot);
    *snapshot = (Snapshot){store, transaction};
    return snapshot;
}

void snapshot_close(Snapshot *snapshot) {
    if (snapshot)
        mdb_txn_abort(snapshot->transaction);
    free(snapshot);
}

static bool verified(Bytes key, MDB_val stored, Bytes *value, Error *err) {
    uint64_t checksum = 0;
    if (stored.mv_size >= sizeof checksum) {
        *value = (Bytes){stored.mv_data, stored.mv_size - sizeof checksum};
        memcpy(&checksum, value->data + value->size, sizeof checksum);
        if (checksum == value_checksum(key, *value))
            return true;
    }
    return store_damaged(err, "a block that fails its checksum");
}

bool snapshot_get(Snapshot *snapshot, Key key, Bytes *value, Error *err) {
    MDB_val wanted = lmdb_value(key_view(&key));
    MDB_val stored;
    int code = mdb_get(snapshot->transaction, snapshot->store->tree, &wanted, &stored);
    *value = (Bytes){0};
    return code == MDB_NOTFOUND || (store_check(snapshot->store, code, err) &&
                                    verified(key_view(&key), stored, value, err));
}

bool snapshot_get_unverified(Snapshot *snapshot, Key key, Bytes *value, Error *err) {
    MDB_val wanted = lmdb_value(key_view(&key));
    MDB_val stored = {0};
    int code = mdb_get(snapshot->transaction, snapshot->store->tree, &wanted, &stored);
    *value = (Bytes){0};
    if (!code && stored.mv_size >= sizeof(uint64_t))
        *value = (Bytes){stored.mv_data, stored.mv_size - sizeof(uint64_t)};
    return code == MDB_NOTFOUND || store_check(snapshot->store, code, err);
}

bool snapshot_size(Snapshot *snapshot, Key key, size_t *size, Error *err) {
    MDB_val wanted = lmdb_value(key_view(&key));
    MDB_val stored = {0};
    int code = mdb_get(snapshot->transaction, snapshot->store->tree, &wanted, &stored);
    *size = stored.mv_size;
    return code == MDB_NOTFOUND || store_check(snapshot->store, code, err);
}

static bool scan(Snapshot *snapshot, Key first, Bytes prefix, StoreVisitor *visit, void *context,
                 Error *err) {
    Store *store = snapshot->store;
    MDB_cursor *cursor = NULL;
    if (!store_check(store, mdb_cursor_open(snapshot->transaction, store->tree, &cursor), err))
        return false;
    MDB_val key = lmdb_value(key_view(&first));
    MDB_val stored;
    bool ok = true;
    int code = mdb_cursor_get(cursor, &key, &stored, MDB_SET_RANGE);
    while (ok && !code && has_prefix(lmdb_bytes(key), prefix)) {
        Bytes value = {0};
        ok = verified(lmdb_bytes(key), stored, &value, err) &&
             visit(context, lmdb_bytes(key), value, err);
        code = mdb_cursor_get(cursor, &key, &stored, MDB_NEXT);
    }
    mdb_cursor_close(cursor);
    return ok && (code == MDB_NOTFOUND || store_check(store, code, err));
}

bool snapshot_scan(Snapshot *snapshot, Key prefix, StoreVisitor *visit, void *context, Error *err) {
    return scan(snapshot, prefix, key_view(&prefix), visit, context, err);
}

bool snapshot_scan_from(Snapshot *snapshot, Key first, StoreVisitor *visit, void *context,
                        Error *err) {
    return scan(snapshot, first, (Bytes){0}, visit, context, err);
}

bool store_read(Store *store, Key key, Buffer *value, Error *err) {
    Snapshot *snapshot = snapshot_open(store, err);
    Bytes stored = {0};
    bool ok = snapshot && snapshot_get(snapshot, key, &stored, err) &&
              (stored.data || store_damaged(err, "a block that is missing"));
    value->size = 0;
    if (ok)
        buffer_append(value, stored);
    snapshot_close(snapshot);
    return ok;
}
