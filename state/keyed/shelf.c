#include "state/keyed/shelf.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { READER_COUNT = 32, CACHE_LINE_BYTES = 64 };

/* LMDB lets one thread use a snapshot at a time. Each core has its own, so locks rarely wait. */
typedef struct {
    pthread_mutex_t lock;
    Snapshot *snapshot;
    char apart[CACHE_LINE_BYTES];
} Reader;

struct ShelfReaders {
    Store *store;
    Reader readers[READER_COUNT];
};

ShelfReaders *shelf_readers_new(Store *store) {
    ShelfReaders *readers = heap_zeroed(1, sizeof *readers);
    readers->store = store;
    for (size_t i = 0; i < READER_COUNT; i++)
        pthread_mutex_init(&readers->readers[i].lock, NULL);
    return readers;
}

void shelf_readers_refresh(ShelfReaders *readers) {
    for (size_t i = 0; i < READER_COUNT; i++) {
        snapshot_close(readers->readers[i].snapshot);
        readers->readers[i].snapshot = NULL;
    }
}

void shelf_readers_free(ShelfReaders *readers) {
    if (!readers)
        return;
    shelf_readers_refresh(readers);
    for (size_t i = 0; i < READER_COUNT; i++)
        pthread_mutex_destroy(&readers->readers[i].lock);
    free(readers);
}

Key shelf_state_key(uint64_t state_id) {
    return key_with_number(key_of(SPACE_KEYED), state_id);
}

Key shelf_key(const Shelf *shelf, ShelfPart part) {
    return key_with_number(key_with_number(shelf_state_key(shelf->state_id), part), shelf->shard);
}

enum { PART_AT = 1 + sizeof(uint64_t), SHARD_AT = PART_AT + sizeof(uint64_t) };

ShelfPart shelf_part_of(Bytes key) {
    ASSERT(key.size >= SHARD_AT);
    return (ShelfPart)bytes_prefix((Bytes){key.data + PART_AT, sizeof(uint64_t)});
}

uint64_t shelf_key_take_shard(Key *key) {
    ASSERT(key->size >= SHARD_AT + sizeof(uint64_t));
    uint64_t shard = bytes_prefix((Bytes){key->bytes + SHARD_AT, sizeof(uint64_t)});
    memset(key->bytes + SHARD_AT, 0, sizeof(uint64_t));
    return shard;
}

void shelf_fail(Shelf *shelf, const Error *err) {
    Error *none = NULL;
    Error *copy = memcpy(heap_zeroed(1, sizeof *copy), err, sizeof *copy);
    if (!atomic_compare_exchange_strong(&shelf->failure, &none, copy))
        free(copy);
}

Bytes shelf_read(Shelf *shelf, Key key) {
    Reader *reader = &shelf->readers->readers[(unsigned)sched_getcpu() % READER_COUNT];
    Bytes value = {0};
    Error err;
    pthread_mutex_lock(&reader->lock);
    if (!reader->snapshot)
        reader->snapshot = snapshot_open(shelf->readers->store, &err);
    bool ok = reader->snapshot && snapshot_get_unverified(reader->snapshot, key, &value, &err);
    pthread_mutex_unlock(&reader->lock);
    if (!ok)
        shelf_fail(shelf, &err);
    return value;
}

bool shelf_damaged(Shelf *shelf, const char *what) {
    Error err;
    store_damaged(&err, what);
    shelf_fail(shelf, &err);
    return false;
}

bool shelf_check(const Shelf *shelf, Error *err) {
    const Error *failure = shelf->failure;
    if (failure)
        *err = *failure;
    return !failure;
}

void shelf_free(Shelf *shelf) {
    free(shelf->failure);
}
