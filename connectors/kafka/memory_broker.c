#include "connectors/kafka/memory_broker.h"

#include "connectors/kafka/record_block.h"
#include "core/random.h"

#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_RECORD_LIMIT = 1048460, PARTITION_MAX = MEMORY_BROKER_MAX_PARTITIONS };

/* The time of a record that brings none, so that runs repeat exactly. */
static const int64_t default_timestamp_ms = 1700000000000;

typedef enum { TRANSACTION_OPEN, TRANSACTION_COMMITTED, TRANSACTION_ABORTED } Outcome;

typedef struct {
    KafkaRecord record;
    const Outcome *outcome; /* NULL outside a transaction */
    bool is_marker;
} Entry;

typedef struct {
    Entry *entries; /* indexed by offset */
    size_t entry_count;
    int64_t start, stable_end, group_offset;
} Log;

typedef struct {
    const char *name;
    TopicInfo info;
    Options config;
    size_t record_limit;
    uint32_t keyless_turn;
    Log logs[PARTITION_MAX];
} Topic;

/* A transactional id. */
typedef struct {
    const char *id;
    uint64_t epoch;
    Outcome *open; /* NULL between transactions */
    Log **touched;
    size_t touched_count;
} Holder;

typedef struct MemoryConsumer MemoryConsumer;
struct MemoryConsumer {
    Consumer base; /* must be first */
    MemoryBroker *broker;
    ConsumerSpec spec;
    MemoryConsumer *next;
    int64_t positions[PARTITION_MAX], known_ends[PARTITION_MAX]; /* -1 when not assigned */
    uint32_t turn;
};

typedef struct {
    Producer base; /* must be first */
    MemoryBroker *broker;
    Holder *holder;
    uint64_t epoch;
    bool failed;
} MemoryProducer;

struct MemoryBroker {
    Broker base; /* must be first */
    pthread_mutex_t lock;
    Arena arena; /* never reset, so what a poll lends stays valid */
    Topic **topics;
    size_t topic_count;
    Holder **holders;
    size_t holder_count;
    MemoryConsumer *consumers;
    BrokerFaults faults;
    Random random;
    size_t fault_count;
    uint32_t poll_limit;
    bool is_down;
};

static MemoryBroker *lock(void *base) {
    MemoryBroker *broker = base;
    pthread_mutex_lock(&broker->lock);
    return broker;
}

static bool unlock(MemoryBroker *broker, bool result) {
    pthread_mutex_unlock(&broker->lock);
    return result;
}

static void wake_consumers(const MemoryBroker *broker) {
    for (const MemoryConsumer *consumer = broker->consumers; consumer; consumer = consumer->next) {
        if (consumer->spec.wake)
            consumer->spec.wake(consumer->spec.wake_context);
    }
}

static Topic *find_topic(const MemoryBroker *broker, const char *name) {
    for (size_t i = 0; i < broker->topic_count; i++) {
        if (broker->topics[i]->info.exists && strcmp(broker->topics[i]->name, name) == 0)
            return broker->topics[i];
    }
    return NULL;
}

static Topic *known_topic(const MemoryBroker *broker, const char *name) {
    Topic *topic = find_topic(broker, name);
    ASSERT(topic);
    return topic;
}

static Log *known_log(const MemoryBroker *broker, const char *name, int32_t partition) {
    Topic *topic = known_topic(broker, name);
    ASSERT(partition >= 0 && partition < topic->info.partition_count);
    return &topic->logs[partition];
}

static bool check_up(const MemoryBroker *broker, ErrorClass error_class, Error *err) {
    return !broker->is_down || error_set(err, error_class, NO_POS, "cannot reach Kafka");
}

static Topic *reach_topic(const MemoryBroker *broker, const char *name, int32_t partition_count,
                          Error *err) {
    if (!check_up(broker, "KAFKA_UNAVAILABLE", err))
        return NULL;
    Topic *topic = find_topic(broker, name);
    if (topic && partition_count <= topic->info.partition_count)
        return topic;
    error_set(err, topic ? "KAFKA_PARTITION_NOT_FOUND" : "KAFKA_TOPIC_NOT_FOUND", NO_POS,
              "topic \"%s\" %s", name, topic ? "has too few partitions" : "does not exist");
    return NULL;
}

