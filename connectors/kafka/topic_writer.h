/* connectors/kafka/topic_writer.h: sends one sink's records in transactions that also write its
 * cursor to the pipeline's compacted commits topic, so Kafka itself says what has been sent.
 * One thread at a time. After a failure, free it and open another to learn the outcome. */
#pragma once

#include "connectors/kafka/broker.h"
#include "core/buffer.h"

enum { STORE_ID_SIZE = 40 };

typedef struct {
    bool exists;                  /* false when the sink has never committed */
    char store_id[STORE_ID_SIZE]; /* of the state that the output came from */
    uint64_t next_block;          /* the first outbox block that has not been sent */
    uint64_t chain;               /* a hash of all blocks before it */
} SinkCursor;

/* As `next_block`, it says that a cluster writes the topic. */
#define SINK_CURSOR_OF_CLUSTER ((uint64_t)INT64_MAX)

typedef struct {
    const char *topic;          /* also the key of its cursor */
    const char *commits_topic;  /* created if need be */
    int32_t replication_factor; /* of the commits topic; -1 for the broker's default */
    const char *transactional_id;
    int64_t wait_ms; /* for the commits topic to be readable; 0 outlasts a transaction's expiry */
    /* Optional: called once in an attempt to open, if another transaction holds it up. */
    void (*on_blocked)(void *context);
    void *blocked_context;
    Buffer *found_covers; /* optional: the covers of a cursor that is read are appended to it */
} TopicWriterSpec;

typedef struct TopicWriter TopicWriter;

/* Succeeds if the commits topic exists. Opening a writer does this too. */
MUST_CHECK bool topic_writer_create_commits(Broker *broker, const TopicWriterSpec *spec,
                                            Error *err);
/* The latest committed cursor. Fences nobody, so it is safe beside a pipeline that is running. */
MUST_CHECK bool topic_writer_peek(Broker *broker, const TopicWriterSpec *spec, SinkCursor *cursor,
                                  Error *err);
/* Fences the last writer, then reads the cursor that it left. Borrows the broker and the spec.
 * Another sink's open transaction is waited for, and then fails it with KAFKA_OPEN_TRANSACTION. */
TopicWriter *topic_writer_open(Broker *broker, const TopicWriterSpec *spec, SinkCursor *cursor,
                               Error *err);
MUST_CHECK bool topic_writer_send(TopicWriter *writer, const KafkaRecord *records, uint32_t count,
                                  Error *err);
/* `covers` is a JSON value that says which source offsets the output covers, or empty. */
MUST_CHECK bool topic_writer_commit(TopicWriter *writer, const SinkCursor *cursor, Bytes covers,
                                    Error *err);
void topic_writer_free(TopicWriter *writer); /* accepts NULL */
