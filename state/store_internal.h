/* state/store_internal.h: what the files that wrap LMDB share. */
#pragma once

#include "state/checksum.h"
#include "state/store.h"

#include <lmdb.h>
#include <stdatomic.h>

struct Store {
    Committer committer; /* must be first */
    char *folder;
    MDB_env *env;
    MDB_dbi tree;
    int lock_fd;
    uint32_t sibling_count; /* the stores that share the addresses of this process */
    atomic_int inner_readers;
    StoreIdentity identity;
};

/* A stored value ends in this. The key seeds it, so a value under the wrong key fails too. */
static inline uint64_t value_checksum(Bytes key, Bytes value) {
    return checksum_of(value, checksum_of(key, 0));
}

static inline MDB_val lmdb_value(Bytes bytes) {
    return (MDB_val){bytes.size, (void *)bytes.data};
}

static inline Bytes lmdb_bytes(MDB_val value) {
    return (Bytes){value.mv_data, value.mv_size};
}

static inline bool has_prefix(Bytes key, Bytes prefix) {
    return key.size >= prefix.size && bytes_equal((Bytes){key.data, prefix.size}, prefix);
}

/* Turns an LMDB or errno code into an error. Returns true for success. */
MUST_CHECK bool store_check(const Store *store, int code, Error *err);
/* Fails if the file lacks a page that is in use. */
MUST_CHECK bool store_check_length(const Store *store, Error *err);
MUST_CHECK bool store_commit(Committer *committer, const Changes *changes, Error *err);
