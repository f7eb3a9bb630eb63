/* connectors/formats/json_quick.h: reads keys, integers and strings that are written in the usual
 * way. Each function returns the end of what it read, or NULL to leave the text to the scanner. */
#pragma once

#include "connectors/formats/json_plain_text.h"
#include "connectors/formats/json_plan.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are read eight at a time");

/* At least one byte follows a label that matches. */
static inline const char *json_quick_label(const JsonLabel *label, const char *at,
                                           const char *end) {
    uint64_t words[JSON_LABEL_WORDS];
    size_t left = (size_t)(end - at), size = label->text.size;
    if (__builtin_expect(left <= sizeof words || size > sizeof words, 0))
        return left > size && memcmp(at, label->text.data, size) == 0 ? at + size : NULL;
    memcpy(&words[0], at, sizeof words[0]);
    memcpy(&words[1], at + sizeof words[0], sizeof words[1]);
    bool matches = (words[0] & label->masks[0]) == label->words[0] &&
                   (words[1] & label->masks[1]) == label->words[1];
    return matches ? at + size : NULL;
}

/* Opens the object that a record starts with, as json_read would. */
static inline bool json_quick_open(JsonScanner *scanner) {
    if (scanner->at == scanner->end || *scanner->at != '{')
        return false;
    scanner->at++;
    scanner->depth++;
    return scanner->just_opened = true;
}

/* Closes the open object if it ends just here, as json_next_member would. */
static inline bool json_quick_close(JsonScanner *scanner) {
    if (scanner->at == scanner->end || *scanner->at != '}')
        return false;
    scanner->at++;
    scanner->depth--;
    scanner->just_opened = false;
    return true;
}

/* The value of eight bytes from 0 to 9, the first of which is the most significant. */
static inline uint64_t json_eight_digits(uint64_t digits) {
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FFU;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFFU;
    return (digits * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* An integer no further from zero than `greatest`, before a comma or a closing brace. */
static inline const char *json_quick_integer(const char *at, const char *end, uint64_t greatest,
                                             int64_t *out) {
    enum { MAX_DIGITS = 19 };
    bool is_negative = *at == '-';
    const char *first = at += is_negative;
    uint64_t value = 0;
    size_t count = 8;
    if (end - at > 8) {
        memcpy(&value, at, sizeof value);
        value ^= 0x3030303030303030U;
        uint64_t others = (value | (value + 0x0606060606060606U)) & 0xF0F0F0F0F0F0F0F0U;
        if (others)
            count = (unsigned)__builtin_ctzll(others) / 8;
        if (count == 0)
            return NULL;
        value = json_eight_digits(value << (64 - 8 * count));
        at += count;
    }
    if (count == 8) {
        for (; at < end && (uint8_t)(*at - '0') <= 9; at++)
            value = value * 10 + (uint8_t)(*at - '0');
        count = (size_t)(at - first);
        if (at == end || count == 0 || count > MAX_DIGITS)
            return NULL;
    }
    if ((*at != ',' && *at != '}') || (*first == '0' && count > 1) || value > greatest)
        return NULL;
    *out = is_negative ? -(int64_t)value : (int64_t)value;
    return at;
}

/* ASCII with no escapes, in double quotes. The record begins at `start`. */
static inline const char *json_quick_string(const char *start, const char *at, const char *end,
                                            Bytes *out) {
    if (*at != '"')
        return NULL;
    const char *close = json_plain_end(start, ++at, end);
    if (close == end || *close != '"')
        return NULL;
    *out = (Bytes){at, (size_t)(close - at)};
    return close + 1;
}
