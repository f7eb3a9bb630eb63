#include "processor/config/loader.h"

#include "core/number_text.h"
#include "processor/config/option_values.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

/* A longer value is left out of messages: a secret in it could be cut, and so escape redaction. */
enum { VALUE_MAX_SHOWN = 200 };

Entry *loader_find(const Loader *loader, const char *key) {
    for (size_t i = 0; i < loader->entry_count; i++)
        if (strcasecmp(loader->entries[i].option.key, key) == 0)
            return &loader->entries[i];
    return NULL;
}

void loader_set(Loader *loader, Option option) {
    Entry *entry = loader_find(loader, option.key);
    if (entry) {
        option.key = entry->option.key;
        entry->option = option;
    } else {
        ARENA_PUSH(loader->arena, loader->entries, loader->entry_count, (Entry){.option = option});
    }
}

const char *loader_path(const Loader *loader, const char *path) {
    return path[0] == '/' ? path : arena_printf(loader->arena, "%s/%s", loader->base_folder, path);
}

__attribute__((format(printf, 3, 0))) static Error describe(SourcePos pos, const char *hint,
                                                            const char *format, va_list arguments) {
    Error err = {.error_class = "INVALID_SETTING", .pos = pos};
    (void)vsnprintf(err.message, sizeof err.message, format, arguments);
    if (hint)
        error_hint(&err, "%s", hint);
    return err;
}

void loader_error(Loader *loader, SourcePos pos, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Error err = describe(pos, hint, format, arguments);
    va_end(arguments);
    diagnostics_error(loader->diagnostics, &err);
}

void loader_warning(Loader *loader, SourcePos pos, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Error err = describe(pos, hint, format, arguments);
    va_end(arguments);
    diagnostics_warning(loader->diagnostics, &err);
}

void loader_bad_value(Loader *loader, const Option *option, const char *expected) {
    const char *hint = strstr(option->value, " #") ? "A comment needs a line of its own." : NULL;
    if (strlen(option->value) > VALUE_MAX_SHOWN)
        loader_error(loader, option->pos, hint, "\"%s\" must be %s", option->key, expected);
    else
        loader_error(loader, option->pos, hint, "\"%s\" must be %s, not \"%s\"", option->key,
                     expected, option->value);
}

bool loader_refuse_quotes(Loader *loader, const Option *option) {
    const char *value = option->value;
    size_t size = strlen(value);
    if (size < 2 || (value[0] != '"' && value[0] != '\'') || value[size - 1] != value[0])
        return false;
    loader_error(loader, option->pos, "Remove the quotes: they would be part of the value.",
                 "the value of \"%s\" is in quotes", option->key);
    return true;
}

const Option *loader_setting(Loader *loader, const char *key) {
    const Entry *entry = loader_find(loader, key);
    if (!entry || entry->state != ENTRY_EXPANDED || entry->is_incomplete ||
        !entry->option.value[0] || loader_refuse_quotes(loader, &entry->option))
        return NULL;
    return &entry->option;
}

int loader_choice(Loader *loader, const Option *option, const char *const *words, int fallback) {
    if (!option)
        return fallback;
    int index = choice_index(words, option->value);
    if (index >= 0)
        return index;
    Buffer expected = choices_in_words(words);
    loader_bad_value(loader, option, buffer_string(&expected));
    buffer_free(&expected);
    return fallback;
}

bool loader_boolean(Loader *loader, const Option *option, bool fallback) {
    static const char *const words[] = {"false", "true", NULL};
    return loader_choice(loader, option, words, fallback);
}

int32_t loader_integer(Loader *loader, const Option *option, int32_t least, int32_t most,
                       int32_t fallback) {
    int64_t value;
    if (!option)
        return fallback;
    if (integer_parse(bytes_of(option->value), &value) && value >= least && value <= most)
        return (int32_t)value;
    loader_bad_value(loader, option,
                     arena_printf(loader->arena, "a whole number from %d to %d", least, most));
    return fallback;
}

int64_t loader_duration(Loader *loader, const Option *option, int64_t least_us,
                        int64_t fallback_us) {
    int64_t time_us = fallback_us;
    Error err;
    if (!option_duration(option, &time_us, &err) || time_us < least_us)
        loader_bad_value(loader, option, DURATION_FORMS);
    return time_us;
}

ErrorPolicy loader_error_policy(Loader *loader, const Option *option) {
    static const char *const words[] = {"fail", "dead-letter", NULL};
    return (ErrorPolicy)loader_choice(loader, option, words, ON_ERROR_FAIL);
}
