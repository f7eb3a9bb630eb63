#include "connectors/kafka/client/consumer.h"
#include "connectors/kafka/record_batch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTITION_MAX = 1000000, REFRESH_WAIT_MS = 1000 };

// clang-format off
static const char *const consumer_defaults[] = {
    "isolation.level", "read_committed",
    "auto.offset.reset", "error",
    "enable.auto.commit", "false",
    "enable.auto.offset.store", "false",
    "enable.partition.eof", "true",
    "check.crcs", "true",
    /* A record ends a fetch at once. This only bounds how late a gap at the end is seen. */
    "fetch.wait.max.ms", "100",
    "fetch.error.backoff.ms", "100",
    "topic.metadata.propagation.max.ms", "5000",
    /* A fetch may be compressed. A "message" is a batch, and costs some 300 bytes beside its own. */
    "fetch.max.bytes", "4194304",
    "max.partition.fetch.bytes", "2097152",
    "queued.min.messages", "20000",
    "queued.max.messages.kbytes", "8192",
    "fetch.queue.backoff.ms", "2",
    NULL,
};
// clang-format on

typedef struct {
    bool started;
    bool out_of_range;
    int64_t position;
    int64_t end_seen; /* where a fetch last found nothing more to read, or -1 */
} Partition;

typedef struct {
    Consumer base; /* must be first */
    ConsumerSpec spec;
    Client *client;
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *queue;
    Arena arena;
    Partition *partitions;
    int32_t partition_count;
    rd_kafka_topic_partition_list_t *started;
    int32_t out_of_range_count;
    bool has_fetched;
    bool failed;
    Error failure;
    RecordBatchReader batch; /* what is left of the last message */
    /* What the last poll lent out. */
    rd_kafka_message_t **messages;
    size_t message_count, message_capacity;
    Arena headers;
} KafkaConsumer;

static Request read_request(const KafkaConsumer *consumer) {
    return (Request){"read", "topic", consumer->spec.topic, "Read"};
}

static void add_partition(KafkaConsumer *consumer, int32_t index) {
    if (index >= consumer->partition_count) {
        consumer->partitions =
            heap_resize(consumer->partitions, (size_t)index + 1, sizeof *consumer->partitions);
        while (consumer->partition_count <= index)
            consumer->partitions[consumer->partition_count++] = (Partition){0};
    }
    /* It may be newer than what librdkafka knows. Failing that, a periodic refresh finds it. */
    const rd_kafka_metadata_t *metadata = NULL;
    if (consumer->has_fetched && !rd_kafka_metadata(consumer->client->handle, 0, consumer->topic,
                                                    &metadata, REFRESH_WAIT_MS))
        rd_kafka_metadata_destroy(metadata);
    consumer->has_fetched = false;
    rd_kafka_topic_partition_list_add(consumer->started, consumer->spec.topic, index);
}

static bool is_started(const KafkaConsumer *consumer, int32_t index) {
    return index >= 0 && index < consumer->partition_count && consumer->partitions[index].started;
}

static bool consumer_assign(Consumer *base, int32_t index, int64_t offset, Error *err) {
    KafkaConsumer *consumer = (KafkaConsumer *)base;
    Request request = read_request(consumer);
    if (index < 0 || index >= PARTITION_MAX || offset < 0)
        return error_set(err, "KAFKA_OFFSET_OUT_OF_RANGE", NO_POS,
                         "topic \"%s\" has no offset %" PRId64 " in partition %" PRId32,
                         consumer->spec.topic, offset, index);
    if (is_started(consumer, index))
        rd_kafka_consume_stop(consumer->topic, index);
    else
        add_partition(consumer, index);
    if (consumer->batch.partition == index)
        consumer->batch = (RecordBatchReader){0};
    Partition *partition = &consumer->partitions[index];
    consumer->out_of_range_count -= partition->out_of_range;
    *partition = (Partition){.started = true, .position = offset, .end_seen = -1};
    if (rd_kafka_consume_start_queue(consumer->topic, index, offset, consumer->queue) != 0)
        return kafka_request_failed(&request, rd_kafka_last_error(), NULL, "KAFKA_ERROR", err);
    return true;
}

