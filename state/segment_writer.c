#include "state/segment.h"

#include "core/wire.h"
#include "state/compression_odds.h"

#include <lz4.h>

/* Smaller columns gain nothing from compression. */
enum { COMPRESS_FROM_BYTES = 128 };

typedef struct Column Column;
struct Column {
    const Type *type;
    Buffer nulls;
    Buffer numbers; /* int64_t: the values of LAYOUT_I64, or the lengths of bytes and spans */
    Buffer data;    /* any other values, and the bytes themselves */
    Column *children;
    CompressionOdds odds; /* of a column of the table itself */
};

struct SegmentWriter {
    SegmentSchema schema;
    Column *columns;
    Buffer lanes, weights; /* int64_t */
    Buffer bounds;
    Buffer plain; /* one column, before compression */
    uint32_t row_count;
    size_t byte_count;
};

static void free_buffer(void *buffer) {
    buffer_free(buffer);
}

static Column *columns_new(Arena *arena, const Type *parent) {
    Column *columns = ARENA_ARRAY(arena, Column, parent->field_count);
    for (size_t i = 0; i < parent->field_count; i++) {
        Column *column = &columns[i];
        column->type = type_child(parent, i);
        column->children = columns_new(arena, column->type);
        arena_defer(arena, free_buffer, &column->nulls);
        arena_defer(arena, free_buffer, &column->numbers);
        arena_defer(arena, free_buffer, &column->data);
    }
    return columns;
}

SegmentWriter *segment_writer_new(Arena *arena, SegmentSchema schema) {
    SegmentWriter *writer = ARENA_NEW(arena, SegmentWriter);
    writer->schema = schema;
    writer->columns = columns_new(arena, schema.schema);
    arena_defer(arena, free_buffer, &writer->lanes);
    arena_defer(arena, free_buffer, &writer->weights);
    arena_defer(arena, free_buffer, &writer->plain);
    arena_defer(arena, free_buffer, &writer->bounds);
    return writer;
}

static int64_t *add_numbers(Buffer *numbers, size_t count) {
    void *added = buffer_reserve(numbers, count * sizeof(int64_t));
    numbers->size += count * sizeof(int64_t);
    return added;
}

static size_t append_bytes(Column *column, const Vector *vector, Span rows) {
    const Bytes *values = vector->bytes + rows.offset;
    const uint8_t *nulls = vector->nulls + rows.offset;
    int64_t *lengths = add_numbers(&column->numbers, rows.length);
    size_t total = 0;
    for (uint32_t i = 0; i < rows.length; i++) {
        lengths[i] = nulls[i] ? 0 : (int64_t)values[i].size;
        total += (size_t)lengths[i];
    }
    if (total > SEGMENT_MAX_BYTES)
        return total;
    char *to = buffer_reserve(&column->data, total);
    for (uint32_t i = 0; i < rows.length; i++)
        to = bytes_write(to, (Bytes){values[i].data, (size_t)lengths[i]});
    column->data.size += total;
    return total;
}

static void append_rows(SegmentWriter *writer, Column *column, const Vector *vector, Span rows) {
    if (rows.length == 0 || writer->byte_count > SEGMENT_MAX_BYTES)
        return;
    const Type *type = column->type;
    size_t size = vector_value_size(type);
    Bytes values = {(const char *)vector->values + rows.offset * size, rows.length * size};
    buffer_append(&column->nulls, (Bytes){(const char *)vector->nulls + rows.offset, rows.length});
    writer->byte_count += rows.length + values.size;
    switch (type_layout(type)) {
    case LAYOUT_I64:
        buffer_append(&column->numbers, values);
        break;
    case LAYOUT_BYTES:
        writer->byte_count += append_bytes(column, vector, rows);
        break;
    case LAYOUT_SPAN:
        for (uint32_t row = rows.offset; row < rows.offset + rows.length; row++) {
            Span span = vector->nulls[row] ? (Span){0} : vector->spans[row];
            *add_numbers(&column->numbers, 1) = span.length;
            for (size_t i = 0; i < type->field_count; i++)
                append_rows(writer, &column->children[i], vector->children[i], span);
        }
        break;
    case LAYOUT_STRUCT:
        for (size_t i = 0; i < type->field_count; i++)
            append_rows(writer, &column->children[i], vector->children[i], rows);
        break;
    default:
        buffer_append(&column->data, values);
    }
}

