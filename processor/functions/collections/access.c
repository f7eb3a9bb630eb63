/* Reads one element, a run of them, or their number. */
#include "processor/functions/collections/collections.h"

#include "processor/functions/collections/elements.h"

#include <inttypes.h>

typedef enum { INDEX_SUBSCRIPT, INDEX_GET, INDEX_ELEMENT_AT, INDEX_TRY_ELEMENT_AT } IndexStyle;

static void fail_index(const Call *call, Vector *out, uint32_t row, IndexStyle style) {
    int64_t index = call->args[1]->i64[row];
    uint32_t length = call->args[0]->spans[row].length;
    if (style >= INDEX_ELEMENT_AT && index == 0)
        call_fail(call, out, row, "INVALID_INDEX_OF_ZERO",
                  "the index is 0, but element_at counts from 1, or back from -1");
    else if (style == INDEX_SUBSCRIPT)
        call_fail(call, out, row, "INVALID_ARRAY_INDEX",
                  "index %" PRId64 " is outside an array of %u elements; get() gives NULL instead",
                  index, length);
    else if (style == INDEX_ELEMENT_AT)
        call_fail(call, out, row, "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
                  "index %" PRId64 " is outside an array of %u elements; try_element_at() gives "
                  "NULL instead",
                  index, length);
}

static void index_kernel(const Call *call, Vector *out) {
    IndexStyle style = (IndexStyle)call->expr->function->variant;
    uint32_t *rows = arena_raw(call->arena, call->row_count, sizeof *rows);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = call->args[0]->spans[row];
        int64_t index = call->args[1]->i64[row];
        if (style >= INDEX_ELEMENT_AT)
            index = index < 0 ? index + span.length : index - 1;
        bool is_inside = index >= 0 && index < span.length;
        rows[row] = is_inside ? span.offset + (uint32_t)index : ROW_NULL;
        if (!is_inside)
            fail_index(call, out, row, style);
    }
    *out = *vector_take(call->arena, call->args[0]->children[0], rows, call->row_count);
}

static void key_kernel(const Call *call, Vector *out) {
    const Vector *maps = call->args[0];
    uint32_t *rows = arena_raw(call->arena, call->row_count, sizeof *rows);
    for (uint32_t row = 0; row < call->row_count; row++)
        rows[row] = out->nulls[row]
                        ? ROW_NULL
                        : elements_find(maps->children[0], maps->spans[row], call->args[1], row);
    *out = *vector_take(call->arena, maps->children[1], rows, call->row_count);
}

static bool bind_index(Binding *binding, Error *err) {
    const Type *index = binding->args[1]->type;
    binding->kernel = index_kernel;
    binding->result = collection_element_type(binding, 0);
    if (index->id == TYPE_BIGINT && binding->function->variant < INDEX_ELEMENT_AT)
        return true;
    return collection_require_int(binding, 1, err);
}

/* value['name'] reads a field, of a struct or of each struct in an array. */
static bool bind_field(Binding *binding, const Type *structure, Error *err) {
    if (binding->args[1]->type->id != TYPE_STRING)
        return binding_mismatch(binding, 1, "a field's name", err);
    const Vector *value = binding_constant(binding, 1, err);
    if (!value)
        return false;
    const char *name = value->nulls[0] ? "NULL" : arena_string(binding->arena, value->bytes[0]);
    ptrdiff_t index = value->nulls[0] ? -1 : type_find_field(structure, name);
    if (index < 0)
        return error_set(err, "FIELD_NOT_FOUND", binding->pos, "%s has no field \"%s\"",
                         type_sql(binding->arena, structure), name);
    const Expr *base = binding->args[0];
    return binding_replace(binding,
                           base->type->id == TYPE_STRUCT
                               ? expr_field(binding->builder, base, (size_t)index)
                               : expr_element_field(binding->builder, base, (size_t)index));
}

