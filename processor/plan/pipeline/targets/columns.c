#include "processor/plan/pipeline/targets/columns.h"

#include "core/suggest.h"
#include "processor/functions/cast/cast.h"
#include "processor/functions/coercion.h"

/* Whether a cast, which pairs fields by position, pairs those of the same name. */
static bool fields_line_up(const Type *a, const Type *b) {
    if (a->id != b->id)
        return true;
    if (a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++)
        if ((a->id == TYPE_STRUCT && !names_equal(a->fields[i].name, b->fields[i].name)) ||
            !fields_line_up(type_child(a, i), type_child(b, i)))
            return false;
    return true;
}

static const Expr *struct_assigned(const ExprBuilder *builder, const Expr *value, const Type *to,
                                   const char *column, SourcePos pos, Error *err) {
    Arena *arena = builder->arena;
    for (size_t i = 0; i < value->type->field_count; i++) {
        const char *name = value->type->fields[i].name;
        if (type_find_field(to, name) >= 0 && type_find_field(value->type, name) == (ptrdiff_t)i)
            continue;
        error_set(err, "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS", pos,
                  "column \"%s\" has no place for the query's field \"%s\"", column, name);
        error_hint(err, "Fields match by name. The column is %s.", type_sql(arena, to));
        return NULL;
    }
    const Expr **fields = ARENA_ARRAY(arena, const Expr *, to->field_count);
    for (size_t i = 0; i < to->field_count; i++) {
        const Field *field = &to->fields[i];
        ptrdiff_t index = type_find_field(value->type, field->name);
        fields[i] =
            index < 0
                ? expr_null(arena, field->type)
                : column_assigned(builder, expr_field(builder, value, (size_t)index), field->type,
                                  arena_printf(arena, "%s.%s", column, field->name), pos, err);
        if (!fields[i])
            return NULL;
    }
    const Expr *branch[] = {expr_call(builder, "isnotnull", &value, 1, pos, err),
                            expr_struct(builder, to, fields)};
    return expr_call(builder, "case", branch, COUNT_OF(branch), pos, err);
}

const Expr *column_assigned(const ExprBuilder *builder, const Expr *value, const Type *to,
                            const char *column, SourcePos pos, Error *err) {
    bool lines_up = fields_line_up(value->type, to);
    if (!lines_up && to->id == TYPE_STRUCT)
        return struct_assigned(builder, value, to, column, pos, err);
    if (lines_up && coercion_is_assignable(value->type, to))
        return expr_cast(builder, value, to, err);
    error_set(err, "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", pos,
              "column \"%s\" is %s, but the query gives %s", column, type_sql(builder->arena, to),
              type_sql(builder->arena, value->type));
    error_hint(err, lines_up ? "CAST it in the query, or change the column's type."
                             : "Inside an array or map, give the same fields in the same order.");
    return NULL;
}

void hint_at_column(const Type *schema, const char *wanted, const char *fallback, Error *err) {
    Suggestion suggestion = {.wanted = wanted};
    for (size_t i = 0; i < schema->field_count; i++)
        suggestion_offer(&suggestion, schema->fields[i].name);
    if (suggestion.best)
        error_hint(err, "Did you mean \"%s\"?", suggestion.best);
    else
        error_hint(err, "%s", fallback);
}

/* Most queries give the columns in their target's order, which makes this quick. */
static ptrdiff_t find_column(const Type *schema, const char *name, size_t likely) {
    if (likely < schema->field_count && strcmp(schema->fields[likely].name, name) == 0)
        return (ptrdiff_t)likely;
    return type_find_field(schema, name);
}

