/* connectors/kafka/record_batch.h: the records of one batch, as Kafka's protocol spells them
 * (message format 2). librdkafka deals with the batch's header, checksum and compression. */
#pragma once

#include "connectors/kafka/broker.h"
#include "core/wire.h"

/* The most that a batch spends on a record beyond its record_size. */
enum { RECORD_FRAMING_BYTES = 36 };

/* Starts zeroed. */
typedef struct {
    Buffer bytes;
    int32_t count;
    int64_t first_timestamp_ms, max_timestamp_ms;
} RecordBatchWriter;

/* Keeps the key, value, headers and timestamp, for which `now_ms` stands in. */
void record_batch_append(RecordBatchWriter *batch, const KafkaRecord *record, int64_t now_ms);

typedef struct {
    WireReader bytes;
    int32_t partition;
    int64_t base_offset;
    int64_t base_timestamp_ms;
    bool has_append_time; /* the base timestamp is then that of every record */
    int64_t from_offset;  /* records before it are passed over */
} RecordBatchReader;

/* Reads up to `capacity` records, which borrow the batch. Headers go in the arena, or without one
 * are left out. Stops at a damaged record, and sets bytes.failed. */
uint32_t record_batch_read(RecordBatchReader *batch, Arena *headers, KafkaRecord *records,
                           uint32_t capacity);
