/* processor/runtime/sources/kafka/reader.h: one pass over a relation's partitions, shared by all
 * inputs whose cursors agree. Each worker fetches the partitions of its own shards. */
#pragma once

#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/sources/kafka/cursor.h"
#include "processor/runtime/sources/records/record_rows.h"
#include "processor/runtime/sources/source.h"

/* Why a fetch has stopped. All records before that place have been pushed. */
typedef enum { HALT_NONE, HALT_BAD_RECORD, HALT_NEW_COLUMNS, HALT_BROKER, HALT_REGISTRY } Halt;

/* One worker's partitions of one topic. */
typedef struct {
    uint32_t worker;
    const char *topic;
    Consumer *consumer;
    RecordRows *rows;
    size_t *entry_of; /* for each partition, its index in the cursor */
    int32_t *partitions;
    size_t partition_count;

    /* Of this epoch. */
    int64_t records_left;
    FlowOutput dead_letters;
    uint64_t rescued_count;
    uint64_t record_count, byte_count; /* until the source takes them */
    Halt halt;
    const char *bad_record; /* the name of one that halted it, and that a flow could skip */
    Error error;            /* of the halt */
    Error rescued;          /* the first such record */
    TopicColumns inferred;
    SchemaId missing; /* what the registry did not give */
    Arena arena;
} Fetch;

typedef struct {
    Dataflow *dataflow;
    Arena arena;
    const Relation *relation;
    bool *needed;
    Input **inputs;
    size_t input_count;
    KafkaCursor cursor;
    const Sink *dead_letter_sink; /* optional */
    bool stops_at_ends;           /* as a triggered update does */
    Fetch *fetches;
    size_t fetch_count;
} Reader;

/* Copies the cursor and the list of inputs. */
Reader *reader_open(Dataflow *dataflow, Broker *broker, Input *const *inputs, size_t input_count,
                    const KafkaCursor *cursor, const Sink *dead_letter_sink, Error *err);
void reader_begin_epoch(Reader *reader);
/* On a worker. */
ReadResult reader_read(Reader *reader, const Epoch *epoch, Worker *worker);
void reader_free(Reader *reader); /* accepts NULL */
/* TOPIC:PARTITION:OFFSET, for the place of a batch that a reader has pushed. */
const char *reader_name_row(const Place *place, Arena *arena, uint32_t row);
