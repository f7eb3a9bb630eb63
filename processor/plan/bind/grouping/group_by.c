#include "processor/plan/bind/grouping/group_by.h"

#include "processor/functions/coercion.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/grouping/grouping_sets.h"
#include "processor/plan/bind/grouping/time_window.h"
#include "processor/plan/bind/star.h"

/* Keys and calls are each compared with those before them. */
enum { GROUP_BY_MAX_PARTS = 4096 };

bool check_part_count(Binder *binder, size_t count, SourcePos pos) {
    return count <= GROUP_BY_MAX_PARTS ||
           error_set(binder->err, "QUERY_TOO_COMPLEX", pos,
                     "one SELECT has more than %d keys or aggregates", GROUP_BY_MAX_PARTS);
}

static const AstExpr *item_at(Binder *binder, AstExprs items, const AstExpr *key) {
    for (size_t i = 0; i < items.count; i++) {
        if (items.items[i]->kind == AST_STAR) {
            error_set(binder->err, "STAR_GROUP_BY_POS", key->pos,
                      "GROUP BY cannot take a position when the select list has a *");
            return NULL;
        }
    }
    if (key->literal.i64 >= 1 && (size_t)key->literal.i64 <= items.count)
        return without_alias(items.items[key->literal.i64 - 1]);
    error_set(binder->err, "GROUP_BY_POS_OUT_OF_RANGE", key->pos,
              "there is no column %lld to group by: the select list has %zu",
              (long long)key->literal.i64, items.count);
    return NULL;
}

static bool is_position(const AstExpr *key) {
    return key->kind == AST_LITERAL && key->type->id == TYPE_INT;
}

/* A position, or a name that no column has, stands for an item of the select list. */
static const AstExpr *resolve_key(const Scope *scope, AstExprs items, const AstExpr *key) {
    if (is_position(key))
        return item_at(scope->binder, items, key);
    if (key->kind != AST_NAME || key->names.count > 1 || scope_has_name(scope, key->names.items[0]))
        return key;
    for (size_t i = 0; i < items.count; i++) {
        const AstExpr *item = items.items[i];
        const char *name = is_time_window_call(item) ? item->name : NULL;
        if (item->kind == AST_ALIAS && item->names.count == 1)
            name = item->names.items[0];
        if (name && names_equal(name, key->names.items[0]))
            return without_alias(item);
    }
    return key;
}

static bool add_key(const Scope *scope, Grouped *grouped, const AstExpr *written,
                    const Expr *value) {
    Binder *binder = scope->binder;
    if (!coercion_is_orderable(value->type))
        return error_set(binder->err, "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", value->pos,
                         "rows cannot be grouped by a value of type %s",
                         type_sql(binder->arena, value->type));
    size_t key = grouped_find_key(grouped, value);
    if (key == grouped->key_count)
        ARENA_PUSH(binder->arena, grouped->keys, grouped->key_count,
                   (GroupKey){value, is_session_column(scope->input, value)});
    ARENA_PUSH(binder->arena, grouped->columns, grouped->column_count,
               (GroupedColumn){written, key});
    return check_part_count(binder, grouped->column_count, value->pos);
}

static bool bind_listed_keys(const Scope *scope, const AstSelect *select, Grouped *grouped) {
    for (size_t i = 0; i < select->group_by.keys.count; i++) {
        const AstExpr *listed = select->group_by.keys.items[i];
        const AstExpr *key = resolve_key(scope, select->items, listed);
        const Expr *value = key ? bind_expr(scope, key) : NULL;
        if (!value)
            return reclassify_misplaced_aggregate(scope->binder, is_position(listed)
                                                                     ? "GROUP_BY_POS_AGGREGATE"
                                                                     : "GROUP_BY_AGGREGATE");
        if (!add_key(scope, grouped, key, value))
            return false;
    }
    return true;
}

/* An item that reads an alias is computed from the groups, and so is no key. */
static bool reads_alias(const Scope *scope, AstExprs items, const AstExpr *expr) {
    AstExpr first = {.kind = AST_NAME, .names = {expr->names.items, .count = 1}};
    bool found = expr->kind == AST_NAME && !input_qualifier_length(scope->input, &expr->names) &&
                 resolve_key(scope, items, &first) != &first;
    for (size_t i = 0; !found && i < expr->args.count; i++)
        found = reads_alias(scope, items, expr->args.items[i]);
    return found;
}

static bool bind_all_keys(const Scope *scope, AstExprs items, Grouped *grouped) {
    for (size_t i = 0; i < items.count; i++) {
        const AstExpr *item = without_alias(items.items[i]);
        AstExprs calls = {0};
        NamedValues columns = {0};
        if (!find_aggregate_calls(scope->binder, item, &calls) ||
            (item->kind == AST_STAR && !bind_star(scope, item, &columns)))
            return false;
        for (size_t column = 0; column < columns.count; column++)
            if (!add_key(scope, grouped, NULL, columns.items[column].value))
                return false;
        if (calls.count || item->kind == AST_STAR ||
            reads_alias(scope, (AstExprs){items.items, i}, item))
            continue;
        const Expr *value = bind_expr(scope, item);
        if (!value || !add_key(scope, grouped, item, value))
            return false;
    }
    return true;
}