static Topic *add_topic(MemoryBroker *broker, const char *name, int32_t partition_count) {
    ASSERT(partition_count > 0 && partition_count <= PARTITION_MAX);
    Topic *topic = ARENA_NEW(&broker->arena, Topic);
    topic->name = arena_string(&broker->arena, bytes_of(name));
    topic->info = (TopicInfo){.exists = true, .partition_count = partition_count};
    (void)snprintf(topic->info.id, sizeof topic->info.id, "id-%zu", broker->topic_count + 1);
    topic->record_limit = DEFAULT_RECORD_LIMIT;
    for (size_t i = 0; i < PARTITION_MAX; i++)
        topic->logs[i].group_offset = -1;
    ARENA_PUSH(&broker->arena, broker->topics, broker->topic_count, topic);
    return topic;
}

static void advance_stable_end(Log *log) {
    for (; log->stable_end < (int64_t)log->entry_count; log->stable_end++) {
        const Outcome *outcome = log->entries[log->stable_end].outcome;
        if (outcome && *outcome == TRANSACTION_OPEN)
            break;
    }
}

static bool is_visible(const Entry *entry) {
    return !entry->is_marker && (!entry->outcome || *entry->outcome == TRANSACTION_COMMITTED);
}

static Bytes copy_nullable(Arena *arena, Bytes bytes) {
    return bytes.data ? (Bytes){arena_string(arena, bytes), bytes.size} : (Bytes){0};
}

static int32_t choose_partition(Topic *topic, const KafkaRecord *record) {
    int32_t count = topic->info.partition_count;
    if (record->partition >= 0)
        return record->partition;
    if (record->key.data)
        return rd_kafka_msg_partitioner_murmur2(NULL, record->key.data, record->key.size, count,
                                                NULL, NULL);
    return (int32_t)(topic->keyless_turn++ % (uint32_t)count);
}

static Log *append_record(MemoryBroker *broker, Topic *topic, const KafkaRecord *record,
                          const Outcome *outcome) {
    Arena *arena = &broker->arena;
    int32_t partition = choose_partition(topic, record);
    ASSERT(partition < topic->info.partition_count);
    Log *log = &topic->logs[partition];
    KafkaHeader *headers = ARENA_ARRAY(arena, KafkaHeader, record->header_count);
    for (uint32_t i = 0; i < record->header_count; i++)
        headers[i] = (KafkaHeader){copy_nullable(arena, record->headers[i].key),
                                   copy_nullable(arena, record->headers[i].value)};
    KafkaRecord copy = {
        .key = copy_nullable(arena, record->key),
        .value = copy_nullable(arena, record->value),
        .offset = (int64_t)log->entry_count,
        .timestamp_ms = record->timestamp_ms > 0 ? record->timestamp_ms : default_timestamp_ms,
        .partition = partition,
        .headers = headers,
        .header_count = record->header_count,
    };
    ARENA_PUSH(arena, log->entries, log->entry_count, (Entry){copy, outcome, false});
    advance_stable_end(log);
    return log;
}

static void end_transaction(MemoryBroker *broker, Holder *holder, Outcome outcome) {
    if (!holder->open)
        return;
    *holder->open = outcome;
    for (size_t i = 0; i < holder->touched_count; i++) {
        Log *log = holder->touched[i];
        ARENA_PUSH(&broker->arena, log->entries, log->entry_count, (Entry){.is_marker = true});
        advance_stable_end(log);
    }
    *holder = (Holder){.id = holder->id, .epoch = holder->epoch};
    wake_consumers(broker);
}

static bool consumer_assign(Consumer *base, int32_t partition, int64_t offset, Error *err) {
    (void)err;
    ASSERT(partition >= 0 && partition < PARTITION_MAX && offset >= 0);
    MemoryConsumer *consumer = (MemoryConsumer *)base;
    consumer->positions[partition] = offset;
    if (consumer->spec.wake)
        consumer->spec.wake(consumer->spec.wake_context);
    return true;
}

