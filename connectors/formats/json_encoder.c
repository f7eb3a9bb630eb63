#include "connectors/formats/json_encoder.h"

#include "connectors/formats/json_plain_text.h"
#include "connectors/formats/json_variant.h"
#include "connectors/formats/value_text.h"
#include "core/base64.h"
#include "core/decimal.h"
#include "core/number_text.h"
#include "core/time_text.h"
#include "core/utf8.h"

#include <math.h>

enum { LABEL_COPY_BYTES = 32, FIELD_ROOM = LABEL_COPY_BYTES + TIME_TEXT_MAX + DECIMAL_TEXT_MAX };

/* The types that a struct writes in its own loop. */
typedef enum {
    WRITE_OTHER,
    WRITE_INTEGER,
    WRITE_DECIMAL,
    WRITE_STRING,
    WRITE_DATE,
    WRITE_TIMESTAMP
} Shortcut;

typedef struct Node Node;
struct Node {
    Bytes label; /* of a field: a comma, its key and a colon */
    char padded_label[LABEL_COPY_BYTES];
    Shortcut shortcut;
    const Node *children;
};

struct JsonEncoder {
    Node root;
    TimeFormats formats;
    bool keep_null_fields, exact_timestamps;
};

/* Copies two blocks, which may overlap, and tells whether they are plain. */
static inline bool copy_blocks(char *restrict to, const char *restrict from, size_t a, size_t b) {
    char first[JSON_BLOCK_BYTES], second[JSON_BLOCK_BYTES]; /* registers, so each is loaded once */
    memcpy(first, from + a, sizeof first);
    memcpy(second, from + b, sizeof second);
    memcpy(to + a, first, sizeof first);
    memcpy(to + b, second, sizeof second);
    return (json_special_in_block(first) | json_special_in_block(second)) == 0;
}

/* Copies text that needs no escapes and returns true. May copy part of any other. */
__attribute__((always_inline)) static inline bool copy_plain(char *restrict to, Bytes text) {
    const size_t pair = (size_t)2 * JSON_BLOCK_BYTES;
    const char *from = text.data;
    if (text.size > pair) {
        size_t last = text.size - pair;
        for (size_t i = 0; i < last; i += pair)
            if (!copy_blocks(to, from, i, i + JSON_BLOCK_BYTES))
                return false;
        return copy_blocks(to, from, last, last + JSON_BLOCK_BYTES);
    }
    if (text.size >= JSON_BLOCK_BYTES)
        return copy_blocks(to, from, 0, text.size - JSON_BLOCK_BYTES);
    if (text.size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + text.size - 8, from + text.size - 8, 8);
        return json_special_in_halves(from, from + text.size - 8) == 0;
    }
    if (text.size >= 4) {
        uint32_t head, tail;
        memcpy(&head, from, 4);
        memcpy(&tail, from + text.size - 4, 4);
        memcpy(to, &head, 4);
        memcpy(to + text.size - 4, &tail, 4);
        uint64_t ends = head | (uint64_t)tail << 32;
        return json_special_in_halves((const char *)&ends, (const char *)&ends) == 0;
    }
    for (size_t i = 0; i < text.size; i++) {
        if (!json_is_plain(from[i]))
            return false;
        to[i] = from[i];
    }
    return true;
}

static void write_escape(Buffer *out, uint8_t byte) {
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    static const char hex[] = "0123456789ABCDEF";
    if (letters[byte])
        buffer_append(out, (Bytes){(char[]){'\\', letters[byte]}, 2});
    else
        buffer_append(out,
                      (Bytes){(char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6});
}

/* Appends the bytes beyond ASCII that start the text, and returns their end. */
static const char *write_wide(Buffer *out, const char *at, const char *end) {
    Bytes run = {at, 0};
    while (at + run.size < end && (int8_t)at[run.size] < 0)
        run.size++;
    size_t offset = utf8_valid_size(run);
    buffer_append(out, (Bytes){at, offset});
    while (offset < run.size) {
        int32_t code_point = utf8_read(run, &offset);
        char *to = buffer_reserve(out, UTF8_MAX_WIDTH);
        out->size += (size_t)(utf8_write(to, code_point < 0 ? UTF8_REPLACEMENT : code_point) - to);
    }
    return at + run.size;
}

static void write_escaped_string(Buffer *out, Bytes text) {
    buffer_put(out, '"');
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *special = json_plain_end(text.data, at, end);
        buffer_append(out, (Bytes){at, (size_t)(special - at)});
        at = special;
        if (at < end && (int8_t)*at < 0)
            at = write_wide(out, at, end);
        else if (at < end)
            write_escape(out, (uint8_t)*at++);
    }
    buffer_put(out, '"');
}

