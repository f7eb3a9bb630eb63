#include "connectors/kafka/record_columns.h"

#include "core/calendar.h"

static const Type binary_type = {.id = TYPE_BINARY};
static const Type string_type = {.id = TYPE_STRING};
static const Type int_type = {.id = TYPE_INT};
static const Type bigint_type = {.id = TYPE_BIGINT};
static const Type timestamp_type = {.id = TYPE_TIMESTAMP};

static const Field header_fields[] = {{"key", &string_type}, {"value", &binary_type}};
static const Type header_type = {.id = TYPE_STRUCT, .field_count = 2, .fields = header_fields};
static const Field headers_element = {"element", &header_type};
static const Type headers_type = {.id = TYPE_ARRAY, .field_count = 1, .fields = &headers_element};

static const Field record_fields[RECORD_PART_COUNT] = {
    [RECORD_KEY] = {"key", &binary_type},
    [RECORD_VALUE] = {"value", &binary_type},
    [RECORD_TOPIC] = {"topic", &string_type},
    [RECORD_PARTITION] = {"partition", &int_type},
    [RECORD_OFFSET] = {"offset", &bigint_type},
    [RECORD_TIMESTAMP] = {"timestamp", &timestamp_type},
    [RECORD_TIMESTAMP_TYPE] = {"timestampType", &int_type},
    [RECORD_HEADERS] = {"headers", &headers_type},
};
static const Type record_type = {
    .id = TYPE_STRUCT, .field_count = RECORD_PART_COUNT, .fields = record_fields};

const Type *record_schema(void) {
    return &record_type;
}

static inline void set_nullable(Vector *column, uint32_t row, Bytes bytes) {
    column->bytes[row] = bytes;
    column->nulls[row] = bytes.data == NULL;
}

static void fill_headers(Arena *arena, Vector *column, const KafkaRecord *records) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < column->count; i++) {
        column->spans[i] = (Span){total, records[i].header_count};
        column->nulls[i] = records[i].header_count == 0;
        total += records[i].header_count;
    }
    Vector *headers = column->children[0] = vector_new(arena, &header_type, total);
    for (uint32_t i = 0, row = 0; i < column->count; i++) {
        for (uint32_t j = 0; j < records[i].header_count; j++, row++) {
            headers->children[0]->bytes[row] = records[i].headers[j].key;
            set_nullable(headers->children[1], row, records[i].headers[j].value);
        }
    }
}

static void fill_timestamps(Vector *column, const KafkaRecord *records) {
    for (uint32_t i = 0; i < column->count; i++)
        column->nulls[i] =
            __builtin_mul_overflow(records[i].timestamp_ms, MICROS_PER_MILLI, &column->i64[i]);
}

Vector *record_column(Arena *arena, RecordPart part, const char *topic, const KafkaRecord *records,
                      uint32_t count) {
    ASSERT(part < RECORD_PART_COUNT);
    Vector *column = vector_new(arena, record_fields[part].type, count);
    switch (part) {
    case RECORD_KEY:
        for (uint32_t i = 0; i < count; i++)
            set_nullable(column, i, records[i].key);
        break;
    case RECORD_VALUE:
        for (uint32_t i = 0; i < count; i++)
            set_nullable(column, i, records[i].value);
        break;
    case RECORD_TOPIC: {
        Bytes name = bytes_of(topic);
        for (uint32_t i = 0; i < count; i++)
            column->bytes[i] = name;
        break;
    }
    case RECORD_PARTITION:
        for (uint32_t i = 0; i < count; i++)
            column->i64[i] = records[i].partition;
        break;
    case RECORD_OFFSET:
        for (uint32_t i = 0; i < count; i++)
            column->i64[i] = records[i].offset;
        break;
    case RECORD_TIMESTAMP:
        fill_timestamps(column, records);
        break;
    case RECORD_TIMESTAMP_TYPE:
        for (uint32_t i = 0; i < count; i++)
            column->i64[i] = records[i].timestamp_type;
        break;
    default:
        fill_headers(arena, column, records);
        break;
    }
    return column;
}

static inline bool has_value(const Vector *column, uint32_t row) {
    return column && !column->nulls[row];
}

/* A vector may hold an empty value with no address, which in a record would mean null. */
static inline Bytes nullable_at(const Vector *column, uint32_t row) {
    if (!has_value(column, row))
        return (Bytes){0};
    return column->bytes[row].size ? column->bytes[row] : (Bytes){"", 0};
}

/* Kafka has no header without a name, so those are left out. */
static void take_headers(Arena *arena, const Vector *column, uint32_t row, KafkaRecord *record) {
    Span span = column->spans[row];
    const Vector *elements = column->children[0];
    KafkaHeader *headers = arena_raw(arena, span.length, sizeof *headers);
    for (uint32_t i = span.offset; i < span.offset + span.length; i++) {
        if (has_value(elements, i) && has_value(elements->children[0], i))
            headers[record->header_count++] = (KafkaHeader){nullable_at(elements->children[0], i),
                                                            nullable_at(elements->children[1], i)};
    }
    record->headers = headers;
}

KafkaRecord *records_from_batch(Arena *arena, const Batch *batch) {
    ASSERT(batch->column_count == RECORD_PART_COUNT);
    const Vector *partitions = batch->columns[RECORD_PARTITION];
    const Vector *timestamps = batch->columns[RECORD_TIMESTAMP];
    KafkaRecord *records = arena_raw(arena, batch->row_count, sizeof *records);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        records[i] = (KafkaRecord){
            .key = nullable_at(batch->columns[RECORD_KEY], i),
            .value = nullable_at(batch->columns[RECORD_VALUE], i),
            .partition = has_value(partitions, i) ? (int32_t)partitions->i64[i] : -1,
            .timestamp_ms = has_value(timestamps, i) ? timestamps->i64[i] / MICROS_PER_MILLI : 0,
        };
        if (has_value(batch->columns[RECORD_HEADERS], i))
            take_headers(arena, batch->columns[RECORD_HEADERS], i, &records[i]);
    }
    return records;
}
