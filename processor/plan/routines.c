#include "processor/plan/routines.h"

#include "core/suggest.h"
#include "processor/plan/builtins/builtins.h"
#include "processor/plan/pipeline/names.h"

static Routine *find_exactly(const Routines *routines, const char *name) {
    for (size_t i = 0; name && i < routines->count; i++)
        if (strcmp(routines->items[i]->name, name) == 0)
            return routines->items[i];
    return NULL;
}

/* The name of the temporary function that it may stand for, or NULL. */
static const char *temporary_name(const char *name) {
    static const char *const prefixes[] = {"", "session.", "system.session."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t size = strlen(prefixes[i]);
        if (strncmp(name, prefixes[i], size) == 0 && !strchr(name + size, '.'))
            return name + size;
    }
    return NULL;
}

Routine *routines_find(const Routines *routines, const AstStatement *caller, const char *name) {
    if (!routines->count || builtin_exists(name))
        return NULL;
    Routine *temporary = find_exactly(routines, temporary_name(name));
    if (temporary)
        return temporary;
    Arena *arena = routines->arena;
    AstNames parts = {0};
    for (char *rest = arena_string(arena, bytes_of(name)); rest;)
        ARENA_PUSH(arena, parts.items, parts.count, strsep(&rest, "."));
    RelationName wanted = relation_name_of(&parts);
    Error ignored;
    return find_exactly(routines,
                        name_qualified(arena, routines->settings, caller, &wanted, &ignored));
}

const char *routine_short_name(const Routine *routine) {
    const char *dot = strrchr(routine->name, '.');
    return dot ? dot + 1 : routine->name;
}

const char *routine_usage(Arena *arena, const Routine *routine) {
    AstColumns parameters = routine->function->parameters;
    Buffer text = {0};
    buffer_printf(&text, "%s(", routine_short_name(routine));
    for (size_t i = 0; i < parameters.count; i++) {
        const AstColumn *parameter = &parameters.items[i];
        const char *before = i ? ", " : "";
        if (parameter->default_value)
            before = i ? " [, " : "[";
        buffer_printf(&text, "%s%s %s%s", before, parameter->name, type_sql(arena, parameter->type),
                      parameter->default_value ? "]" : "");
    }
    const char *usage = arena_printf(arena, "%s)", buffer_string(&text));
    buffer_free(&text);
    return usage;
}

bool routine_report_fault(const Routine *routine, SourcePos pos, Error *err) {
    if (routine->fault) {
        *err = *routine->fault;
        return false;
    }
    error_set(err, "PARSE_SYNTAX_ERROR", pos,
              "the definition of \"%s\", or of a function that it calls, has an error",
              routine_short_name(routine));
    return error_hint(err, "weir validate shows it.");
}

