#include "connectors/kafka/client/producer.h"

#include "connectors/kafka/client/transaction.h"
#include "connectors/kafka/record_batch.h"
#include "connectors/kafka/record_block.h"
#include "core/calendar.h"
#include "core/clock.h"
#include "core/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Records go in rounds of at most one batch a partition, since librdkafka's thread spins while
 * batches wait behind others of their partition. A round is filled while the last is on its way. */
enum {
    BATCH_MAX_BYTES = 990000,
    ROUND_MAX_BYTES = 4 << 20,
    STICKY_BYTES = 64 << 10, /* records with no key stay on one partition for this long */
    TOPIC_REFRESH_MS = 5000,
};

typedef struct {
    RecordBatchWriter batch;
    size_t last_bytes; /* of the batch before, which the next is likely to match */
} Partition;

typedef struct {
    const char *name;
    rd_kafka_topic_t *handle;
    size_t record_limit;
    Partition *partitions;
    int32_t partition_count;
    int64_t refreshed_ms;
    uint32_t sticky_turn;
    size_t sticky_bytes;
} Topic;

typedef struct {
    Producer base; /* must be first */
    Broker *broker;
    Transactor transactor;
    Arena arena;
    Topic *topics;
    size_t topic_count;
    size_t round_bytes;
    size_t batch_max_bytes, batch_max_records;
    /* STICKY_BYTES, or less so that a round of small batches has every partition. */
    size_t stay_bytes;
} KafkaProducer;

static bool count_partitions(KafkaProducer *producer, Topic *topic, int32_t *count, Error *err) {
    Request request = {"write to", "topic", topic->name, "Write"};
    Wait wait = wait_start(producer->transactor.client, &request, CLIENT_REQUEST_MS);
    for (;;) {
        const rd_kafka_metadata_t *metadata = client_metadata(&wait, topic->handle, err);
        if (!metadata)
            return false;
        rd_kafka_resp_err_t code = metadata->topic_cnt ? metadata->topics[0].err : 0;
        *count = metadata->topic_cnt ? metadata->topics[0].partition_cnt : 0;
        rd_kafka_metadata_destroy(metadata);
        if (!code && *count)
            return true;
        if (code && !wait_topic_may_appear(&wait, code) && !kafka_code_is_transient(code))
            return kafka_request_failed(&request, code, NULL, "KAFKA_ERROR", err);
        if (!wait_to_retry(&wait, err))
            return false;
    }
}

static bool refresh_topic(KafkaProducer *producer, Topic *topic, Error *err) {
    Broker *broker = producer->broker;
    int32_t count = 0;
    if (!count_partitions(producer, topic, &count, err) ||
        !broker->vtable->record_limit(broker, topic->name, &topic->record_limit, err))
        return transactor_gave_up(&producer->transactor, err);
    /* Fewer are reported only by a broker that lags, and batches may be open on the others. */
    count = count > topic->partition_count ? count : topic->partition_count;
    topic->partitions = heap_resize(topic->partitions, (size_t)count, sizeof *topic->partitions);
    for (int32_t i = topic->partition_count; i < count; i++)
        topic->partitions[i] = (Partition){0};
    topic->partition_count = count;
    topic->refreshed_ms = client_now_ms();
    return true;
}

static Topic *find_topic(KafkaProducer *producer, const char *name, Error *err) {
    for (size_t i = 0; i < producer->topic_count; i++) {
        if (strcmp(producer->topics[i].name, name) == 0)
            return &producer->topics[i];
    }
    Random random = random_from_system();
    Topic topic = {.name = arena_string(&producer->arena, bytes_of(name)),
                   .handle = rd_kafka_topic_new(producer->transactor.client->handle, name, NULL),
                   .sticky_turn = (uint32_t)random_next(&random)};
    if (!topic.handle) {
        Request request = {"write to", "topic", name, "Write"};
        kafka_request_failed(&request, rd_kafka_last_error(), NULL, "KAFKA_INVALID_TOPIC", err);
        return NULL;
    }
    ARENA_PUSH(&producer->arena, producer->topics, producer->topic_count, topic);
    return &producer->topics[producer->topic_count - 1];
}

