/* core/bytes.h: a borrowed run of bytes, which is not NUL-terminated. */
#pragma once

#include "core/base.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const char *data; /* may be NULL when size is 0 */
    size_t size;
} Bytes;

/* For printf: printf("%.*s", BYTES_ARGS(name)). */
#define BYTES_ARGS(bytes) (int)(bytes).size, ((bytes).data ? (bytes).data : "")

static inline Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

/* Keys and most strings are short, and a call of memcmp would cost more than its work.
 * Two words, which may overlap, cover them. */
enum { BYTES_SHORT_MAX = 16 };

static inline uint64_t bytes_load64(const char *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline uint32_t bytes_load32(const char *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* Of up to BYTES_SHORT_MAX bytes each. */
static inline int bytes_order_short(const char *a, const char *b, size_t size) {
    uint64_t left = 0, right = 0;
    if (size >= 8) {
        size_t at = bytes_load64(a) == bytes_load64(b) ? size - 8 : 0;
        left = __builtin_bswap64(bytes_load64(a + at));
        right = __builtin_bswap64(bytes_load64(b + at));
    } else if (size >= 4) {
        left = __builtin_bswap64(bytes_load32(a) | (uint64_t)bytes_load32(a + size - 4) << 32);
        right = __builtin_bswap64(bytes_load32(b) | (uint64_t)bytes_load32(b + size - 4) << 32);
    } else {
        for (size_t i = 0; i < size; i++) {
            left = left << 8 | (uint8_t)a[i];
            right = right << 8 | (uint8_t)b[i];
        }
    }
    return (left > right) - (left < right);
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int bytes_compare(Bytes a, Bytes b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    size_t head = shared < BYTES_SHORT_MAX ? shared : (size_t)BYTES_SHORT_MAX;
    int order = bytes_order_short(a.data, b.data, head);
    if (!order && shared > head)
        order = memcmp(a.data, b.data, shared);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* As bytes_equal, for hash tables, where keys are short and mostly do match. */
static inline bool bytes_equal_key(Bytes a, Bytes b) {
    return a.size == b.size && bytes_compare(a, b) == 0;
}

/* memcpy that accepts empty bytes. Returns the end of the copy. */
static inline char *bytes_write(char *to, Bytes bytes) {
    if (bytes.size)
        memcpy(to, bytes.data, bytes.size);
    return to + bytes.size;
}

/* In any ASCII letter case. */
static inline bool bytes_is_word(Bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* The first eight bytes, padded with zeros. Where two differ, they are in the order of the bytes.
 */
static inline uint64_t bytes_prefix(Bytes bytes) {
    uint64_t prefix = 0;
    if (bytes.size >= sizeof prefix) {
        memcpy(&prefix, bytes.data, sizeof prefix);
        return __builtin_bswap64(prefix);
    }
    for (size_t i = 0; i < bytes.size; i++)
        prefix |= (uint64_t)(uint8_t)bytes.data[i] << (56 - 8 * i);
    return prefix;
}