static void read_log(MemoryConsumer *consumer, const Log *log, int32_t partition,
                     KafkaRecord *records, uint32_t capacity, uint32_t *count) {
    int64_t *position = &consumer->positions[partition];
    for (; *position < log->stable_end; ++*position) {
        const Entry *entry = &log->entries[*position];
        if (!is_visible(entry))
            continue;
        if (*count == capacity)
            break;
        KafkaRecord *record = &records[(*count)++];
        *record = entry->record;
        record->header_count = consumer->spec.with_headers ? record->header_count : 0;
    }
    consumer->known_ends[partition] = log->stable_end;
}

static bool read_topic(MemoryConsumer *consumer, KafkaRecord *records, uint32_t capacity,
                       uint32_t *count, Error *err) {
    const Topic *topic = reach_topic(consumer->broker, consumer->spec.topic, 0, err);
    if (!topic)
        return false;
    const char *id = consumer->spec.topic_id;
    if (id && strcmp(id, topic->info.id) != 0)
        return error_set(err, "KAFKA_TOPIC_NOT_FOUND", NO_POS, "topic \"%s\" was re-created",
                         topic->name);
    uint32_t partition_count = (uint32_t)topic->info.partition_count;
    consumer->turn++;
    for (uint32_t i = 0; i < partition_count; i++) {
        int32_t partition = (int32_t)((consumer->turn + i) % partition_count);
        const Log *log = &topic->logs[partition];
        int64_t position = consumer->positions[partition];
        if (position < 0)
            continue;
        if (position < log->start || position > (int64_t)log->entry_count)
            return *count > 0 ||
                   error_set(err, "KAFKA_OFFSET_OUT_OF_RANGE", NO_POS,
                             "partition %" PRId32 " of topic \"%s\" does not hold offset %" PRId64,
                             partition, topic->name, position);
        read_log(consumer, log, partition, records, capacity, count);
    }
    return true;
}

static bool consumer_poll(Consumer *base, KafkaRecord *records, uint32_t capacity, uint32_t *count,
                          Error *err) {
    MemoryConsumer *consumer = (MemoryConsumer *)base;
    MemoryBroker *broker = lock(consumer->broker);
    *count = 0;
    if (broker->poll_limit && broker->poll_limit < capacity)
        capacity = broker->poll_limit;
    return unlock(broker, broker->is_down || read_topic(consumer, records, capacity, count, err));
}

static int64_t consumer_position(const Consumer *base, int32_t partition) {
    return ((const MemoryConsumer *)base)->positions[partition];
}

static int64_t consumer_known_end(const Consumer *base, int32_t partition) {
    return ((const MemoryConsumer *)base)->known_ends[partition];
}

static void consumer_free(Consumer *base) {
    MemoryConsumer *consumer = (MemoryConsumer *)base;
    MemoryBroker *broker = lock(consumer->broker);
    MemoryConsumer **link = &broker->consumers;
    while (*link != consumer)
        link = &(*link)->next;
    *link = consumer->next;
    unlock(broker, true);
    free(consumer);
}

static const ConsumerVtable consumer_vtable = {.assign = consumer_assign,
                                               .poll = consumer_poll,
                                               .position = consumer_position,
                                               .known_end = consumer_known_end,
                                               .free = consumer_free};

static bool survives(MemoryBroker *broker, unsigned percent, const char *step, Error *err) {
    if (percent == 0 || random_next(&broker->random) % 100 >= percent)
        return true;
    broker->fault_count++;
    return error_set(err, "KAFKA_RETRY", NO_POS, "injected fault %s (seed %" PRIu64 ")", step,
                     broker->faults.seed);
}

static bool check_producer(const MemoryProducer *producer, Error *err) {
    ASSERT(!producer->failed);
    if (producer->epoch != producer->holder->epoch)
        return error_set(err, "KAFKA_RETRY", NO_POS, "transactional id \"%s\" was fenced",
                         producer->holder->id);
    return check_up(producer->broker, "KAFKA_RETRY", err);
}

