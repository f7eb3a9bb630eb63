/* connectors/formats/json_plain_text.h: finds the bytes of a JSON string that need attention, 16 at
 * a time: a double quote, a backslash, a control character, or anything beyond ASCII. */
#pragma once

#include "core/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { JSON_BLOCK_BYTES = 16 };

static inline bool json_is_plain(char byte) {
    return (int8_t)byte >= ' ' && byte != '"' && byte != '\\';
}

#ifdef __SSE2__
static inline __m128i json_special_lanes(__m128i lanes) {
    /* Flipping bit 1 puts the quote just after the control characters, and the comparison is
     * signed, so that it finds bytes beyond ASCII too. */
    __m128i low = _mm_cmplt_epi8(_mm_xor_si128(lanes, _mm_set1_epi8(2)), _mm_set1_epi8(' ' + 1));
    return _mm_or_si128(low, _mm_cmpeq_epi8(lanes, _mm_set1_epi8('\\')));
}

/* Bit i is set if byte i of the block is not plain. */
static inline unsigned json_special_in_block(const char *block) {
    return (unsigned)_mm_movemask_epi8(json_special_lanes(_mm_loadu_si128((const __m128i *)block)));
}

/* The same, for a block made of two runs of eight bytes. */
static inline unsigned json_special_in_halves(const char *low, const char *high) {
    __m128i lanes = _mm_unpacklo_epi64(_mm_loadu_si64(low), _mm_loadu_si64(high));
    return (unsigned)_mm_movemask_epi8(json_special_lanes(lanes));
}
#else
static inline unsigned json_special_in_halves(const char *low, const char *high) {
    unsigned found = 0;
    for (unsigned i = 0; i < 8; i++)
        found |= (unsigned)!json_is_plain(low[i]) << i | (unsigned)!json_is_plain(high[i])
                                                             << (i + 8);
    return found;
}

static inline unsigned json_special_in_block(const char *block) {
    return json_special_in_halves(block, block + 8);
}
#endif

/* The first byte from `at` on that is not plain, or `end`. Reads only from `start` to `end`. */
static inline const char *json_plain_end(const char *start, const char *at, const char *end) {
    if (end - start < JSON_BLOCK_BYTES) {
        while (at < end && json_is_plain(*at))
            at++;
        return at;
    }
    const char *last = end - JSON_BLOCK_BYTES;
    /* Two blocks a step halve the places at which a string's length is a wrong guess. */
    for (; last - at > JSON_BLOCK_BYTES; at += (size_t)2 * JSON_BLOCK_BYTES) {
        unsigned found = json_special_in_block(at) | json_special_in_block(at + JSON_BLOCK_BYTES)
                                                         << JSON_BLOCK_BYTES;
        if (found)
            return at + (unsigned)__builtin_ctz(found);
    }
    for (; at < last; at += JSON_BLOCK_BYTES) {
        unsigned found = json_special_in_block(at);
        if (found)
            return at + (unsigned)__builtin_ctz(found);
    }
    unsigned found = (json_special_in_block(last) | 1U << JSON_BLOCK_BYTES) >> (at - last);
    return at + (unsigned)__builtin_ctz(found);
}
