/* Functions whose result is a part of their argument, and so borrows its bytes. */
#include "processor/functions/text/tables.h"
#include "processor/functions/text/text_call.h"

enum { TRIM_START = 1, TRIM_END = 2, TRIM_BOTH = 3, TRIM_SET_IS_FIRST = 4 };

static void substring(const Call *call, Vector *out) {
    bool is_binary = call_is_binary(call, 0);
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!out->nulls[row])
            out->bytes[row] = text_substring(call->args[0]->bytes[row], call->args[1]->i64[row],
                                             call_integer_or(call, 2, row, INT32_MAX), is_binary);
}

static void left(const Call *call, Vector *out) {
    bool is_binary = call_is_binary(call, 0);
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!out->nulls[row])
            out->bytes[row] =
                text_substring(call->args[0]->bytes[row], 1, call->args[1]->i64[row], is_binary);
}

static void right(const Call *call, Vector *out) {
    const int64_t *lengths = call->args[1]->i64;
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!out->nulls[row])
            out->bytes[row] =
                text_substring(call->args[0]->bytes[row], -lengths[row], lengths[row], false);
}

static Bytes trim_spaces(Bytes text, int sides) {
    size_t start = 0, end = text.size;
    while ((sides & TRIM_START) && start < end && text.data[start] == ' ')
        start++;
    while ((sides & TRIM_END) && start < end && text.data[end - 1] == ' ')
        end--;
    return text_between(text, start, end);
}

static Bytes trim_set(Bytes text, Bytes set, int sides) {
    size_t start = 0;
    while ((sides & TRIM_START) && start < text.size) {
        size_t next = utf8_next(text, start);
        if (text_find(set, text_between(text, start, next), 0) == TEXT_NOT_FOUND)
            break;
        start = next;
    }
    size_t end = text.size;
    while ((sides & TRIM_END) && start < end) {
        size_t last = end - 1;
        while (last > start && end - last < UTF8_MAX_WIDTH && (text.data[last] & 0xC0) == 0x80)
            last--;
        if (utf8_next(text, last) != end)
            last = end - 1;
        if (text_find(set, text_between(text, last, end), 0) == TEXT_NOT_FOUND)
            break;
        end = last;
    }
    return text_between(text, start, end);
}

static void trim(const Call *call, Vector *out) {
    int variant = call_variant(call);
    if (call->arg_count == 1) {
        for (uint32_t row = 0; row < call->row_count; row++)
            out->bytes[row] = trim_spaces(call->args[0]->bytes[row], variant);
        return;
    }
    bool set_is_first = variant & TRIM_SET_IS_FIRST;
    const Bytes *texts = call->args[set_is_first]->bytes, *sets = call->args[!set_is_first]->bytes;
    for (uint32_t row = 0; row < call->row_count; row++)
        out->bytes[row] = trim_set(texts[row], sets[row], variant);
}

static size_t count_parts(Bytes text, Bytes delimiter) {
    size_t count = 1;
    for (size_t at = text_find(text, delimiter, 0); at != TEXT_NOT_FOUND;
         at = text_find(text, delimiter, at + delimiter.size))
        count++;
    return count;
}

/* Parts are short, so a word at a time finds their ends sooner than a memchr for each. */
static Bytes nth_part_by_byte(Bytes text, char delimiter, int64_t number) {
    const uint64_t ones = 0x0101010101010101U, lows = ones * 0x7f;
    size_t start = 0;
    for (size_t at = 0; at < text.size; at += sizeof ones) {
        uint64_t word = ~(ones * (uint8_t)delimiter);
        if (text.size - at >= sizeof word)
            word = bytes_load64(text.data + at);
        else
            memcpy(&word, text.data + at, text.size - at);
        word ^= ones * (uint8_t)delimiter;
        for (uint64_t found = ~(((word & lows) + lows) | word | lows); found; found &= found - 1) {
            size_t end = at + (size_t)__builtin_ctzll(found) / 8;
            if (--number == 0)
                return text_between(text, start, end);
            start = end + 1;
        }
    }
    return number == 1 && text.size ? text_between(text, start, text.size) : bytes_of("");
}

static Bytes nth_part(Bytes text, Bytes delimiter, int64_t number) {
    if (delimiter.size == 0)
        return number == 1 || number == -1 ? text : bytes_of("");
    if (number < 0)
        number += (int64_t)count_parts(text, delimiter) + 1;
    if (delimiter.size == 1 && number > 0)
        return nth_part_by_byte(text, delimiter.data[0], number);
    for (size_t start = 0; number > 0; number--) {
        size_t end = text_find(text, delimiter, start);
        if (number == 1)
            return text_between(text, start, end == TEXT_NOT_FOUND ? text.size : end);
        if (end == TEXT_NOT_FOUND)
            break;
        start = end + delimiter.size;
    }
    return bytes_of("");
}

