#include "state/block.h"

#include <lz4.h>

enum { COMPRESS_FROM_BYTES = 128, LZ4_ACCELERATION = 4 };

void block_pack(Buffer *out, Bytes plain) {
    wire_put_unsigned(out, plain.size);
    int size = 0;
    if (plain.size >= COMPRESS_FROM_BYTES && plain.size <= LZ4_MAX_INPUT_SIZE)
        size = LZ4_compress_fast(plain.data, buffer_reserve(out, plain.size), (int)plain.size,
                                 (int)plain.size - 1, LZ4_ACCELERATION);
    if (size > 0)
        out->size += (size_t)size;
    else
        buffer_append(out, plain);
}

Bytes block_plain_head(char room[WIRE_VARINT_MAX], size_t plain_size) {
    return (Bytes){room, (size_t)(wire_write_unsigned(room, plain_size) - room)};
}

bool block_unpack(Bytes block, size_t most_bytes, Buffer *plain) {
    WireReader reader = {.rest = block};
    uint64_t size = wire_unsigned(&reader);
    if (reader.failed || size > most_bytes || size < reader.rest.size)
        return false;
    if (size == reader.rest.size) {
        buffer_append(plain, reader.rest);
        return true;
    }
    if (size > LZ4_MAX_INPUT_SIZE ||
        LZ4_decompress_safe(reader.rest.data, buffer_reserve(plain, size), (int)reader.rest.size,
                            (int)size) != (int)size)
        return false;
    plain->size += size;
    return true;
}
