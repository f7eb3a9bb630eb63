/* connectors/kafka/broker.h: a Kafka cluster as Weir uses it, behind an interface that tests
 * replace. Any thread may call a Broker; a Consumer or Producer serves one thread at a time. */
#pragma once

#include "core/arena.h"
#include "core/error.h"
#include "core/options.h"

#include <stdatomic.h>

typedef struct {
    Bytes key, value; /* a value with NULL data is null, which differs from empty */
} KafkaHeader;

typedef struct {
    Bytes key, value; /* NULL data is null, which differs from empty */
    int64_t offset;
    int64_t timestamp_ms; /* 0 or less when sending: now */
    int32_t partition;    /* -1 when sending: by Java's partitioner, or spread if there is no key */
    int32_t timestamp_type; /* as Java numbers it: 0 create time, 1 log append time */
    const KafkaHeader *headers;
    uint32_t header_count;
} KafkaRecord;

enum { TOPIC_ID_SIZE = 40 };

typedef struct {
    bool exists;
    int32_t partition_count;
    int32_t replication_factor;
    char id[TOPIC_ID_SIZE]; /* changes when the topic is re-created; empty if the broker has none */
} TopicInfo;

typedef struct {
    const char *name;
    int32_t partition_count, replication_factor; /* -1 for the broker's default */
    Options config;
} TopicSpec;

/* A topic's settings in the cluster. */
typedef struct {
    Options own;       /* set on the topic itself */
    Options inherited; /* from the broker */
} TopicConfig;

typedef enum {
    TOPIC_CREATE,
    TOPIC_ADD_PARTITIONS, /* up to the spec's count */
    TOPIC_SET_CONFIG,     /* the spec's keys, and no others */
} TopicChange;

/* For Broker.offsets, in place of a time in milliseconds. */
enum { OFFSET_LATEST = -1, OFFSET_EARLIEST = -2, OFFSET_LATEST_UNCOMMITTED = -3 };

/* A consumer of some partitions of one topic, with read_committed isolation. */
typedef struct Consumer Consumer;
typedef struct {
    /* Starts reading a partition, or moves it, at `offset`. */
    bool (*assign)(Consumer *consumer, int32_t partition, int64_t offset, Error *err);
    /* Gives up to `capacity` records that have already arrived, and never waits. They are borrowed
     * until the next poll or free. An outage is no error. A position that the log no longer holds
     * is KAFKA_OFFSET_OUT_OF_RANGE, after all records before it; `assign` recovers from it.
     * A deleted topic is KAFKA_TOPIC_NOT_FOUND within seconds; that and other errors are final. */
    bool (*poll)(Consumer *consumer, KafkaRecord *records, uint32_t capacity, uint32_t *count,
                 Error *err);
    /* The offset after the last record given, and after any markers, aborted records and gaps
     * known to follow it. */
    int64_t (*position)(const Consumer *consumer, int32_t partition);
    /* The committed end of the partition as of the last fetch, or -1 before the first. */
    int64_t (*known_end)(const Consumer *consumer, int32_t partition);
    void (*free)(Consumer *consumer);
} ConsumerVtable;
struct Consumer {
    const ConsumerVtable *vtable;
};

typedef struct {
    const char *topic;
    const char *topic_id; /* optional: a topic with another id counts as deleted */
    bool with_headers;    /* they cost time, so they are left out unless asked for */
    /* Called from any thread when a poll that gave nothing might now give something. It runs
     * under the consumer's lock, so it must not take a lock that is held while calling the
     * consumer. */
    void (*wake)(void *context);
    void *wake_context;
} ConsumerSpec;

/* A transactional producer. After any failure it can only be freed, and the transaction's outcome
 * is unknown. The class KAFKA_RETRY says that a new producer may succeed. */
typedef struct Producer Producer;
typedef struct {
    /* Begins a transaction if none is open. Copies the records, and waits while its queue is full.
     */
    bool (*send)(Producer *producer, const char *topic, const KafkaRecord *records, uint32_t count,
                 Error *err);
    bool (*commit)(Producer *producer, Error *err);
    void (*free)(Producer *producer);
} ProducerVtable;
struct Producer {
    const ProducerVtable *vtable;
};

/* A producer for one topic that uses no transaction, and lets no record wait. Any thread may send
 * while one polls. */
typedef struct DirectProducer DirectProducer;
typedef struct {
    /* Copies the records, and never waits. */
    void (*send)(DirectProducer *producer, const KafkaRecord *records, uint32_t count,
                 void *ticket);
    void (*poll)(DirectProducer *producer, int timeout_ms);
    void (*free)(DirectProducer *producer); /* drops what is not settled */
} DirectProducerVtable;
struct DirectProducer {
    const DirectProducerVtable *vtable;
};

