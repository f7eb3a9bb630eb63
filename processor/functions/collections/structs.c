/* Makes structs, and arrays of them. */
#include "processor/functions/collections/collections.h"

#include "processor/functions/collections/elements.h"

/* Takes arguments of the form name, value, name, value, and leaves only the values. */
static Field *take_names(Binding *binding, Error *err) {
    if (!collection_require_pairs(binding, err))
        return NULL;
    size_t count = binding->arg_count / 2;
    Field *fields = ARENA_ARRAY(binding->arena, Field, count);
    for (size_t i = 0; i < count; i++) {
        const Vector *name = binding_constant(binding, 2 * i, err);
        if (!name)
            return NULL;
        if (name->type->id != TYPE_STRING || name->nulls[0]) {
            binding_mismatch(binding, 2 * i, "a field's name", err);
            return NULL;
        }
        binding->args[i] = binding->args[2 * i + 1];
        fields[i] = (Field){arena_string(binding->arena, name->bytes[0]), binding->args[i]->type};
    }
    binding->arg_count = count;
    return fields;
}

static bool bind_named_struct(Binding *binding, Error *err) {
    const Field *fields = take_names(binding, err);
    if (!fields)
        return false;
    const Type *type = type_struct(binding->arena, fields, binding->arg_count);
    return binding_replace(binding, expr_struct(binding->builder, type, binding->args));
}

static void zip_kernel(const Call *call, Vector *out) {
    const Vector **columns = ARENA_ARRAY(call->arena, const Vector *, call->arg_count);
    elements_zip(call, out, call->arg_count, columns);
    out->children[0] = vector_struct(call->arena, type_child(out->type, 0), columns,
                                     call->arg_count ? columns[0]->count : 0);
}

/* Fields are numbered here, as only the query knows the names of the arrays. */
static bool bind_zip(Binding *binding, Error *err) {
    Field *fields = ARENA_ARRAY(binding->arena, Field, binding->arg_count);
    for (size_t i = 0; i < binding->arg_count; i++) {
        if (binding->args[i]->type->id == TYPE_VOID &&
            !binding_coerce(binding, i, type_array(binding->arena, type_of(TYPE_VOID)), err))
            return false;
        if (!collection_require(binding, i, TYPE_ARRAY, err))
            return false;
        fields[i] =
            (Field){arena_printf(binding->arena, "%zu", i), collection_element_type(binding, i)};
    }
    binding->result =
        type_array(binding->arena, type_struct(binding->arena, fields, binding->arg_count));
    return true;
}

const Function struct_functions[] = {
    {"named_struct", "named_struct(name, value, ...)", "A struct of the given fields.", 0,
     ANY_COUNT, .bind = bind_named_struct},
    {"arrays_zip", "arrays_zip(array, ...)",
     "An array of structs, each with one element of every array. NULLs pad the shorter arrays.", 0,
     ANY_COUNT, .kernel = zip_kernel, .bind = bind_zip},
    {0},
};
