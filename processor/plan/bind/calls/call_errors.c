#include "processor/plan/bind/calls/call_errors.h"

#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/builtins/builtins.h"
#include "processor/plan/routines.h"

static const Routines *routines_of(const Binder *binder) {
    Catalog *catalog = binder->catalog;
    return catalog && catalog->routines ? catalog->routines(catalog) : NULL;
}

static bool gives_rows(const Builtin *builtin) {
    return generator_exists(builtin->name) ||
           strcmp(builtin->forms[0].family, "Table functions") == 0;
}

bool refuse_kind_of_function(Binder *binder, const AstExpr *call, bool wants_rows) {
    error_set(binder->err, wants_rows ? "NOT_A_TABLE_FUNCTION" : "NOT_A_SCALAR_FUNCTION", call->pos,
              "\"%s\" gives %s", call->name,
              wants_rows ? "one value, not rows" : "rows, not one value");
    return error_hint(binder->err, wants_rows
                                       ? "Call it in the select list."
                                       : "Call it in FROM, after LATERAL if it reads a row.");
}

bool refuse_unknown_function(Binder *binder, const AstExpr *call) {
    const Builtin *builtin = builtins_find(builtins_list(binder->arena), call->name);
    if (builtin && gives_rows(builtin))
        return refuse_kind_of_function(binder, call, false);
    if (!builtin)
        return routines_refuse_name(binder->arena, routines_of(binder), call->name, call->pos,
                                    binder->err);
    error_set(binder->err, "UNRESOLVED_ROUTINE", call->pos, "\"%s\" is not called in this way",
              call->name);
    return add_usage_to_hint(binder, builtin_usage(binder->arena, builtin));
}

bool refuse_unknown_table_function(Binder *binder, const AstExpr *call) {
    Builtins builtins = builtins_list(binder->arena);
    const Builtin *builtin = builtins_find(builtins, call->name);
    if (builtin && !gives_rows(builtin))
        return refuse_kind_of_function(binder, call, true);
    Suggestion suggestion = {.wanted = call->name};
    const Routines *routines = routines_of(binder);
    for (size_t i = 0; routines && i < routines->count; i++)
        if (routines->items[i]->function->query)
            suggestion_offer(&suggestion, routine_short_name(routines->items[i]));
    for (size_t i = 0; i < builtins.count; i++)
        if (gives_rows(&builtins.items[i]))
            suggestion_offer(&suggestion, builtins.items[i].name);
    error_set(binder->err, "UNRESOLVABLE_TABLE_VALUED_FUNCTION", call->pos,
              "there is no table function named \"%s\" here", call->name);
    if (suggestion.best && suggestion.distance)
        return error_hint(binder->err, "Did you mean \"%s\"?", suggestion.best);
    if (suggestion.best && !builtin)
        return error_hint(binder->err, "Write FROM t, LATERAL schema.%s(...).", suggestion.best);
    return error_hint(binder->err, "Rows come from read_files, read_kafka, a generator such as "
                                   "explode, or a function that RETURNS TABLE.");
}

bool refuse_argument_count(Binder *binder, const AstExpr *call, size_t count) {
    return error_set(binder->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", call->pos,
                     "\"%s\" does not take %zu argument%s", call->name, count,
                     count == 1 ? "" : "s");
}

bool add_usage_to_hint(Binder *binder, const char *usage) {
    char *advice = arena_string(binder->arena, bytes_of(binder->err->hint));
    char *earlier = strstr(advice, "Usage: ");
    if (earlier)
        *earlier = '\0';
    return error_hint(binder->err, "%s%sUsage: %s", advice, !earlier && advice[0] ? " " : "",
                      usage);
}

static bool is_same_place(SourcePos a, SourcePos b) {
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

static bool is_of_class(const Error *err, const char *prefix) {
    return strncmp(err->error_class, prefix, strlen(prefix)) == 0;
}

/* An error that names the function is its own, wherever in the arguments it points. */
static bool is_about_arguments(Arena *arena, const Error *err, const AstExpr *call) {
    return (is_of_class(err, "DATATYPE_MISMATCH") || is_of_class(err, "WRONG_NUM_ARGS")) &&
           (is_same_place(err->pos, call->pos) ||
            strstr(err->message, arena_printf(arena, "\"%s\"", call->name)));
}

bool explain_failed_call(Binder *binder, const AstExpr *call) {
    Arena *arena = binder->arena;
    Error *err = binder->err;
    if (error_is(err, "UNRESOLVED_ROUTINE") && is_same_place(err->pos, call->pos) && !err->hint[0])
        return refuse_unknown_function(binder, call);
    if (call->spelling || !is_about_arguments(arena, err, call))
        return false;
    const Builtin *builtin = builtins_find(builtins_list(arena), call->name);
    return builtin && add_usage_to_hint(binder, builtin_usage(arena, builtin));
}
