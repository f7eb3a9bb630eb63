/* A record is its size, a byte of attributes, the deltas of its timestamp and offset, its key, its
 * value and its headers. Every number is a zigzag varint, and a size of -1 stands for null. */
#include "connectors/kafka/record_batch.h"

enum { PREFETCH_BYTES = 1024, LINE_BYTES = 64 };

static inline size_t nullable_size(Bytes bytes) {
    return wire_signed_size((int64_t)bytes.size) + bytes.size;
}

static inline char *write_nullable(char *to, Bytes bytes) {
    if (!bytes.data)
        return wire_write_signed(to, -1);
    return bytes_write(wire_write_signed(to, (int64_t)bytes.size), bytes);
}

void record_batch_append(RecordBatchWriter *batch, const KafkaRecord *record, int64_t now_ms) {
    int64_t timestamp_ms = record->timestamp_ms > 0 ? record->timestamp_ms : now_ms;
    if (batch->count == 0)
        batch->first_timestamp_ms = batch->max_timestamp_ms = timestamp_ms;
    else if (timestamp_ms > batch->max_timestamp_ms)
        batch->max_timestamp_ms = timestamp_ms;
    int64_t delta_ms = timestamp_ms - batch->first_timestamp_ms;

    size_t size = 1 + wire_signed_size(delta_ms) + wire_signed_size(batch->count) +
                  nullable_size(record->key) + nullable_size(record->value) +
                  wire_signed_size(record->header_count);
    for (uint32_t i = 0; i < record->header_count; i++)
        size += nullable_size(record->headers[i].key) + nullable_size(record->headers[i].value);

    char *to = buffer_reserve(&batch->bytes, WIRE_VARINT_MAX + size);
    to = wire_write_signed(to, (int64_t)size);
    *to++ = 0;
    to = wire_write_signed(wire_write_signed(to, delta_ms), batch->count++);
    to = write_nullable(write_nullable(to, record->key), record->value);
    to = wire_write_signed(to, record->header_count);
    for (uint32_t i = 0; i < record->header_count; i++) {
        Bytes name = record->headers[i].key;
        to = write_nullable(to, name.data ? name : bytes_of(""));
        to = write_nullable(to, record->headers[i].value);
    }
    batch->bytes.size = (size_t)(to - batch->bytes.data);
}

static inline Bytes read_nullable(WireReader *reader) {
    int64_t size = wire_signed(reader);
    return size == -1 ? (Bytes){0} : wire_raw(reader, (uint64_t)size);
}

static bool read_headers(WireReader reader, Arena *arena, KafkaRecord *record) {
    uint64_t count = (uint64_t)wire_signed(&reader);
    if (count == 0 || count > reader.rest.size / 2)
        return count == 0 && !reader.failed;
    KafkaHeader *headers = arena_raw(arena, count, sizeof *headers);
    for (uint64_t i = 0; i < count; i++) {
        headers[i].key = read_nullable(&reader);
        headers[i].value = read_nullable(&reader);
        reader.failed |= !headers[i].key.data;
    }
    record->headers = headers;
    record->header_count = (uint32_t)count;
    return !reader.failed;
}

/* Wraps round, as the deltas of a damaged batch may be anything. */
static inline int64_t add_delta(int64_t base, int64_t delta) {
    return (int64_t)((uint64_t)base + (uint64_t)delta);
}

uint32_t record_batch_read(RecordBatchReader *batch, Arena *headers, KafkaRecord *records,
                           uint32_t capacity) {
    WireReader rest = batch->bytes;
    const char *fetched = rest.rest.data;
    uint32_t count = 0;
    while (count < capacity && rest.rest.size) {
        /* Another core wrote the batch, and each record's place depends on the one before. */
        for (; rest.rest.size > PREFETCH_BYTES + LINE_BYTES &&
               fetched < rest.rest.data + PREFETCH_BYTES;
             fetched += LINE_BYTES)
            __builtin_prefetch(fetched);
        WireReader fields = {.rest = wire_raw(&rest, (uint64_t)wire_signed(&rest))};
        wire_raw(&fields, 1);
        int64_t delta_ms = wire_signed(&fields);
        KafkaRecord *record = &records[count];
        *record = (KafkaRecord){.offset = add_delta(batch->base_offset, wire_signed(&fields)),
                                .timestamp_ms = add_delta(batch->base_timestamp_ms,
                                                          batch->has_append_time ? 0 : delta_ms),
                                .partition = batch->partition,
                                .timestamp_type = batch->has_append_time};
        record->key = read_nullable(&fields);
        record->value = read_nullable(&fields);
        if (fields.failed || (headers && !read_headers(fields, headers, record)))
            rest = (WireReader){.failed = true};
        else
            count += record->offset >= batch->from_offset;
    }
    batch->bytes = rest;
    return count;
}
