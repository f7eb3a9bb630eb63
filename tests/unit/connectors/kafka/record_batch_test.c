#include "connectors/kafka/record_batch.h"

#include "connectors/kafka/record_block.h"

#include <criterion/criterion.h>

#define BYTES(literal) ((Bytes){(literal), sizeof(literal) - 1})

enum { BASE_OFFSET = 100, NOW_MS = 5000, PARTITION = 3, CAPACITY = 8 };

static Arena arena;
static RecordBatchWriter writer;
static KafkaRecord records[CAPACITY];

static void tear_down(void) {
    arena_free(&arena);
    buffer_free(&writer.bytes);
}

TestSuite(record_batch, .fini = tear_down);

static const KafkaHeader headers[] = {{{"a", 1}, {"1", 1}}, {{"b", 1}, {0}}, {{"", 0}, {"", 0}}};
static const KafkaRecord samples[] = {
    {.key = {"k", 1}, .value = {"v\0w", 3}, .timestamp_ms = 1000},
    {.timestamp_ms = 999},
    {.key = {"", 0}, .value = {"", 0}, .timestamp_ms = 1064},
    {.value = {"x", 1}, .timestamp_ms = 1000, .headers = headers, .header_count = 3},
};
enum { SAMPLE_COUNT = COUNT_OF(samples) };

/* The samples by Kafka's protocol guide: size, attributes, two deltas, key, value and headers. */
static const char spelled[] = "\x14\x00\x00\x00\x02k\x06v\0w\x00"
                              "\x0c\x00\x01\x02\x01\x01\x00"
                              "\x0e\x00\x80\x01\x04\x00\x00\x00"
                              "\x20\x00\x00\x06\x01\x02x\x06\002a\0021\002b\x01\x00\x00";

static RecordBatchReader reader_of(Bytes bytes) {
    return (RecordBatchReader){.bytes = {.rest = bytes},
                               .partition = PARTITION,
                               .base_offset = BASE_OFFSET,
                               .base_timestamp_ms = samples[0].timestamp_ms};
}

static bool same_bytes(Bytes a, Bytes b) {
    return a.data && b.data ? bytes_equal(a, b) : a.data == b.data;
}

static void expect_sample(const KafkaRecord *record, size_t index) {
    const KafkaRecord *sample = &samples[index];
    cr_expect(same_bytes(record->key, sample->key), "key %zu", index);
    cr_expect(same_bytes(record->value, sample->value), "value %zu", index);
    cr_expect_eq(record->offset, BASE_OFFSET + (int64_t)index);
    cr_expect_eq(record->partition, PARTITION);
    cr_expect_eq(record->timestamp_ms, sample->timestamp_ms);
    cr_expect_eq(record->timestamp_type, 0);
    cr_assert_eq(record->header_count, sample->header_count);
    for (uint32_t i = 0; i < sample->header_count; i++) {
        cr_expect(same_bytes(record->headers[i].key, headers[i].key));
        cr_expect(same_bytes(record->headers[i].value, headers[i].value));
    }
}

Test(record_batch, writes_records_as_kafka_spells_them) {
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        record_batch_append(&writer, &samples[i], NOW_MS);
    cr_expect(bytes_equal(buffer_view(&writer.bytes), BYTES(spelled)));
    cr_expect_eq(writer.count, SAMPLE_COUNT);
    cr_expect_eq(writer.first_timestamp_ms, 1000);
    cr_expect_eq(writer.max_timestamp_ms, 1064);
}

Test(record_batch, gives_the_time_of_sending_to_a_record_with_none) {
    record_batch_append(&writer, &(KafkaRecord){0}, NOW_MS);
    record_batch_append(&writer, &(KafkaRecord){.timestamp_ms = -1}, NOW_MS + 1);
    cr_expect_eq(writer.first_timestamp_ms, NOW_MS);
    cr_expect_eq(writer.max_timestamp_ms, NOW_MS + 1);
}

Test(record_batch, writes_a_header_with_no_name_under_an_empty_one) {
    KafkaRecord record = {.headers = &(KafkaHeader){.key = {NULL, 0}}, .header_count = 1};
    record_batch_append(&writer, &record, NOW_MS);
    cr_expect(bytes_equal(buffer_view(&writer.bytes), BYTES("\x10\0\0\0\x01\x01\x02\0\x01")));
}