static inline int32_t choose_partition(Topic *topic, const KafkaRecord *record, size_t stay_bytes) {
    if (record->partition >= 0)
        return record->partition;
    if (record->key.data)
        return rd_kafka_msg_partitioner_murmur2(topic->handle, record->key.data, record->key.size,
                                                topic->partition_count, NULL, NULL);
    if (topic->sticky_bytes >= stay_bytes) {
        topic->sticky_bytes = 0;
        topic->sticky_turn++;
    }
    topic->sticky_bytes += record->value.size + RECORD_FRAMING_BYTES;
    return (int32_t)(topic->sticky_turn % (uint32_t)topic->partition_count);
}

static bool check_record(KafkaProducer *producer, Topic *topic, const KafkaRecord *record,
                         Error *err) {
    if (!refresh_topic(producer, topic, err))
        return false;
    if (record->partition >= topic->partition_count)
        return error_set(err, "KAFKA_PARTITION_NOT_FOUND", NO_POS,
                         "topic \"%s\" has %" PRId32 " partitions, so no partition %" PRId32,
                         topic->name, topic->partition_count, record->partition);
    if (record_size(record) <= topic->record_limit)
        return true;
    error_set(err, "KAFKA_RECORD_TOO_LARGE", NO_POS,
              "a record of %zu bytes is over the limit of %zu for topic \"%s\"",
              record_size(record), topic->record_limit, topic->name);
    return error_hint(err, "Raise the topic's max.message.bytes, or make the record smaller.");
}

/* The queue fills only if the user made it smaller than a round. */
static bool hand_over(Transactor *transactor, Topic *topic, int32_t index, Error *err) {
    Partition *partition = &topic->partitions[index];
    RecordBatchWriter *batch = &partition->batch;
    rd_kafka_record_batch_t header = {.base_timestamp = batch->first_timestamp_ms,
                                      .max_timestamp = batch->max_timestamp_ms,
                                      .record_cnt = batch->count};
    for (bool is_flushed = false; batch->count; is_flushed = true) {
        rd_kafka_resp_err_t code = rd_kafka_produce_record_batch(
            topic->handle, index, &header, batch->bytes.data, batch->bytes.size);
        if (!code)
            break;
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || is_flushed)
            return transactor_refused(transactor, topic->name, code, err);
        if (!transactor_flush(transactor, err))
            return false;
    }
    *partition = (Partition){.last_bytes = batch->bytes.size};
    return true;
}

static bool end_round(KafkaProducer *producer, Error *err) {
    if (!transactor_flush(&producer->transactor, err))
        return false;
    producer->round_bytes = 0;
    for (Topic *topic = producer->topics; topic < producer->topics + producer->topic_count; topic++)
        for (int32_t i = 0; i < topic->partition_count; i++)
            if (!hand_over(&producer->transactor, topic, i, err))
                return false;
    return true;
}

static inline bool add_record(KafkaProducer *producer, Topic *topic, const KafkaRecord *record,
                              int64_t now_ms, Error *err) {
    size_t size = record_size(record);
    if ((size > topic->record_limit || record->partition >= topic->partition_count) &&
        !check_record(producer, topic, record, err))
        return false;
    size += RECORD_FRAMING_BYTES;
    Partition *partition =
        &topic->partitions[choose_partition(topic, record, producer->stay_bytes)];
    RecordBatchWriter *batch = &partition->batch;
    size_t grown = batch->bytes.size + size;
    bool is_full =
        batch->count && (grown > topic->record_limit || grown > producer->batch_max_bytes ||
                         (size_t)batch->count >= producer->batch_max_records);
    if ((is_full || producer->round_bytes >= ROUND_MAX_BYTES) && !end_round(producer, err))
        return false;
    if (batch->count == 0)
        buffer_reserve(&batch->bytes, partition->last_bytes + partition->last_bytes / 8);
    record_batch_append(batch, record, now_ms);
    producer->round_bytes += size;
    return true;
}