static bool has_open_batch(const KafkaConsumer *consumer) {
    return consumer->batch.bytes.rest.size > 0;
}

static void release_messages(KafkaConsumer *consumer) {
    size_t kept = has_open_batch(consumer);
    for (size_t i = 0; i + kept < consumer->message_count; i++)
        rd_kafka_message_destroy(consumer->messages[i]);
    if (kept)
        consumer->messages[0] = consumer->messages[consumer->message_count - 1];
    consumer->message_count = kept;
}

static void fail(KafkaConsumer *consumer, int32_t partition, rd_kafka_resp_err_t code,
                 const char *reason) {
    Request request = read_request(consumer);
    char detail[CLIENT_TEXT_SIZE];
    (void)snprintf(detail, sizeof detail, "%s (partition %" PRId32 ")", reason, partition);
    kafka_request_failed(&request, code, detail, "KAFKA_ERROR", &consumer->failure);
    consumer->failed = true;
}

static void take_event(KafkaConsumer *consumer, const rd_kafka_message_t *message) {
    rd_kafka_resp_err_t code = message->err;
    Partition *partition =
        is_started(consumer, message->partition) ? &consumer->partitions[message->partition] : NULL;
    if (partition && code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        partition->end_seen = message->offset;
        if (message->offset > partition->position)
            partition->position = message->offset;
    } else if (partition && (code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
                             code == RD_KAFKA_RESP_ERR__LOG_TRUNCATION)) {
        consumer->out_of_range_count += !partition->out_of_range;
        partition->out_of_range = true;
    } else if (kafka_code_class(code) && code != RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION) {
        fail(consumer, message->partition, code, rd_kafka_message_errstr(message));
    } else {
        /* librdkafka fetches again from the same offset, and waits for a partition to appear. */
        client_warn(consumer->client->context, rd_kafka_message_errstr(message));
    }
}

/* A log that was written before Kafka 0.11 has messages of one record. */
static void take_lone_record(KafkaConsumer *consumer, const rd_kafka_message_t *message,
                             KafkaRecord *record) {
    rd_kafka_timestamp_type_t type = RD_KAFKA_TIMESTAMP_NOT_AVAILABLE;
    *record = (KafkaRecord){.key = {message->key, message->key_len},
                            .value = {message->payload, message->len},
                            .offset = message->offset,
                            .timestamp_ms = rd_kafka_message_timestamp(message, &type),
                            .partition = message->partition};
    record->timestamp_type = (int32_t)type - RD_KAFKA_TIMESTAMP_CREATE_TIME;
    consumer->partitions[message->partition].position = message->offset + 1;
}

static void open_batch(KafkaConsumer *consumer, const rd_kafka_message_t *message,
                       const rd_kafka_record_batch_t *header) {
    rd_kafka_timestamp_type_t type = RD_KAFKA_TIMESTAMP_NOT_AVAILABLE;
    rd_kafka_message_timestamp(message, &type);
    bool has_append_time = type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME;
    consumer->batch = (RecordBatchReader){
        .bytes = {.rest = {message->payload, message->len}},
        .partition = message->partition,
        .base_offset = header->base_offset,
        .base_timestamp_ms = has_append_time ? header->max_timestamp : header->base_timestamp,
        .has_append_time = has_append_time,
        .from_offset = consumer->partitions[message->partition].position};
}