void json_write_string(Buffer *out, Bytes text) {
    char *to = buffer_reserve(out, text.size + 2);
    if (!copy_plain(to + 1, text)) {
        write_escaped_string(out, text);
        return;
    }
    to[0] = to[text.size + 1] = '"';
    out->size += text.size + 2;
}

void json_write_double(Buffer *out, double value, bool is_float) {
    char *to = buffer_reserve(out, NUMBER_TEXT_MAX + 2);
    if (!isfinite(value))
        *to++ = '"';
    to = is_float ? float_write(to, (float)value) : double_write(to, value);
    if (!isfinite(value))
        *to++ = '"';
    out->size = (size_t)(to - out->data);
}

/* Makes a string of what was appended from `start` on. */
static void quote_tail(Buffer *out, size_t start) {
    enum { MAX_ESCAPED_WIDTH = 6 };
    size_t size = out->size - start;
    buffer_reserve(out, size * MAX_ESCAPED_WIDTH + 8); /* so that the tail stays where it is */
    json_write_string(out, (Bytes){out->data + start, size});
    memmove(out->data + start, out->data + start + size, out->size - start - size);
    out->size -= size;
}

/* A NULL zone is a TIMESTAMP_NTZ's. */
static char *write_exact_timestamp(char *to, int64_t micros, const TimeZone *zone) {
    if (zone && time_zone_offset(zone, micros) % 60 != 0)
        zone = time_zone_utc();
    char *end = timestamp_write_json(to, micros, zone);
    int64_t rest = (micros % 1000 + 1000) % 1000;
    if (rest == 0)
        return end;
    char *after_millis = (char *)memchr(to, '.', (size_t)(end - to)) + strlen(".000");
    memmove(after_millis + 3, after_millis, (size_t)(end - after_millis));
    for (int i = 2; i >= 0; i--, rest /= 10)
        after_millis[i] = (char)('0' + rest % 10);
    return end + 3;
}

static void write_value(const JsonEncoder *encoder, const Node *node, Buffer *out,
                        const Vector *vector, uint32_t row);

/* Returns the end of the field's label and value, or NULL if they need the general way. */
static inline char *write_quick_field(const JsonEncoder *encoder, const Node *field, char *to,
                                      const char *limit, const Vector *column, uint32_t row) {
    if (limit - to < FIELD_ROOM)
        return NULL;
    memcpy(to, field->padded_label, LABEL_COPY_BYTES);
    to += field->label.size;
    if (field->shortcut == WRITE_INTEGER)
        return integer_write(to, column->i64[row]);
    if (field->shortcut == WRITE_DECIMAL)
        return decimal_write(to, column->i128[row], column->type->scale);
    *to++ = '"';
    if (field->shortcut == WRITE_STRING) {
        Bytes text = column->bytes[row];
        if ((size_t)(limit - to) <= text.size || !copy_plain(to, text))
            return NULL;
        to += text.size;
    } else if (field->shortcut == WRITE_DATE) {
        to = date_write(to, column->i64[row]);
    } else if (encoder->exact_timestamps) {
        to = write_exact_timestamp(to, column->i64[row], encoder->formats.zone);
    } else {
        to = timestamp_write_json(to, column->i64[row], encoder->formats.zone);
    }
    *to = '"';
    return to + 1;
}

static void write_struct(const JsonEncoder *encoder, const Node *node, Buffer *out,
                         const Vector *vector, uint32_t row) {
    size_t start = out->size;
    char *to = buffer_reserve(out, FIELD_ROOM);
    Vector *const *child = vector->children;
    const Node *field = node->children;
    for (const Node *end = field + vector->type->field_count; field < end; field++, child++) {
        const Vector *column = *child;
        if (column->nulls[row]) {
            if (!encoder->keep_null_fields)
                continue;
        } else if (field->shortcut != WRITE_OTHER) {
            char *next =
                write_quick_field(encoder, field, to, out->data + out->capacity, column, row);
            if (next) {
                to = next;
                continue;
            }
        }
        out->size = (size_t)(to - out->data);
        buffer_append(out, field->label);
        write_value(encoder, field, out, column, row);
        to = buffer_reserve(out, FIELD_ROOM);
    }
    out->size = (size_t)(to - out->data);
    json_enclose(out, start, "{}");
}

/* As in Spark, a key that is a date or a time is written as the number that holds it. */
static void write_key(const JsonEncoder *encoder, const Node *node, Buffer *out, const Vector *keys,
                      uint32_t row) {
    size_t start = out->size;
    if (keys->type->id == TYPE_TIME)
        buffer_printf(out, "%lld", (long long)keys->i64[row] * 1000);
    else if (type_layout(keys->type) <= LAYOUT_I128)
        value_text_write_number(out, keys, row);
    else
        write_value(encoder, node, out, keys, row);
    if (out->data[start] != '"')
        quote_tail(out, start);
    buffer_put(out, ':');
}

