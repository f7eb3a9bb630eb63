#include "core/random.h"
#include "core/wire.h"
#include "tests/unit/state/store_fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(store, .init = create_store, .fini = remove_store);

static Key key_at(uint64_t number) {
    return key_with_number(key_of(SPACE_CURSORS), number);
}

static void put_filler(uint64_t number, size_t size) {
    changes_put(&changes, key_at(number), (Bytes){arena_zeroed(&arena, size, 1), size});
}

static bool add_value(void *context, Bytes key, Bytes value, Error *failure) {
    (void)key, (void)failure;
    const char **text = context;
    *text = arena_printf(&arena, "%s%.*s", *text, BYTES_ARGS(value));
    return true;
}

static const char *scan(Key prefix) {
    const char *text = "";
    return snapshot_scan(snapshot, prefix, add_value, &text, &err) ? text : err.error_class;
}

static const char *data_path(void) {
    return arena_printf(&arena, "%s/data.mdb", folder);
}

static off_t data_size(void) {
    struct stat file;
    cr_assert_eq(stat(data_path(), &file), 0);
    return file.st_size;
}

static void expect_refused(const char *error_class) {
    close_store();
    cr_assert_null(store_open_to_read(folder, &err));
    cr_expect_str_eq(err.error_class, error_class);
    cr_assert_null(store_open_to_write(folder, 16, &err));
    cr_expect_str_eq(err.error_class, error_class);
}

Test(store, keeps_its_identity_and_values_when_reopened) {
    StoreIdentity first = *store_identity(store);
    Buffer body = {0};
    buffer_puts(&body, "body");
    changes_put_take(&changes, key_at(1), bytes_of("head "), &body);
    changes_put(&changes, key_at(2), (Bytes){0});
    commit();
    close_store();

    store = store_open_to_write(folder, 4, &err);
    cr_assert(store);
    snapshot = snapshot_open(store, &err);
    cr_expect_eq(strlen(first.id), UUID_TEXT_SIZE);
    cr_expect_str_eq(store_identity(store)->id, first.id);
    cr_expect_eq(store_identity(store)->shard_count, 16);
    cr_expect_str_eq(value_at(key_at(1)), "head body");
    cr_expect_str_eq(value_at(key_at(2)), "");
    cr_expect_str_eq(value_at(key_at(3)), "absent");
}

Test(store, applies_changes_in_order_and_scans_in_key_order) {
    for (uint64_t i = 8; i > 0; i--)
        changes_put(&changes, key_at(i * 100), bytes_of(arena_printf(&arena, "%lu", i)));
    changes_put(&changes, key_with_number(key_at(100), 0), bytes_of("a"));
    changes_put(&changes, key_with_number(key_at(700), 0), bytes_of("b"));
    changes_put(&changes, key_of(SPACE_SINKS), bytes_of("next space"));
    commit();
    cr_expect_str_eq(scan(key_of(SPACE_CURSORS)), "1a234567b8");

    changes_delete(&changes, key_at(100));
    changes_delete(&changes, key_at(150));
    changes_delete_range(&changes, key_at(300), key_at(600));
    changes_put(&changes, key_at(400), bytes_of("c"));
    changes_delete_prefix(&changes, key_at(700));
    commit();
    cr_expect_str_eq(scan(key_of(SPACE_CURSORS)), "a2c68");
}

Test(store, hides_later_commits_from_a_snapshot) {
    changes_put(&changes, key_at(1), bytes_of("new"));
    cr_assert(store_committer(store)->commit(store_committer(store), &changes, &err));
    cr_expect_str_eq(value_at(key_at(1)), "absent");
    reopen_store();
    cr_expect_str_eq(value_at(key_at(1)), "new");
}

Test(store, creates_missing_folders_only_to_write) {
    const char *path = arena_printf(&arena, "%s/a/b", folder);
    cr_assert_null(store_open_to_read(path, &err));
    cr_expect_str_eq(err.error_class, "STATE_NOT_FOUND");
    Store *other = store_open_to_write(path, 1, &err);
    cr_assert(other);
    cr_expect_str_neq(store_identity(other)->id, store_identity(store)->id);
    store_close(other);
    cr_assert_null(store_open_to_write(data_path(), 1, &err));
    cr_expect_str_eq(err.error_class, "STATE_UNAVAILABLE");
}

Test(store, refuses_a_second_writer) {
    cr_assert_null(store_open_to_write(folder, 16, &err));
    cr_expect_str_eq(err.error_class, "STATE_LOCKED");
    cr_expect(strstr(err.message, folder));
    put_filler(1, 1);
    commit();
}

static void put_identity(uint64_t format, const char *hash) {
    Buffer record = {0};
    wire_put_unsigned(&record, format);
    wire_put_bytes(&record, bytes_of(store_identity(store)->id));
    wire_put_unsigned(&record, 16);
    wire_put_bytes(&record, bytes_of(hash));
    changes_put_take(&changes, key_of(SPACE_IDENTITY), (Bytes){0}, &record);
    commit();
}

Test(store, refuses_a_newer_format) {
    put_identity(STORE_FORMAT_VERSION, "xxh3-64");
    reopen_store();
    put_identity(STORE_FORMAT_VERSION + 1, "xxh3-64");
    expect_refused("STATE_TOO_NEW");
}

Test(store, refuses_another_key_hash) {
    put_identity(STORE_FORMAT_VERSION, "crc32");
    expect_refused("CORRUPT_STATE");
}

static bool hand_over(int socket) {
    char byte = 0;
    return write(socket, &byte, 1) == 1 && read(socket, &byte, 1) == 1;
}