static uint32_t read_batch(KafkaConsumer *consumer, KafkaRecord *records, uint32_t capacity) {
    RecordBatchReader *batch = &consumer->batch;
    Partition *partition = &consumer->partitions[batch->partition];
    uint32_t count = record_batch_read(
        batch, consumer->spec.with_headers ? &consumer->headers : NULL, records, capacity);
    if (count)
        partition->position = records[count - 1].offset + 1;
    if (batch->bytes.failed) {
        char reason[96];
        (void)snprintf(reason, sizeof reason, "the record at offset %" PRId64 " is malformed",
                       partition->position);
        fail(consumer, batch->partition, RD_KAFKA_RESP_ERR__BAD_MSG, reason);
    }
    return count;
}

/* One at a time, so that batches wait where the limits on prefetching count them. */
static const rd_kafka_message_t *next_message(KafkaConsumer *consumer) {
    if (consumer->message_count == consumer->message_capacity) {
        consumer->message_capacity = consumer->message_capacity * 2 + 16;
        consumer->messages =
            heap_resize(consumer->messages, consumer->message_capacity, sizeof(void *));
    }
    rd_kafka_message_t **next = &consumer->messages[consumer->message_count];
    bool is_taken = rd_kafka_consume_batch_queue(consumer->queue, 0, next, 1) > 0;
    consumer->message_count += is_taken;
    consumer->has_fetched |= is_taken;
    if (consumer->client->topic_is_replaced) {
        Request request = read_request(consumer);
        kafka_request_failed(&request, RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC,
                             "it has been deleted and re-created", "KAFKA_ERROR",
                             &consumer->failure);
        consumer->failed = true;
    }
    return is_taken && !consumer->failed ? *next : NULL;
}

/* A wake-up comes only when the queue stops being empty, so giving nothing must empty it. After a
 * failure librdkafka may have skipped records, so what follows it is dropped. */
static uint32_t take_records(KafkaConsumer *consumer, KafkaRecord *records, uint32_t capacity) {
    uint32_t count = 0;
    while (count < capacity && !consumer->failed) {
        if (has_open_batch(consumer)) {
            count += read_batch(consumer, records + count, capacity - count);
            continue;
        }
        const rd_kafka_message_t *message = next_message(consumer);
        if (!message)
            break;
        if (message->err)
            take_event(consumer, message);
        else if (rd_kafka_message_record_batch(message))
            open_batch(consumer, message, rd_kafka_message_record_batch(message));
        else
            take_lone_record(consumer, message, &records[count++]);
    }
    return count;
}

/* librdkafka hides transaction markers, but its own position passes those that it has served. It
 * also passes the whole of an open batch. */
static void pass_markers(KafkaConsumer *consumer) {
    rd_kafka_position(consumer->client->handle, consumer->started);
    for (int i = 0; i < consumer->started->cnt; i++) {
        const rd_kafka_topic_partition_t *served = &consumer->started->elems[i];
        Partition *partition = &consumer->partitions[served->partition];
        bool is_open = has_open_batch(consumer) && consumer->batch.partition == served->partition;
        if (!is_open && served->offset > partition->position)
            partition->position = served->offset;
    }
}

static bool check_health(const KafkaConsumer *consumer, Error *err) {
    if (consumer->failed) {
        *err = consumer->failure;
        return false;
    }
    rd_kafka_resp_err_t code = consumer->client->topic_code;
    if (code) {
        Request request = read_request(consumer);
        return kafka_request_failed(&request, code, "it does not exist", "KAFKA_ERROR", err);
    }
    for (int32_t i = 0; consumer->out_of_range_count && i < consumer->partition_count; i++) {
        if (consumer->partitions[i].out_of_range)
            return error_set(err, "KAFKA_OFFSET_OUT_OF_RANGE", NO_POS,
                             "partition %" PRId32 " of topic \"%s\" does not hold offset %" PRId64,
                             i, consumer->spec.topic, consumer->partitions[i].position);
    }
    return true;
}

static bool consumer_poll(Consumer *base, KafkaRecord *records, uint32_t capacity, uint32_t *count,
                          Error *err) {
    KafkaConsumer *consumer = (KafkaConsumer *)base;
    *count = 0;
    arena_reset(&consumer->headers);
    release_messages(consumer);
    if (!check_health(consumer, err))
        return false;
    *count = take_records(consumer, records, capacity);
    if (!consumer->failed)
        pass_markers(consumer);
    return *count > 0 || check_health(consumer, err);
}