static bool check_record(const Topic *topic, const KafkaRecord *record, Error *err) {
    if (record->partition >= topic->info.partition_count)
        return error_set(err, "KAFKA_PARTITION_NOT_FOUND", NO_POS,
                         "topic \"%s\" has no partition %" PRId32, topic->name, record->partition);
    if (record_size(record) > topic->record_limit)
        return error_set(err, "KAFKA_RECORD_TOO_LARGE", NO_POS,
                         "a record of %zu bytes is over the limit of %zu for topic \"%s\"",
                         record_size(record), topic->record_limit, topic->name);
    if (!record->key.data && strstr(options_get(&topic->config, "cleanup.policy", ""), "compact"))
        return error_set(err, "KAFKA_INVALID_RECORD", NO_POS, "compacted topic \"%s\" needs keys",
                         topic->name);
    return true;
}

static void touch(MemoryBroker *broker, Holder *holder, Log *log) {
    for (size_t i = 0; i < holder->touched_count; i++) {
        if (holder->touched[i] == log)
            return;
    }
    ARENA_PUSH(&broker->arena, holder->touched, holder->touched_count, log);
}

static bool send_records(MemoryProducer *producer, const char *name, const KafkaRecord *records,
                         uint32_t count, Error *err) {
    MemoryBroker *broker = producer->broker;
    Holder *holder = producer->holder;
    Topic *topic = check_producer(producer, err) ? reach_topic(broker, name, 0, err) : NULL;
    if (!topic)
        return false;
    if (!holder->open)
        holder->open = ARENA_NEW(&broker->arena, Outcome);
    bool ok = survives(broker, broker->faults.send_percent, "in a send", err);
    uint64_t written = ok ? count : random_next(&broker->random) % ((uint64_t)count + 1);
    for (uint64_t i = 0; i < written; i++) {
        if (!check_record(topic, &records[i], err))
            return false;
        touch(broker, holder, append_record(broker, topic, &records[i], holder->open));
    }
    return ok;
}

static bool producer_send(Producer *base, const char *topic, const KafkaRecord *records,
                          uint32_t count, Error *err) {
    MemoryProducer *producer = (MemoryProducer *)base;
    MemoryBroker *broker = lock(producer->broker);
    producer->failed = !send_records(producer, topic, records, count, err);
    return unlock(broker, !producer->failed);
}

static bool producer_commit(Producer *base, Error *err) {
    MemoryProducer *producer = (MemoryProducer *)base;
    MemoryBroker *broker = lock(producer->broker);
    bool ok = check_producer(producer, err) &&
              survives(broker, broker->faults.commit_before_percent, "before a commit", err);
    if (ok)
        end_transaction(broker, producer->holder, TRANSACTION_COMMITTED);
    ok = ok && survives(broker, broker->faults.commit_after_percent, "after a commit", err);
    producer->failed = !ok;
    return unlock(broker, ok);
}

/* One that failed or is cut off leaves its transaction open, as a crash would. */
static void producer_free(Producer *base) {
    MemoryProducer *producer = (MemoryProducer *)base;
    MemoryBroker *broker = lock(producer->broker);
    if (!producer->failed && !broker->is_down && producer->epoch == producer->holder->epoch)
        end_transaction(broker, producer->holder, TRANSACTION_ABORTED);
    unlock(broker, true);
    free(producer);
}

static const ProducerVtable producer_vtable = {
    .send = producer_send, .commit = producer_commit, .free = producer_free};

static bool broker_describe(Broker *base, const char *name, TopicInfo *info, Error *err) {
    MemoryBroker *broker = lock(base);
    const Topic *topic = find_topic(broker, name);
    *info = topic ? topic->info : (TopicInfo){0};
    return unlock(broker, check_up(broker, "KAFKA_UNAVAILABLE", err));
}

static bool broker_list(Broker *base, Arena *arena, const char ***topics, size_t *count,
                        Error *err) {
    MemoryBroker *broker = lock(base);
    *topics = NULL;
    *count = 0;
    for (size_t i = 0; i < broker->topic_count; i++) {
        if (broker->topics[i]->info.exists)
            ARENA_PUSH(arena, *topics, *count, broker->topics[i]->name);
    }
    return unlock(broker, check_up(broker, "KAFKA_UNAVAILABLE", err));
}

