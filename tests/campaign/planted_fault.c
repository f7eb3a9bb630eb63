/* A fault in the commit path, which the campaign must catch: output is committed in one Kafka
 * transaction, and its cursor in a later one. A process that dies between the two sends that output
 * again. Only weir_planted has this file, and there the host opens its broker through it.
 *
 * The real broker and producers stay, and each gets a changed copy of its own vtable. */
#undef kafka_broker_open

#include "connectors/kafka/broker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_US = 200 * 1000 };

typedef struct {
    const char *topic;
    KafkaRecord record;
} HeldRecord;

typedef struct {
    ProducerVtable vtable; /* must be first */
    const ProducerVtable *real;
    Arena arena; /* for one commit */
    HeldRecord *held;
    size_t held_count;
    bool has_output;
} PlantedProducer;

typedef struct {
    BrokerVtable vtable; /* must be first */
    const BrokerVtable *real;
} PlantedBroker;

Broker *planted_broker_open(const BrokerConfig *config, Error *err);

/* Keeps null apart from empty. */
static Bytes copy_bytes(Arena *arena, Bytes bytes) {
    if (bytes.data)
        bytes.data = arena_string(arena, bytes);
    return bytes;
}

static void hold(PlantedProducer *planted, const char *topic, KafkaRecord record) {
    Arena *arena = &planted->arena;
    KafkaHeader *headers = ARENA_ARRAY(arena, KafkaHeader, record.header_count);
    for (uint32_t i = 0; i < record.header_count; i++)
        headers[i] = (KafkaHeader){copy_bytes(arena, record.headers[i].key),
                                   copy_bytes(arena, record.headers[i].value)};
    record.headers = headers;
    record.key = copy_bytes(arena, record.key);
    record.value = copy_bytes(arena, record.value);
    HeldRecord held = {arena_string(arena, bytes_of(topic)), record};
    ARENA_PUSH(arena, planted->held, planted->held_count, held);
}

static bool planted_send(Producer *producer, const char *topic, const KafkaRecord *records,
                         uint32_t count, Error *err) {
    PlantedProducer *planted = (PlantedProducer *)producer->vtable;
    if (!strstr(topic, ".weir-")) {
        planted->has_output = true;
        return planted->real->send(producer, topic, records, count, err);
    }
    for (uint32_t i = 0; i < count; i++)
        hold(planted, topic, records[i]);
    return true;
}

static bool planted_commit(Producer *producer, Error *err) {
    PlantedProducer *planted = (PlantedProducer *)producer->vtable;
    if (planted->has_output && planted->held_count) {
        if (!planted->real->commit(producer, err))
            return false;
        usleep(PAUSE_US);
    }
    for (size_t i = 0; i < planted->held_count; i++) {
        const HeldRecord *held = &planted->held[i];
        if (!planted->real->send(producer, held->topic, &held->record, 1, err))
            return false;
    }
    arena_reset(&planted->arena);
    planted->held = NULL;
    planted->held_count = 0;
    planted->has_output = false;
    return planted->real->commit(producer, err);
}

static void planted_producer_free(Producer *producer) {
    PlantedProducer *planted = (PlantedProducer *)producer->vtable;
    planted->real->free(producer);
    arena_free(&planted->arena);
    free(planted);
}

static Producer *planted_producer(Broker *broker, const char *transactional_id, Error *err) {
    const BrokerVtable *real = ((const PlantedBroker *)broker->vtable)->real;
    Producer *producer = real->producer(broker, transactional_id, err);
    if (!producer)
        return NULL;
    PlantedProducer *planted = heap_zeroed(1, sizeof *planted);
    *planted = (PlantedProducer){.vtable = *producer->vtable, .real = producer->vtable};
    planted->vtable.send = planted_send;
    planted->vtable.commit = planted_commit;
    planted->vtable.free = planted_producer_free;
    producer->vtable = &planted->vtable;
    return producer;
}

static void planted_broker_free(Broker *broker) {
    PlantedBroker *planted = (PlantedBroker *)broker->vtable;
    planted->real->free(broker);
    free(planted);
}

Broker *planted_broker_open(const BrokerConfig *config, Error *err) {
    Broker *broker = kafka_broker_open(config, err);
    if (!broker)
        return NULL;
    PlantedBroker *planted = heap_zeroed(1, sizeof *planted);
    *planted = (PlantedBroker){.vtable = *broker->vtable, .real = broker->vtable};
    planted->vtable.producer = planted_producer;
    planted->vtable.free = planted_broker_free;
    broker->vtable = &planted->vtable;
    return broker;
}
