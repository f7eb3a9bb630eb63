/* Applies a commit's changes in one synced transaction. */
#include "core/thread.h"
#include "state/store_internal.h"

#include <fcntl.h>
#include <unistd.h>

static int put(MDB_cursor *cursor, const Change *change) {
    size_t size = change->head.size + change->body.size;
    MDB_val key = lmdb_value(change->key);
    MDB_val value = {.mv_size = size + sizeof(uint64_t)};
    int code = mdb_cursor_put(cursor, &key, &value, MDB_RESERVE);
    if (code)
        return code;
    char *end = bytes_write(bytes_write(value.mv_data, change->head), buffer_view(&change->body));
    uint64_t checksum = value_checksum(change->key, (Bytes){value.mv_data, size});
    memcpy(end, &checksum, sizeof checksum);
    return MDB_SUCCESS;
}

static bool is_deleted_by(const Change *change, Bytes key) {
    if (change->kind == CHANGE_DELETE)
        return bytes_equal(key, change->key);
    if (change->kind == CHANGE_DELETE_PREFIX)
        return has_prefix(key, change->key);
    return bytes_compare(key, change->head) < 0;
}

static int delete_keys(MDB_cursor *cursor, const Change *change) {
    for (;;) {
        MDB_val key = lmdb_value(change->key);
        int code = mdb_cursor_get(cursor, &key, NULL, MDB_SET_RANGE);
        if (code == MDB_NOTFOUND || (!code && !is_deleted_by(change, lmdb_bytes(key))))
            return MDB_SUCCESS;
        if (!code)
            code = mdb_cursor_del(cursor, 0);
        if (code)
            return code;
    }
}

static int apply(MDB_txn *transaction, MDB_dbi tree, const Changes *changes) {
    MDB_cursor *cursor = NULL;
    int code = mdb_cursor_open(transaction, tree, &cursor);
    for (size_t i = 0; i < changes->count && !code; i++) {
        const Change *change = &changes->items[i];
        code = change->kind == CHANGE_PUT ? put(cursor, change) : delete_keys(cursor, change);
    }
    if (cursor)
        mdb_cursor_close(cursor);
    return code;
}

typedef struct {
    int file;
    atomic_bool is_done;
} Writeback;

/* It waits for nothing, so it leaves any error for the commit's own sync to report. */
static void *nudge_disk(void *argument) {
    enum { PAUSE_US = 1000 };
    Writeback *writeback = argument;
    while (!atomic_load(&writeback->is_done)) {
        sync_file_range(writeback->file, 0, 0, SYNC_FILE_RANGE_WRITE);
        usleep(PAUSE_US);
    }
    return NULL;
}

/* LMDB hands the kernel all pages before it syncs any. A thread has the disk start on the first. */
static int write_out(const Store *store, MDB_txn *transaction, size_t byte_count) {
    enum { OVERLAP_FROM_BYTES = 4 << 20 };
    Writeback writeback = {0};
    if (byte_count < OVERLAP_FROM_BYTES || mdb_env_get_fd(store->env, &writeback.file))
        return mdb_txn_commit(transaction);
    pthread_t thread = thread_start("weir-writeback", nudge_disk, &writeback);
    int code = mdb_txn_commit(transaction);
    atomic_store(&writeback.is_done, true);
    pthread_join(thread, NULL);
    return code;
}

bool store_commit(Committer *committer, const Changes *changes, Error *err) {
    Store *store = (Store *)committer;
    MDB_txn *transaction = NULL;
    /* A reader that was killed would otherwise pin its pages for good. */
    int code = mdb_reader_check(store->env, NULL);
    if (!code)
        code = mdb_txn_begin(store->env, NULL, 0, &transaction);
    if (code)
        return store_check(store, code, err);
    code = apply(transaction, store->tree, changes);
    if (code)
        mdb_txn_abort(transaction);
    else
        code = write_out(store, transaction, changes_byte_count(changes));
    return store_check(store, code, err);
}
