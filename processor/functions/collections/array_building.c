/* Makes arrays from values and from other arrays. */
#include "processor/functions/collections/collections.h"

#include "processor/functions/collections/elements.h"
#include "processor/functions/logic/logic.h"

static bool bind_array(Binding *binding, Error *err) {
    Arena *arena = binding->arena;
    if (binding->arg_count == 0) {
        const Vector *empty = vector_new(arena, type_array(arena, type_of(TYPE_VOID)), 1);
        return binding_replace(binding, expr_constant(arena, empty, binding->pos));
    }
    return binding_unify(binding, 0, binding->arg_count, err) &&
           binding_replace(binding,
                           expr_array(binding->builder, binding->args, binding->arg_count));
}

static bool bind_concat(Binding *binding, Error *err) {
    for (size_t i = 0; i < binding->arg_count; i++)
        if (!collection_require(binding, i, TYPE_ARRAY, err))
            return false;
    binding->result = binding_unify(binding, 0, binding->arg_count, err);
    return binding->result != NULL;
}

/* The variant is the place of the new element among the two arrays that are joined. */
static bool bind_add_element(Binding *binding, Error *err) {
    if (!collection_require(binding, 0, TYPE_ARRAY, err) ||
        !collection_match_value(binding, 1, err))
        return false;
    const Expr *array = binding->args[0];
    const Expr *element = expr_array(binding->builder, &binding->args[1], 1);
    binding->args[binding->function->variant] = element;
    binding->args[1 - binding->function->variant] = array;
    binding->result = array->type;
    return true;
}

static void append_nulls(Arena *arena, Vector *elements, int64_t count) {
    if (count <= 0)
        return;
    vector_resize(arena, elements, elements->count + (uint32_t)count);
    memset(elements->nulls + elements->count - count, 1, (size_t)count);
}

static void insert_kernel(const Call *call, Vector *out) {
    const Vector *arrays = call->args[0], *indexes = call->args[1];
    Vector *elements = out->children[0];
    Bulk bulk = {0};
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arrays->spans[row];
        int64_t index = indexes->i64[row];
        out->nulls[row] = arrays->nulls[row] | indexes->nulls[row];
        if (index == 0)
            call_fail(call, out, row, "INVALID_INDEX_OF_ZERO",
                      "the index is 0, but array_insert counts from 1, or back from -1");
        if (out->nulls[row])
            continue;
        /* Outside the array, NULLs fill the gap between it and the new element. */
        int64_t place = index > 0 ? index - 1 : span.length + index + 1;
        int64_t gap = place < 0 ? -place : place > span.length ? place - span.length : 0;
        if (elements->count + gap >= VALUE_MAX_ELEMENTS)
            elements_fail_too_many(call, out, row);
        bulk.bytes = 0;
        if (!bulk_add(&bulk, call, out, row, arrays) ||
            !bulk_add(&bulk, call, out, row, call->args[2]))
            continue;
        uint32_t before = place < 0 ? 0 : (uint32_t)(place - gap);
        out->spans[row] = (Span){elements->count, span.length + (uint32_t)gap + 1};
        vector_append(call->arena, elements, arrays->children[0], span.offset, before);
        append_nulls(call->arena, elements, place - span.length);
        vector_append(call->arena, elements, call->args[2], row, 1);
        append_nulls(call->arena, elements, -place);
        vector_append(call->arena, elements, arrays->children[0], span.offset + before,
                      span.length - before);
    }
}

static bool bind_insert(Binding *binding, Error *err) {
    return collection_require_int(binding, 1, err) && collection_match_value(binding, 2, err) &&
           collection_bind_same_type(binding, err);
}

static void repeat_kernel(const Call *call, Vector *out) {
    Picks picks = {.call = call, .out = out};
    for (uint32_t row = 0; row < call->row_count; row++) {
        int64_t count = call->args[1]->i64[row];
        out->nulls[row] = call->args[1]->nulls[row];
        if (count <= 0 || !picks_open(&picks, row, (uint64_t)count))
            continue;
        for (int64_t i = 0; i < count; i++)
            picks_add(&picks, row, row);
    }
    out->children[0] = picks_take(&picks, call->args[0]);
    elements_check_bulk(call, out);
}

