#include "processor/plan/bind/from/unpivot.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/combine.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/from/from.h"
#include "processor/plan/bind/output_name.h"

/* Fills one new row: its name, and then its values. Widens `fields`, which are in that order. */
static bool bind_group(const Scope *scope, const AstExpr *item, Field *fields, size_t width,
                       const Expr **cells) {
    Binder *binder = scope->binder;
    const AstExpr *group = item->kind == AST_ALIAS ? item->args.items[0] : item;
    bool is_list = group->kind == AST_CALL && group->spelling && strcmp(group->name, "struct") == 0;
    AstExprs members = is_list ? group->args : (AstExprs){&group, 1};
    if (members.count != width - 1)
        return error_set(binder->err, "UNPIVOT_VALUE_SIZE_MISMATCH", item->pos,
                         "UNPIVOT names %zu value column%s, but this lists %zu", width - 1,
                         width == 2 ? "" : "s", members.count);
    const char *name = "";
    for (size_t i = 0; i < members.count; i++) {
        const AstExpr *member = members.items[i];
        const Expr *value = cells[i + 1] = bind_expr(scope, member);
        if (!value)
            return false;
        if (member->kind != AST_NAME || value->kind != EXPR_COLUMN)
            return error_set(binder->err, "UNPIVOT_REQUIRES_ATTRIBUTES", member->pos,
                             "UNPIVOT takes only the names of columns");
        const Type *before = fields[i + 1].type;
        fields[i + 1].type = common_value_type(binder->arena, before, value->type);
        if (!fields[i + 1].type) {
            error_set(binder->err, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH", member->pos,
                      "column \"%s\" of UNPIVOT would hold both %s and %s", fields[i + 1].name,
                      type_sql(binder->arena, before), type_sql(binder->arena, value->type));
            return error_hint(binder->err, "Cast the columns to one type first.");
        }
        name = arena_printf(binder->arena, "%s%s%s", name, i ? "_" : "", field_name_of(member));
    }
    cells[0] = expr_string(binder->arena, item->kind == AST_ALIAS ? item->names.items[0] : name);
    return true;
}

/* An array of the new rows. Marks the columns that go into it. */
static const Expr *bind_groups(const Scope *scope, const AstUnpivot *unpivot, bool *is_read) {
    Binder *binder = scope->binder;
    size_t width = 1 + unpivot->value_columns.count, height = unpivot->groups.count;
    if (!binder_spend(binder, width * height, unpivot->value_columns.pos))
        return NULL;
    Field *fields = ARENA_ARRAY(binder->arena, Field, width);
    fields[0] = (Field){unpivot->name_column, type_of(TYPE_STRING)};
    for (size_t i = 1; i < width; i++)
        fields[i] = (Field){unpivot->value_columns.items[i - 1], type_of(TYPE_VOID)};
    const Expr **cells = ARENA_ARRAY(binder->arena, const Expr *, width *height);
    for (size_t row = 0; row < height; row++)
        if (!bind_group(scope, unpivot->groups.items[row], fields, width, cells + row * width))
            return NULL;
    const Type *type = type_struct(binder->arena, fields, width);
    const Expr **rows = ARENA_ARRAY(binder->arena, const Expr *, height);
    for (size_t row = 0; row < height; row++, cells += width) {
        for (size_t i = 0; i < width; i++) {
            expr_mark_columns(cells[i], is_read);
            cells[i] = expr_cast(&binder->builder, cells[i], fields[i].type, binder->err);
            if (!cells[i])
                return NULL;
        }
        rows[row] = expr_struct(&binder->builder, type, cells);
    }
    return expr_array(&binder->builder, rows, height);
}

/* Drops the rows whose columns from `first` on are all NULL. */
static Plan *exclude_nulls(Binder *binder, Plan *plan, size_t first, SourcePos pos) {
    const Expr *has_value = NULL;
    for (size_t i = first; i < plan->schema->field_count; i++) {
        const Expr *value = expr_column(binder->arena, i, type_child(plan->schema, i), pos);
        const Expr *either[] = {has_value, binder_call(binder, "isnotnull", &value, 1, pos)};
        has_value = has_value ? binder_call(binder, "or", either, 2, pos) : either[1];
        if (!has_value)
            return NULL;
    }
    return plan_filter(&binder->builder, plan, has_value);
}

bool bind_unpivot(Binder *binder, const AstRelation *from, Input *input) {
    Input source = {0};
    if (!bind_from(binder, from->left, &source))
        return false;
    size_t width = source.plan->schema->field_count;
    bool *is_read = ARENA_ARRAY(binder->arena, bool, width);
    const Expr *rows =
        bind_groups(&(Scope){.binder = binder, .input = &source}, &from->unpivot, is_read);
    input->plan = rows ? generator_expand(binder, "inline", source.plan, rows, from->pos) : NULL;
    if (input->plan && !from->unpivot.include_nulls)
        input->plan = exclude_nulls(binder, input->plan, width + 1, from->pos);
    if (!input->plan)
        return false;
    for (size_t i = 0; i < source.column_count; i++)
        if (!source.columns[i].hidden && !is_read[source.columns[i].index])
            ARENA_PUSH(binder->arena, input->columns, input->column_count, source.columns[i]);
    input_add_columns(binder->arena, input, (Qualifier){0}, input->plan->schema, width, SIZE_MAX);
    return true;
}
