#include "connectors/kafka/memory_broker.h"
#include "core/folder.h"
#include "processor/runtime/cluster/log/log_writer.h"
#include "processor/runtime/cluster/log/restore.h"
#include "state/replica.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static char folder[] = "/tmp/weir-changelog-XXXXXX";
static Arena arena;
static Error err;
static MemoryBroker *memory;
static InternalTopics topics;
static Appender *appender;
static LogPlace place;
static Ledger ledger = {
    .cluster = "00000000-0000-0000-0000-000000000001", .shard_count = 1, .places = &place};
static RestoreProgress progress;
static atomic_bool never;

static void set_up(void) {
    cr_assert(mkdtemp(folder));
    memory = memory_broker_new();
    Broker *broker = memory_broker_interface(memory);
    topics = internal_topics_of(&arena, &(Settings){.id = "shop", .shards = 1});
    cr_assert(internal_topic_create(broker, &topics.changelog, &err), "%s", err.message);
    appender = appender_open(broker, topics.changelog.name, 1, &err);
}

static void tear_down(void) {
    appender_free(appender);
    memory_broker_free(memory);
    folder_remove(folder);
    arena_free(&arena);
}

TestSuite(changelog, .init = set_up, .fini = tear_down);

static Key key_at(uint64_t number) {
    return key_with_number(key_of(SPACE_CURSORS), number);
}

static LogWriter next_term(void) {
    ledger.term++;
    return log_writer_of(&ledger, 0, appender, &never);
}

/* A value of that letter. With a store, it is also committed there, and the log may be swept. */
static void append(LogWriter *writer, Store *store, uint64_t key, char letter, size_t size) {
    Changes changes = {0};
    char *value = memset(arena_chars(&changes.arena, size), letter, size);
    changes_put(&changes, key_at(key), (Bytes){value, size});
    cr_assert(log_writer_append(writer, store, &changes, &err), "%s", err.message);
    ReplicaMark mark = {.number = writer->place.number, .end = writer->place.end};
    memcpy(mark.cluster, ledger.cluster, sizeof mark.cluster);
    cr_assert(!store || replica_commit(store, &changes, &mark, &err));
    changes_free(&changes);
    log_writer_free(writer);
}

static void commit(LogWriter *writer, uint64_t key, char letter, size_t size) {
    append(writer, NULL, key, letter, size);
    place = writer->place;
}

static Store *restore(const char *name) {
    RestoreSpec spec = {memory_broker_interface(memory), &topics, &ledger,
                        arena_printf(&arena, "%s/%s", folder, name), .progress = &progress};
    progress.records = 0;
    return restore_shard(&spec, 0, &err);
}

/* The last letter of the first four keys, or the error's class. */
static const char *restored(const char *name) {
    Store *store = restore(name);
    if (!store)
        return err.error_class;
    Snapshot *snapshot = snapshot_open(store, &err);
    char *letters = arena_string(&arena, bytes_of("----"));
    for (uint64_t i = 0; i < 4; i++) {
        Bytes value;
        cr_assert(snapshot_get(snapshot, key_at(i), &value, &err));
        if (value.data)
            letters[i] = value.data[value.size - 1];
    }
    snapshot_close(snapshot);
    store_close(store);
    return letters;
}

Test(changelog, a_store_reads_only_the_entries_that_it_lacks) {
    LogWriter writer = next_term();
    commit(&writer, 0, 'a', 3 * (size_t)APPENDER_PIECE_BYTES);
    cr_expect_str_eq(restored("kept"), "a---");
    cr_expect_eq(progress.records, 4);
    commit(&writer, 1, 'b', 1);
    cr_expect_str_eq(restored("kept"), "ab--");
    cr_expect_eq(progress.records, 1);
}