static bool producer_send(Producer *base, const char *name, const KafkaRecord *records,
                          uint32_t count, Error *err) {
    KafkaProducer *producer = (KafkaProducer *)base;
    Transactor *transactor = &producer->transactor;
    Topic *topic = find_topic(producer, name, err);
    if (!topic)
        return false;
    bool is_stale =
        !topic->partition_count || client_now_ms() - topic->refreshed_ms >= TOPIC_REFRESH_MS;
    if ((is_stale && !refresh_topic(producer, topic, err)) ||
        (!transactor->is_open && !transactor_begin(transactor, err)))
        return false;
    if (!transactor->delivery_code)
        (void)snprintf(transactor->topic, sizeof transactor->topic, "%s", name);

    int64_t now_ms = system_clock.wall_us(&system_clock) / MICROS_PER_MILLI;
    for (uint32_t i = 0; i < count; i++)
        if (!add_record(producer, topic, &records[i], now_ms, err))
            return false;
    return true;
}

static bool producer_commit(Producer *base, Error *err) {
    KafkaProducer *producer = (KafkaProducer *)base;
    for (size_t i = 0; i < producer->topic_count; i++) {
        if (producer->topics[i].sticky_bytes)
            producer->topics[i].sticky_bytes = STICKY_BYTES;
    }
    return !producer->transactor.is_open ||
           (end_round(producer, err) && transactor_commit(&producer->transactor, err));
}

static void producer_free(Producer *base) {
    KafkaProducer *producer = (KafkaProducer *)base;
    transactor_abandon(&producer->transactor);
    for (size_t i = 0; i < producer->topic_count; i++) {
        rd_kafka_topic_destroy(producer->topics[i].handle);
        for (int32_t j = 0; j < producer->topics[i].partition_count; j++)
            buffer_free(&producer->topics[i].partitions[j].batch.bytes);
        free(producer->topics[i].partitions);
    }
    transactor_close(&producer->transactor);
    arena_free(&producer->arena);
    free(producer);
}

static const ProducerVtable producer_vtable = {
    .send = producer_send, .commit = producer_commit, .free = producer_free};

static size_t number_setting(const Client *client, const char *key) {
    char text[32];
    size_t size = sizeof text;
    ASSERT(rd_kafka_conf_get(rd_kafka_conf(client->handle), key, text, &size) == RD_KAFKA_CONF_OK);
    return strtoull(text, NULL, 10);
}

/* librdkafka cannot split a batch of ours, so its settings are followed here. */
static void limit_batches(KafkaProducer *producer) {
    const Client *client = producer->transactor.client;
    size_t batch_bytes = number_setting(client, "batch.size");
    size_t queue_bytes = number_setting(client, "queue.buffering.max.kbytes") << 10;
    size_t bytes = batch_bytes < queue_bytes ? batch_bytes : queue_bytes;
    producer->batch_max_bytes = bytes < BATCH_MAX_BYTES ? bytes : BATCH_MAX_BYTES;
    size_t half = producer->batch_max_bytes / 2;
    producer->stay_bytes = half < STICKY_BYTES ? half : STICKY_BYTES;
    producer->batch_max_records = number_setting(client, "batch.num.messages");
}

Producer *kafka_producer_new(Broker *broker, ClientContext *context, const char *transactional_id,
                             Error *err) {
    KafkaProducer *producer = heap_zeroed(1, sizeof *producer);
    producer->base.vtable = &producer_vtable;
    producer->broker = broker;
    if (transactor_open(&producer->transactor, context, transactional_id, err)) {
        limit_batches(producer);
        return &producer->base;
    }
    producer_free(&producer->base);
    return NULL;
}
