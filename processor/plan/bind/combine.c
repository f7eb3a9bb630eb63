#include "processor/plan/bind/combine.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/coercion.h"
#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/query.h"

static bool differ_only_in_names(Arena *arena, const Type *a, const Type *b) {
    const Type *as_a = coercion_comparison_type(arena, a, b);
    return as_a && type_equal(as_a, a) && type_equal(coercion_comparison_type(arena, b, a), b);
}

const char *set_operator_name(const AstQuery *query) {
    if (query->kind == QUERY_UNION)
        return "UNION";
    return query->kind == QUERY_EXCEPT ? "EXCEPT" : "INTERSECT";
}

/* Widens `fields` to hold the columns of one more input of a set operation. */
static bool widen_columns(Binder *binder, const char *name, Field *fields, size_t count,
                          const Type *schema, SourcePos pos) {
    if (schema->field_count != count)
        return error_set(binder->err, "NUM_COLUMNS_MISMATCH", pos,
                         "this query of the %s has %zu column%s, but the first has %zu", name,
                         schema->field_count, schema->field_count == 1 ? "" : "s", count);
    for (size_t i = 0; i < count; i++) {
        const Type *common =
            coercion_common_type(binder->arena, fields[i].type, type_child(schema, i));
        if (!common && differ_only_in_names(binder->arena, fields[i].type, type_child(schema, i)))
            common = fields[i].type;
        if (!common) {
            error_set(binder->err, "INCOMPATIBLE_COLUMN_TYPE", pos,
                      "column %zu of the %s, \"%s\", is %s here and %s before", i + 1, name,
                      fields[i].name, type_sql(binder->arena, type_child(schema, i)),
                      type_sql(binder->arena, fields[i].type));
            return error_hint(binder->err,
                              "Columns pair up by position. Reorder them, or cast one.");
        }
        fields[i].type = common;
    }
    return true;
}

static Plan *cast_columns(Binder *binder, Plan *input, const Type *schema) {
    const Expr **exprs = ARENA_ARRAY(binder->arena, const Expr *, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        const Expr *column =
            expr_column(binder->arena, i, type_child(input->schema, i), input->pos);
        exprs[i] = expr_cast(&binder->builder, column, type_child(schema, i), binder->err);
        if (!exprs[i])
            return NULL;
    }
    return binder_check_plan(binder, plan_project(binder->arena, input, schema, exprs), input->pos);
}

Plan **bind_set_inputs(Binder *binder, const AstQuery *query) {
    Plan **inputs = ARENA_ARRAY(binder->arena, Plan *, query->input_count);
    Field *fields = NULL;
    size_t count = 0;
    for (size_t i = 0; i < query->input_count; i++) {
        inputs[i] = bind_subquery(binder, query->inputs[i]);
        if (!inputs[i])
            return NULL;
        const Type *schema = inputs[i]->schema;
        for (size_t j = 0; i == 0 && j < schema->field_count; j++)
            ARENA_PUSH(binder->arena, fields, count, schema->fields[j]);
        if (!widen_columns(binder, set_operator_name(query), fields, count, schema,
                           query->inputs[i]->pos))
            return NULL;
    }
    const Type *schema = type_struct(binder->arena, fields, count);
    for (size_t i = 0; i < query->input_count; i++) {
        if (!type_equal(inputs[i]->schema, schema))
            inputs[i] = cast_columns(binder, inputs[i], schema);
        if (!inputs[i])
            return NULL;
    }
    return inputs;
}

Plan *bind_union_all(Binder *binder, const AstQuery *query) {
    Plan **inputs = bind_set_inputs(binder, query);
    if (!inputs)
        return NULL;
    for (size_t i = 1; i < query->input_count; i++) {
        if (inputs[i]->streaming != inputs[0]->streaming) {
            binder_refuse(binder, query->inputs[i]->pos,
                          "a UNION of a stream with a query that reads none");
            error_hint(binder->err, "Read every side with STREAM.");
            return NULL;
        }
    }
    Plan *plan = plan_new(binder->arena, PLAN_UNION, inputs[0]->schema, inputs, query->input_count);
    return binder_check_plan(binder, plan, query->pos);
}

const Type *common_value_type(Arena *arena, const Type *a, const Type *b) {
    if (a->id != TYPE_VOID && b->id != TYPE_VOID &&
        (a->id == TYPE_STRING) != (b->id == TYPE_STRING))
        return NULL;
    if ((a->id == TYPE_FLOAT && type_is_integer(b)) || (b->id == TYPE_FLOAT && type_is_integer(a)))
        return type_of(TYPE_FLOAT);
    return coercion_common_type(arena, a, b);
}

/* Binds one row of VALUES into `cells`, and widens `fields` to hold it. */
static bool bind_row(Binder *binder, AstExprs row, Field *fields, const Expr **cells) {
    Scope scope = {.binder = binder, .input = &(Input){0}};
    for (size_t i = 0; i < row.count; i++) {
        const AstExpr *cell = row.items[i];
        cells[i] = bind_expr(&scope, cell->kind == AST_ALIAS ? cell->args.items[0] : cell);
        if (!cells[i])
            return false;
        const Type *before = fields[i].type;
        const Type *type = cells[i]->type;
        fields[i].type = common_value_type(binder->arena, before, type);
        if (!fields[i].type)
            return error_set(binder->err, "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                             cell->pos, "column %zu of VALUES is %s here and %s before", i + 1,
                             type_sql(binder->arena, type), type_sql(binder->arena, before));
    }
    return true;
}

Plan *bind_values(Binder *binder, const AstQuery *query) {
    size_t width = query->rows[0].count;
    for (size_t row = 0; row < query->row_count; row++) {
        AstExprs cells = query->rows[row];
        if (cells.count != width) {
            error_set(binder->err, "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                      cells.count ? cells.items[0]->pos : query->pos,
                      "row %zu of VALUES has %zu value%s, but the first has %zu", row + 1,
                      cells.count, cells.count == 1 ? "" : "s", width);
            return NULL;
        }
    }
    Field *fields = ARENA_ARRAY(binder->arena, Field, width);
    for (size_t i = 0; i < width; i++)
        fields[i] = (Field){arena_printf(binder->arena, "col%zu", i + 1), type_of(TYPE_VOID)};
    const Expr **cells = ARENA_ARRAY(binder->arena, const Expr *, query->row_count *width);
    for (size_t row = 0; row < query->row_count; row++)
        if (!bind_row(binder, query->rows[row], fields, cells + row * width))
            return NULL;

    const Type *schema = type_struct(binder->arena, fields, width);
    const Expr **rows = ARENA_ARRAY(binder->arena, const Expr *, query->row_count);
    for (size_t row = 0; row < query->row_count; row++, cells += width) {
        for (size_t i = 0; i < width; i++) {
            cells[i] = expr_cast(&binder->builder, cells[i], fields[i].type, binder->err);
            if (!cells[i])
                return NULL;
        }
        rows[row] = expr_struct(&binder->builder, schema, cells);
    }
    return generator_inline_rows(binder, expr_array(&binder->builder, rows, query->row_count),
                                 query->pos);
}
