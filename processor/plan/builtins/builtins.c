#include "processor/plan/builtins/builtins.h"

#include "processor/functions/aggregates/aggregate.h"
#include "processor/functions/function.h"
#include "processor/plan/bind/calls/function_kinds.h"
#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/over/window_call.h"
#include "processor/plan/builtins/special_forms.h"

#include <stdlib.h>

static const struct {
    const char *family;
    FunctionDescription (*description_at)(size_t index);
} other_tables[] = {
    {"Aggregates", aggregate_description_at},
    {"Window functions", window_description_at},
    {"Generators", generator_description_at},
    {"Table functions", source_function_description_at},
};

bool builtin_exists(const char *name) {
    if (function_find(name).count)
        return true;
    for (size_t i = 0; i < COUNT_OF(other_tables); i++)
        for (size_t j = 0; other_tables[i].description_at(j).name; j++)
            if (strcmp(other_tables[i].description_at(j).name, name) == 0)
                return true;
    for (const SpecialForm *form = special_forms; form->family; form++)
        if (strcmp(form->description.name, name) == 0)
            return true;
    return false;
}

static Builtin *entry_for(Arena *arena, Builtins *builtins, const char *name) {
    for (size_t i = builtins->count; i > 0; i--)
        if (strcmp(builtins->items[i - 1].name, name) == 0)
            return &builtins->items[i - 1];
    ARENA_PUSH(arena, builtins->items, builtins->count, (Builtin){.name = name});
    return &builtins->items[builtins->count - 1];
}

static void add_form(Arena *arena, Builtins *builtins, const char *family,
                     FunctionDescription row) {
    if (!row.about)
        return;
    Builtin *builtin = entry_for(arena, builtins, row.name);
    BuiltinForm form = {row.usage, row.about, family};
    for (size_t i = 0; i < builtin->form_count; i++)
        if (strcmp(builtin->forms[i].usage, form.usage) == 0 &&
            strcmp(builtin->forms[i].about, form.about) == 0)
            return;
    ARENA_PUSH(arena, builtin->forms, builtin->form_count, form);
    for (size_t i = 0; i < builtins->family_count; i++)
        if (strcmp(builtins->families[i], family) == 0)
            return;
    ARENA_PUSH(arena, builtins->families, builtins->family_count, family);
}

static void add_scalars(Arena *arena, Builtins *builtins, const FunctionFamily *family) {
    for (const Function *const *table = family->tables; *table; table++)
        for (const Function *row = *table; row->name; row++)
            add_form(arena, builtins, family->title,
                     (FunctionDescription){row->name, row->usage, row->about});
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Builtin *)a)->name, ((const Builtin *)b)->name);
}

Builtins builtins_list(Arena *arena) {
    Builtins builtins = {0};
    for (size_t i = 0; function_family_at(i); i++)
        add_scalars(arena, &builtins, function_family_at(i));
    for (size_t i = 0; i < COUNT_OF(other_tables); i++)
        for (size_t j = 0; other_tables[i].description_at(j).name; j++)
            add_form(arena, &builtins, other_tables[i].family, other_tables[i].description_at(j));
    for (const SpecialForm *form = special_forms; form->family; form++)
        add_form(arena, &builtins, form->family, form->description);
    ASSERT(builtins.items);
    qsort(builtins.items, builtins.count, sizeof *builtins.items, compare_names);
    return builtins;
}

const Builtin *builtins_find(Builtins builtins, const char *name) {
    return bsearch(&(Builtin){.name = name}, builtins.items, builtins.count, sizeof *builtins.items,
                   compare_names);
}

bool builtin_is_called_by_name(const Builtin *builtin) {
    size_t size = strlen(builtin->name);
    for (size_t i = 0; i < builtin->form_count; i++) {
        const char *usage = builtin->forms[i].usage;
        for (const char *at = usage; (at = strstr(at, builtin->name)); at++)
            if (at[size] == '(')
                return true;
    }
    return false;
}

const char *builtin_usage(Arena *arena, const Builtin *builtin) {
    const char *all = builtin->forms[0].usage;
    for (size_t i = 1; i < builtin->form_count; i++)
        if (!strstr(all, builtin->forms[i].usage))
            all = arena_printf(arena, "%s or %s", all, builtin->forms[i].usage);
    return all;
}

bool builtins_refuse_name(Arena *arena, const char *name, Suggestion *suggestion, SourcePos pos,
                          Error *err) {
    const char *kind = function_unsupported_kind(name);
    if (kind)
        return error_set(err, "UNSUPPORTED_FEATURE", pos, "%s \"%s\" is not supported", kind, name);
    Builtins builtins = builtins_list(arena);
    for (size_t i = 0; i < builtins.count; i++)
        if (builtin_is_called_by_name(&builtins.items[i]))
            suggestion_offer(suggestion, builtins.items[i].name);
    error_set(err, "UNRESOLVED_ROUTINE", pos, "there is no function named \"%s\"", name);
    if (suggestion->best)
        return error_hint(err, "Did you mean \"%s\"?", suggestion->best);
    return error_hint(err, "SHOW FUNCTIONS lists them.");
}
