#include "processor/runtime/inspect/wording.h"

#include "core/time_text.h"

#include <ctype.h>
#include <strings.h>

static const char *after_part(const char *name, const char *part) {
    size_t size = strlen(part);
    return strncasecmp(name, part, size) == 0 && name[size] == '.' ? name + size + 1 : NULL;
}

const char *short_name(const Settings *settings, const char *name) {
    const char *in_catalog = after_part(name, settings->catalog);
    const char *in_schema = in_catalog ? after_part(in_catalog, settings->schema) : NULL;
    return in_schema ? in_schema : in_catalog ? in_catalog : name;
}

const char *time_words(Arena *arena, const Settings *settings, int64_t time_us) {
    char text[TIME_TEXT_MAX];
    return arena_string(
        arena, (Bytes){text, (size_t)(timestamp_write(text, time_us, settings->zone) - text)});
}

const char *size_words(Arena *arena, uint64_t bytes) {
    static const char *const units[] = {"KB", "MB", "GB", "TB"};
    if (bytes < 1024)
        return count_words(arena, bytes, "byte");
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return arena_printf(arena, "%.1f %s", size, units[unit]);
}

const char *count_words(Arena *arena, uint64_t count, const char *noun) {
    return arena_printf(arena, "%lu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *command_word(Arena *arena, const Settings *settings, const char *name) {
    name = short_name(settings, name);
    bool is_plain = true;
    Buffer quoted = {0};
    for (const char *at = name; *at; at++) {
        is_plain &= isalnum((unsigned char)*at) || strchr("._-", *at) || (unsigned char)*at >= 0x80;
        buffer_append(&quoted, *at == '\'' ? bytes_of("'\\''") : (Bytes){at, 1});
    }
    const char *word = is_plain ? name : arena_printf(arena, "'%s'", buffer_string(&quoted));
    buffer_free(&quoted);
    return word;
}