bool segment_writer_append(SegmentWriter *writer, const Batch *batch, Error *err) {
    for (size_t i = 0; i < writer->schema.schema->field_count; i++)
        append_rows(writer, &writer->columns[i], batch->columns[i], (Span){0, batch->row_count});
    int64_t *lanes = add_numbers(&writer->lanes, batch->row_count);
    int64_t *weights = add_numbers(&writer->weights, batch->row_count);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        lanes[row] = batch->lanes ? batch->lanes[row] : 0;
        weights[row] = batch->weights ? batch->weights[row] : 1;
    }
    writer->row_count += batch->row_count;
    if (writer->byte_count <= SEGMENT_MAX_BYTES)
        return true;
    error_set(err, "BATCH_TOO_LARGE", NO_POS, "one batch of rows takes more than %d MB",
              SEGMENT_MAX_BYTES >> 20);
    return error_hint(err, "Make the rows smaller, such as by leaving out a large value before "
                           "explode repeats it.");
}

uint32_t segment_writer_rows(const SegmentWriter *writer) {
    return writer->row_count;
}

bool segment_writer_is_full(const SegmentWriter *writer) {
    return writer->row_count >= SEGMENT_ROWS || writer->byte_count >= SEGMENT_BYTES;
}

typedef struct {
    int64_t least, greatest;
} Range;

/* `nulls` is optional. With no value, both ends are 0. */
static Range range_of(const Buffer *numbers, const char *nulls) {
    const int64_t *values = (const void *)numbers->data;
    Range range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < numbers->size / sizeof *values; i++) {
        if (nulls && nulls[i])
            continue;
        range.least = values[i] < range.least ? values[i] : range.least;
        range.greatest = values[i] > range.greatest ? values[i] : range.greatest;
    }
    return range.least <= range.greatest ? range : (Range){0};
}

/* The least number, then each one's distance from it in as few bytes as the greatest needs. */
static Range pack_numbers(Buffer *out, const Buffer *numbers, const char *nulls) {
    const int64_t *values = (const void *)numbers->data;
    size_t count = numbers->size / sizeof *values;
    Range range = range_of(numbers, nulls);
    uint64_t spread = (uint64_t)range.greatest - (uint64_t)range.least;
    size_t width = spread ? (size_t)(71 - __builtin_clzll(spread)) / 8 : 0;
    wire_put_signed(out, range.least);
    wire_put_unsigned(out, width);
    char *to = buffer_reserve(out, count * width + sizeof spread);
    for (size_t i = 0; i < count && width; i++) {
        uint64_t distance = (uint64_t)values[i] - (uint64_t)range.least;
        memcpy(to + i * width, &distance, sizeof distance);
    }
    out->size += count * width;
    return range;
}

/* Returns the range of a LAYOUT_I64 column. */
static Range encode_column(Buffer *out, const Column *column) {
    const Type *type = column->type;
    Layout layout = type_layout(type);
    Range range = {0};
    bool has_nulls = column->nulls.size && memchr(column->nulls.data, 1, column->nulls.size);
    wire_put_unsigned(out, type->id);
    wire_put_bytes(out, has_nulls ? buffer_view(&column->nulls) : (Bytes){0});
    if (layout == LAYOUT_I64)
        range = pack_numbers(out, &column->numbers, has_nulls ? column->nulls.data : NULL);
    else if (layout == LAYOUT_BYTES || layout == LAYOUT_SPAN)
        pack_numbers(out, &column->numbers, NULL);
    buffer_append(out, buffer_view(&column->data));
    if (layout == LAYOUT_STRUCT)
        wire_put_unsigned(out, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        if (layout == LAYOUT_STRUCT)
            wire_put_bytes(out, bytes_of(type->fields[i].name));
        encode_column(out, &column->children[i]);
    }
    return range;
}

