#include "processor/functions/logic/logic.h"

enum { SHORT_LIST = 8 }; /* up to here, a pass for each member beats hashing */

/* The constants of an IN list. A slot holds a row of `members`, plus one; 0 when it is free. */
typedef struct {
    Vector *members;
    uint32_t *slots;
    size_t slot_mask;
    bool has_null;
} ValueSet;

static size_t find_slot(const ValueSet *set, const Vector *vector, uint32_t row) {
    size_t slot = vector_hash(vector, row) & set->slot_mask;
    while (set->slots[slot] && vector_compare(set->members, set->slots[slot] - 1, vector, row) != 0)
        slot = (slot + 1) & set->slot_mask;
    return slot;
}

static const ValueSet *value_set_new(Arena *arena, const Expr *const *constants, size_t count) {
    size_t slot_count = 4;
    while (slot_count < count * 4)
        slot_count *= 2;
    ValueSet *set = ARENA_NEW(arena, ValueSet);
    *set = (ValueSet){.members = vector_new(arena, constants[0]->type, 0),
                      .slots = ARENA_ARRAY(arena, uint32_t, slot_count),
                      .slot_mask = slot_count - 1};
    for (size_t i = 0; i < count; i++) {
        const Vector *value = constants[i]->value;
        set->has_null |= value->nulls[0];
        size_t slot = find_slot(set, value, 0);
        if (!value->nulls[0] && !set->slots[slot]) {
            vector_append(arena, set->members, value, 0, 1);
            set->slots[slot] = set->members->count;
        }
    }
    return set;
}

static void find_members(const ValueSet *set, const Vector *values, uint32_t count,
                         uint8_t *restrict found) {
    const Vector *members = set->members;
    Layout layout = type_layout(members->type);
    if (members->count <= SHORT_LIST && layout == LAYOUT_I64) {
        for (uint32_t i = 0; i < members->count; i++)
            for (size_t row = 0; row < count; row++)
                found[row] |= values->i64[row] == members->i64[i];
    } else if (members->count <= SHORT_LIST && layout == LAYOUT_BYTES) {
        for (uint32_t row = 0; row < count; row++)
            for (uint32_t i = 0; i < members->count && !found[row]; i++)
                found[row] = bytes_equal(values->bytes[row], members->bytes[i]);
    } else {
        for (uint32_t row = 0; row < count; row++)
            found[row] = set->slots[find_slot(set, values, row)] != 0;
    }
}

static void in_set_kernel(const Call *call, Vector *out) {
    const ValueSet *set = call->data;
    find_members(set, call->args[0], call->row_count, out->bools);
    if (set->has_null)
        for (uint32_t row = 0; row < call->row_count; row++)
            out->nulls[row] |= out->bools[row] ^ 1;
}

/* A balanced OR, so that a long list stays shallow. */
static const Expr *equals_any(const Binding *binding, const Expr *value, const Expr *const *list,
                              size_t count, Error *err) {
    if (count == 1)
        return logic_call(binding, "=", value, list[0], err);
    size_t half = count / 2;
    const Expr *first = equals_any(binding, value, list, half, err);
    const Expr *second = first ? equals_any(binding, value, list + half, count - half, err) : NULL;
    return logic_call(binding, "or", first, second, err);
}

static bool bind_in(Binding *binding, Error *err) {
    if (!logic_unify_compared(binding, err))
        return false;
    const Expr *value = binding->args[0];
    const Expr *const *list = binding->args + 1;
    size_t count = binding->arg_count - 1;
    for (size_t i = 0; i < count; i++) {
        if (list[i]->kind != EXPR_CONSTANT) {
            const Expr *any =
                equals_any(binding, expr_shared(binding->arena, value), list, count, err);
            return binding_replace(binding, expr_with(binding->builder, value, any));
        }
    }
    binding->data = value_set_new(binding->arena, list, count);
    binding->arg_count = 1;
    return true;
}

const Function membership_functions[] = {
    {.name = "in",
     .usage = "x IN (a, ...)",
     .about = "Whether x is in the list; NULL if only a NULL might match.",
     .min_args = 2,
     .max_args = ANY_COUNT,
     .result = TYPE_BOOLEAN,
     .flags = FUNCTION_CHEAP,
     .kernel = in_set_kernel,
     .bind = bind_in},
    {0},
};