/* Runs in a child process, which ends with its snapshot open. */
static bool read_beside_writer(int socket) {
    if (!hand_over(socket) || store_open_to_write(folder, 16, &err) ||
        !error_is(&err, "STATE_LOCKED"))
        return false;
    store = store_open_to_read(folder, &err);
    snapshot = store ? snapshot_open(store, &err) : NULL;
    if (!snapshot || !hand_over(socket) || strcmp(value_at(key_at(0)), "old") != 0)
        return false;
    snapshot = snapshot_open(store, &err);
    return snapshot && strcmp(scan(key_of(SPACE_CURSORS)), "new") == 0;
}

Test(store, lets_another_process_read_while_the_file_grows) {
    int sockets[2];
    char byte = 0;
    close_store();
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    pid_t reader = fork();
    close(sockets[reader == 0]);
    if (reader == 0)
        _exit(!read_beside_writer(sockets[0]));

    cr_assert_eq(read(sockets[1], &byte, 1), 1);
    reopen_store();
    changes_put(&changes, key_at(0), bytes_of("old"));
    commit();
    cr_assert(hand_over(sockets[1]));
    for (uint64_t i = 1; i <= 6; i++) {
        put_filler(i, 4 << 20);
        changes_put(&changes, key_at(0), bytes_of("new"));
        commit();
    }
    cr_expect_gt(data_size(), 24 << 20);
    int status = -1;
    cr_assert(write(sockets[1], &byte, 1) == 1 && waitpid(reader, &status, 0) == reader);
    cr_expect_eq(status, 0);

    /* The reader is gone, so its snapshot no longer keeps space from being reused. */
    changes_delete_prefix(&changes, key_of(SPACE_CURSORS));
    commit();
    for (int i = 0; i < 10; i++) {
        put_filler(1, 4 << 20);
        commit();
    }
    cr_expect_lt(data_size(), 40 << 20);
}

Test(store, keeps_the_last_commit_when_the_disk_fills) {
    changes_put(&changes, key_at(0), bytes_of("kept"));
    commit();
    struct rlimit usual;
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max}), 0);
    changes_put(&changes, key_at(0), bytes_of("lost"));
    put_filler(1, 2 << 20);
    cr_assert_not(try_commit());
    cr_expect_str_eq(err.error_class, "DISK_FULL");

    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &usual), 0);
    reopen_store();
    cr_expect_str_eq(scan(key_of(SPACE_CURSORS)), "kept");
    put_filler(1, 2 << 20);
    commit();
}

static void flip_a_bit_of(Bytes wanted) {
    size_t size = (size_t)data_size();
    int fd = open(data_path(), O_RDWR);
    char *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    char *found = memmem(file, size, wanted.data, wanted.size);
    cr_assert(found);
    found[wanted.size - 1] ^= 1;
    munmap(file, size);
    close(fd);
}

Test(store, notices_a_damaged_value_or_key) {
    Key moved = key_at(0x5555555555555554);
    changes_put(&changes, key_at(1), bytes_of("precious"));
    changes_put(&changes, key_at(2), bytes_of("sound"));
    changes_put(&changes, moved, bytes_of("moved"));
    commit();
    flip_a_bit_of(bytes_of("precious"));
    flip_a_bit_of(key_view(&moved));
    cr_expect_str_eq(value_at(key_at(1)), "CORRUPT_STATE");
    cr_expect_str_eq(value_at(key_at(2)), "sound");
    cr_expect_str_eq(value_at(key_at(0x5555555555555555)), "CORRUPT_STATE");
    cr_expect_str_eq(scan(key_of(SPACE_CURSORS)), "CORRUPT_STATE");
}

Test(store, refuses_a_cut_file_however_many_of_its_pages_are_free) {
    put_filler(1, 100000);
    commit();
    put_filler(2, 20000);
    changes_delete(&changes, key_at(1));
    commit();
    close_store();
    for (off_t size = data_size() - 100; size > 0; size -= 4096) {
        cr_assert_eq(truncate(data_path(), size), 0);
        expect_refused("CORRUPT_STATE");
    }
}

/* LMDB does not write the pages that a commit adds and frees again. */
Test(store, opens_a_sound_file_that_ends_before_its_last_page) {
    for (uint64_t round = 1; round <= 8; round++) {
        for (uint64_t i = 1; i <= 500 * round; i++)
            put_filler(i, i % 50 ? 100 : 30000);
        changes_delete_range(&changes, key_at(round), key_at(UINT64_MAX));
        changes_put(&changes, key_at(0), bytes_of("kept"));
        commit();
        reopen_store();
        cr_expect_str_eq(scan(key_of(SPACE_CURSORS)), "kept");
    }
}

/* From 4 MB on, a second thread starts the disk while the commit is written. */
Test(store, a_large_commit_reads_back) {
    enum { COUNT = 6, SIZE = 1 << 20 };
    Random random = random_seeded(1);
    char *noise = arena_chars(&arena, (size_t)COUNT * SIZE);
    for (size_t i = 0; i < (size_t)COUNT * SIZE; i++)
        noise[i] = (char)random_next(&random);
    for (size_t i = 0; i < COUNT; i++)
        changes_put(&changes, key_at(i), (Bytes){noise + i * SIZE, SIZE});
    commit();
    reopen_store();
    for (size_t i = 0; i < COUNT; i++) {
        Bytes value;
        cr_assert(snapshot_get(snapshot, key_at(i), &value, &err), "%s", err.message);
        cr_assert(bytes_equal(value, (Bytes){noise + i * SIZE, SIZE}));
    }
}
