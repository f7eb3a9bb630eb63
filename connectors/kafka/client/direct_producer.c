#include "connectors/kafka/client/direct_producer.h"

#include <stdlib.h>

typedef struct {
    DirectProducer base; /* must be first */
    const DirectSpec *spec;
    Client *client;
    rd_kafka_topic_t *topic;
} KafkaDirectProducer;

// clang-format off
static const char *const defaults[] = {
    "enable.idempotence", "true",
    "linger.ms", "0",
    "partitioner", "murmur2_random",
    "message.timeout.ms", "30000",
    "message.max.bytes", "1000000000",
    "queue.buffering.max.messages", "0", /* callers send an epoch at most, and then wait */
    "queue.buffering.max.kbytes", "2147483647",
    NULL,
};
// clang-format on

static void settle(const DirectSpec *spec, void *ticket, int64_t offset, rd_kafka_resp_err_t code) {
    Error failure;
    if (code)
        kafka_request_failed(&(Request){"write to", "topic", spec->topic, "Write"}, code, NULL,
                             "KAFKA_RETRY", &failure);
    spec->settled(spec->context, ticket, offset, code ? &failure : NULL);
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client) {
    (void)handle;
    settle(((KafkaDirectProducer *)((Client *)client)->owner)->spec, message->_private,
           message->offset, message->err);
}

/* The ticket comes back with the delivery report. */
static rd_kafka_resp_err_t produce_one(rd_kafka_t *handle, rd_kafka_topic_t *topic,
                                       int32_t partition, const KafkaRecord *record, void *ticket) {
    rd_kafka_headers_t *headers =
        record->header_count ? rd_kafka_headers_new(record->header_count) : NULL;
    for (uint32_t i = 0; i < record->header_count; i++) {
        const KafkaHeader *header = &record->headers[i];
        rd_kafka_header_add(headers, header->key.data ? header->key.data : "",
                            (ssize_t)header->key.size, header->value.data,
                            (ssize_t)header->value.size);
    }
    int64_t timestamp_ms = record->timestamp_ms > 0 ? record->timestamp_ms : 0;
    rd_kafka_resp_err_t code = rd_kafka_producev(
        handle, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_OPAQUE(ticket), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(record->key.data, record->key.size),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.size),
        RD_KAFKA_V_TIMESTAMP(timestamp_ms), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    if (code && headers)
        rd_kafka_headers_destroy(headers);
    return code;
}

static void direct_send(DirectProducer *base, const KafkaRecord *records, uint32_t count,
                        void *ticket) {
    const KafkaDirectProducer *self = (KafkaDirectProducer *)base;
    for (uint32_t i = 0; i < count; i++) {
        rd_kafka_resp_err_t code = produce_one(self->client->handle, self->topic,
                                               records[i].partition, &records[i], ticket);
        if (code)
            settle(self->spec, ticket, -1, code);
    }
}

static void direct_poll(DirectProducer *base, int timeout_ms) {
    rd_kafka_poll(((KafkaDirectProducer *)base)->client->handle, timeout_ms);
}

static void direct_free(DirectProducer *base) {
    KafkaDirectProducer *self = (KafkaDirectProducer *)base;
    if (self->topic)
        rd_kafka_topic_destroy(self->topic);
    client_free(self->client);
    free(self);
}

DirectProducer *kafka_direct_producer_new(ClientContext *context, const DirectSpec *spec,
                                          Error *err) {
    static const DirectProducerVtable vtable = {direct_send, direct_poll, direct_free};
    KafkaDirectProducer *self = heap_zeroed(1, sizeof *self);
    *self = (KafkaDirectProducer){.base = {&vtable}, .spec = spec};
    self->client = client_new(
        context, &(ClientSpec){RD_KAFKA_PRODUCER, defaults, on_delivery, .owner = self}, err);
    self->topic = self->client ? rd_kafka_topic_new(self->client->handle, spec->topic, NULL) : NULL;
    if (self->topic)
        return &self->base;
    if (self->client)
        kafka_request_failed(&(Request){"write to", "topic", spec->topic, "Write"},
                             rd_kafka_last_error(), NULL, "KAFKA_INVALID_TOPIC", err);
    direct_free(&self->base);
    return NULL;
}
