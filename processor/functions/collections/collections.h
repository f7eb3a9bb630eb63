/* processor/functions/collections/collections.h: functions on arrays, maps and structs, and the
 * checks of arguments that they share. */
#pragma once

#include "processor/functions/function.h"

extern const Function access_functions[];
extern const Function array_building_functions[];
extern const Function array_search_functions[];
extern const Function array_set_functions[];
extern const Function array_sort_functions[];
extern const Function float_vector_functions[];
extern const Function lambda_functions[];
extern const Function map_functions[];
extern const Function reduce_functions[];
extern const Function sequence_functions[];
extern const Function struct_functions[];

/* The type of an array argument's elements, or of a map's keys. */
static inline const Type *collection_element_type(const Binding *binding, size_t index) {
    return type_child(binding->args[index]->type, 0);
}

/* For a function whose result has the type of its first argument. */
MUST_CHECK bool collection_bind_same_type(Binding *binding, Error *err);
/* Unlike a table row's parameter, refuses an untyped NULL. `id` is TYPE_ARRAY or TYPE_MAP. */
MUST_CHECK bool collection_require(const Binding *binding, size_t index, TypeId id, Error *err);
MUST_CHECK bool collection_require_orderable(const Binding *binding, const Type *type, Error *err);
MUST_CHECK bool collection_require_floats(const Binding *binding, size_t index, Error *err);
MUST_CHECK bool collection_require_pairs(const Binding *binding, Error *err);
/* Widens argument `index` to INT, and refuses whatever would have to be narrowed or parsed. */
MUST_CHECK bool collection_require_int(Binding *binding, size_t index, Error *err);

/* These bring the elements or keys of argument 0 to one type with argument `index`, or with the
 * elements or keys of argument 1. Strings are not parsed for this. */
MUST_CHECK bool collection_match_value(Binding *binding, size_t index, Error *err);
MUST_CHECK bool collection_match_elements(Binding *binding, Error *err);
