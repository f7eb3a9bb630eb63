#include "processor/plan/bind/from/join.h"

#include "processor/plan/bind/calls/routine_call.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/from/from.h"
#include "processor/plan/bind/subquery.h"
#include "processor/plan/subquery/apply.h"
#include "processor/plan/subquery/graft.h"

static JoinType type_of_join(AstJoinKind kind) {
    static const JoinType types[] = {
        [JOIN_INNER] = JOIN_TYPE_INNER, [JOIN_CROSS] = JOIN_TYPE_INNER,
        [JOIN_LEFT] = JOIN_TYPE_LEFT,   [JOIN_RIGHT] = JOIN_TYPE_RIGHT,
        [JOIN_FULL] = JOIN_TYPE_FULL,   [JOIN_SEMI] = JOIN_TYPE_SEMI,
        [JOIN_ANTI] = JOIN_TYPE_ANTI,
    };
    return types[kind];
}

static bool gives_right(const AstRelation *from) {
    return from->join.kind != JOIN_SEMI && from->join.kind != JOIN_ANTI;
}

static void add_names(Arena *arena, Input *to, const Input *from, size_t first_index) {
    for (size_t i = 0; i < from->column_count; i++) {
        InputColumn column = from->columns[i];
        column.index += first_index;
        ARENA_PUSH(arena, to->columns, to->column_count, column);
    }
}

static size_t width_of(const Input *input) {
    return input->plan->schema->field_count;
}

/* For a right side that reads the left's columns. */
static Plan *join_lateral(Binder *binder, const AstRelation *from, const Input sides[2],
                          const Expr *condition, Correlation *lateral) {
    if (from->join.kind == JOIN_RIGHT || from->join.kind == JOIN_FULL) {
        error_set(binder->err, "INVALID_LATERAL_JOIN_TYPE", from->pos,
                  "a RIGHT or FULL join cannot be LATERAL");
        return NULL;
    }
    lateral->outer = sides[LEFT_SIDE].plan;
    return apply_lateral(lateral, type_of_join(from->join.kind), sides[RIGHT_SIDE].plan, condition)
               ? lateral->outer
               : NULL;
}

/* Joins the sides, and adds their names to those that `input` has. */
static bool join_sides(Binder *binder, const AstRelation *from, const Input sides[2],
                       const Expr *condition, Correlation *lateral, Input *input) {
    add_names(binder->arena, input, &sides[LEFT_SIDE], 0);
    if (gives_right(from))
        add_names(binder->arena, input, &sides[RIGHT_SIDE], width_of(&sides[LEFT_SIDE]));
    bool is_random = from->right->lateral && plan_is_random(sides[RIGHT_SIDE].plan);
    if (is_random && (type_of_join(from->join.kind) != JOIN_TYPE_INNER ||
                      !plan_can_be_grafted(sides[RIGHT_SIDE].plan))) {
        error_set(
            binder->err,
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.NON_DETERMINISTIC_LATERAL_SUBQUERIES",
            from->right->pos,
            "a random value is not supported in this LATERAL join, because rows would share it");
        return error_hint(binder->err, "Compute it in the select list, before or after the join.");
    }
    Plan *plan =
        lateral->slot_count || is_random
            ? join_lateral(binder, from, sides, condition, lateral)
            : plan_join(&binder->builder, type_of_join(from->join.kind), sides[LEFT_SIDE].plan,
                        sides[RIGHT_SIDE].plan, condition, from->pos, binder->err);
    input->plan = binder_check_plan(binder, plan, from->pos);
    return input->plan != NULL;
}

