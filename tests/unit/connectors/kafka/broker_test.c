/* The client on the embedded broker, and the broker in memory, keep the same promises. */
#include "connectors/kafka/broker.h"

#include "connectors/kafka/topic_writer.h"
#include "core/buffer.h"
#include "tests/support/memory_broker.h"

#include <criterion/criterion.h>
#include <semaphore.h>
#include <unistd.h>

enum { PARTITION_COUNT = 3, POLL_RECORDS = 100 };

static Arena arena;
static MemoryBroker *memory;
static Broker *brokers[2];
static Error err;

static void set_up(void) {
    alarm(60); /* a lost wake-up must fail, not hang */
    Option servers = {.key = "bootstrap.servers", .value = "embedded"};
    brokers[0] = kafka_broker_open(&(BrokerConfig){.settings = {&servers, 1}, .group = "g"}, &err);
    cr_assert(brokers[0], "%s", err.message);
    memory = memory_broker_new();
    brokers[1] = memory_broker_interface(memory);
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        TopicSpec topic = {
            .name = "t", .partition_count = PARTITION_COUNT, .replication_factor = -1};
        cr_assert(brokers[i]->vtable->create(brokers[i], &topic, &err), "%s", err.message);
    }
}

static void tear_down(void) {
    brokers[0]->vtable->free(brokers[0]);
    memory_broker_free(memory);
    arena_free(&arena);
}

TestSuite(broker, .init = set_up, .fini = tear_down);

static bool produce(Broker *broker, const char *topic, const KafkaRecord *records, uint32_t count) {
    Producer *producer = broker->vtable->producer(broker, "id", &err);
    cr_assert(producer, "%s", err.message);
    bool ok = producer->vtable->send(producer, topic, records, count, &err) &&
              producer->vtable->commit(producer, &err);
    producer->vtable->free(producer);
    return ok;
}

static void wake(void *context) {
    sem_post(context);
}

static void print_nullable(Buffer *out, Bytes bytes, char after) {
    buffer_append(out, bytes.data ? bytes : bytes_of("NULL"));
    buffer_put(out, after);
}

/* Reads one partition from `offset` to its end, as KEY=VALUE lines, or gives the error's class. */
static const char *read_partition(Broker *broker, int32_t partition, int64_t offset) {
    sem_t woken;
    sem_init(&woken, 0, 0);
    int64_t ends[PARTITION_COUNT];
    cr_assert(broker->vtable->offsets(broker, "t", PARTITION_COUNT, OFFSET_LATEST, ends, &err));
    ConsumerSpec spec = {.topic = "t", .with_headers = true, .wake = wake, .wake_context = &woken};
    Consumer *consumer = broker->vtable->consumer(broker, &spec, &err);
    bool ok = consumer->vtable->assign(consumer, partition, offset, &err);
    Buffer out = {0};
    KafkaRecord records[POLL_RECORDS];
    for (uint32_t count = 1;
         ok && consumer->vtable->position(consumer, partition) != ends[partition];) {
        if (count == 0)
            sem_wait(&woken);
        ok = consumer->vtable->poll(consumer, records, POLL_RECORDS, &count, &err);
        for (uint32_t i = 0; i < count; i++) {
            for (uint32_t j = 0; j < records[i].header_count; j++) {
                print_nullable(&out, records[i].headers[j].key, ':');
                print_nullable(&out, records[i].headers[j].value, ' ');
            }
            if (records[i].timestamp_ms < 1000)
                buffer_printf(&out, "@%d ", (int)records[i].timestamp_ms);
            print_nullable(&out, records[i].key, '=');
            print_nullable(&out, records[i].value, '\n');
        }
    }
    consumer->vtable->free(consumer);
    sem_destroy(&woken);
    const char *text = ok ? arena_string(&arena, buffer_view(&out)) : err.error_class;
    buffer_free(&out);
    return text;
}

Test(broker, describes_and_lists_topics) {
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        Broker *broker = brokers[i];
        TopicInfo info;
        cr_assert(broker->vtable->describe(broker, "absent", &info, &err) && !info.exists);
        cr_assert(broker->vtable->create(broker, &(TopicSpec){"t", 9, -1, {0}}, &err));
        cr_assert(broker->vtable->describe(broker, "t", &info, &err));
        cr_expect(info.exists && info.partition_count == PARTITION_COUNT && info.id[0]);
        const char **topics = NULL;
        size_t count = 0;
        cr_assert(broker->vtable->list(broker, &arena, &topics, &count, &err) && count == 1);
        cr_expect_str_eq(topics[0], "t");
        cr_expect(broker->vtable->commit_group(broker, "t", 2, (int64_t[]){-1, 0}, &err), "%s",
                  err.message);
    }
}

