#include "processor/cli/arguments.h"

#include "core/suggest.h"
#include "processor/cli/command_table.h"
#include "processor/config/option_values.h"

#include <ctype.h>

/* A query may start with a comment, which starts with two dashes too. */
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && !isspace((unsigned char)word[strcspn(word, "= \t\n")]);
}

static const CommandOption *find_option(const Command *command, const char *name, Error *err) {
    static const CommandOption help = {.flag = FLAG_HELP};
    if (strcmp(name, flag_names[FLAG_HELP]) == 0)
        return &help;
    Suggestion suggestion = {.wanted = name};
    for (const CommandOption *option = command->options; option->help; option++) {
        if (strcmp(name, flag_names[option->flag]) == 0)
            return option;
        suggestion_offer(&suggestion, flag_names[option->flag]);
    }
    error_set(err, "INVALID_USAGE", NO_POS, "this command has no option %s", name);
    if (suggestion.best)
        error_hint(err, "Did you mean %s?", suggestion.best);
    else
        error_hint(err, "--help lists the options.");
    return NULL;
}

static bool add_override(Arena *arena, Arguments *arguments, const char *text, Error *err) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) /* the text may be a secret, so it is not shown */
        return error_set(err, "INVALID_USAGE", NO_POS, "--set needs key=value");
    const char *key = arena_string(arena, (Bytes){text, (size_t)(equals - text)});
    options_set(arena, &arguments->overrides, (Option){.key = key, .value = equals + 1});
    return true;
}

/* Moves *words past a value that is a word of its own. */
static bool take_flag(Arena *arena, char *const **words, const Command *command,
                      Arguments *arguments, Error *err) {
    const char *word = strcmp(**words, "-h") == 0 ? "--help" : **words;
    size_t name_size = strcspn(word, "=");
    const char *name = arena_string(arena, (Bytes){word, name_size});
    const char *value = word[name_size] ? word + name_size + 1 : NULL;
    const CommandOption *option = find_option(command, name, err);
    if (!option)
        return false;
    Flag flag = option->flag;
    bool needs_value = option->value && !option->value_is_optional;
    if (!option->value && value)
        return error_set(err, "INVALID_USAGE", NO_POS, "%s takes no value", name);
    if (needs_value && !value && (*words)[1])
        value = *++*words;
    if (value ? !value[0] : needs_value)
        return error_set(err, "INVALID_USAGE", NO_POS, "%s needs a value", name);
    if (flag == FLAG_SET && value)
        return add_override(arena, arguments, value, err);
    if (arguments->flags[flag])
        return error_set(err, "INVALID_USAGE", NO_POS, "%s is given twice", name);
    arguments->flags[flag] = value ? value : "";
    return true;
}

static bool refuse_operand(const Command *command, const char *word, Error *err) {
    if (!command->operand)
        return error_set(err, "INVALID_USAGE", NO_POS, "%s takes no argument", command->name);
    error_set(err, "INVALID_USAGE", NO_POS, "unexpected argument \"%s\"", word);
    if (strstr(command->operand, "QUERY"))
        return error_hint(err, "Put the query in quotes, and name the folder with --pipeline DIR.");
    if (strstr(command->operand, "DIR"))
        return error_hint(err,
                          "Name one folder. A list goes after \"=\", as in --full-refresh=a,b.");
    return error_hint(err, "\"weir %s --help\" shows the usage.", command->name);
}

bool arguments_parse(Arena *arena, char *const *words, const Command *command, Arguments *arguments,
                     Error *err) {
    *arguments = (Arguments){0};
    for (bool takes_flags = true; *words; words++) {
        if (takes_flags && strcmp(*words, "--") == 0) {
            takes_flags = false;
        } else if (takes_flags && is_flag(*words)) {
            if (!take_flag(arena, &words, command, arguments, err))
                return false;
        } else if (arguments->operand || !command->operand) {
            return refuse_operand(command, *words, err);
        } else {
            arguments->operand = *words;
        }
    }
    bool needs_operand = command->operand && command->operand[0] != '[';
    if (!needs_operand || arguments->flags[FLAG_HELP] ||
        (arguments->operand && arguments->operand[0]))
        return true;
    error_set(err, "INVALID_USAGE", NO_POS, "%s needs an argument", command->name);
    return error_hint(err, "Write \"weir %s %s\".", command->name, command->operand);
}

bool arguments_choice(const Arguments *arguments, Flag flag, const char *const *choices, int *index,
                      Error *err) {
    const char *value = arguments->flags[flag];
    if (!value)
        return true;
    int found = choice_index(choices, value);
    if (found >= 0) {
        *index = found;
        return true;
    }
    error_set(err, strcmp(value, "parquet") == 0 ? "UNSUPPORTED_FEATURE" : "INVALID_USAGE", NO_POS,
              "%s %s is not supported", flag_names[flag], value);
    Buffer list = choices_in_words(choices);
    error_hint(err, "Use %s.", buffer_string(&list));
    buffer_free(&list);
    return false;
}
