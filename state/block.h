/* state/block.h: bytes compressed with LZ4 where that makes them smaller, after their size. */
#pragma once

#include "core/wire.h"

/* Appends the block. */
void block_pack(Buffer *out, Bytes plain);
/* What makes a block of bytes that follow it as they are. It is written to `room`. */
Bytes block_plain_head(char room[WIRE_VARINT_MAX], size_t plain_size);
/* Appends what the block holds, unless that would be more than `most_bytes` or it is damaged. */
MUST_CHECK bool block_unpack(Bytes block, size_t most_bytes, Buffer *plain);
