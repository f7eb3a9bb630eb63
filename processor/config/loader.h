/* processor/config/loader.h: what the steps of settings_load share. They fill one list of entries,
 * in which a topic's keys are spelt topics.NAME.KEY, and then read typed values from it. */
#pragma once

#include "processor/config/settings.h"

typedef enum { ENTRY_RAW, ENTRY_EXPANDING, ENTRY_EXPANDED, ENTRY_BROKEN } EntryState;

typedef struct {
    Option option;
    EntryState state;
    bool is_incomplete; /* offline, a ${env:} or ${file:} was missing, so it cannot be checked */
} Entry;

typedef struct {
    Arena *arena;
    const SettingsRequest *request;
    Diagnostics *diagnostics;
    Settings *settings;
    const char *base_folder; /* the pipeline's, or the working folder when there is none */
    Entry *entries;
    size_t entry_count;
    const char **references; /* each key that a ${key} in the SQL or in a value names */
    size_t reference_count;
} Loader;

/* Keys compare letter case aside. A later value keeps the key's first spelling. */
void loader_set(Loader *loader, Option option);
Entry *loader_find(const Loader *loader, const char *key);
/* Makes a path absolute, starting from base_folder. */
const char *loader_path(const Loader *loader, const char *path);

/* Reports INVALID_SETTING. `hint` may be NULL. */
PRINTF_LIKE(4)
void loader_error(Loader *loader, SourcePos pos, const char *hint, const char *format, ...);
PRINTF_LIKE(4)
void loader_warning(Loader *loader, SourcePos pos, const char *hint, const char *format, ...);
/* Reports a value that is not `expected`, which reads like "a number". */
void loader_bad_value(Loader *loader, const Option *option, const char *expected);

/* Reports a value that is in quotes, which property files would keep. */
bool loader_refuse_quotes(Loader *loader, const Option *option);
/* A setting's option. NULL when its default applies: it is absent, empty, unknown while offline,
 * or reported as wrong. The readers below accept that NULL, and give `fallback`. */
const Option *loader_setting(Loader *loader, const char *key);
/* The index of the value among `words`, which end in NULL. */
int loader_choice(Loader *loader, const Option *option, const char *const *words, int fallback);
bool loader_boolean(Loader *loader, const Option *option, bool fallback);
int32_t loader_integer(Loader *loader, const Option *option, int32_t least, int32_t most,
                       int32_t fallback);
int64_t loader_duration(Loader *loader, const Option *option, int64_t least_us,
                        int64_t fallback_us);
ErrorPolicy loader_error_policy(Loader *loader, const Option *option);
