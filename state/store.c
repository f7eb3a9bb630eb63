#include "state/store.h"

#include "core/folder.h"
#include "core/wire.h"
#include "state/key_hash.h"
#include "state/store_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_READERS = 1024 };
#define SMALLEST_MAP_BYTES ((size_t)16 << 30)
#define LARGEST_MAP_BYTES ((size_t)16 << 40)

bool store_damaged(Error *err, const char *what) {
    error_set(err, "CORRUPT_STATE", NO_POS, "the saved state is damaged: %s cannot be read", what);
    return error_hint(err, "Put back a copy of the state folder, or rebuild from the sources: with "
                           "--full-refresh, or failing that, from an empty state folder.");
}

bool store_check(const Store *store, int code, Error *err) {
    switch (code) {
    case MDB_SUCCESS:
        return true;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EIO:       /* how LMDB reports a short write */
    case MDB_PANIC: /* what every thread gets once the write of a meta page has failed */
    case MDB_MAP_FULL:
        error_set(
            err, "DISK_FULL", NO_POS, "cannot write to the state folder \"%s\": %s", store->folder,
            code == EIO || code == MDB_PANIC ? "the disk is full or failing" : mdb_strerror(code));
        return error_hint(err, "Make room on that disk and run again. The last commit is intact.");
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_INVALID:
    case MDB_VERSION_MISMATCH:
    case MDB_BAD_TXN:
        return store_damaged(err, "its file data.mdb");
    case EAGAIN:
        error_set(err, "STATE_LOCKED", NO_POS,
                  "a process in another container is using the state folder \"%s\"", store->folder);
        return error_hint(err, "Run this command inside that container.");
    default:
        error_set(err, "STATE_UNAVAILABLE", NO_POS, "cannot use the state folder \"%s\": %s",
                  store->folder, mdb_strerror(code));
        return error_hint(err, "Check that this user may write there, or set state.dir.");
    }
}

static bool lock_folder(Store *store, Error *err) {
    store->lock_fd = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock_fd >= 0 && flock(store->lock_fd, LOCK_EX | LOCK_NB) == 0) {
        /* For store_has_writer: a flock can be tested only by taking it, which could refuse a run.
         */
        (void)fcntl(store->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
        return true;
    }
    if (errno != EWOULDBLOCK)
        return store_check(store, errno, err);
    error_set(err, "STATE_LOCKED", NO_POS,
              "another process is already running on the state folder \"%s\"", store->folder);
    return error_hint(err, "Stop it first. \"weir sql\" can read the tables while it runs.");
}

/* LMDB's locks and shared memory do not hold across hosts. */
static bool check_is_local(const Store *store, Error *err) {
    static const struct {
        uint32_t magic;
        const char *name;
    } remote[] = {{NFS_SUPER_MAGIC, "NFS"},     {SMB_SUPER_MAGIC, "SMB"},
                  {SMB2_SUPER_MAGIC, "SMB"},    {CIFS_SUPER_MAGIC, "SMB"},
                  {CEPH_SUPER_MAGIC, "CephFS"}, {AFS_SUPER_MAGIC, "AFS"},
                  {AFS_FS_MAGIC, "AFS"}};
    struct statfs disk;
    if (fstatfs(store->lock_fd, &disk) != 0)
        return store_check(store, errno, err);
    for (size_t i = 0; i < COUNT_OF(remote); i++) {
        if ((uint32_t)disk.f_type != remote[i].magic)
            continue;
        error_set(err, "STATE_UNAVAILABLE", NO_POS,
                  "the state folder \"%s\" is on %s, and a network file system can corrupt it",
                  store->folder, remote[i].name);
        return error_hint(err, "Set state.dir to a local disk or a block volume, and move any "
                               "state there.");
    }
    return true;
}

/* The map only reserves addresses, so it is as large as the store could ever grow on this disk. */
static size_t map_size(const Store *store) {
    struct statvfs disk;
    size_t size = statvfs(store->folder, &disk) == 0 ? disk.f_blocks * disk.f_frsize : 0;
    size_t largest = LARGEST_MAP_BYTES / store->sibling_count;
    if (size < SMALLEST_MAP_BYTES)
        return SMALLEST_MAP_BYTES;
    return (size < largest ? size : largest) & ~(size_t)0xfffff;
}

static bool open_environment(Store *store, unsigned flags, Error *err) {
    MDB_txn *transaction = NULL;
    int code = mdb_env_create(&store->env);
    if (!code)
        code = mdb_env_set_mapsize(store->env, map_size(store));
    if (!code)
        code = mdb_env_set_maxreaders(store->env, MAX_READERS);
    if (!code)
        code = mdb_env_open(store->env, store->folder, flags | MDB_NOTLS, 0666);
    if (!code)
        code = mdb_txn_begin(store->env, NULL, MDB_RDONLY, &transaction);
    if (!code) {
        code = mdb_dbi_open(transaction, NULL, 0, &store->tree);
        mdb_txn_abort(transaction);
    }
    return store_check(store, code, err);
}

