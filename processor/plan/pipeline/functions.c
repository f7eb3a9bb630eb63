#include "processor/plan/pipeline/functions.h"

#include "processor/plan/bind/calls/function_kinds.h"
#include "processor/plan/builtins/builtins.h"
#include "processor/plan/pipeline/flow_binding.h"
#include "processor/plan/pipeline/names.h"

void declare_function(Analysis *analysis, const AstStatement *statement) {
    Error err;
    if (!routines_add(&analysis->routines, statement, false, &err))
        analysis_report(analysis, NULL, &err);
}

static void warn_if_hidden(Analysis *analysis, const Routine *routine) {
    const char *name = routine_short_name(routine);
    if (!builtin_exists(name))
        return;
    Error warning;
    error_set(&warning, "ROUTINE_HIDDEN_BY_BUILTIN", routine->statement->name.pos,
              "a call of \"%s\" means the built-in function, and not this one", name);
    error_hint(&warning, "Rename it, or call it as %s%s.",
               routine->function->is_temporary ? "session." : "", routine->name);
    diagnostics_warning(analysis->diagnostics, &warning);
}

static void warn_of_hidden_parameters(Analysis *analysis, const Routine *routine) {
    AstColumns parameters = routine->function->parameters;
    for (const AstColumn *parameter = parameters.items;
         parameter && parameter < parameters.items + parameters.count; parameter++) {
        if (!function_without_parentheses(parameter->name))
            continue;
        Error warning;
        error_set(&warning, "ROUTINE_HIDDEN_BY_BUILTIN", parameter->pos,
                  "in the body, \"%s\" alone means the built-in function, and not this parameter",
                  parameter->name);
        error_hint(&warning, "Rename it, or write %s.%s.", routine_short_name(routine),
                   parameter->name);
        diagnostics_warning(analysis->diagnostics, &warning);
    }
}

static bool reads_sound_datasets(Analysis *analysis, const Routine *routine) {
    bool is_sound = true;
    for (size_t i = 0; i < routine->references.count; i++) {
        RelationName name = relation_name_of(&routine->references.items[i]->name);
        if (name_of_topic(analysis->arena, &name))
            continue;
        Error err;
        const Dataset *input = find_dataset(analysis, routine->statement, &name, &err);
        if (!input)
            report_unknown_dataset(analysis, NULL, &err);
        is_sound &= input && !input->is_broken;
    }
    return is_sound;
}

static bool check_function(Analysis *analysis, Routine *routine) {
    if (routine->is_checked)
        return !routine->is_broken;
    routine->is_checked = true;
    if (routine->fault)
        analysis_report(analysis, NULL, routine->fault);
    if (routine->is_broken)
        return false;
    warn_if_hidden(analysis, routine);
    warn_of_hidden_parameters(analysis, routine);
    bool is_sound = reads_sound_datasets(analysis, routine);
    for (size_t i = 0; i < routine->callee_count; i++)
        is_sound &= check_function(analysis, routine->callees[i]);
    routine->is_broken = !is_sound || !bind_function_definition(analysis, routine);
    return !routine->is_broken;
}

void check_called_functions(Analysis *analysis, Dataset *dataset) {
    for (size_t i = 0; i < dataset->routine_count; i++)
        dataset->is_broken |= !check_function(analysis, dataset->routines[i]);
}

void check_other_functions(Analysis *analysis) {
    for (size_t i = 0; i < analysis->routines.count; i++)
        check_function(analysis, analysis->routines.items[i]);
}