static bool find_calls(Binder *binder, const AstQuery *query, AstExprs *calls, bool *aggregates) {
    const AstSelect *select = &query->select;
    for (size_t i = 0; i < select->items.count; i++)
        if (!find_aggregate_calls(binder, select->items.items[i], calls))
            return false;
    for (size_t i = 0; i < select->window_count; i++)
        if (!find_aggregates_in_window(binder, &select->windows[i], calls))
            return false;
    *aggregates = calls->count || select->group_by.present || select->having;
    for (size_t i = 0; *aggregates && i < query->order_by.count; i++)
        if (!find_aggregate_calls(binder, query->order_by.items[i].value, calls))
            return false;
    return find_aggregate_calls(binder, select->having, calls) &&
           find_aggregate_calls(binder, select->qualify, calls) &&
           check_part_count(binder, calls->count, query->pos);
}

/* Their columns are counted from the first call's, until the keys before them are known. */
static bool bind_calls(const Scope *scope, AstExprs written, Grouped *grouped,
                       Aggregation *aggregation) {
    Arena *arena = scope->binder->arena;
    AggregateCall *calls = ARENA_ARRAY(arena, AggregateCall, written.count);
    size_t count = 0;
    for (size_t i = 0; i < written.count; i++) {
        if (is_grouping_call(written.items[i]))
            continue;
        if (!bind_aggregate_call(scope, written.items[i], &calls[count]))
            return false;
        size_t same = 0;
        while (same < count && !aggregate_equal(&calls[same], &calls[count]))
            same++;
        count += same == count;
        ARENA_PUSH(arena, grouped->columns, grouped->column_count,
                   (GroupedColumn){written.items[i], same});
    }
    aggregation->calls = calls;
    aggregation->call_count = count;
    return true;
}

bool bind_group_by(Binder *binder, const AstQuery *query, Input *input) {
    const AstSelect *select = &query->select;
    AstExprs calls = {0};
    bool aggregates = false;
    if (!find_calls(binder, query, &calls, &aggregates))
        return false;
    if (!aggregates)
        return true;
    Scope scope = {.binder = binder, .input = input};
    Grouped *grouped = ARENA_NEW(binder->arena, Grouped);
    if (!(select->group_by.all ? bind_all_keys(&scope, select->items, grouped)
                               : bind_listed_keys(&scope, select, grouped)))
        return false;
    size_t first_call = grouped->column_count;
    Aggregation aggregation = {.keys = grouped->keys,
                               .key_count = grouped->key_count,
                               .pos = select->group_by.present ? select->group_by.pos : query->pos};
    if (!bind_calls(&scope, calls, grouped, &aggregation))
        return false;
    grouped->source = *input;
    grouped->has_sets = select->group_by.set_count > 0;
    Plan *plan = input->plan;
    if (grouped->has_sets &&
        !bind_grouping_sets(binder, &select->group_by, grouped, &plan, &aggregation))
        return false;
    for (size_t i = first_call; i < grouped->column_count; i++)
        grouped->columns[i].column += aggregation.key_count;
    plan = plan_aggregate(&binder->builder, plan, &aggregation);
    input_become_groups(binder->arena, input, plan, grouped);
    return binder_check_plan(binder, plan, aggregation.pos) != NULL;
}

bool check_comparable_column(Binder *binder, const char *name, const Type *type, SourcePos pos) {
    return coercion_is_orderable(type) ||
           error_set(binder->err,
                     type_contains(type, TYPE_MAP)
                         ? "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE"
                         : "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE",
                     pos, "duplicates cannot be found in column \"%s\", which is %s", name,
                     type_sql(binder->arena, type));
}

bool bind_distinct(Binder *binder, Selection *selection, SourcePos pos) {
    NamedValues *outputs = &selection->outputs;
    Grouped *grouped = ARENA_NEW(binder->arena, Grouped);
    *grouped = (Grouped){.source = selection->input,
                         .keys = ARENA_ARRAY(binder->arena, GroupKey, outputs->count),
                         .is_distinct = true};
    if (!check_part_count(binder, outputs->count, pos))
        return false;
    for (NamedValue *output = outputs->items; output < outputs->items + outputs->count; output++) {
        const Type *type = output->value->type;
        if (!check_comparable_column(binder, output->name, type, pos))
            return false;
        size_t key = grouped_find_key(grouped, output->value);
        if (key == grouped->key_count)
            grouped->keys[grouped->key_count++].value = output->value;
        output->value = expr_column(binder->arena, key, type, output->value->pos);
    }
    Plan *plan = plan_aggregate(
        &binder->builder, selection->input.plan,
        &(Aggregation){.keys = grouped->keys, .key_count = grouped->key_count, .pos = pos});
    input_become_groups(binder->arena, &selection->input, plan, grouped);
    return binder_check_plan(binder, plan, pos) != NULL;
}