static bool create_identity(Store *store, uint32_t shard_count, Error *err) {
    Random random = random_from_system();
    store->identity.shard_count = shard_count;
    random_uuid(&random, store->identity.id);

    Buffer record = {0};
    wire_put_unsigned(&record, STORE_FORMAT_VERSION);
    wire_put_bytes(&record, bytes_of(store->identity.id));
    wire_put_unsigned(&record, shard_count);
    wire_put_bytes(&record, bytes_of(KEY_HASH_NAME));
    Changes changes = {0};
    changes_put_take(&changes, key_of(SPACE_IDENTITY), (Bytes){0}, &record);
    bool ok = store_commit(&store->committer, &changes, err);
    changes_free(&changes);
    /* The new file's name must be as durable as its contents. */
    return ok && store_check(store, fsync(store->lock_fd) == 0 ? 0 : errno, err);
}

static bool decode_identity(Store *store, Bytes record, Error *err) {
    WireReader reader = {.rest = record};
    uint64_t version = wire_unsigned(&reader);
    if (version > STORE_FORMAT_VERSION) {
        error_set(err, "STATE_TOO_NEW", NO_POS,
                  "the state folder \"%s\" has format %lu, and this Weir reads formats up to %d",
                  store->folder, version, STORE_FORMAT_VERSION);
        return error_hint(err, "Use the release of Weir that wrote it, or a later one.");
    }
    Bytes id = wire_bytes(&reader);
    store->identity.shard_count = (uint32_t)wire_unsigned(&reader);
    bool known_hash = bytes_equal(wire_bytes(&reader), bytes_of(KEY_HASH_NAME));
    if (!known_hash || id.size != UUID_TEXT_SIZE || store->identity.shard_count == 0)
        return store_damaged(err, "its identity");
    bytes_write(store->identity.id, id);
    return true;
}

/* Leaves shard_count at 0 in a store that is still empty. */
static bool load_identity(Store *store, Error *err) {
    MDB_stat tree;
    ASSERT(mdb_env_stat(store->env, &tree) == 0);
    if (tree.ms_entries == 0)
        return true;
    Buffer record = {0};
    bool ok = store_read(store, key_of(SPACE_IDENTITY), &record, err) &&
              decode_identity(store, buffer_view(&record), err);
    buffer_free(&record);
    return ok;
}

static Store *store_new(const char *folder) {
    Store *store = heap_zeroed(1, sizeof *store);
    store->committer.commit = store_commit;
    store->folder = memcpy(heap_zeroed(strlen(folder) + 1, 1), folder, strlen(folder));
    store->lock_fd = -1;
    store->sibling_count = 1;
    return store;
}

static Store *open_to_write(Store *store, unsigned flags, uint32_t shard_count, Error *err) {
    if (store_check(store, folder_make(store->folder) ? 0 : errno, err) &&
        lock_folder(store, err) && check_is_local(store, err) &&
        open_environment(store, flags, err) && store_check_length(store, err) &&
        load_identity(store, err) &&
        (store->identity.shard_count || create_identity(store, shard_count, err)))
        return store;
    store_close(store);
    return NULL;
}

Store *store_open_to_write(const char *folder, uint32_t shard_count, Error *err) {
    return open_to_write(store_new(folder), 0, shard_count, err);
}

Store *store_open_replica(const char *folder, uint32_t sibling_count, Error *err) {
    Store *store = store_new(folder);
    store->sibling_count = sibling_count;
    return open_to_write(store, MDB_NOMETASYNC, 1, err);
}

static bool not_found(const Store *store, Error *err) {
    error_set(err, "STATE_NOT_FOUND", NO_POS, "the pipeline has no state in \"%s\"", store->folder);
    return error_hint(err, "Run it first, with the same --target.");
}

static bool check_exists(const Store *store, Error *err) {
    Buffer path = {0};
    struct stat file;
    buffer_printf(&path, "%s/data.mdb", store->folder);
    bool absent = stat(buffer_string(&path), &file) == 0 ? file.st_size == 0 : errno == ENOENT;
    buffer_free(&path);
    return !absent || not_found(store, err);
}

/* Readers share a lock on the data file, which ends with them however they end. */
static int lock_data(const Store *store, int operation) {
    int file = -1;
    int code = mdb_env_get_fd(store->env, &file);
    while (!code && flock(file, operation) != 0)
        code = errno == EINTR ? 0 : errno;
    return code;
}

bool store_has_readers(const Store *store) {
    return atomic_load(&store->inner_readers) > 0 || lock_data(store, LOCK_EX | LOCK_NB) != 0 ||
           lock_data(store, LOCK_UN) != 0;
}

void store_begin_reading(Store *store) {
    atomic_fetch_add(&store->inner_readers, 1);
}

void store_end_reading(Store *store) {
    atomic_fetch_sub(&store->inner_readers, 1);
}

Store *store_open_to_read(const char *folder, Error *err) {
    Store *store = store_new(folder);
    if (check_exists(store, err) && open_environment(store, MDB_RDONLY, err) &&
        store_check(store, lock_data(store, LOCK_SH), err) && store_check_length(store, err) &&
        load_identity(store, err) && (store->identity.shard_count || not_found(store, err)))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    if (store->env)
        mdb_env_close(store->env);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    free(store->folder);
    free(store);
}

bool store_has_writer(const Store *store) {
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_held = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_held;
}

const StoreIdentity *store_identity(const Store *store) {
    return &store->identity;
}

Committer *store_committer(Store *store) {
    return &store->committer;
}

const char *store_folder(const Store *store) {
    return store->folder;
}

bool store_used_bytes(Store *store, uint64_t *bytes, Error *err) {
    MDB_stat pages = {0};
    bool ok = store_check(store, mdb_env_stat(store->env, &pages), err);
    *bytes =
        (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) * pages.ms_psize;
    return ok;
}
