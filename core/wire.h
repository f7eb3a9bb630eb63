/* core/wire.h: the integers and strings of stored formats, read with bounds checks. */
#pragma once

#include "core/buffer.h"

enum { WIRE_VARINT_MAX = 10 };

static inline char *wire_write_unsigned(char *to, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *to++ = (char)(value | 0x80);
    *to++ = (char)value;
    return to;
}

static inline void wire_put_unsigned(Buffer *out, uint64_t value) {
    char *end = wire_write_unsigned(buffer_reserve(out, WIRE_VARINT_MAX), value);
    out->size = (size_t)(end - out->data);
}

/* Zigzag, as Avro's `long` is too. */
static inline char *wire_write_signed(char *to, int64_t value) {
    return wire_write_unsigned(to, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

static inline size_t wire_signed_size(int64_t value) {
    uint64_t zigzag = ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
    return (size_t)(70 - __builtin_clzll(zigzag | 1)) / 7;
}

static inline void wire_put_signed(Buffer *out, int64_t value) {
    char *end = wire_write_signed(buffer_reserve(out, WIRE_VARINT_MAX), value);
    out->size = (size_t)(end - out->data);
}

static inline void wire_put_bytes(Buffer *out, Bytes bytes) {
    wire_put_unsigned(out, bytes.size);
    buffer_append(out, bytes);
}

/* A read past the end sets `failed` and gives zero or nothing, so one check at the end is enough.
 */
typedef struct {
    Bytes rest;
    bool failed;
} WireReader;

static inline Bytes wire_raw(WireReader *reader, uint64_t size) {
    if (size > reader->rest.size) {
        *reader = (WireReader){.failed = true};
        return (Bytes){0};
    }
    Bytes bytes = {reader->rest.data, size};
    if (size)
        reader->rest = (Bytes){bytes.data + size, reader->rest.size - size};
    return bytes;
}

static inline uint64_t wire_unsigned(WireReader *reader) {
    if (reader->rest.size >= 2) {
        uint8_t first = (uint8_t)reader->rest.data[0], second = (uint8_t)reader->rest.data[1];
        if (first < 0x80) {
            reader->rest = (Bytes){reader->rest.data + 1, reader->rest.size - 1};
            return first;
        }
        if (second < 0x80) {
            reader->rest = (Bytes){reader->rest.data + 2, reader->rest.size - 2};
            return (first & 0x7fU) | (uint64_t)second << 7;
        }
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->rest.size; shift += 7) {
        uint8_t byte = (uint8_t)*reader->rest.data++;
        reader->rest.size--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    *reader = (WireReader){.failed = true};
    return 0;
}

static inline int64_t wire_signed(WireReader *reader) {
    uint64_t value = wire_unsigned(reader);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline Bytes wire_bytes(WireReader *reader) {
    return wire_raw(reader, wire_unsigned(reader));
}

/* Copies bytes that fit `capacity` with a NUL after them. */
static inline void wire_text(WireReader *reader, char *text, size_t capacity) {
    Bytes bytes = wire_bytes(reader);
    reader->failed |= bytes.size >= capacity;
    *bytes_write(text, reader->failed ? (Bytes){0} : bytes) = '\0';
}