Test(record_batch, keeps_each_size_and_time_within_the_framing) {
    static const char zeros[1 << 21];
    static const size_t sizes[] = {0, 57, 58, 63, 64, 8191, 8192, (1 << 20) - 1, 1 << 20};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Bytes bytes = {zeros, sizes[i]};
        KafkaRecord record = {.key = bytes,
                              .value = bytes,
                              .timestamp_ms = i % 2 ? 1 : INT64_MAX,
                              .headers = &(KafkaHeader){bytes, bytes},
                              .header_count = 1};
        size_t before = writer.bytes.size;
        record_batch_append(&writer, &record, NOW_MS);
        cr_expect_leq(writer.bytes.size - before, record_size(&record) + RECORD_FRAMING_BYTES);
    }
    RecordBatchReader reader = reader_of(buffer_view(&writer.bytes));
    reader.base_timestamp_ms = writer.first_timestamp_ms;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cr_assert_eq(record_batch_read(&reader, &arena, records, 1), 1);
        cr_expect_eq(records->timestamp_ms, i % 2 ? 1 : INT64_MAX);
        cr_expect_eq(records->value.size, sizes[i]);
        cr_expect_eq(records->headers->value.size, sizes[i]);
    }
    cr_expect_eq(reader.bytes.rest.size, 0);
}

Test(record_batch, reads_on_from_where_a_full_array_stopped_it) {
    RecordBatchReader reader = reader_of(BYTES(spelled));
    cr_assert_eq(record_batch_read(&reader, &arena, records, 3), 3);
    cr_assert_eq(record_batch_read(&reader, &arena, records + 3, 3), 1);
    cr_expect_eq(record_batch_read(&reader, &arena, records + 4, 3), 0);
    cr_expect_not(reader.bytes.failed);
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        expect_sample(&records[i], i);
}

Test(record_batch, passes_over_the_records_before_its_start) {
    for (uint32_t passed = 0; passed <= SAMPLE_COUNT; passed++) {
        RecordBatchReader reader = reader_of(BYTES(spelled));
        reader.from_offset = BASE_OFFSET + passed;
        cr_assert_eq(record_batch_read(&reader, &arena, records, CAPACITY), SAMPLE_COUNT - passed);
        for (size_t i = passed; i < SAMPLE_COUNT; i++)
            expect_sample(&records[i - passed], i);
    }
}

Test(record_batch, keeps_the_gaps_that_compaction_leaves) {
    RecordBatchReader reader = reader_of(BYTES("\x0c\0\0\x04\x01\x01\0"
                                               "\x0c\0\0\x0a\x01\x01\0"
                                               "\x0c\0\0\x12\x01\x01\0"));
    reader.from_offset = BASE_OFFSET + 3;
    cr_assert_eq(record_batch_read(&reader, NULL, records, CAPACITY), 2);
    cr_expect_eq(records[0].offset, BASE_OFFSET + 5);
    cr_expect_eq(records[1].offset, BASE_OFFSET + 9);
}

Test(record_batch, gives_every_record_the_brokers_time_of_appending) {
    RecordBatchReader reader = reader_of(BYTES(spelled));
    reader.has_append_time = true;
    reader.base_timestamp_ms = NOW_MS;
    cr_assert_eq(record_batch_read(&reader, NULL, records, CAPACITY), SAMPLE_COUNT);
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        cr_expect(records[i].timestamp_ms == NOW_MS && records[i].timestamp_type == 1);
}

Test(record_batch, leaves_out_headers_unless_it_has_an_arena) {
    RecordBatchReader reader = reader_of(BYTES(spelled));
    cr_assert_eq(record_batch_read(&reader, NULL, records, CAPACITY), SAMPLE_COUNT);
    cr_expect_eq(records[3].header_count, 0);
    cr_expect(bytes_equal(records[3].value, samples[3].value));
}

Test(record_batch, gives_the_whole_records_before_a_cut) {
    static const size_t ends[] = {11, 18, 26, sizeof spelled - 1};
    uint32_t whole = 0;
    for (size_t size = 1; size < sizeof spelled; size++) {
        bool is_at_end = size == ends[whole];
        whole += is_at_end;
        RecordBatchReader reader = reader_of((Bytes){spelled, size});
        cr_expect_eq(record_batch_read(&reader, &arena, records, CAPACITY), whole, "%zu", size);
        cr_expect_eq(reader.bytes.failed, !is_at_end, "cut to %zu bytes", size);
    }
}

Test(record_batch, stops_at_a_damaged_record) {
    const Bytes damaged[] = {
        BYTES("\x00"),                                   /* no fields */
        BYTES("\x01\0\0\0\x01\x01\0"),                   /* a size of -1 */
        BYTES("\x0c\0\0\0\x03\x01\0"),                   /* a key of -2 bytes */
        BYTES("\x0c\0\0\0\x01\x04\0\0"),                 /* a value that passes the record's end */
        BYTES("\x0a\0\0\0\x01\x01"),                     /* no count of headers */
        BYTES("\x0c\0\0\0\x01\x01\x01"),                 /* -1 headers */
        BYTES("\x14\0\0\0\x01\x01\xfe\xff\xff\xff\x0f"), /* more headers than bytes */
        BYTES("\x10\0\0\0\x01\x01\x02\x01\x01"),         /* a header whose name is null */
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        RecordBatchReader reader = reader_of(damaged[i]);
        cr_expect_eq(record_batch_read(&reader, &arena, records, CAPACITY), 0, "case %zu", i);
        cr_expect(reader.bytes.failed && !reader.bytes.rest.size, "case %zu", i);
    }
}