static void write_elements(const JsonEncoder *encoder, const Node *node, Buffer *out,
                           const Vector *vector, uint32_t row) {
    bool is_map = vector->type->id == TYPE_MAP;
    size_t start = out->size;
    Span span = vector->spans[row];
    for (uint32_t i = span.offset; i < span.offset + span.length; i++) {
        buffer_put(out, ',');
        if (is_map)
            write_key(encoder, &node->children[0], out, vector->children[0], i);
        write_value(encoder, &node->children[is_map], out, vector->children[is_map], i);
    }
    json_enclose(out, start, is_map ? "{}" : "[]");
}

static void write_binary(Buffer *out, Bytes bytes) {
    char *to = buffer_reserve(out, base64_size(bytes.size) + 2);
    *to = '"';
    *base64_write(to + 1, bytes) = '"';
    out->size += base64_size(bytes.size) + 2;
}

static void write_value(const JsonEncoder *encoder, const Node *node, Buffer *out,
                        const Vector *vector, uint32_t row) {
    size_t start = out->size;
    TypeId id = vector->nulls[row] ? TYPE_VOID : vector->type->id;
    switch (id) {
    case TYPE_VOID:
        buffer_puts(out, "null");
        break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        json_write_double(out, vector->f64[row], vector->type->id == TYPE_FLOAT);
        break;
    case TYPE_STRING:
        json_write_string(out, vector->bytes[row]);
        break;
    case TYPE_BINARY:
        write_binary(out, vector->bytes[row]);
        break;
    case TYPE_VARIANT:
        json_write_variant(out, variant_view(vector->bytes[row]), encoder->formats.zone);
        break;
    case TYPE_ARRAY:
    case TYPE_MAP:
        write_elements(encoder, node, out, vector, row);
        break;
    case TYPE_STRUCT:
        write_struct(encoder, node, out, vector, row);
        break;
    default:
        if (encoder->exact_timestamps && (id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMP_NTZ)) {
            const TimeZone *zone = id == TYPE_TIMESTAMP ? encoder->formats.zone : NULL;
            char *to = buffer_reserve(out, TIME_TEXT_MAX);
            out->size += (size_t)(write_exact_timestamp(to, vector->i64[row], zone) - to);
            quote_tail(out, start);
        } else if (value_text_is_temporal(vector->type)) {
            value_text_write_temporal(&encoder->formats, out, vector, row);
            quote_tail(out, start);
        } else {
            value_text_write_number(out, vector, row);
        }
    }
}

void json_encode(const JsonEncoder *encoder, Buffer *out, const Vector *vector, uint32_t row) {
    if (vector->type->id == TYPE_STRUCT && !vector->nulls[row])
        write_struct(encoder, &encoder->root, out, vector, row);
    else
        write_value(encoder, &encoder->root, out, vector, row);
}

static void set_label(Arena *arena, Node *field, const char *name) {
    Buffer text = {0};
    buffer_put(&text, ',');
    json_write_string(&text, bytes_of(name));
    buffer_put(&text, ':');
    field->label = arena_copy(arena, buffer_view(&text));
    if (text.size <= LABEL_COPY_BYTES)
        bytes_write(field->padded_label, field->label);
    else
        field->shortcut = WRITE_OTHER;
    buffer_free(&text);
}

static Node compile(Arena *arena, const Type *type, const TimeFormats *formats) {
    Node *children = ARENA_ARRAY(arena, Node, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        children[i] = compile(arena, type_child(type, i), formats);
        if (type->id == TYPE_STRUCT)
            set_label(arena, &children[i], type->fields[i].name);
    }
    Node node = {.children = children};
    if (type_is_integer(type))
        node.shortcut = WRITE_INTEGER;
    else if (type->id == TYPE_STRING)
        node.shortcut = WRITE_STRING;
    else if (type->id == TYPE_DECIMAL && type->scale <= -SMALLEST_PLAIN_EXPONENT)
        node.shortcut = WRITE_DECIMAL;
    else if (type->id == TYPE_DATE && !formats->date)
        node.shortcut = WRITE_DATE;
    else if (type->id == TYPE_TIMESTAMP && !formats->timestamp)
        node.shortcut = WRITE_TIMESTAMP;
    return node;
}

const JsonEncoder *json_encoder_new(Arena *arena, const Type *type,
                                    const JsonEncoderOptions *options) {
    JsonEncoder *encoder = ARENA_NEW(arena, JsonEncoder);
    encoder->formats =
        (TimeFormats){options->zone ? options->zone : time_zone_utc(), options->date_format,
                      options->timestamp_format, options->timestamp_ntz_format};
    encoder->exact_timestamps = options->exact_timestamps;
    encoder->keep_null_fields = options->keep_null_fields;
    encoder->root = compile(arena, type, &encoder->formats);
    return encoder;
}
