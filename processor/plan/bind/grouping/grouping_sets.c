#include "processor/plan/bind/grouping/grouping_sets.h"

enum { SET_BITS, SET_NUMBER, SET_FIELD_COUNT };

/* Each key of the text has its entry among the columns, in the same order. */
static int64_t left_out_bits(const AstGrouping *written, const Grouped *grouped, AstExprs set) {
    uint64_t bits = (UINT64_C(1) << grouped->key_count) - 1;
    for (size_t i = 0; i < set.count; i++)
        for (size_t key = 0; key < written->keys.count; key++)
            if (written->keys.items[key] == set.items[i])
                bits &= ~(UINT64_C(1) << (grouped->key_count - 1 - grouped->columns[key].column));
    return (int64_t)bits;
}

static Plan *copy_rows(Arena *arena, Plan *input, const Vector *sets) {
    Field *fields = NULL;
    size_t count = 0;
    for (size_t i = 0; i < input->schema->field_count; i++)
        ARENA_PUSH(arena, fields, count, input->schema->fields[i]);
    for (size_t i = 0; i < SET_FIELD_COUNT; i++)
        ARENA_PUSH(arena, fields, count, type_child(sets->type, 0)->fields[i]);
    const Expr **exprs = ARENA_ARRAY(arena, const Expr *, 1);
    exprs[0] = expr_constant(arena, sets, input->pos);
    Plan *plan = plan_new(arena, PLAN_GENERATE, type_struct(arena, fields, count), &input, 1);
    plan->exprs = exprs;
    plan->expr_count = 1;
    plan->generate.inlines = true;
    return plan;
}

static const Vector *list_sets(Arena *arena, const AstGrouping *written, const Grouped *grouped) {
    const Field fields[] = {{"grouping_id", type_of(TYPE_BIGINT)},
                            {"grouping_set", type_of(TYPE_INT)}};
    Vector *sets =
        vector_new(arena, type_array(arena, type_struct(arena, fields, SET_FIELD_COUNT)), 1);
    sets->spans[0].length = (uint32_t)written->set_count;
    vector_resize(arena, sets->children[0], sets->spans[0].length);
    for (size_t i = 0; i < written->set_count; i++) {
        sets->children[0]->children[SET_BITS]->i64[i] =
            left_out_bits(written, grouped, written->sets[i]);
        sets->children[0]->children[SET_NUMBER]->i64[i] = (int64_t)i;
    }
    return sets;
}

static const Expr *unless_left_out(Binder *binder, const Expr *key, const Expr *bits, int64_t bit) {
    Arena *arena = binder->arena;
    const Expr *masked = binder_call(
        binder, "&", (const Expr *[]){bits, expr_integer(arena, TYPE_BIGINT, bit)}, 2, key->pos);
    const Expr *is_kept = binder_call(
        binder, "=", (const Expr *[]){masked, expr_integer(arena, TYPE_BIGINT, 0)}, 2, key->pos);
    return binder_call(binder, "if", (const Expr *[]){is_kept, key, expr_null(arena, key->type)}, 3,
                       key->pos);
}

bool bind_grouping_sets(Binder *binder, const AstGrouping *written, const Grouped *grouped,
                        Plan **plan, Aggregation *aggregation) {
    Arena *arena = binder->arena;
    size_t count = grouped->key_count;
    if (count > GROUPING_SETS_MAX_KEYS)
        return error_set(binder->err, "GROUPING_SIZE_LIMIT_EXCEEDED", written->pos,
                         "grouping sets can have at most %d keys", GROUPING_SETS_MAX_KEYS);
    const Vector *sets = list_sets(arena, written, grouped);
    int64_t ever_left_out = 0;
    for (size_t i = 0; i < written->set_count; i++)
        ever_left_out |= sets->children[0]->children[SET_BITS]->i64[i];
    size_t first = (*plan)->schema->field_count;
    *plan = copy_rows(arena, *plan, sets);
    GroupKey *keys = ARENA_ARRAY(arena, GroupKey, count + SET_FIELD_COUNT);
    for (size_t i = 0; i < SET_FIELD_COUNT; i++)
        keys[count + i].value =
            expr_column(arena, first + i, type_child((*plan)->schema, first + i), written->pos);
    for (size_t i = 0; i < count; i++) {
        int64_t bit = INT64_C(1) << (count - 1 - i);
        keys[i] = grouped->keys[i];
        if ((ever_left_out & bit) && keys[i].is_session)
            return binder_refuse(binder, written->pos, "a grouping set without the session window");
        if (ever_left_out & bit)
            keys[i].value =
                unless_left_out(binder, keys[i].value, keys[count + SET_BITS].value, bit);
        if (!keys[i].value)
            return false;
    }
    aggregation->keys = keys;
    aggregation->key_count = count + SET_FIELD_COUNT;
    return true;
}
