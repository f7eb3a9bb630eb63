#include "processor/plan/bind/select.h"

#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/distinct_on.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/from/from.h"
#include "processor/plan/bind/grouping/group_by.h"
#include "processor/plan/bind/output_name.h"
#include "processor/plan/bind/star.h"
#include "processor/plan/bind/subquery.h"

static void add_columns(Arena *arena, const Plan *plan, size_t first, NamedValues *outputs) {
    for (size_t i = first; i < plan->schema->field_count; i++) {
        const Field *field = &plan->schema->fields[i];
        ARENA_PUSH(arena, outputs->items, outputs->count,
                   (NamedValue){field->name, expr_column(arena, i, field->type, plan->pos), true});
    }
}

static bool is_generator(const AstExpr *item) {
    const AstExpr *expr = item->kind == AST_ALIAS ? item->args.items[0] : item;
    return expr->kind == AST_CALL && generator_exists(expr->name);
}

static bool bind_item(const Scope *scope, const AstExpr *item) {
    Arena *arena = scope->binder->arena;
    if (item->kind == AST_STAR)
        return bind_star(scope, item, scope->outputs);
    bool has_alias = item->kind == AST_ALIAS;
    const AstExpr *expr = has_alias ? item->args.items[0] : item;
    AstNames aliases = has_alias ? item->names : (AstNames){0};
    if (is_generator(item)) {
        size_t first = 0;
        if (!bind_generator(scope, expr, false, &aliases, &first))
            return false;
        add_columns(arena, scope->input->plan, first, scope->outputs);
        return true;
    }
    const Expr *value = bind_expr(scope, aliases.count > 1 ? item : expr);
    if (!value)
        return false;
    NamedValue output = {has_alias ? aliases.items[0] : output_name_of(scope, expr), value,
                         has_alias};
    ARENA_PUSH(arena, scope->outputs->items, scope->outputs->count, output);
    return true;
}

/* Window functions see the rows that generators give, wherever those stand in the list. */
static bool bind_items(const Scope *scope, const AstSelect *select, bool has_windows) {
    Arena *arena = scope->binder->arena;
    NamedValues *generated = ARENA_ARRAY(arena, NamedValues, select->items.count);
    for (size_t i = 0; has_windows && i < select->items.count; i++) {
        Scope early = *scope;
        early.outputs = &generated[i];
        if (is_generator(select->items.items[i]) && !bind_item(&early, select->items.items[i]))
            return false;
    }
    for (size_t i = 0; i < select->items.count; i++) {
        const AstExpr *item = select->items.items[i];
        if (!select->from && item->kind == AST_STAR && !item->names.count)
            return error_set(scope->binder->err, "INVALID_USAGE_OF_STAR_OR_REGEX", item->pos,
                             "* has no columns to stand for, since there is no FROM");
        for (size_t j = 0; j < generated[i].count; j++)
            ARENA_PUSH(arena, scope->outputs->items, scope->outputs->count, generated[i].items[j]);
        if (!(has_windows && is_generator(item)) && !bind_item(scope, item))
            return false;
    }
    return true;
}

static bool bind_having(Binder *binder, const AstExpr *having, Input *input, NamedValues *outputs) {
    return bind_filter(&(Scope){.binder = binder, .input = input, .outputs = outputs}, having,
                       "HAVING");
}

/* Window functions see only the groups that HAVING keeps, so it must come before the select list.
 * It may read the list's aliases, which are therefore bound twice. */
static bool bind_having_first(Binder *binder, const AstSelect *select, Input *input) {
    NamedValues aliases = {0};
    for (size_t i = 0; i < select->items.count; i++) {
        const AstExpr *item = select->items.items[i];
        if (item->kind != AST_ALIAS || item->names.count != 1)
            continue;
        Scope scope = {.binder = binder, .input = input, .outputs = &aliases};
        const Expr *value = bind_expr(&scope, item->args.items[0]);
        if (value)
            ARENA_PUSH(binder->arena, aliases.items, aliases.count,
                       (NamedValue){item->names.items[0], value, true});
        else if (!input->plan) /* otherwise it needs a window, or fails again with the list */
            return false;
    }
    return bind_having(binder, select->having, input, &aliases);
}

static bool bind_qualify(const Scope *scope, const AstExpr *qualify) {
    if (!bind_filter(scope, qualify, "QUALIFY"))
        return false;
    if (scope->windows->call_count)
        return true;
    error_set(scope->binder->err, "QUALIFY_REQUIRES_WINDOW_FUNCTION", qualify->pos,
              "QUALIFY needs a window function, in its condition or in the select list");
    return error_hint(scope->binder->err, "Filter rows with WHERE, and groups with HAVING.");
}

bool bind_select(Binder *binder, const AstQuery *query, Selection *selection) {
    const AstSelect *select = &query->select;
    Input *input = &selection->input;
    if (!select->from)
        input->plan = plan_one_row(binder->arena);
    input->is_one_row = !select->from && !binder->enclosing;
    for (size_t i = 0; i < select->items.count; i++)
        input->is_one_row &= !is_generator(select->items.items[i]);
    if (!bind_named_windows(binder, select, &selection->windows) ||
        (select->from && !bind_from(binder, select->from, input)) ||
        (select->where &&
         !bind_filter(&(Scope){.binder = binder, .input = input}, select->where, "WHERE")) ||
        !bind_group_by(binder, query, input))
        return false;
    bool has_windows = false;
    for (size_t i = 0; i < select->items.count; i++)
        if (!find_window_call(binder, select->items.items[i], &has_windows))
            return false;
    Scope scope = {.binder = binder,
                   .input = input,
                   .outputs = &selection->outputs,
                   .windows = &selection->windows};
    if ((select->having && has_windows && !bind_having_first(binder, select, input)) ||
        !bind_items(&scope, select, has_windows))
        return false;
    if ((select->having && !has_windows &&
         !bind_having(binder, select->having, input, &selection->outputs)) ||
        (select->qualify && !bind_qualify(&scope, select->qualify)))
        return false;
    if (select->distinct_on.count)
        return bind_distinct_on(binder, query, selection);
    return !select->distinct || bind_distinct(binder, selection, query->pos);
}

void selection_of_plan(Binder *binder, Plan *plan, Selection *selection) {
    selection->input.plan = plan;
    add_columns(binder->arena, plan, 0, &selection->outputs);
}

Plan *selection_project(Binder *binder, const Selection *selection, SourcePos pos) {
    const NamedValues *outputs = &selection->outputs;
    Field *fields = ARENA_ARRAY(binder->arena, Field, outputs->count);
    const Expr **exprs = ARENA_ARRAY(binder->arena, const Expr *, outputs->count);
    for (size_t i = 0; i < outputs->count; i++) {
        exprs[i] = outputs->items[i].value;
        fields[i] = (Field){outputs->items[i].name, exprs[i]->type};
    }
    const Type *schema = type_struct(binder->arena, fields, outputs->count);
    return binder_check_plan(
        binder, plan_project(binder->arena, selection->input.plan, schema, exprs), pos);
}