static bool broker_create(Broker *base, const TopicSpec *spec, Error *err) {
    MemoryBroker *broker = lock(base);
    Arena *arena = &broker->arena;
    if (!broker->is_down && !find_topic(broker, spec->name)) {
        int32_t count = spec->partition_count > 0 ? spec->partition_count : 1;
        Topic *topic = add_topic(broker, spec->name, count < PARTITION_MAX ? count : PARTITION_MAX);
        for (size_t i = 0; i < spec->config.count; i++) {
            const Option *option = &spec->config.items[i];
            options_set(arena, &topic->config,
                        (Option){.key = arena_string(arena, bytes_of(option->key)),
                                 .value = arena_string(arena, bytes_of(option->value))});
        }
    }
    return unlock(broker, check_up(broker, "KAFKA_UNAVAILABLE", err));
}

static bool broker_record_limit(Broker *base, const char *name, size_t *bytes, Error *err) {
    MemoryBroker *broker = lock(base);
    const Topic *topic = reach_topic(broker, name, 0, err);
    if (topic)
        *bytes = topic->record_limit;
    return unlock(broker, topic != NULL);
}

static int64_t offset_at(const Log *log, int64_t when) {
    if (when == OFFSET_EARLIEST)
        return log->start;
    if (when == OFFSET_LATEST_UNCOMMITTED)
        return (int64_t)log->entry_count;
    for (int64_t offset = log->start; when >= 0 && offset < log->stable_end; offset++) {
        if (!log->entries[offset].is_marker && log->entries[offset].record.timestamp_ms >= when)
            return offset;
    }
    return log->stable_end;
}

static bool broker_offsets(Broker *base, const char *name, int32_t partition_count, int64_t when,
                           int64_t *offsets, Error *err) {
    MemoryBroker *broker = lock(base);
    const Topic *topic = reach_topic(broker, name, partition_count, err);
    for (int32_t i = 0; topic && i < partition_count; i++)
        offsets[i] = offset_at(&topic->logs[i], when);
    return unlock(broker, topic != NULL);
}

static bool broker_commit_group(Broker *base, const char *name, int32_t partition_count,
                                const int64_t *offsets, Error *err) {
    MemoryBroker *broker = lock(base);
    Topic *topic = reach_topic(broker, name, partition_count, err);
    for (int32_t i = 0; topic && i < partition_count; i++) {
        if (offsets[i] >= 0)
            topic->logs[i].group_offset = offsets[i];
    }
    return unlock(broker, topic != NULL);
}

static bool broker_group_offsets(Broker *base, const char *name, int32_t partition_count,
                                 int64_t *offsets, Error *err) {
    MemoryBroker *broker = lock(base);
    const Topic *topic = reach_topic(broker, name, partition_count, err);
    for (int32_t i = 0; topic && i < partition_count; i++)
        offsets[i] = topic->logs[i].group_offset;
    return unlock(broker, topic != NULL);
}

static Consumer *broker_consumer(Broker *base, const ConsumerSpec *spec, Error *err) {
    (void)err;
    MemoryBroker *broker = lock(base);
    MemoryConsumer *consumer = heap_zeroed(1, sizeof *consumer);
    *consumer = (MemoryConsumer){
        .base = {&consumer_vtable}, .broker = broker, .spec = *spec, .next = broker->consumers};
    consumer->spec.topic = arena_string(&broker->arena, bytes_of(spec->topic));
    for (size_t i = 0; i < PARTITION_MAX; i++)
        consumer->positions[i] = consumer->known_ends[i] = -1;
    broker->consumers = consumer;
    unlock(broker, true);
    return &consumer->base;
}