static bool bind_repeat(Binding *binding, Error *err) {
    binding->result = type_array(binding->arena, binding->args[0]->type);
    return collection_require_int(binding, 1, err);
}

static void reverse_kernel(const Call *call, Vector *out) {
    Picks picks = {.call = call, .out = out};
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = call->args[0]->spans[row];
        if (!picks_open(&picks, row, span.length))
            continue;
        for (uint32_t i = span.length; i > 0; i--)
            picks_add(&picks, row, span.offset + i - 1);
    }
    picks_finish(&picks, call->args[0]);
}

static void shuffle_kernel(const Call *call, Vector *out) {
    Picks picks = {.call = call, .out = out};
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = call->args[0]->spans[row];
        if (!picks_open(&picks, row, span.length))
            continue;
        for (uint32_t i = 0; i < span.length; i++) {
            uint32_t *rows = picks.rows + out->spans[row].offset;
            uint64_t other = random_next(call->context->random) % (i + 1);
            picks_add(&picks, row, span.offset + i);
            rows[i] = rows[other];
            rows[other] = span.offset + i;
        }
    }
    picks_finish(&picks, call->args[0]);
}

static void flatten_kernel(const Call *call, Vector *out) {
    const Vector *inner = call->args[0]->children[0];
    Picks picks = {.call = call, .out = out};
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = call->args[0]->spans[row];
        uint64_t total = 0;
        for (uint32_t i = span.offset; i < span.offset + span.length; i++) {
            out->nulls[row] |= inner->nulls[i];
            total += inner->spans[i].length;
        }
        if (!picks_open(&picks, row, total))
            continue;
        for (uint32_t i = span.offset; i < span.offset + span.length; i++)
            picks_add_span(&picks, row, inner->spans[i]);
    }
    picks_finish(&picks, inner);
}

static bool bind_flatten(Binding *binding, Error *err) {
    binding->result = collection_element_type(binding, 0);
    return binding->result->id == TYPE_ARRAY ||
           binding_mismatch(binding, 0, "an array of arrays", err);
}

static bool bind_shuffle(Binding *binding, Error *err) {
    return bind_without_seed(binding, err) && collection_bind_same_type(binding, err);
}

const Function array_building_functions[] = {
    {"array", "array(x, ...)", "An array of the arguments, in their common type.", 0, ANY_COUNT,
     .bind = bind_array},
    {"array_concat", "concat(array, ...)", NULL, 1, ANY_COUNT, .kernel = elements_concat,
     .bind = bind_concat},
    {"array_reverse", "reverse(array)", NULL, 1, 1, .params = {TYPE_ARRAY},
     .kernel = reverse_kernel, .bind = collection_bind_same_type},
    {"array_append", "array_append(array, x)", "The array with x at its end.", 2, 2,
     .kernel = elements_concat, .bind = bind_add_element, .variant = 1},
    {"array_prepend", "array_prepend(array, x)", "The array with x at its start.", 2, 2,
     .kernel = elements_concat, .bind = bind_add_element, .variant = 0},
    {"array_insert", "array_insert(array, index, x)",
     "The array with x at an index from 1, or from the end if negative. NULLs fill any gap.", 3, 3,
     .params = {TYPE_ARRAY}, .flags = FUNCTION_SEES_NULLS, .kernel = insert_kernel,
     .bind = bind_insert},
    {"array_repeat", "array_repeat(x, count)", "An array that holds x count times.", 2, 2,
     .flags = FUNCTION_SEES_NULLS, .kernel = repeat_kernel, .bind = bind_repeat},
    {"shuffle", "shuffle(array)", "The elements in a random order.", 1, 2, .params = {TYPE_ARRAY},
     .flags = FUNCTION_VOLATILE, .kernel = shuffle_kernel, .bind = bind_shuffle},
    {"flatten", "flatten(arrays)", "An array's arrays joined end to end, or NULL if one is NULL.",
     1, 1, .params = {TYPE_ARRAY}, .kernel = flatten_kernel, .bind = bind_flatten},
    {0},
};
