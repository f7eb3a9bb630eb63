/* Makes maps, and takes them apart. */
#include "processor/functions/collections/collections.h"

#include "processor/functions/collections/elements.h"
#include "processor/functions/collections/map_keys.h"

static void zip_entries(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        uint32_t keys = call->args[0]->spans[row].length, values = call->args[1]->spans[row].length;
        if (keys != values)
            call_fail(call, out, row, "MAP_KEY_VALUE_DIFF_SIZES",
                      "a map needs a value for each key, but has %u keys and %u values", keys,
                      values);
    }
    elements_zip(call, out, 2, (const Vector **)out->children);
}

static void map_kernel(const Call *call, Vector *out) {
    zip_entries(call, out);
    map_check_keys(call, out);
}

/* Only here does Spark leave a key of -0.0 its sign. */
static void from_arrays_kernel(const Call *call, Vector *out) {
    zip_entries(call, out);
    Vector *keys = out->children[0];
    map_check_keys(call, out);
    out->children[0] = keys;
}

static bool bind_from_arrays(Binding *binding, Error *err) {
    return map_bind_result(binding, collection_element_type(binding, 0),
                           collection_element_type(binding, 1), err);
}

/* An array of every second argument, from `first` on. */
static const Expr *gather_alternate(const Binding *binding, size_t first, Error *err) {
    Binding half = *binding;
    half.arg_count = binding->arg_count / 2;
    half.args = ARENA_ARRAY(binding->arena, const Expr *, half.arg_count);
    for (size_t i = 0; i < half.arg_count; i++)
        half.args[i] = binding->args[2 * i + first];
    if (!binding_unify(&half, 0, half.arg_count, err))
        return NULL;
    return expr_array(binding->builder, half.args, half.arg_count);
}

static bool replace_by_empty(Binding *binding, TypeId id) {
    const Type *type = type_map(binding->arena, type_of(id), type_of(id));
    return binding_replace(
        binding, expr_constant(binding->arena, vector_new(binding->arena, type, 1), binding->pos));
}

static bool bind_map(Binding *binding, Error *err) {
    if (binding->arg_count == 0)
        return replace_by_empty(binding, TYPE_VOID);
    if (!collection_require_pairs(binding, err))
        return false;
    const Expr *keys = gather_alternate(binding, 0, err);
    const Expr *values = keys ? gather_alternate(binding, 1, err) : NULL;
    if (!values)
        return false;
    binding->args[0] = keys;
    binding->args[1] = values;
    binding->arg_count = 2;
    return bind_from_arrays(binding, err);
}

static void from_entries_kernel(const Call *call, Vector *out) {
    const Vector *entries = call->args[0]->children[0];
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = call->args[0]->spans[row];
        out->spans[row] = span;
        if (memchr(entries->nulls + span.offset, 1, span.length))
            out->nulls[row] = 1;
    }
    out->children[0] = entries->children[0];
    out->children[1] = entries->children[1];
    map_check_keys(call, out);
}

static bool bind_from_entries(Binding *binding, Error *err) {
    const Type *entry = collection_element_type(binding, 0);
    if (entry->id != TYPE_STRUCT || entry->field_count != 2)
        return binding_mismatch(binding, 0, "an array of structs with two fields", err);
    return map_bind_result(binding, type_child(entry, 0), type_child(entry, 1), err);
}

static void concat_kernel(const Call *call, Vector *out) {
    elements_concat(call, out);
    map_check_keys(call, out);
}

static bool bind_concat(Binding *binding, Error *err) {
    if (binding->arg_count == 0)
        return replace_by_empty(binding, TYPE_STRING);
    for (size_t i = 0; i < binding->arg_count; i++)
        if (!collection_require(binding, i, TYPE_MAP, err))
            return false;
    binding->result = binding_unify(binding, 0, binding->arg_count, err);
    return binding->result != NULL;
}

/* The variant is 0 for keys, and 1 for values. */
static void child_kernel(const Call *call, Vector *out) {
    out->spans = call->args[0]->spans;
    out->children[0] = call->args[0]->children[call->expr->function->variant];
}

static bool bind_child(Binding *binding, Error *err) {
    (void)err;
    const Type *child = type_child(binding->args[0]->type, (size_t)binding->function->variant);
    binding->result = type_array(binding->arena, child);
    return true;
}

static void entries_kernel(const Call *call, Vector *out) {
    const Vector *maps = call->args[0];
    out->spans = maps->spans;
    out->children[0] =
        vector_struct(call->arena, type_child(out->type, 0), (const Vector *const *)maps->children,
                      maps->children[0]->count);
}

static bool bind_entries(Binding *binding, Error *err) {
    (void)err;
    const Type *map = binding->args[0]->type;
    const Field fields[] = {{"key", type_child(map, 0)}, {"value", type_child(map, 1)}};
    binding->result = type_array(binding->arena, type_struct(binding->arena, fields, 2));
    return true;
}

const Function map_functions[] = {
    {"map", "map(key, value, ...)", "A map of the given keys and values.", 0, ANY_COUNT,
     .kernel = map_kernel, .bind = bind_map},
    {"map_from_arrays", "map_from_arrays(keys, values)", "A map from two arrays of one length.", 2,
     2, .params = {TYPE_ARRAY, TYPE_ARRAY}, .kernel = from_arrays_kernel, .bind = bind_from_arrays},
    {"map_from_entries", "map_from_entries(entries)",
     "A map from an array of structs, each a key and a value.", 1, 1, .params = {TYPE_ARRAY},
     .kernel = from_entries_kernel, .bind = bind_from_entries},
    {"map_concat", "map_concat(map, ...)", "The entries of all the maps, which must share no key.",
     0, ANY_COUNT, .kernel = concat_kernel, .bind = bind_concat},
    {"map_keys", "map_keys(map)", "A map's keys, as an array.", 1, 1, .params = {TYPE_MAP},
     .kernel = child_kernel, .bind = bind_child, .variant = 0},
    {"map_values", "map_values(map)", "A map's values, as an array.", 1, 1, .params = {TYPE_MAP},
     .kernel = child_kernel, .bind = bind_child, .variant = 1},
    {"map_entries", "map_entries(map)", "A map as an array of structs of key and value.", 1, 1,
     .params = {TYPE_MAP}, .kernel = entries_kernel, .bind = bind_entries},
    {0},
};
