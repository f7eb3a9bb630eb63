/* The records of a Kafka batch, as if its checksum had passed. What can be read is written again,
 * and must then read the same. */
#include "connectors/kafka/record_batch.h"
#include "connectors/kafka/record_block.h"
#include "tests/fuzz/fuzzing.h"

enum { CAPACITY_MAX = 8, NOW_MS = 1 };

static bool same_bytes(Bytes a, Bytes b) {
    return a.data && b.data ? bytes_equal(a, b) : a.data == b.data;
}

static void expect_same(const KafkaRecord *copy, const KafkaRecord *record) {
    ASSERT(same_bytes(copy->key, record->key) && same_bytes(copy->value, record->value));
    ASSERT(copy->timestamp_ms == (record->timestamp_ms > 0 ? record->timestamp_ms : NOW_MS));
    ASSERT(copy->header_count == record->header_count);
    for (uint32_t i = 0; i < record->header_count; i++)
        ASSERT(same_bytes(copy->headers[i].key, record->headers[i].key) &&
               same_bytes(copy->headers[i].value, record->headers[i].value));
}

static void write_and_read(Arena *arena, const KafkaRecord *records, uint32_t count) {
    RecordBatchWriter writer = {0};
    for (uint32_t i = 0; i < count; i++) {
        size_t before = writer.bytes.size;
        record_batch_append(&writer, &records[i], NOW_MS);
        ASSERT(writer.bytes.size - before <= record_size(&records[i]) + RECORD_FRAMING_BYTES);
    }
    RecordBatchReader reader = {.bytes = {.rest = exact_copy(arena, buffer_view(&writer.bytes))},
                                .base_timestamp_ms = writer.first_timestamp_ms};
    KafkaRecord copies[CAPACITY_MAX];
    ASSERT(record_batch_read(&reader, arena, copies, count) == count && !reader.bytes.rest.size);
    for (uint32_t i = 0; i < count; i++) {
        ASSERT(copies[i].offset == i);
        expect_same(&copies[i], &records[i]);
    }
    buffer_free(&writer.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Bytes input = {(const char *)data, size};
    unsigned choices = take_choices(&input);
    uint32_t capacity = (choices >> 5) + 1;
    RecordBatchReader reader = {.bytes = {.rest = input},
                                .base_offset = choices & 1 ? INT64_MAX - 1 : 0,
                                .base_timestamp_ms = choices & 2 ? INT64_MAX : 0,
                                .has_append_time = choices & 4,
                                .from_offset = choices & 8 ? 2 : 0};
    while (reader.bytes.rest.size) {
        KafkaRecord records[CAPACITY_MAX];
        uint32_t count =
            record_batch_read(&reader, choices & 16 ? NULL : &arena, records, capacity);
        ASSERT(count == capacity || !reader.bytes.rest.size);
        for (uint32_t i = 0; i < count; i++)
            ASSERT(records[i].offset >= reader.from_offset);
        if (count)
            write_and_read(&arena, records, count);
    }
    arena_free(&arena);
    return 0;
}
