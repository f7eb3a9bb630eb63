/* processor/config/option_values.h: reads typed values out of options and properties.
 * An `option` may be NULL, which leaves *value as it is. */
#pragma once

#include "core/buffer.h"
#include "core/options.h"

#define DURATION_FORMS "a time such as 10 seconds or 1 hour, up to 366 days"

/* The place of `word` in `choices`, which ends in NULL, letter case aside; or -1. */
int choice_index(const char *const *choices, const char *word);
/* "a, b or c". The caller frees it. */
Buffer choices_in_words(const char *const *choices);

/* Always returns false. `wanted` completes "must be". */
bool option_is_invalid(const Option *option, const char *wanted, Error *err);
MUST_CHECK bool option_boolean(const Option *option, bool *value, Error *err);
MUST_CHECK bool option_integer(const Option *option, int64_t least, int64_t *value, Error *err);
/* A positive number of bytes, such as 4096, 64m or 10 GB. */
MUST_CHECK bool option_size(const Option *option, int64_t *value, Error *err);
/* A time such as "10 seconds", from 0 to 366 days. */
MUST_CHECK bool option_duration(const Option *option, int64_t *value_us, Error *err);
/* The index of the value in `choices`, which ends in NULL. Letter case aside. */
MUST_CHECK bool option_choice(const Option *option, const char *const *choices, int *value,
                              Error *err);

typedef struct {
    const char *key;     /* a glob, letter case aside; NULL ends a list */
    const char *only;    /* optional: the one value that is supported */
    const char *refusal; /* optional: the hint for an option, or a value, that is not supported */
} OptionRule;

/* Refuses an option that no rule allows. `owner` is what takes the option: "read_files". */
MUST_CHECK bool option_check(const Option *option, const OptionRule *rules, const char *owner,
                             Error *err);