/* The plain size, then the bytes: compressed, unless there are as many as that. */
static void put_compressed(Buffer *out, Bytes plain, CompressionOdds *odds) {
    wire_put_unsigned(out, plain.size);
    char *to = buffer_reserve(out, WIRE_VARINT_MAX + plain.size);
    int size = 0;
    if (plain.size >= COMPRESS_FROM_BYTES && compression_is_worth_trying(odds)) {
        size = LZ4_compress_default(plain.data, to + WIRE_VARINT_MAX, (int)plain.size,
                                    (int)(plain.size - plain.size / 16));
        compression_note(odds, plain.size, size > 0 ? (size_t)size : plain.size);
    }
    if (size <= 0) {
        wire_put_bytes(out, plain);
        return;
    }
    char *start = wire_write_unsigned(to, (uint64_t)size);
    memmove(start, to + WIRE_VARINT_MAX, (size_t)size);
    out->size = (size_t)(start + size - out->data);
}

void segment_writer_add_bound(SegmentWriter *writer, const SegmentBound *bound) {
    wire_put_unsigned(&writer->bounds, bound->column_id);
    wire_put_bytes(&writer->bounds, bound->name);
    wire_put_bytes(&writer->bounds, bound->least);
    wire_put_bytes(&writer->bounds, bound->greatest);
}

Buffer segment_writer_seal(SegmentWriter *writer, uint64_t version) {
    Buffer out = {0};
    Buffer *plain = &writer->plain;
    size_t column_count = writer->schema.schema->field_count;
    buffer_reserve(&out, writer->byte_count + (size_t)WIRE_VARINT_MAX * 8 * (column_count + 2));
    wire_put_unsigned(&out, version);
    wire_put_unsigned(&out, writer->row_count);
    plain->size = 0;
    pack_numbers(plain, &writer->lanes, NULL);
    pack_numbers(plain, &writer->weights, NULL);
    put_compressed(&out, buffer_view(plain), &(CompressionOdds){0});

    wire_put_unsigned(&out, column_count);
    uint64_t checksum = key_hash(buffer_view(&writer->bounds));
    for (size_t i = 0; i < column_count; i++) {
        plain->size = 0;
        Range range = encode_column(plain, &writer->columns[i]);
        bool has_range = type_layout(writer->columns[i].type) == LAYOUT_I64;
        wire_put_unsigned(&out, writer->schema.column_ids[i]);
        Bytes stored = {(const char *)&range, has_range ? sizeof range : 0};
        wire_put_bytes(&out, stored);
        checksum += segment_range_hash(writer->schema.column_ids[i], stored);
        put_compressed(&out, buffer_view(plain), &writer->columns[i].odds);
    }
    wire_put_bytes(&out, buffer_view(&writer->bounds));
    wire_put_unsigned(&out, checksum);
    segment_writer_clear(writer);
    return out;
}

/* Memory is kept for the next segment, unless a giant row swelled it. */
static void clear_buffer(Buffer *buffer) {
    buffer->size = 0;
    if (buffer->capacity > (size_t)4 * SEGMENT_BYTES)
        buffer_free(buffer);
}

static void clear_columns(Column *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        clear_buffer(&columns[i].nulls);
        clear_buffer(&columns[i].numbers);
        clear_buffer(&columns[i].data);
        clear_columns(columns[i].children, columns[i].type->field_count);
    }
}

void segment_writer_clear(SegmentWriter *writer) {
    writer->bounds.size = 0;
    clear_columns(writer->columns, writer->schema.schema->field_count);
    clear_buffer(&writer->lanes);
    clear_buffer(&writer->weights);
    clear_buffer(&writer->plain);
    writer->row_count = 0;
    writer->byte_count = 0;
}