static int64_t consumer_position(const Consumer *base, int32_t index) {
    const KafkaConsumer *consumer = (const KafkaConsumer *)base;
    return is_started(consumer, index) ? consumer->partitions[index].position : -1;
}

/* librdkafka shows only the uncommitted end, which is the best guess until a fetch finds no more.
 */
static int64_t consumer_known_end(const Consumer *base, int32_t index) {
    const KafkaConsumer *consumer = (const KafkaConsumer *)base;
    if (!is_started(consumer, index))
        return -1;
    const Partition *partition = &consumer->partitions[index];
    if (partition->end_seen == partition->position)
        return partition->position;
    int64_t low = -1;
    int64_t high = -1;
    rd_kafka_get_watermark_offsets(consumer->client->handle, consumer->spec.topic, index, &low,
                                   &high);
    return high < 0 ? -1 : high;
}

static void consumer_free(Consumer *base) {
    KafkaConsumer *consumer = (KafkaConsumer *)base;
    consumer->batch = (RecordBatchReader){0};
    release_messages(consumer);
    if (consumer->queue) {
        rd_kafka_queue_cb_event_enable(consumer->queue, NULL, NULL);
        for (int i = 0; i < consumer->started->cnt; i++)
            rd_kafka_consume_stop(consumer->topic, consumer->started->elems[i].partition);
        rd_kafka_queue_destroy(consumer->queue);
    }
    if (consumer->topic)
        rd_kafka_topic_destroy(consumer->topic);
    rd_kafka_topic_partition_list_destroy(consumer->started);
    client_free(consumer->client);
    arena_free(&consumer->headers);
    arena_free(&consumer->arena);
    free((void *)consumer->messages);
    free(consumer->partitions);
    free(consumer);
}

static const ConsumerVtable consumer_vtable = {.assign = consumer_assign,
                                               .poll = consumer_poll,
                                               .position = consumer_position,
                                               .known_end = consumer_known_end,
                                               .free = consumer_free};

static void on_queue_filled(rd_kafka_t *handle, void *opaque) {
    (void)handle;
    const KafkaConsumer *consumer = opaque;
    consumer->spec.wake(consumer->spec.wake_context);
}

static bool open_queue(KafkaConsumer *consumer, Error *err) {
    rd_kafka_t *handle = consumer->client->handle;
    Request request = read_request(consumer);
    consumer->topic = rd_kafka_topic_new(handle, consumer->spec.topic, NULL);
    if (!consumer->topic)
        return kafka_request_failed(&request, rd_kafka_last_error(), NULL, "KAFKA_ERROR", err);
    rd_kafka_consume_record_batches(handle);
    /* The main queue, so that polling also serves the client's own events. */
    consumer->queue = rd_kafka_queue_get_main(handle);
    if (consumer->spec.wake)
        rd_kafka_queue_cb_event_enable(consumer->queue, on_queue_filled, consumer);
    return true;
}

Consumer *kafka_consumer_new(ClientContext *context, const ConsumerSpec *spec, Error *err) {
    KafkaConsumer *consumer = heap_zeroed(1, sizeof *consumer);
    consumer->base.vtable = &consumer_vtable;
    consumer->spec = *spec;
    consumer->spec.topic = arena_string(&consumer->arena, bytes_of(spec->topic));
    consumer->started = rd_kafka_topic_partition_list_new(1);
    ClientSpec client_spec = {
        .type = RD_KAFKA_CONSUMER, .defaults = consumer_defaults, .topic_id = spec->topic_id};
    consumer->client = client_new(context, &client_spec, err);
    if (consumer->client && open_queue(consumer, err))
        return &consumer->base;
    consumer_free(&consumer->base);
    return NULL;
}
