/* processor/runtime/inspect/wording.h: names, times and sizes as reports show them. */
#pragma once

#include "processor/config/settings.h"

/* Without the pipeline's own catalog and schema. Borrows from `name`. */
const char *short_name(const Settings *settings, const char *name);
/* These live in the arena. */
const char *time_words(Arena *arena, const Settings *settings, int64_t time_us);
const char *size_words(Arena *arena, uint64_t bytes);
const char *count_words(Arena *arena, uint64_t count, const char *noun); /* 1 row, 2 rows */
/* The shortest name of a table or flow that a command takes, quoted if a shell needs that. */
const char *command_word(Arena *arena, const Settings *settings, const char *name);