static Holder *holder_of(MemoryBroker *broker, const char *id) {
    for (size_t i = 0; i < broker->holder_count; i++) {
        if (strcmp(broker->holders[i]->id, id) == 0)
            return broker->holders[i];
    }
    Holder *holder = ARENA_NEW(&broker->arena, Holder);
    holder->id = arena_string(&broker->arena, bytes_of(id));
    ARENA_PUSH(&broker->arena, broker->holders, broker->holder_count, holder);
    return holder;
}

static Producer *broker_producer(Broker *base, const char *transactional_id, Error *err) {
    MemoryBroker *broker = lock(base);
    MemoryProducer *producer = NULL;
    if (check_up(broker, "KAFKA_UNAVAILABLE", err)) {
        Holder *holder = holder_of(broker, transactional_id);
        end_transaction(broker, holder, TRANSACTION_ABORTED);
        producer = heap_zeroed(1, sizeof *producer);
        *producer = (MemoryProducer){{&producer_vtable}, broker, holder, ++holder->epoch, false};
    }
    unlock(broker, true);
    return producer ? &producer->base : NULL;
}

typedef struct {
    DirectProducer base; /* must be first */
    MemoryBroker *broker;
    const DirectSpec *spec;
} MemoryDirectProducer;

static void direct_send(DirectProducer *base, const KafkaRecord *records, uint32_t count,
                        void *ticket) {
    const MemoryDirectProducer *producer = (MemoryDirectProducer *)base;
    for (uint32_t i = 0; i < count; i++) {
        Error err;
        MemoryBroker *broker = lock(producer->broker);
        bool ok = reach_topic(broker, producer->spec->topic, 0, &err) &&
                  survives(broker, broker->faults.send_percent, "in a send", &err);
        int64_t offset = unlock(broker, ok)
                             ? memory_broker_append(broker, producer->spec->topic, &records[i])
                             : -1;
        producer->spec->settled(producer->spec->context, ticket, offset, ok ? NULL : &err);
    }
}

static void direct_poll(DirectProducer *base, int timeout_ms) {
    (void)base, (void)timeout_ms; /* each send settles its own records */
}

static void direct_free(DirectProducer *base) {
    free(base);
}

static DirectProducer *broker_direct_producer(Broker *base, const DirectSpec *spec, Error *err) {
    (void)err;
    static const DirectProducerVtable vtable = {direct_send, direct_poll, direct_free};
    MemoryDirectProducer *producer = heap_zeroed(1, sizeof *producer);
    *producer = (MemoryDirectProducer){{&vtable}, (MemoryBroker *)base, spec};
    return &producer->base;
}

static void broker_keep(Broker *base) {
    (void)base;
}

static const BrokerVtable broker_vtable = {.describe = broker_describe,
                                           .list = broker_list,
                                           .create = broker_create,
                                           .record_limit = broker_record_limit,
                                           .offsets = broker_offsets,
                                           .commit_group = broker_commit_group,
                                           .group_offsets = broker_group_offsets,
                                           .consumer = broker_consumer,
                                           .producer = broker_producer,
                                           .direct_producer = broker_direct_producer,
                                           .free = broker_keep};

MemoryBroker *memory_broker_new(void) {
    MemoryBroker *broker = heap_zeroed(1, sizeof *broker);
    broker->base.vtable = &broker_vtable;
    pthread_mutex_init(&broker->lock, NULL);
    return broker;
}

Broker *memory_broker_interface(MemoryBroker *broker) {
    return &broker->base;
}

void memory_broker_free(MemoryBroker *broker) {
    ASSERT(!broker->consumers);
    pthread_mutex_destroy(&broker->lock);
    arena_free(&broker->arena);
    free(broker);
}

void memory_broker_create_topic(MemoryBroker *broker, const char *topic, int32_t partition_count) {
    Topic *old = find_topic(lock(broker), topic);
    if (old)
        old->info.exists = false;
    add_topic(broker, topic, partition_count);
    wake_consumers(broker);
    unlock(broker, true);
}

void memory_broker_delete_topic(MemoryBroker *broker, const char *topic) {
    known_topic(lock(broker), topic)->info.exists = false;
    wake_consumers(broker);
    unlock(broker, true);
}