static bool bind_subscript(Binding *binding, Error *err) {
    const Type *type = binding->args[0]->type;
    switch (type->id) {
    case TYPE_VOID:
        return binding_replace(binding, binding->args[0]);
    case TYPE_STRUCT:
        return bind_field(binding, type, err);
    case TYPE_ARRAY:
        if (type_child(type, 0)->id == TYPE_STRUCT && binding->args[1]->type->id == TYPE_STRING)
            return bind_field(binding, type_child(type, 0), err);
        return bind_index(binding, err);
    case TYPE_MAP:
        binding->kernel = key_kernel;
        binding->result = type_child(type, 1);
        if (type_child(type, 0)->id == TYPE_VOID)
            return collection_match_value(binding, 1, err);
        return binding_coerce(binding, 1, type_child(type, 0), err);
    default:
        error_set(err, "INVALID_EXTRACT_BASE_FIELD_TYPE", binding->pos,
                  "[] needs an array, a map or a struct, but has %s",
                  type_sql(binding->arena, type));
        return error_hint(err,
                          "To read JSON text or a VARIANT, write a path such as value:items[0].");
    }
}

static bool require_array_or_map(const Binding *binding, Error *err) {
    return type_layout(binding->args[0]->type) == LAYOUT_SPAN ||
           binding_mismatch(binding, 0, "an array or a map", err);
}

static bool bind_element_at(Binding *binding, Error *err) {
    if (!require_array_or_map(binding, err))
        return false;
    if (binding->args[0]->type->id == TYPE_ARRAY)
        return bind_index(binding, err);
    binding->kernel = key_kernel;
    binding->result = type_child(binding->args[0]->type, 1);
    return collection_match_value(binding, 1, err);
}

static void size_kernel(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++)
        out->i64[row] = call->args[0]->spans[row].length;
}

static bool bind_size(Binding *binding, Error *err) {
    if (binding->args[0]->type->id == TYPE_VOID)
        return binding_replace(binding, expr_null(binding->arena, type_of(TYPE_INT)));
    return require_array_or_map(binding, err);
}

static void slice_kernel(const Call *call, Vector *out) {
    out->children = call->args[0]->children;
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = call->args[0]->spans[row];
        int64_t start = call->args[1]->i64[row], length = call->args[2]->i64[row];
        if (start == 0)
            call_fail(call, out, row, "INVALID_PARAMETER_VALUE.START",
                      "the start is 0, but slice counts from 1, or back from -1");
        if (length < 0)
            call_fail(call, out, row, "INVALID_PARAMETER_VALUE.LENGTH",
                      "the length of a slice must not be negative, but is %" PRId64, length);
        start = start < 0 ? start + span.length : start - 1;
        if (out->nulls[row] || start < 0 || start >= span.length)
            continue;
        length = length < span.length - start ? length : span.length - start;
        out->spans[row] = (Span){span.offset + (uint32_t)start, (uint32_t)length};
    }
}

const Function access_functions[] = {
    {"[]", "array[index], map[key]", "An array's element, counted from 0, or a map's value.", 2, 2,
     .bind = bind_subscript, .variant = INDEX_SUBSCRIPT},
    {"get", "get(array, index)", "The element at an index from 0, or NULL outside the array.", 2, 2,
     .params = {TYPE_ARRAY, TYPE_INT}, .bind = bind_index, .variant = INDEX_GET},
    {"element_at", "element_at(array, index), element_at(map, key)",
     "The element at an index from 1, or from the end if negative; or a map's value.", 2, 2,
     .bind = bind_element_at, .variant = INDEX_ELEMENT_AT},
    {"try_element_at", "try_element_at(array, index), try_element_at(map, key)",
     "As element_at, but NULL outside the array.", 2, 2, .bind = bind_element_at,
     .variant = INDEX_TRY_ELEMENT_AT},
    {"size", "size(x)", "The number of an array's elements or a map's entries.", 1, 1,
     .result = TYPE_INT, .kernel = size_kernel, .bind = bind_size},
    {"cardinality", "cardinality(x)", "The same as size.", 1, 1, .result = TYPE_INT,
     .kernel = size_kernel, .bind = bind_size},
    {"array_size", "array_size(array)", "The number of an array's elements.", 1, 1,
     .params = {TYPE_ARRAY}, .result = TYPE_INT, .kernel = size_kernel},
    {"slice", "slice(array, start, length)",
     "Up to length elements from start, which counts from 1, or from the end if negative.", 3, 3,
     .params = {TYPE_ARRAY, TYPE_INT, TYPE_INT}, .kernel = slice_kernel,
     .bind = collection_bind_same_type},
    {0},
};