const Expr **columns_assigned(const Analysis *analysis, const Dataset *target, const Flow *flow,
                              const Type *columns, const Type *schema, Error *err) {
    ExprBuilder builder = analysis_builder(analysis);
    const Expr **values = ARENA_ARRAY(builder.arena, const Expr *, schema->field_count);
    for (size_t i = 0; i < columns->field_count; i++) {
        const Field *given = &columns->fields[i];
        ptrdiff_t place = find_column(schema, given->name, i);
        if (place < 0) {
            error_set(err, "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", flow->pos,
                      "the query gives column \"%s\", which \"%s\" does not declare", given->name,
                      analysis_short_name(analysis, target->name));
            hint_at_column(schema, given->name,
                           "Columns match by name: declare it, rename it with AS, or leave it out.",
                           err);
            return NULL;
        }
        size_t index = (size_t)find_column(flow->plan->schema, given->name, i);
        const Expr *value = expr_column(builder.arena, index, given->type, flow->pos);
        values[place] = column_assigned(&builder, value, type_child(schema, (size_t)place),
                                        given->name, flow->pos, err);
        if (!values[place])
            return NULL;
    }
    for (size_t i = 0; i < schema->field_count; i++)
        if (!values[i])
            values[i] = expr_null(builder.arena, type_child(schema, i));
    return values;
}

/* NULL if there is none. *conflict is then the field of `b`, a STRUCT, that does not fit. */
static const Type *merged_type(Arena *arena, const Type *a, const Type *b, const Field **conflict) {
    if (a->id != TYPE_STRUCT || b->id != TYPE_STRUCT) {
        const Type *common = fields_line_up(a, b) ? coercion_common_type(arena, a, b) : NULL;
        bool holds_both =
            common && coercion_is_assignable(a, common) && coercion_is_assignable(b, common);
        return holds_both ? common : NULL;
    }
    Field *fields = ARENA_ARRAY(arena, Field, a->field_count + b->field_count);
    size_t count = 0;
    for (; count < a->field_count; count++)
        fields[count] = a->fields[count];
    for (size_t i = 0; i < b->field_count; i++) {
        ptrdiff_t place = find_column(a, b->fields[i].name, i);
        if (place < 0) {
            fields[count++] = b->fields[i];
            continue;
        }
        fields[place].type = merged_type(arena, fields[place].type, type_child(b, i), conflict);
        if (!fields[place].type) {
            *conflict = &b->fields[i];
            return NULL;
        }
    }
    return type_struct(arena, fields, count);
}

const Type *columns_merged(const Analysis *analysis, const Flow *flow, const Type *schema,
                           const Type *columns, Error *err) {
    const Field *conflict = NULL;
    const Type *merged =
        schema ? merged_type(analysis->arena, schema, columns, &conflict) : columns;
    if (merged)
        return merged;
    ASSERT(conflict);
    const Type *earlier = type_child(schema, (size_t)type_find_field(schema, conflict->name));
    error_set(err, "UNABLE_TO_INFER_PIPELINE_TABLE_SCHEMA", flow->pos,
              "flow \"%s\" gives column \"%s\" as %s, but an earlier flow gives it as %s",
              analysis_short_name(analysis, flow->name), conflict->name,
              type_sql(analysis->arena, conflict->type), type_sql(analysis->arena, earlier));
    error_hint(err, "CAST it to one type in every flow.");
    return NULL;
}

bool columns_check_typed(const Analysis *analysis, const Dataset *target, const Type *schema,
                         Error *err) {
    const char *name = analysis_short_name(analysis, target->name);
    if (schema->field_count == 0) {
        error_set(err, "EMPTY_SCHEMA", target->pos, "\"%s\" would have no columns", name);
        return error_hint(err, "Select at least one.");
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        const Field *column = &schema->fields[i];
        if (!type_contains(column->type, TYPE_VOID))
            continue;
        error_set(err, "UNSUPPORTED_DATATYPE", target->pos,
                  "column \"%s\" of \"%s\" is %s: an untyped NULL cannot be stored", column->name,
                  name, type_sql(analysis->arena, column->type));
        return error_hint(err, "Give it a type, as in CAST(NULL AS STRING).");
    }
    return true;
}
