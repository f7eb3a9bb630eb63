#include "processor/plan/bind/scope.h"

#include "core/suggest.h"
#include "processor/plan/bind/grouping/grouped.h"
#include "processor/plan/bind/subquery.h"

enum { NAMES_IN_HINT = 12 };

void input_add_columns(Arena *arena, Input *input, Qualifier qualifier, const Type *schema,
                       size_t first, size_t visible_end) {
    for (size_t i = first; i < schema->field_count; i++)
        ARENA_PUSH(arena, input->columns, input->column_count,
                   (InputColumn){qualifier, schema->fields[i].name, type_child(schema, i), i,
                                 .hidden = i >= visible_end});
}

Qualifier qualifier_of_alias(Arena *arena, const char *alias) {
    const char **parts = ARENA_ARRAY(arena, const char *, 1);
    parts[0] = alias;
    return (Qualifier){parts, alias != NULL};
}

bool qualifier_matches(Qualifier qualifier, const char *const *parts, size_t count) {
    if (count > qualifier.count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!names_equal(parts[i], qualifier.parts[qualifier.count - count + i]))
            return false;
    return true;
}

static bool column_matches(const InputColumn *column, const char *const *parts, size_t position) {
    return qualifier_matches(column->qualifier, parts, position) &&
           names_equal(column->name, parts[position]);
}

size_t input_qualifier_length(const Input *input, const AstNames *name) {
    for (size_t length = name->count - 1; length > 0; length--)
        for (size_t i = 0; i < input->column_count; i++)
            if (column_matches(&input->columns[i], name->items, length))
                return length;
    return 0;
}

static bool is_same_column(const Expr *a, const Expr *b) {
    return a->kind == EXPR_COLUMN && b->kind == EXPR_COLUMN && a->index == b->index;
}

/* As in SELECT id FROM (SELECT id, * FROM t), which is not ambiguous. */
static bool are_copies(const Plan *plan, const InputColumn *a, const InputColumn *b) {
    while (plan && plan->kind == PLAN_FILTER)
        plan = plan->inputs[0];
    return plan && plan->kind == PLAN_PROJECT &&
           is_same_column(plan->exprs[a->index], plan->exprs[b->index]);
}

static const Expr *read_column(Arena *arena, const InputColumn *column, SourcePos pos) {
    if (!column->value)
        return expr_column(arena, column->index, column->type, pos);
    if (column->value->kind == EXPR_CALL) /* whose errors are its own */
        return column->value;
    Expr *placed = ARENA_NEW(arena, Expr);
    *placed = *column->value;
    placed->pos = pos;
    return placed;
}

/* The look-ups below fail only on an ambiguous name. They leave *found alone if there is none. */

static bool refuse_ambiguous(const Scope *scope, ErrorClass error_class, const char *name,
                             SourcePos pos) {
    error_set(scope->binder->err, error_class, pos, "more than one column is named \"%s\"", name);
    return error_hint(scope->binder->err, "Put its table's name before it, or rename one with AS.");
}

static bool find_column(const Scope *scope, const char *const *parts, size_t position,
                        SourcePos pos, const Expr **found) {
    const InputColumn *best = NULL;
    const InputColumn *rival = NULL;
    for (size_t i = 0; i < scope->input->column_count; i++) {
        const InputColumn *column = &scope->input->columns[i];
        if (!column_matches(column, parts, position))
            continue;
        if (!best || (best->hidden && !column->hidden)) {
            best = column;
            rival = NULL;
        } else if (best->hidden == column->hidden &&
                   !are_copies(scope->input->plan, best, column)) {
            rival = column;
        }
    }
    if (rival)
        return refuse_ambiguous(scope, "AMBIGUOUS_REFERENCE", parts[position], pos);
    if (best)
        *found = read_column(scope->binder->arena, best, pos);
    return true;
}

static bool append_column(const Scope *scope, NamedValue *output, SourcePos pos) {
    Arena *arena = scope->binder->arena;
    size_t count = scope->input->plan->schema->field_count;
    Plan *plan = plan_with_columns(arena, scope->input->plan, &output->name, &output->value, 1);
    output->value = expr_column(arena, count, output->value->type, pos);
    scope->input->plan = binder_check_plan(scope->binder, plan, pos);
    return scope->input->plan != NULL;
}

