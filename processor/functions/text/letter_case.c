#include "processor/functions/text/letter_case.h"

#include "processor/functions/text/tables.h"
#include "processor/functions/text/text_call.h"

#include <utf8proc.h>

enum {
    MAX_EXPANSION = 3, /* both in characters and in bytes */
    SHARP_S = 0xDF,
    DOTTED_CAPITAL_I = 0x130,
    COMBINING_DOT = 0x307,
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2,
};

static bool is_cased(int32_t code_point) {
    utf8proc_category_t category = utf8proc_category(code_point);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

static bool is_case_ignorable(int32_t code_point) {
    static const int32_t inside_words[] = {'\'', '.', ':', 0xB7, 0x387, 0x2018, 0x2019};
    for (size_t i = 0; i < COUNT_OF(inside_words); i++)
        if (code_point == inside_words[i])
            return true;
    utf8proc_category_t category = utf8proc_category(code_point);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
           category == UTF8PROC_CATEGORY_SK;
}

static bool cased_letter_follows(Bytes text, size_t offset) {
    while (offset < text.size) {
        int32_t code_point = utf8_read(text, &offset);
        if (!is_case_ignorable(code_point))
            return is_cased(code_point);
    }
    return false;
}

/* utf8proc maps one character to one. Those that become several, such as ß and ligatures, are the
 * ones that case folding expands. */
static char *write_capital(char *to, int32_t code_point, LetterCase letter_case) {
    int32_t folded[MAX_EXPANSION];
    int boundary = 0;
    utf8proc_ssize_t count =
        utf8proc_decompose_char(code_point, folded, MAX_EXPANSION, UTF8PROC_CASEFOLD, &boundary);
    utf8proc_category_t category = utf8proc_category(code_point);
    bool expands = count > 1 && count <= MAX_EXPANSION && category != UTF8PROC_CATEGORY_LU;
    if (letter_case == CASE_TITLE) {
        int32_t title = utf8proc_totitle(code_point);
        bool has_title = category == UTF8PROC_CATEGORY_LT || title != code_point;
        if (!expands || (has_title && code_point != SHARP_S))
            return utf8_write(to, title);
    } else if (!expands) {
        return utf8_write(to, utf8proc_toupper(code_point));
    }
    bool capital = true;
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        to = utf8_write(to, capital ? utf8proc_toupper(folded[i]) : folded[i]);
        capital &= letter_case == CASE_UPPER || !is_cased(folded[i]);
    }
    return to;
}

static Bytes map_unicode(Arena *arena, Bytes text, LetterCase letter_case) {
    text = utf8_repair(arena, text);
    size_t room = text.size * MAX_EXPANSION;
    char *start = arena_chars(arena, room), *to = start;
    bool starts_word = true, follows_cased = false;
    for (size_t offset = 0; offset < text.size;) {
        int32_t code_point = utf8_read(text, &offset);
        if (letter_case == CASE_UPPER || (letter_case == CASE_TITLE && starts_word))
            to = write_capital(to, code_point, letter_case);
        else if (code_point == DOTTED_CAPITAL_I)
            to = utf8_write(utf8_write(to, 'i'), COMBINING_DOT);
        else if (code_point == CAPITAL_SIGMA && follows_cased &&
                 !cased_letter_follows(text, offset))
            to = utf8_write(to, FINAL_SIGMA);
        else
            to = utf8_write(to, utf8proc_tolower(code_point));
        starts_word = code_point == ' ';
        if (!is_case_ignorable(code_point))
            follows_cased = is_cased(code_point);
    }
    arena_trim(arena, start, room, (size_t)(to - start));
    return (Bytes){start, (size_t)(to - start)};
}

/* Flips the case of the 26 letters from `first` on, in eight ASCII bytes at once. */
static inline uint64_t flip_letters(uint64_t word, uint64_t first) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t in_range = (word + ones * (0x80 - first)) & ~(word + ones * (0x80 - first - 26));
    return word ^ (in_range & ones * 0x80) >> 2;
}

static inline Bytes map_ascii(Arena *arena, Bytes text, LetterCase letter_case) {
    uint64_t first = letter_case == CASE_UPPER ? 'a' : 'A', word;
    char *to = arena_chars(arena, text.size);
    size_t i = 0;
    /* The last word, or half of one, overlaps those before it. */
    if (text.size >= sizeof word) {
        for (size_t last = text.size - sizeof word; i < text.size; i += sizeof word) {
            size_t at = i < last ? i : last;
            word = flip_letters(bytes_load64(text.data + at), first);
            memcpy(to + at, &word, sizeof word);
        }
    } else if (text.size >= sizeof(uint32_t)) {
        for (size_t last = text.size - sizeof(uint32_t); i < sizeof word; i += sizeof(uint32_t)) {
            size_t at = i ? last : 0;
            uint32_t half = (uint32_t)flip_letters(bytes_load32(text.data + at), first);
            memcpy(to + at, &half, sizeof half);
        }
    }
    for (; i < text.size; i++)
        to[i] = (char)(text.data[i] ^ ((uint64_t)text.data[i] - first < 26) << 5);
    if (letter_case == CASE_TITLE)
        for (i = 0; i < text.size; i++)
            if ((i == 0 || to[i - 1] == ' ') && to[i] >= 'a' && to[i] <= 'z')
                to[i] ^= 'a' - 'A';
    return (Bytes){to, text.size};
}

Bytes letter_case_map(Arena *arena, Bytes text, LetterCase letter_case) {
    return utf8_is_ascii(text) ? map_ascii(arena, text, letter_case)
                               : map_unicode(arena, text, letter_case);
}

static void change_case(const Call *call, Vector *out) {
    LetterCase letter_case = (LetterCase)call_variant(call);
    const Bytes *texts = call->args[0]->bytes;
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!out->nulls[row])
            out->bytes[row] = letter_case_map(call->arena, texts[row], letter_case);
}

const Function letter_case_functions[] = {
    {"lower",
     "lower(text)",
     "The text in lower case.",
     1,
     1,
     {TYPE_STRING},
     TYPE_STRING,
     .kernel = change_case,
     .variant = CASE_LOWER},
    {"lcase",
     "lcase(text)",
     "The same as lower.",
     1,
     1,
     {TYPE_STRING},
     TYPE_STRING,
     .kernel = change_case,
     .variant = CASE_LOWER},
    {"upper",
     "upper(text)",
     "The text in upper case.",
     1,
     1,
     {TYPE_STRING},
     TYPE_STRING,
     .kernel = change_case,
     .variant = CASE_UPPER},
    {"ucase",
     "ucase(text)",
     "The same as upper.",
     1,
     1,
     {TYPE_STRING},
     TYPE_STRING,
     .kernel = change_case,
     .variant = CASE_UPPER},
    {"initcap",
     "initcap(text)",
     "A capital at the start and after each space, and the rest in lower case.",
     1,
     1,
     {TYPE_STRING},
     TYPE_STRING,
     .kernel = change_case,
     .variant = CASE_TITLE},
    {0},
};