void memory_broker_add_partitions(MemoryBroker *broker, const char *topic, int32_t extra_count) {
    TopicInfo *info = &known_topic(lock(broker), topic)->info;
    ASSERT(extra_count > 0 && extra_count <= PARTITION_MAX - info->partition_count);
    info->partition_count += extra_count;
    unlock(broker, true);
}

void memory_broker_set_record_limit(MemoryBroker *broker, const char *topic, size_t bytes) {
    known_topic(lock(broker), topic)->record_limit = bytes;
    unlock(broker, true);
}

void memory_broker_set_poll_limit(MemoryBroker *broker, uint32_t record_count) {
    lock(broker)->poll_limit = record_count;
    unlock(broker, true);
}

int32_t memory_broker_partition_count(MemoryBroker *broker, const char *topic) {
    const Topic *found = find_topic(lock(broker), topic);
    int32_t count = found ? found->info.partition_count : 0;
    unlock(broker, true);
    return count;
}

void memory_broker_delete_before(MemoryBroker *broker, const char *topic, int32_t partition,
                                 int64_t offset) {
    Log *log = known_log(lock(broker), topic, partition);
    ASSERT(offset >= log->start && offset <= log->stable_end);
    log->start = offset;
    wake_consumers(broker);
    unlock(broker, true);
}

int64_t memory_broker_append(MemoryBroker *broker, const char *topic, const KafkaRecord *record) {
    const Log *log = append_record(broker, known_topic(lock(broker), topic), record, NULL);
    int64_t offset = (int64_t)log->entry_count - 1;
    wake_consumers(broker);
    unlock(broker, true);
    return offset;
}

int64_t memory_broker_append_text(MemoryBroker *broker, const char *topic, int32_t partition,
                                  const char *key, const char *value) {
    KafkaRecord record = {.key = key ? bytes_of(key) : (Bytes){0},
                          .value = value ? bytes_of(value) : (Bytes){0},
                          .partition = partition};
    return memory_broker_append(broker, topic, &record);
}

KafkaRecord *memory_broker_committed(MemoryBroker *broker, Arena *arena, const char *topic,
                                     size_t *count) {
    const Topic *found = find_topic(lock(broker), topic);
    KafkaRecord *records = NULL;
    *count = 0;
    for (int32_t i = 0; found && i < found->info.partition_count; i++) {
        const Log *log = &found->logs[i];
        for (int64_t offset = log->start; offset < log->stable_end; offset++) {
            if (is_visible(&log->entries[offset]))
                ARENA_PUSH(arena, records, *count, log->entries[offset].record);
        }
    }
    unlock(broker, true);
    return records;
}

const char *memory_broker_committed_text(MemoryBroker *broker, Arena *arena, const char *topic) {
    size_t count = 0;
    const KafkaRecord *records = memory_broker_committed(broker, arena, topic, &count);
    Buffer lines = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append(&lines, records[i].value.data ? records[i].value : bytes_of("NULL"));
        buffer_put(&lines, '\n');
    }
    const char *text = arena_string(arena, buffer_view(&lines));
    buffer_free(&lines);
    return text;
}

int64_t memory_broker_group_offset(MemoryBroker *broker, const char *topic, int32_t partition) {
    int64_t offset = known_log(lock(broker), topic, partition)->group_offset;
    unlock(broker, true);
    return offset;
}

const char *memory_broker_topic_config(MemoryBroker *broker, const char *topic, const char *key) {
    const char *value = options_get(&known_topic(lock(broker), topic)->config, key, NULL);
    unlock(broker, true);
    return value;
}

void memory_broker_set_faults(MemoryBroker *broker, BrokerFaults faults) {
    lock(broker);
    broker->faults = faults;
    broker->random = random_seeded(faults.seed);
    unlock(broker, true);
}

size_t memory_broker_fault_count(MemoryBroker *broker) {
    size_t count = lock(broker)->fault_count;
    unlock(broker, true);
    return count;
}

void memory_broker_set_outage(MemoryBroker *broker, bool is_down) {
    lock(broker);
    broker->is_down = is_down;
    wake_consumers(broker);
    unlock(broker, true);
}