typedef struct {
    const char *topic;
    /* Called once for each record, from within send or poll. `failure` is NULL if it arrived. */
    void (*settled)(void *context, void *ticket, int64_t offset, const Error *failure);
    void *context;
} DirectSpec;

/* A place in a consumer group, which shares out a topic's partitions. It reads none of them. */
typedef struct GroupMember GroupMember;
struct GroupMember {
    void (*free)(GroupMember *member); /* leaves the group */
};

/* The callbacks run on the member's own thread. */
typedef struct {
    const char *group, *topic;
    const char *instance_id; /* a process that comes back under it in time keeps its partitions */
    int32_t timeout_ms;
    /* Gives a run of partitions, and takes them all back before each new assignment. */
    void (*assigned)(void *context, int32_t first, int32_t count);
    void (*failed)(void *context, const Error *failure); /* no retry cures it */
    void *context;
} GroupSpec;

/* Calls wait a bounded time. A cluster that cannot be reached is KAFKA_UNAVAILABLE, and a refused
 * login or certificate KAFKA_AUTHENTICATION. A missing ACL is KAFKA_AUTHORIZATION. */
typedef struct Broker Broker;
typedef struct {
    bool (*describe)(Broker *broker, const char *topic, TopicInfo *info, Error *err);
    /* The names of all topics but Kafka's own, in the arena. */
    bool (*list)(Broker *broker, Arena *arena, const char ***topics, size_t *count, Error *err);
    /* Succeeds if it exists. Returns once the topic can be used. */
    bool (*create)(Broker *broker, const TopicSpec *spec, Error *err);
    /* These two need a real cluster. `only_checks` asks whether it would accept the change. */
    bool (*config)(Broker *broker, Arena *arena, const char *topic, TopicConfig *config,
                   Error *err);
    bool (*change)(Broker *broker, TopicChange change, const TopicSpec *spec, bool only_checks,
                   Error *err);
    /* The most bytes of key, value and headers that one record of this topic may have, as
     * record_size counts them. */
    bool (*record_limit)(Broker *broker, const char *topic, size_t *bytes, Error *err);
    /* For each partition, the first offset at or after `when`, or else its committed end. */
    bool (*offsets)(Broker *broker, const char *topic, int32_t partition_count, int64_t when,
                    int64_t *offsets, Error *err);
    /* Tells the consumer group, for lag tools. Skips negative offsets. */
    bool (*commit_group)(Broker *broker, const char *topic, int32_t partition_count,
                         const int64_t *offsets, Error *err);
    /* What the group was last told, or a negative number. */
    bool (*group_offsets)(Broker *broker, const char *topic, int32_t partition_count,
                          int64_t *offsets, Error *err);
    Consumer *(*consumer)(Broker *broker, const ConsumerSpec *spec, Error *err);
    /* Fences the id's last holder and settles its transaction. */
    Producer *(*producer)(Broker *broker, const char *transactional_id, Error *err);
    /* Borrows the spec, and does not wait for a connection. */
    DirectProducer *(*direct_producer)(Broker *broker, const DirectSpec *spec, Error *err);
    /* These two need a real cluster. Borrows the spec. */
    GroupMember *(*join_group)(Broker *broker, const GroupSpec *spec, Error *err);
    bool (*delete_before)(Broker *broker, const char *topic, int32_t partition, int64_t offset,
                          Error *err);
    void (*free)(Broker *broker); /* after its consumers and producers */
} BrokerVtable;
struct Broker {
    const BrokerVtable *vtable;
    const atomic_bool *cancelled; /* as in BrokerConfig, for those who wait on its consumers */
    bool is_embedded;             /* it starts empty in each process */
};

typedef struct {
    Options settings;  /* without "kafka.", in librdkafka's or Java's spelling */
    const char *group; /* unless the settings have a group.id */
    /* Once this is true, calls that are waiting give up soon with KAFKA_CANCELLED. Optional. */
    const atomic_bool *cancelled;
    /* Called from any thread with trouble that the client is working around. Optional. */
    void (*warn)(void *context, const char *message);
    void *warn_context;
} BrokerConfig;

/* Copies what it keeps, and does not connect yet. bootstrap.servers=embedded starts a trial broker
 * in this process. */
Broker *kafka_broker_open(const BrokerConfig *config, Error *err);
/* Fails with KAFKA_TOPIC_NOT_FOUND, for a topic that is to be read. */
bool broker_lacks_topic(const Broker *broker, const char *topic, SourcePos pos, Error *err);
/* Checks settings as kafka_broker_open would, with no network and no files. */
MUST_CHECK bool kafka_settings_check(const Options *settings, Error *err);