const Type *routine_declared_type(Arena *arena, const Routine *routine) {
    AstColumns columns = routine->function->columns;
    Field *fields = ARENA_ARRAY(arena, Field, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        fields[i] = (Field){columns.items[i].name, columns.items[i].type};
    return columns.count ? type_struct(arena, fields, columns.count) : routine->function->result;
}

bool routines_refuse_name(Arena *arena, const Routines *routines, const char *name, SourcePos pos,
                          Error *err) {
    const char *dot = strrchr(name, '.');
    Suggestion suggestion = {.wanted = dot ? dot + 1 : name};
    const Routine *nearest = NULL;
    for (size_t i = 0; routines && i < routines->count; i++) {
        suggestion_offer(&suggestion, routine_short_name(routines->items[i]));
        if (suggestion.best == routine_short_name(routines->items[i]))
            nearest = routines->items[i];
    }
    /* Its name may be right, and only its schema not. */
    if (nearest && (dot || !suggestion.distance))
        suggestion.best = nearest->name;
    builtins_refuse_name(arena, name, &suggestion, pos, err);
    return dot && !nearest &&
           error_hint(
               err,
               "If it is a function of the catalog, copy its CREATE FUNCTION into the pipeline.");
}

static const char *defined_name(const Routines *routines, const AstStatement *statement,
                                Error *err) {
    Arena *arena = routines->arena;
    RelationName name = relation_name_of(&statement->name);
    if (!statement->function->is_temporary)
        return name_qualified(arena, routines->settings, statement, &name, err);
    const char *written = names_joined(arena, &statement->name);
    const char *bare = temporary_name(name_folded(arena, written));
    if (!bare) {
        error_set(err, "INVALID_TEMP_OBJ_QUALIFIER", name.pos,
                  "a temporary function is in no schema");
        error_hint(err, "Give it a name of one part.");
    }
    return bare;
}

static bool redefine(Routine *earlier, Routine later, bool in_order, Error *err) {
    const AstFunction *old = earlier->function, *new = later.function;
    bool replaces = in_order ? new->replaces : old->gives_way && !new->gives_way;
    if (replaces || later.is_broken)
        *earlier = later;
    if (replaces || later.is_broken || (new->gives_way && (in_order || !old->gives_way)))
        return true;
    if (!in_order && (earlier->is_broken || (bytes_equal(old->text, new->text) &&
                                             (old->replaces || new->replaces || new->gives_way))))
        return true;
    SourcePos other = earlier->statement->name.pos;
    error_set(err, "ROUTINE_ALREADY_EXISTS", later.statement->name.pos,
              "there is already a function named \"%s\", at %s:%u", routine_short_name(earlier),
              other.file ? other.file : "", other.line);
    return error_hint(err, in_order
                               ? "Write CREATE OR REPLACE."
                               : "Remove or rename one: a pipeline's statements have no order, "
                                 "so neither can replace the other.");
}

bool routines_add(Routines *routines, const AstStatement *statement, bool in_order, Error *err) {
    Routine added = {defined_name(routines, statement, err), statement, statement->function,
                     .is_broken = statement->is_broken};
    if (!added.name)
        return false;
    Routine *earlier = find_exactly(routines, added.name);
    if (earlier)
        return redefine(earlier, added, in_order, err);
    if (routines->count == ROUTINES_MAX)
        return error_set(err, "LIMIT_EXCEEDED", statement->name.pos,
                         "there are more than %d functions", ROUTINES_MAX);
    Routine *routine = ARENA_NEW(routines->arena, Routine);
    *routine = added;
    ARENA_PUSH(routines->arena, routines->items, routines->count, routine);
    return true;
}

static Error *break_routine(Arena *arena, Routine *routine) {
    Error *fault = ARENA_NEW(arena, Error);
    routine->is_broken = true;
    routine->fault = fault;
    return fault;
}

static void refuse_cycle(Arena *arena, Routine *routine, const Routine *callee, SourcePos pos) {
    Error *fault = break_routine(arena, routine);
    error_set(fault, "CYCLIC_FUNCTION_REFERENCE", pos, "function \"%s\" calls itself%s",
              routine_short_name(callee),
              routine == callee
                  ? ""
                  : arena_printf(arena, ", through \"%s\"", routine_short_name(routine)));
    error_hint(fault, "A function is written out where it is called, so it cannot recurse. Try "
                      "aggregate over a sequence.");
}

static void gather_references(Arena *arena, Routine *routine) {
    const AstFunction *function = routine->function;
    routine->references = ast_references(arena, function->query);
    ast_add_references(arena, function->value, &routine->references);
    routine->depth = function->query ? function->query->depth : function->value->depth;
    for (size_t i = 0; i < function->parameters.count; i++) {
        const AstExpr *fallback = function->parameters.items[i].default_value;
        ast_add_references(arena, fallback, &routine->references);
        if (fallback && fallback->depth > routine->depth)
            routine->depth = fallback->depth;
    }
    routine->part_count = function->node_count;
    routine->has_subquery = function->query || function->value->has_subquery;
    routine->reads_tables = routine->references.count > 0;
}

static void link_routine(Routines *routines, Routine *routine) {
    if (routine->is_linked || routine->is_broken)
        return;
    Arena *arena = routines->arena;
    routine->is_linking = true;
    gather_references(arena, routine);
    routine->own_depth = routine->depth;
    AstExprs calls = routine->references.calls;
    for (size_t i = 0; i < calls.count && !routine->is_broken; i++) {
        Routine *callee = routines_find(routines, routine->statement, calls.items[i]->name);
        if (!callee)
            continue;
        if (callee->is_linking) {
            refuse_cycle(arena, routine, callee, calls.items[i]->pos);
            break;
        }
        link_routine(routines, callee);
        ARENA_PUSH(arena, routine->callees, routine->callee_count, callee);
        routine->is_broken = callee->is_broken;
        routine->fault = callee->fault;
        routine->has_subquery |= callee->has_subquery;
        routine->reads_tables |= callee->reads_tables;
        routine->part_count += callee->part_count;
        if (routine->own_depth + callee->depth > routine->depth)
            routine->depth = routine->own_depth + callee->depth;
    }
    if (!routine->is_broken &&
        (routine->part_count > ROUTINE_MAX_PARTS || routine->depth > ROUTINE_MAX_DEPTH)) {
        Error *fault = break_routine(arena, routine);
        error_set(fault, "QUERY_TOO_COMPLEX", routine->statement->name.pos,
                  "with the functions that it calls written out, \"%s\" has more than %d parts or "
                  "%d levels",
                  routine_short_name(routine), ROUTINE_MAX_PARTS, ROUTINE_MAX_DEPTH);
        error_hint(fault, "Call a function once, and pass its result on as an argument.");
    }
    routine->is_linking = false;
    routine->is_linked = true;
}

void routines_link(Routines *routines) {
    for (size_t i = 0; i < routines->count; i++)
        link_routine(routines, routines->items[i]);
}