Test(broker, carries_nulls_headers_and_timestamps_in_order) {
    KafkaHeader headers[] = {{{"h", 1}, {"1", 1}}, {{"n", 1}, {0}}};
    KafkaRecord records[] = {
        {.key = {"", 0}, .value = {"", 0}, .partition = 1},
        {.key = {"k", 1}, .partition = 1, .timestamp_ms = 5},
        {.value = {"v", 1}, .partition = 1, .headers = headers, .header_count = 2},
    };
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        cr_assert(produce(brokers[i], "t", records, 1), "%s", err.message);
        cr_assert(produce(brokers[i], "t", records, COUNT_OF(records)), "%s", err.message);
        cr_expect_str_eq(read_partition(brokers[i], 1, 0), "=\n=\n@5 k=NULL\nh:1 n:NULL NULL=v\n");
    }
}

/* Java's murmur2 gives "21" -973932308, "foobar" -790332482, "abc" 479470107 and "" 275646681. */
Test(broker, places_keys_as_java_does) {
    KafkaRecord records[] = {
        {.key = {"21", 2}, .value = {"1", 1}, .partition = -1},
        {.key = {"abc", 3}, .value = {"2", 1}, .partition = -1},
        {.key = {"x", 1}, .value = {"3", 1}, .partition = 2},
        {.key = {"foobar", 6}, .value = {"4", 1}, .partition = -1},
        {.key = {"", 0}, .value = {"5", 1}, .partition = -1},
    };
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        cr_assert(produce(brokers[i], "t", records, COUNT_OF(records)), "%s", err.message);
        cr_expect_str_eq(read_partition(brokers[i], 0, 0), "21=1\nabc=2\nfoobar=4\n=5\n");
        cr_expect_str_eq(read_partition(brokers[i], 2, 0), "x=3\n");
    }
}

Test(broker, spreads_records_with_no_key) {
    enum { RECORD_COUNT = 30000 };
    KafkaRecord *records = ARENA_ARRAY(&arena, KafkaRecord, RECORD_COUNT);
    for (int i = 0; i < RECORD_COUNT; i++)
        records[i] =
            (KafkaRecord){.value = bytes_of(arena_printf(&arena, "%094d", i)), .partition = -1};
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        cr_assert(produce(brokers[i], "t", records, RECORD_COUNT), "%s", err.message);
        size_t total = 0;
        for (int32_t partition = 0; partition < PARTITION_COUNT; partition++) {
            size_t count = strlen(read_partition(brokers[i], partition, 0)) / 100;
            cr_expect_gt(count, RECORD_COUNT / 4);
            total += count;
        }
        cr_expect_eq(total, RECORD_COUNT);
    }
}

Test(broker, refuses_for_good_what_cannot_be_sent) {
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        size_t limit = 0;
        cr_assert(brokers[i]->vtable->record_limit(brokers[i], "t", &limit, &err));
        KafkaRecord record = {.value = {arena_zeroed(&arena, limit + 1, 1), limit}};
        cr_expect(produce(brokers[i], "t", &record, 1), "%s", err.message);
        record.value.size++;
        cr_assert_not(produce(brokers[i], "t", &record, 1));
        cr_expect_str_eq(err.error_class, "KAFKA_RECORD_TOO_LARGE");
        cr_assert_not(produce(brokers[i], "t", &(KafkaRecord){.partition = PARTITION_COUNT}, 1));
        cr_expect_str_eq(err.error_class, "KAFKA_PARTITION_NOT_FOUND");
    }
}

Test(broker, reports_an_offset_that_the_log_does_not_hold) {
    for (size_t i = 0; i < COUNT_OF(brokers); i++)
        cr_expect_str_eq(read_partition(brokers[i], 0, 50), "KAFKA_OFFSET_OUT_OF_RANGE");
}

Test(broker, keeps_a_writers_cursor) {
    TopicWriterSpec spec = {.topic = "t", .commits_topic = "commits", .transactional_id = "id"};
    for (uint64_t run = 0; run < 2; run++) {
        SinkCursor cursor;
        TopicWriter *writer = topic_writer_open(brokers[0], &spec, &cursor, &err);
        cr_assert(writer, "%s", err.message);
        cr_expect_eq(cursor.next_block, run);
        cursor.next_block++;
        cr_assert(topic_writer_commit(writer, &cursor, (Bytes){0}, &err), "%s", err.message);
        topic_writer_free(writer);
    }
}

Test(broker, refuses_a_name_that_kafka_does_not_allow) {
    TopicInfo info;
    cr_assert_not(brokers[0]->vtable->describe(brokers[0], "a b", &info, &err));
    cr_expect_str_eq(err.error_class, "KAFKA_INVALID_TOPIC");
}
