#include "processor/config/option_values.h"

#include "core/number_text.h"
#include "core/suggest.h"
#include "core/time_text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

bool option_is_invalid(const Option *option, const char *wanted, Error *err) {
    error_set(err, "INVALID_OPTION_VALUE", option->pos, "%s cannot be \"%.200s\"", option->key,
              option->value);
    return error_hint(err, "It must be %s.", wanted);
}

bool option_boolean(const Option *option, bool *value, Error *err) {
    static const char *const choices[] = {"true", "false", NULL};
    int choice = !*value;
    if (!option_choice(option, choices, &choice, err))
        return false;
    *value = choice == 0;
    return true;
}

bool option_integer(const Option *option, int64_t least, int64_t *value, Error *err) {
    if (!option || (integer_parse(bytes_of(option->value), value) && *value >= least))
        return true;
    return option_is_invalid(option, least ? "a whole number above 0" : "a whole number from 0",
                             err);
}

bool option_size(const Option *option, int64_t *value, Error *err) {
    static const char units[] = "kmgt";
    if (!option)
        return true;
    Bytes digits = {option->value, strspn(option->value, "0123456789")};
    const char *rest = digits.data + digits.size + strspn(digits.data + digits.size, " ");
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    int64_t scale = unit ? INT64_C(1) << (10 * (unit - units + 1)) : 1;
    rest += unit != NULL;
    if ((!*rest || strcasecmp(rest, "b") == 0) && integer_parse(digits, value) && *value > 0 &&
        !__builtin_mul_overflow(*value, scale, value))
        return true;
    return option_is_invalid(option, "a size such as 512m or 10g", err);
}

bool option_duration(const Option *option, int64_t *value_us, Error *err) {
    const int64_t day_us = INT64_C(86400000000), most_us = 366 * day_us;
    CalendarInterval interval;
    if (!option)
        return true;
    if (calendar_interval_parse(bytes_of(option->value), &interval) && interval.months == 0) {
        Int128 total_us = (Int128)interval.days * day_us + interval.micros;
        *value_us = (int64_t)total_us;
        if (total_us >= 0 && total_us <= most_us)
            return true;
    }
    return option_is_invalid(option, DURATION_FORMS, err);
}

int choice_index(const char *const *choices, const char *word) {
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    return -1;
}

Buffer choices_in_words(const char *const *choices) {
    Buffer words = {0};
    for (size_t i = 0; choices[i]; i++)
        buffer_printf(&words, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return words;
}

bool option_choice(const Option *option, const char *const *choices, int *value, Error *err) {
    if (!option)
        return true;
    int index = choice_index(choices, option->value);
    if (index >= 0) {
        *value = index;
        return true;
    }
    Buffer wanted = choices_in_words(choices);
    option_is_invalid(option, buffer_string(&wanted), err);
    buffer_free(&wanted);
    return false;
}

bool option_check(const Option *option, const OptionRule *rules, const char *owner, Error *err) {
    const OptionRule *rule = rules;
    while (rule->key && fnmatch(rule->key, option->key, FNM_CASEFOLD) != 0)
        rule++;
    if (rule->only && strcasecmp(rule->only, option->value) != 0) {
        error_set(err, "UNSUPPORTED_FEATURE", option->pos, "%s = \"%.200s\" is not supported in %s",
                  option->key, option->value, owner);
        return rule->refusal ? error_hint(err, "%s", rule->refusal)
                             : error_hint(err, "Remove it, or set it to \"%s\".", rule->only);
    }
    if (rule->key && (rule->only || !rule->refusal))
        return true;
    error_set(err, "UNSUPPORTED_FEATURE", option->pos, "%s is not supported in %s", option->key,
              owner);
    if (rule->key)
        return error_hint(err, "%s", rule->refusal);
    Suggestion suggestion = {.wanted = option->key};
    for (rule = rules; rule->key; rule++)
        if (!strchr(rule->key, '*') && !rule->refusal)
            suggestion_offer(&suggestion, rule->key);
    return suggestion.best ? error_hint(err, "Did you mean %s?", suggestion.best)
                           : error_hint(err, "Remove it.");
}