static bool reclassify_not_boolean(Binder *binder) {
    if (error_is(binder->err, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN"))
        binder->err->error_class = "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE";
    return false;
}

/* A subquery in ON adds columns to a side. The scope's plan only gives the pair's types. */
static const Expr *bind_on(Binder *binder, const AstExpr *on, Input sides[2]) {
    Arena *arena = binder->arena;
    JoinPair pair = {.sides = {sides[LEFT_SIDE].plan, sides[RIGHT_SIDE].plan}};
    Input input = {.pair = &pair};
    Field *fields = NULL;
    size_t count = 0;
    for (size_t side = 0; side < 2; side++) {
        add_names(arena, &input, &sides[side], count);
        for (size_t i = 0; i < width_of(&sides[side]); i++) {
            ARENA_PUSH(arena, fields, count, sides[side].plan->schema->fields[i]);
            ARENA_PUSH(arena, pair.columns, pair.column_count, (PairColumn){side, i});
        }
    }
    input.plan = plan_new(arena, PLAN_ONE_ROW, type_struct(arena, fields, count), NULL, 0);
    const Expr *condition = bind_condition(&(Scope){.binder = binder, .input = &input}, on, "ON");
    if (!condition)
        reclassify_not_boolean(binder);
    if (condition && !join_pair_check(binder, &input, on->pos))
        return NULL;
    if (!condition || pair.column_count == count)
        return condition;

    for (size_t side = 0; side < 2; side++)
        sides[side].plan = pair.sides[side];
    const Expr **columns = ARENA_ARRAY(arena, const Expr *, pair.column_count);
    for (size_t i = 0; i < pair.column_count; i++) {
        PairColumn column = pair.columns[i];
        columns[i] = expr_column(arena, column.side * width_of(&sides[LEFT_SIDE]) + column.index,
                                 type_child(input.plan->schema, i), on->pos);
    }
    return expr_substitute(&binder->builder, condition, columns);
}

static InputColumn *find_visible(const Input *input, const char *name, size_t from) {
    for (size_t i = from; i < input->column_count; i++)
        if (!input->columns[i].hidden && names_equal(input->columns[i].name, name))
            return &input->columns[i];
    return NULL;
}

static AstNames shared_names(Arena *arena, const Input sides[2], SourcePos pos) {
    AstNames names = {.pos = pos};
    const Input *left = &sides[LEFT_SIDE];
    for (size_t i = 0; i < left->column_count; i++) {
        const char *name = left->columns[i].name;
        if (find_visible(left, name, 0) == &left->columns[i] &&
            find_visible(&sides[RIGHT_SIDE], name, 0))
            ARENA_PUSH(arena, names.items, names.count, name);
    }
    return names;
}

/* Removes the side's column of that name. */
static bool take_column(Binder *binder, Input *input, size_t side, const char *name, SourcePos pos,
                        InputColumn *taken) {
    const char *side_name = side == LEFT_SIDE ? "left" : "right";
    InputColumn *column = find_visible(input, name, 0);
    if (!column)
        return error_set(binder->err, "UNRESOLVED_USING_COLUMN_FOR_JOIN", pos,
                         "the join's %s side has no column \"%s\"", side_name, name);
    size_t next = (size_t)(column - input->columns) + 1;
    if (find_visible(input, name, next)) {
        error_set(binder->err, "AMBIGUOUS_REFERENCE", pos,
                  "the join's %s side has more than one column named \"%s\"", side_name, name);
        return error_hint(binder->err, "Write the condition with ON.");
    }
    *taken = *column;
    memmove(column, column + 1, (input->column_count-- - next) * sizeof *column);
    return true;
}

/* Each pair of columns becomes one, which comes first. Their tables' names still reach both. */
static bool bind_using(Binder *binder, const AstRelation *from, AstNames names, Input sides[2],
                       Correlation *lateral, Input *input) {
    Arena *arena = binder->arena;
    size_t left_width = width_of(&sides[LEFT_SIDE]);
    Conjuncts equalities = {0};
    const Expr **merged = ARENA_ARRAY(arena, const Expr *, names.count);
    for (size_t i = 0; i < names.count; i++) {
        InputColumn pair[2] = {0};
        const Expr *values[2];
        for (size_t side = 0; side < 2; side++) {
            if (!take_column(binder, &sides[side], side, names.items[i], names.pos, &pair[side]))
                return false;
            pair[side].index += side * left_width;
            values[side] = expr_column(arena, pair[side].index, pair[side].type, names.pos);
        }
        const Expr *equality = binder_call(binder, "=", values, 2, names.pos);
        if (!equality)
            return false;
        conjuncts_push(arena, &equalities, equality);

        InputColumn one = pair[from->join.kind == JOIN_RIGHT];
        one.qualifier = (Qualifier){0};
        if (from->join.kind == JOIN_FULL) {
            merged[i] = binder_call(binder, "coalesce", values, 2, names.pos);
            if (!merged[i])
                return false;
            one.index = left_width + width_of(&sides[RIGHT_SIDE]) + i;
            one.type = merged[i]->type;
        }
        ARENA_PUSH(arena, input->columns, input->column_count, one);
        for (size_t side = 0; side < 1U + gives_right(from); side++) {
            pair[side].hidden = pair[side].is_join_key = true;
            ARENA_PUSH(arena, input->columns, input->column_count, pair[side]);
        }
    }
    if (!join_sides(binder, from, sides, conjuncts_combine(&binder->builder, equalities), lateral,
                    input))
        return false;
    if (from->join.kind == JOIN_FULL)
        input->plan = plan_with_columns(arena, input->plan, names.items, merged, names.count);
    return true;
}

bool bind_join(Binder *binder, const AstRelation *from, Input *input) {
    const AstJoin *join = &from->join;
    Input sides[2] = {0};
    if (!bind_from(binder, from->left, &sides[LEFT_SIDE]))
        return false;
    EnclosingInput enclosing;
    enclosing_enter(binder, &enclosing, &sides[LEFT_SIDE], from->right->pos);
    if (!from->right->lateral)
        binder->enclosing = enclosing.outer;
    bool ok = bind_from(binder, from->right, &sides[RIGHT_SIDE]);
    binder->enclosing = enclosing.outer;
    if (!ok)
        return false;
    Correlation *lateral = &enclosing.correlation;
    if (join->natural)
        return bind_using(binder, from, shared_names(binder->arena, sides, from->pos), sides,
                          lateral, input);
    if (join->using_columns.count)
        return bind_using(binder, from, join->using_columns, sides, lateral, input);
    /* An inner join's ON is a WHERE, whose subqueries may read both sides. */
    if (join->on && brings_subquery(binder, join->on) &&
        type_of_join(join->kind) == JOIN_TYPE_INNER)
        return join_sides(binder, from, sides, NULL, lateral, input) &&
               (bind_filter(&(Scope){.binder = binder, .input = input}, join->on, "ON") ||
                reclassify_not_boolean(binder));
    const Expr *condition = join->on ? bind_on(binder, join->on, sides) : NULL;
    return (condition || !join->on) && join_sides(binder, from, sides, condition, lateral, input);
}