const Expr *scope_read_output(const Scope *scope, size_t index, SourcePos pos) {
    NamedValue *output = &scope->outputs->items[index];
    if (output->value->kind == EXPR_CONSTANT)
        return expr_constant(scope->binder->arena, output->value->value, pos);
    if (output->value->kind != EXPR_COLUMN && !append_column(scope, output, pos))
        return NULL;
    return expr_column(scope->binder->arena, output->value->index, output->value->type, pos);
}

static bool is_readable(const Scope *scope, const NamedValue *output) {
    return output->is_alias || scope->outputs_first;
}

static bool find_output(const Scope *scope, const char *name, SourcePos pos, const Expr **found) {
    const NamedValue *match = NULL;
    for (size_t i = 0; scope->outputs && i < scope->outputs->count; i++) {
        const NamedValue *output = &scope->outputs->items[i];
        if (!is_readable(scope, output) || !names_equal(output->name, name))
            continue;
        if (match && !is_same_column(match->value, output->value))
            return refuse_ambiguous(scope,
                                    scope->outputs_first ? "AMBIGUOUS_REFERENCE"
                                                         : "AMBIGUOUS_LATERAL_COLUMN_ALIAS",
                                    name, pos);
        match = output;
    }
    if (!match)
        return true;
    *found = scope_read_output(scope, (size_t)(match - scope->outputs->items), pos);
    return *found != NULL;
}

static const Expr *find_variable(const Scope *scope, const char *name, SourcePos pos) {
    for (const Variables *lambda = scope->variables; lambda; lambda = lambda->outer)
        for (size_t i = 0; i < lambda->names->count; i++)
            if (names_equal(lambda->names->items[i], name))
                return expr_variable(scope->binder->arena, lambda->first_index + i,
                                     lambda->types[i], pos);
    return NULL;
}

bool scope_has_name(const Scope *scope, const char *name) {
    for (size_t i = 0; i < scope->input->column_count; i++)
        if (!scope->input->columns[i].value && names_equal(scope->input->columns[i].name, name))
            return true;
    for (size_t i = 0; scope->outputs_first && i < scope->outputs->count; i++)
        if (names_equal(scope->outputs->items[i].name, name))
            return true;
    return find_variable(scope, name, NO_POS) != NULL;
}

static void hint_names(Binder *binder, const char *wanted, const char *kind,
                       const char *const *names, size_t count) {
    Suggestion suggestion = {.wanted = wanted};
    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        suggestion_offer(&suggestion, names[i]);
        if (i <= NAMES_IN_HINT)
            list = arena_printf(binder->arena, "%s%s%s", list, i ? ", " : "",
                                i < NAMES_IN_HINT ? names[i] : "..");
    }
    if (suggestion.best)
        error_hint(binder->err, "Did you mean \"%s\"?", suggestion.best);
    else if (count)
        error_hint(binder->err, "The %s are: %s.", kind, list);
}

static const char *table_of(const InputColumn *column) {
    return column->qualifier.count ? column->qualifier.parts[column->qualifier.count - 1] : NULL;
}

static void refuse_unknown(const Scope *scope, const AstNames *name, SourcePos pos) {
    Binder *binder = scope->binder;
    const Input *input = scope->input;
    const char *table = input->column_count ? table_of(&input->columns[0]) : NULL;
    const char **names = NULL;
    size_t count = 0;
    bool is_qualified = false;
    for (size_t i = 0; i < input->column_count; i++) {
        const InputColumn *column = &input->columns[i];
        ARENA_PUSH(binder->arena, names, count, column->name);
        is_qualified |= name->count > 1 && qualifier_matches(column->qualifier, name->items, 1);
        if (table != table_of(column))
            table = NULL;
    }
    for (size_t i = 0; scope->outputs && i < scope->outputs->count; i++)
        if (scope->outputs->items[i].is_alias)
            ARENA_PUSH(binder->arena, names, count, scope->outputs->items[i].name);

    const char *wanted = name->items[is_qualified];
    table = is_qualified ? name->items[0] : table;
    ErrorClass error_class =
        count ? "UNRESOLVED_COLUMN.WITH_SUGGESTION" : "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION";
    if (name->count > 1 && !is_qualified)
        error_set(binder->err, error_class, pos, "\"%s\" starts with no table or column's name",
                  names_joined(binder->arena, name));
    else if (table && input->columns[0].value)
        error_set(binder->err, error_class, pos, "function \"%s\" has no parameter \"%s\"", table,
                  wanted);
    else if (table)
        error_set(binder->err, error_class, pos, "table \"%s\" has no column \"%s\"", table,
                  wanted);
    else
        error_set(binder->err, error_class, pos, "there is no column \"%s\"", wanted);
    hint_names(binder, wanted, table && input->columns[0].value ? "parameters" : "columns", names,
               count);
}

