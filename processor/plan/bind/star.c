#include "processor/plan/bind/star.h"

#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/grouping/grouped.h"

/* What is left of a name in EXCEPT, as it is followed into nested structs. */
typedef struct {
    const char *const *parts;
    size_t count;
    SourcePos pos;
} Exclusion;

static NamedValues fields_of(Binder *binder, const Expr *value) {
    NamedValues fields = {0};
    for (size_t i = 0; i < value->type->field_count; i++)
        ARENA_PUSH(binder->arena, fields.items, fields.count,
                   (NamedValue){.name = value->type->fields[i].name,
                                .value = expr_field(&binder->builder, value, i)});
    return fields;
}

static bool expand(const Scope *scope, const AstExpr *star, NamedValues *values) {
    Binder *binder = scope->binder;
    const AstNames *target = &star->names;
    for (size_t i = 0; i < scope->input->column_count; i++) {
        const InputColumn *column = &scope->input->columns[i];
        bool is_shown = !column->hidden || (column->is_join_key && target->count);
        if (is_shown && qualifier_matches(column->qualifier, target->items, target->count))
            ARENA_PUSH(binder->arena, values->items, values->count,
                       (NamedValue){.name = column->name,
                                    .value = expr_column(binder->arena, column->index, column->type,
                                                         star->pos)});
    }
    if (values->count || !target->count)
        return true;

    const Expr *value = scope_resolve(scope, target, star->pos);
    if (!value) {
        if (error_is(binder->err, "UNRESOLVED_COLUMN.WITH_SUGGESTION") ||
            error_is(binder->err, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"))
            binder->err->error_class = "CANNOT_RESOLVE_STAR_EXPAND";
        return false;
    }
    if (value->type->id != TYPE_STRUCT)
        return error_set(binder->err, "CANNOT_RESOLVE_STAR_EXPAND", star->pos,
                         "* expands a table or a struct, but \"%s\" is %s",
                         names_joined(binder->arena, target), type_sql(binder->arena, value->type));
    *values = fields_of(binder, value);
    return true;
}

static bool exclude(Binder *binder, NamedValues *values, const Exclusion *exclusions, size_t count);

static bool exclude_fields(Binder *binder, NamedValue *column, const Exclusion *exclusions,
                           size_t count) {
    const Type *type = column->value->type;
    SourcePos pos = exclusions[0].pos;
    if (type->id != TYPE_STRUCT)
        return error_set(binder->err, "EXCEPT_NESTED_COLUMN_INVALID_TYPE", pos,
                         "EXCEPT can leave out the fields of a struct, but \"%s\" is %s",
                         column->name, type_sql(binder->arena, type));
    for (size_t i = 0; i < count; i++)
        if (bind_field_index(binder, type, exclusions[i].parts[0], exclusions[i].pos) < 0)
            return false;
    NamedValues fields = fields_of(binder, column->value);
    if (!binder_spend(binder, fields.count, pos) || !exclude(binder, &fields, exclusions, count))
        return false;
    column->value = bind_struct_of(binder, fields, pos);
    return column->value != NULL;
}

static bool exclude(Binder *binder, NamedValues *values, const Exclusion *exclusions,
                    size_t count) {
    Exclusion *inner = ARENA_ARRAY(binder->arena, Exclusion, count);
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++) {
        NamedValue value = values->items[i];
        size_t inner_count = 0;
        bool drops_all = false;
        for (size_t j = 0; j < count; j++) {
            const Exclusion *exclusion = &exclusions[j];
            if (!names_equal(exclusion->parts[0], value.name))
                continue;
            drops_all |= exclusion->count == 1;
            inner[inner_count++] =
                (Exclusion){exclusion->parts + 1, exclusion->count - 1, exclusion->pos};
        }
        if (drops_all && inner_count > 1)
            return error_set(binder->err, "EXCEPT_OVERLAPPING_COLUMNS", inner[1].pos,
                             "EXCEPT leaves out \"%s\", or a part of it, twice", value.name);
        if (drops_all)
            continue;
        if (inner_count && !exclude_fields(binder, &value, inner, inner_count))
            return false;
        values->items[kept++] = value;
    }
    values->count = kept;
    return true;
}

static bool apply_except(const Scope *scope, const AstExpr *star, NamedValues *values) {
    Binder *binder = scope->binder;
    Input expanded = {0};
    for (size_t i = 0; i < values->count; i++)
        ARENA_PUSH(
            binder->arena, expanded.columns, expanded.column_count,
            (InputColumn){.name = values->items[i].name, .type = values->items[i].value->type});

    Exclusion *exclusions = ARENA_ARRAY(binder->arena, Exclusion, star->args.count);
    for (size_t i = 0; i < star->args.count; i++) {
        const AstExpr *name = star->args.items[i];
        size_t skipped = input_qualifier_length(scope->input, &name->names);
        /* Resolved only for the error, with its suggestion, that an unknown name deserves. */
        AstNames column = {name->names.items + skipped, 1, name->pos};
        if (!scope_resolve(&(Scope){.binder = binder, .input = &expanded}, &column, name->pos))
            return false;
        exclusions[i] = (Exclusion){column.items, name->names.count - skipped, name->pos};
    }
    return exclude(binder, values, exclusions, star->args.count);
}

bool bind_star(const Scope *scope, const AstExpr *star, NamedValues *values) {
    if (scope->input->grouped)
        return bind_grouped_star(scope, star, values);
    NamedValues expanded = {0};
    if (!expand(scope, star, &expanded) ||
        !binder_spend(scope->binder, expanded.count, star->pos) ||
        (star->args.count && !apply_except(scope, star, &expanded)))
        return false;
    for (size_t i = 0; i < expanded.count; i++)
        ARENA_PUSH(scope->binder->arena, values->items, values->count, expanded.items[i]);
    return true;
}