static void split_part(const Call *call, Vector *out) {
    const Bytes *texts = call->args[0]->bytes, *delimiters = call->args[1]->bytes;
    const int64_t *numbers = call->args[2]->i64;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (numbers[row] == 0)
            call_fail(call, out, row, "INVALID_INDEX_OF_ZERO",
                      "split_part has no part 0: the first is 1, and the last is -1");
        else if (!out->nulls[row])
            out->bytes[row] = nth_part(texts[row], delimiters[row], numbers[row]);
    }
}

/* Occurrences may overlap, as in Spark. */
static Bytes up_to_occurrence(Bytes text, Bytes delimiter, int64_t count) {
    if (delimiter.size == 0 || count == 0)
        return bytes_of("");
    if (count > 0) {
        size_t at = text_find(text, delimiter, 0);
        while (at != TEXT_NOT_FOUND && --count > 0)
            at = text_find(text, delimiter, at + 1);
        return at == TEXT_NOT_FOUND ? text : text_between(text, 0, at);
    }
    for (size_t end = text.size; end >= delimiter.size; end--)
        if (text.data[end - 1] == delimiter.data[delimiter.size - 1] &&
            text_ends_with(text_between(text, 0, end), delimiter) && ++count == 0)
            return text_from(text, end);
    return text;
}

static void substring_index(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!out->nulls[row])
            out->bytes[row] = up_to_occurrence(call->args[0]->bytes[row], call->args[1]->bytes[row],
                                               call->args[2]->i64[row]);
}

const Function slice_functions[] = {
    {"substring",
     "substring(text, position [, length])",
     "The characters from a position on; 1 is the first and -1 the last.",
     2,
     3,
     {TYPE_VOID, TYPE_INT, TYPE_INT},
     .kernel = substring,
     .bind = bind_one_string_or_binary},
    {"substr",
     "substr(text, position [, length])",
     "The same as substring.",
     2,
     3,
     {TYPE_VOID, TYPE_INT, TYPE_INT},
     .kernel = substring,
     .bind = bind_one_string_or_binary},
    {"left",
     "left(text, length)",
     "The first characters.",
     2,
     2,
     {TYPE_VOID, TYPE_INT},
     .kernel = left,
     .bind = bind_one_string_or_binary},
    {"right",
     "right(text, length)",
     "The last characters.",
     2,
     2,
     {TYPE_STRING, TYPE_INT},
     TYPE_STRING,
     .kernel = right},
    {"trim",
     "trim([characters,] text)",
     "Removes spaces, or the given characters, from both ends.",
     1,
     2,
     {TYPE_STRING, TYPE_STRING},
     TYPE_STRING,
     .kernel = trim,
     .variant = TRIM_BOTH | TRIM_SET_IS_FIRST},
    {"btrim",
     "btrim(text [, characters])",
     "Removes spaces, or the given characters, from both ends.",
     1,
     2,
     {TYPE_STRING, TYPE_STRING},
     TYPE_STRING,
     .kernel = trim,
     .variant = TRIM_BOTH},
    {"ltrim",
     "ltrim([characters,] text)",
     "Removes spaces, or the given characters, from the start.",
     1,
     2,
     {TYPE_STRING, TYPE_STRING},
     TYPE_STRING,
     .kernel = trim,
     .variant = TRIM_START | TRIM_SET_IS_FIRST},
    {"rtrim",
     "rtrim([characters,] text)",
     "Removes spaces, or the given characters, from the end.",
     1,
     2,
     {TYPE_STRING, TYPE_STRING},
     TYPE_STRING,
     .kernel = trim,
     .variant = TRIM_END | TRIM_SET_IS_FIRST},
    {"split_part",
     "split_part(text, delimiter, number)",
     "One part between delimiters; 1 is the first and -1 the last.",
     3,
     3,
     {TYPE_STRING, TYPE_STRING, TYPE_INT},
     TYPE_STRING,
     .kernel = split_part},
    {"substring_index",
     "substring_index(text, delimiter, count)",
     "The text before that many delimiters, or after them from the end if count is negative.",
     3,
     3,
     {TYPE_STRING, TYPE_STRING, TYPE_INT},
     TYPE_STRING,
     .kernel = substring_index},
    {0},
};