/* The innermost enclosing query that has such a column, grouped or not; or NULL. */
static EnclosingInput *find_enclosing(const Binder *binder, const AstNames *name) {
    for (EnclosingInput *query = binder->enclosing; query; query = query->outer) {
        const Input *input = query->input->grouped ? &query->input->grouped->source : query->input;
        size_t position = input_qualifier_length(input, name);
        for (size_t i = 0; i < input->column_count; i++)
            if (column_matches(&input->columns[i], name->items, position))
                return query;
    }
    return NULL;
}

const Expr *scope_resolve(const Scope *scope, const AstNames *name, SourcePos pos) {
    const char *first = name->items[0];
    const Expr *value = find_variable(scope, first, pos);
    size_t position = value ? 0 : input_qualifier_length(scope->input, name);
    if (!value && !position && scope->outputs_first && !find_output(scope, first, pos, &value))
        return NULL;
    if (!value && !find_column(scope, name->items, position, pos, &value))
        return NULL;
    if (!value && !find_output(scope, first, pos, &value))
        return NULL;
    EnclosingInput *enclosing = value ? NULL : find_enclosing(scope->binder, name);
    if (enclosing)
        return enclosing_read(scope->binder, enclosing, name, pos);
    if (!value)
        refuse_unknown(scope, name, pos);
    for (size_t i = position + 1; value && i < name->count; i++)
        value = bind_field(scope->binder, value, name->items[i], pos);
    return value;
}

ptrdiff_t bind_field_index(Binder *binder, const Type *type, const char *name, SourcePos pos) {
    ptrdiff_t index = type_find_field(type, name);
    if (index < 0) {
        const char **names = ARENA_ARRAY(binder->arena, const char *, type->field_count);
        for (size_t i = 0; i < type->field_count; i++)
            names[i] = type->fields[i].name;
        error_set(binder->err, "FIELD_NOT_FOUND", pos, "the struct has no field \"%s\"", name);
        hint_names(binder, name, "fields", names, type->field_count);
        return -1;
    }
    for (size_t i = (size_t)index + 1; i < type->field_count; i++) {
        if (names_equal(type->fields[i].name, name)) {
            error_set(binder->err, "AMBIGUOUS_REFERENCE_TO_FIELDS", pos,
                      "the struct has more than one field named \"%s\"", name);
            error_hint(binder->err, "Cast it to a struct type whose names differ.");
            return -1;
        }
    }
    return index;
}

const Expr *bind_field(Binder *binder, const Expr *value, const char *name, SourcePos pos) {
    const Type *type = value->type;
    if (type->id == TYPE_MAP)
        return binder_call(binder, "[]", (const Expr *[]){value, expr_string(binder->arena, name)},
                           2, pos);
    const Type *fields = type->id == TYPE_ARRAY ? type_child(type, 0) : type;
    if (fields->id != TYPE_STRUCT) {
        error_set(binder->err, "INVALID_EXTRACT_BASE_FIELD_TYPE", pos,
                  "a value of type %s has no field \"%s\"", type_sql(binder->arena, type), name);
        if (type->id == TYPE_STRING || type->id == TYPE_VARIANT)
            error_hint(binder->err, "To look inside JSON, write a colon, as in value:%s.", name);
        return NULL;
    }
    ptrdiff_t index = bind_field_index(binder, fields, name, pos);
    if (index < 0)
        return NULL;
    return type == fields ? expr_field(&binder->builder, value, (size_t)index)
                          : expr_element_field(&binder->builder, value, (size_t)index);
}
