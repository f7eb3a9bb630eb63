#include "processor/plan/bind/intersect.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/aggregate.h"
#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/combine.h"
#include "processor/plan/bind/grouping/group_by.h"
#include "processor/plan/join/conjuncts.h"
#include "processor/plan/join/join.h"

static const Expr *column_of(Binder *binder, const Plan *plan, size_t index) {
    return expr_column(binder->arena, index, type_child(plan->schema, index), plan->pos);
}

static const Expr *call_of_two(Binder *binder, const char *name, const Expr *first,
                               const Expr *second, SourcePos pos) {
    return binder_call(binder, name, (const Expr *[]){first, second}, 2, pos);
}

/* Each different row once, and then how often each side has it. */
static Plan *count_copies(Binder *binder, Plan *const sides[2], SourcePos pos) {
    Arena *arena = binder->arena;
    size_t width = sides[LEFT_SIDE]->schema->field_count;
    Plan *tagged[2];
    for (size_t side = 0; side < 2; side++) {
        const Expr *tags[] = {expr_boolean(arena, side == LEFT_SIDE),
                              expr_boolean(arena, side == RIGHT_SIDE)};
        tagged[side] =
            plan_with_columns(arena, sides[side], (const char *[]){"is_left", "is_right"}, tags, 2);
    }
    Plan *both = plan_new(arena, PLAN_UNION, tagged[LEFT_SIDE]->schema, tagged, 2);
    GroupKey *keys = ARENA_ARRAY(arena, GroupKey, width);
    for (size_t i = 0; i < width; i++)
        keys[i].value = column_of(binder, both, i);
    AggregateCall *counts = ARENA_ARRAY(arena, AggregateCall, 2);
    for (size_t side = 0; side < 2; side++) {
        AggregateSyntax count = {
            .name = "count", .pos = pos, .filter = column_of(binder, both, width + side)};
        if (!aggregate_bind(&binder->builder, &count, &counts[side], binder->err))
            return NULL;
    }
    Plan *groups =
        plan_aggregate(&binder->builder, both, &(Aggregation){keys, width, counts, 2, pos});
    return binder_check_plan(binder, groups, pos);
}

static Plan *combine_tables(Binder *binder, const AstQuery *query, Plan *const sides[2]) {
    Arena *arena = binder->arena;
    SourcePos pos = query->pos;
    Plan *plan = count_copies(binder, sides, pos);
    if (!plan)
        return NULL;
    size_t width = sides[LEFT_SIDE]->schema->field_count;
    const Expr *left = column_of(binder, plan, width), *right = column_of(binder, plan, width + 1);
    const Expr *zero = expr_integer(arena, TYPE_BIGINT, 0);
    const Expr *copies =
        call_of_two(binder, query->kind == QUERY_EXCEPT ? "-" : "least", left, right, pos);
    const Expr *is_kept = query->kind == QUERY_EXCEPT && !query->all
                              ? call_of_two(binder, "=", right, zero, pos)
                              : call_of_two(binder, ">", copies, zero, pos);
    if (!is_kept)
        return NULL;
    plan = plan_filter(&binder->builder, plan, is_kept);
    if (!query->all)
        return plan;
    copies = expr_cast(&binder->builder, copies, type_of(TYPE_INT), binder->err);
    const Expr *places =
        call_of_two(binder, "array_repeat", expr_boolean(arena, true), copies, pos);
    return places ? generator_expand(binder, "explode", plan, places, pos) : NULL;
}

/* A stream's rows are looked up in the table, and each comes out at first sight. */
static Plan *combine_stream(Binder *binder, const AstQuery *query, Plan *const sides[2]) {
    if (query->all || sides[RIGHT_SIDE]->streaming) {
        binder_refuse(binder, query->pos,
                      arena_printf(binder->arena, "%s %s", set_operator_name(query),
                                   query->all ? "ALL on a stream" : "with a stream on the right"));
        error_hint(binder->err, "Use a materialized view.");
        return NULL;
    }
    const Type *schema = sides[LEFT_SIDE]->schema;
    Conjuncts equalities = {0};
    for (size_t i = 0; i < schema->field_count; i++) {
        const Expr *left = column_of(binder, sides[LEFT_SIDE], i);
        const Expr *right =
            expr_column(binder->arena, schema->field_count + i, left->type, query->pos);
        const Expr *equality = call_of_two(binder, "<=>", left, right, query->pos);
        if (!equality)
            return NULL;
        conjuncts_push(binder->arena, &equalities, equality);
    }
    Plan *plan =
        plan_join(&binder->builder, query->kind == QUERY_EXCEPT ? JOIN_TYPE_ANTI : JOIN_TYPE_SEMI,
                  sides[LEFT_SIDE], sides[RIGHT_SIDE],
                  conjuncts_combine(&binder->builder, equalities), query->pos, binder->err);
    return plan ? plan_distinct(&binder->builder, plan) : NULL;
}

Plan *bind_intersect_or_except(Binder *binder, const AstQuery *query) {
    ASSERT(query->input_count == 2);
    Plan **sides = bind_set_inputs(binder, query);
    if (!sides)
        return NULL;
    const Type *schema = sides[LEFT_SIDE]->schema;
    for (size_t i = 0; i < schema->field_count; i++)
        if (!check_comparable_column(binder, schema->fields[i].name, type_child(schema, i),
                                     query->pos))
            return NULL;
    Plan *plan = sides[LEFT_SIDE]->streaming || sides[RIGHT_SIDE]->streaming
                     ? combine_stream(binder, query, sides)
                     : combine_tables(binder, query, sides);
    if (!plan)
        return NULL;
    const Expr **columns = ARENA_ARRAY(binder->arena, const Expr *, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++)
        columns[i] = column_of(binder, plan, i);
    return binder_check_plan(binder, plan_project(binder->arena, plan, schema, columns),
                             query->pos);
}