Test(changelog, what_a_fenced_writer_appends_never_counts) {
    LogWriter fenced = next_term();
    commit(&fenced, 0, 'a', 1);
    cr_expect_str_eq(restored("early"), "a---");
    LogWriter before = fenced, between = fenced, after = fenced, heir = next_term();
    append(&before, NULL, 3, 'x', 2 * (size_t)APPENDER_PIECE_BYTES);
    cr_expect_str_eq(restored("early"), "a---");
    commit(&heir, 1, 'b', 1);
    cr_expect_str_eq(restored("late"), "ab--");
    append(&between, NULL, 3, 'y', 1);
    commit(&heir, 2, 'c', 1);
    append(&after, NULL, 3, 'z', 1);
    cr_expect_str_eq(restored("early"), "abc-");
    cr_expect_str_eq(restored("late"), "abc-");
    cr_expect_str_eq(restored("new"), "abc-");
}

Test(changelog, an_entry_that_lacks_a_piece_is_refused_only_if_it_was_committed) {
    LogWriter torn = next_term();
    commit(&torn, 0, 'a', 1);
    LogPlace sound = place;
    commit(&torn, 3, 'x', 2 * (size_t)APPENDER_PIECE_BYTES);
    size_t count = 0;
    const char *topic = topics.changelog.name;
    KafkaRecord *records = memory_broker_committed(memory, &arena, topic, &count);
    cr_assert_eq(count, 4);
    memory_broker_delete_topic(memory, topic);
    memory_broker_create_topic(memory, topic, 1);
    for (size_t i = 0; i < count; i++)
        if (i != 2)
            place.end = memory_broker_append(memory, topic, &records[i]) + 1;
    cr_expect_str_eq(restored("committed"), "CLUSTER_TOPIC_DAMAGED");

    place = sound;
    LogWriter heir = next_term();
    commit(&heir, 1, 'b', 1);
    cr_expect_str_eq(restored("replaced"), "ab--");
}

Test(changelog, a_sweep_frees_the_start_and_a_store_from_before_it_is_made_anew) {
    LogWriter writer = next_term();
    commit(&writer, 0, 'a', 1);
    cr_expect_str_eq(restored("stale"), "a---");
    Store *store = restore("own");
    append(&writer, store, 1, 'b', 3 << 20);
    for (int i = 0; i < 100 && !writer.place.start; i++)
        append(&writer, store, 2, 'c', 1 << 20);
    append(&writer, store, 2, 'd', 1);
    store_close(store);
    place = writer.place;
    cr_assert_gt(place.start_number, 2);
    cr_expect_lt(place.byte_count, 8 << 20);
    cr_expect_str_eq(restored("stale"), "abd-");
    cr_expect_str_eq(restored("new"), "abd-");
}

Test(changelog, a_missing_entry_and_a_foreign_record_are_refused) {
    LogWriter writer = next_term();
    commit(&writer, 0, 'a', 1);
    writer.place.number++;
    commit(&writer, 1, 'b', 1);
    cr_expect_str_eq(restored("gap"), "CLUSTER_TOPIC_DAMAGED");
    ledger.cluster[0] = 'f';
    cr_expect_str_eq(restored("foreign"), "CLUSTER_TOPIC_DAMAGED");
    cr_expect(strstr(err.message, "another cluster"), "%s", err.message);
}

Test(changelog, a_ledger_of_format_1_is_read_and_written_as_it_was) {
    static const char stored[] = "\x24"
                                 "00000000-0000-0000-0000-000000000001"
                                 "\x02id\x07\x01\x0a\x09\x08\x00\x01"
                                 "\x01\x02\x03\x08\x0c\x40"
                                 "\x01\x00\x05\x06";
    WireReader reader = {.rest = {stored, sizeof stored - 1}};
    Ledger read;
    ledger_read(&arena, &reader, &read);
    cr_assert(!reader.failed && !reader.rest.size);
    cr_expect(read.term == 7 && read.sent_from == 5 && read.definition == 9 && read.was_adopted);
    cr_expect(read.places[0].number == 3 && read.places[0].start == 4 && read.places[0].end == 6);
    cr_expect(read.sent[0].outbox == 5 && read.sent[0].next_block == 6);
    Buffer written = {0};
    ledger_write(&written, &read);
    cr_expect(bytes_equal(buffer_view(&written), (Bytes){stored, sizeof stored - 1}));
    buffer_free(&written);
}
