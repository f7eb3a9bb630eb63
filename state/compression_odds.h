/* state/compression_odds.h: whether the next block of a series is worth compressing. LZ4 takes
 * about as long as writing a quarter of the bytes does, and is at its slowest on text that it
 * cannot shorten. So after a poor result, some blocks are stored as they are. Starts zeroed. */
#pragma once

#include "core/base.h"

typedef struct {
    unsigned blocks_to_pass;
} CompressionOdds;

static inline bool compression_is_worth_trying(CompressionOdds *odds) {
    if (!odds->blocks_to_pass)
        return true;
    odds->blocks_to_pass--;
    return false;
}

static inline void compression_note(CompressionOdds *odds, size_t plain_size, size_t stored_size) {
    enum { TELLING_BYTES = 16 << 10, BLOCKS_TO_PASS = 15 };
    if (plain_size >= TELLING_BYTES && stored_size > plain_size - plain_size / 4)
        odds->blocks_to_pass = BLOCKS_TO_PASS;
}
