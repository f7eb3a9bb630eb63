#include "processor/functions/cast/cast.h"

#include "processor/functions/cast/from_string.h"
#include "processor/functions/cast/nested_casts.h"
#include "processor/functions/cast/number_casts.h"
#include "processor/functions/cast/time_casts.h"
#include "processor/functions/cast/to_string.h"
#include "processor/functions/function.h"
#include "processor/functions/json/variant_cast.h"

static const Function cast_function = {.name = "cast"};
static const Function try_cast_function = {.name = "try_cast", .flags = FUNCTION_TRY};

static bool is_text(const Type *type) {
    return type->id == TYPE_STRING || type->id == TYPE_BINARY;
}

static bool is_number_or_boolean(const Type *type) {
    return type_is_numeric(type) || type->id == TYPE_BOOLEAN;
}

static bool involves_variant(const Type *from, const Type *to) {
    return from->id != TYPE_VOID && (from->id == TYPE_VARIANT || to->id == TYPE_VARIANT);
}

static bool keeps_bits(const Type *from, const Type *to) {
    if (type_is_integer(from))
        return type_is_integer(to) && to->id >= from->id;
    if (from->id == TYPE_DECIMAL)
        return to->id == TYPE_DECIMAL && to->scale == from->scale &&
               to->precision >= from->precision;
    return (from->id == TYPE_FLOAT && to->id == TYPE_DOUBLE) || (is_text(from) && is_text(to));
}

static void retype(const Call *call, Vector *out) {
    *out = *call->args[0];
    out->type = call->expr->type;
}

static void all_null(const Call *call, Vector *out) {
    memset(out->nulls, 1, call->row_count);
}

/* For two different types. NULL if there is no such cast, children aside. */
static Kernel *find_kernel(const Type *from, const Type *to) {
    if (from->id == TYPE_VOID)
        return all_null;
    if (keeps_bits(from, to))
        return retype;
    if (to->id == TYPE_STRING)
        return to_string_kernel(from);
    if (from->id == TYPE_STRING)
        return from_string_kernel(to);
    if (type_is_nested(from))
        return from->id == to->id && from->field_count == to->field_count ? nested_cast_kernel
                                                                          : NULL;
    if (is_number_or_boolean(from) && is_number_or_boolean(to))
        return number_cast_kernel(from, to);
    return time_cast_kernel(from, to);
}

static bool cast_is_possible(const Type *from, const Type *to) {
    if (type_equal(from, to))
        return true;
    if (involves_variant(from, to))
        return variant_cast_is_possible(from, to);
    Kernel *kernel = find_kernel(from, to);
    for (size_t i = 0; kernel == nested_cast_kernel && i < from->field_count; i++) {
        if (!cast_is_possible(type_child(from, i), type_child(to, i)))
            return false;
    }
    return kernel != NULL;
}

static const Expr *build_cast(const ExprBuilder *builder, const Expr *value, const Type *to,
                              bool is_try);

static void add_child_casts(const ExprBuilder *builder, Expr *cast, const Type *from, bool is_try) {
    const Expr **casts = ARENA_ARRAY(builder->arena, const Expr *, from->field_count);
    for (size_t i = 0; i < from->field_count; i++) {
        /* A key cannot be NULL, so its failure is the whole map's. */
        bool is_key = from->id == TYPE_MAP && i == 0;
        const Expr *child = expr_column(builder->arena, 0, type_child(from, i), cast->pos);
        casts[i] = build_cast(builder, child, type_child(cast->type, i), is_try && !is_key);
        cast->flags |= casts[i]->flags & FUNCTION_VOLATILE;
    }
    cast->data = casts;
}

static const Expr *build_cast(const ExprBuilder *builder, const Expr *value, const Type *to,
                              bool is_try) {
    const Type *from = value->type;
    if (type_equal(from, to)) {
        /* An integer that was cast no longer has a literal's own digits in decimal arithmetic. */
        bool is_integer_literal = value->is_literal && type_is_integer(from);
        return is_integer_literal ? expr_constant(builder->arena, value->value, value->pos) : value;
    }
    if (involves_variant(from, to))
        return variant_cast(builder, value, to, is_try);

    const Function *function = is_try ? &try_cast_function : &cast_function;
    Expr cast = {.kind = EXPR_CALL,
                 .type = to,
                 .pos = value->pos,
                 .args = &value,
                 .arg_count = 1,
                 .function = function,
                 .kernel = find_kernel(from, to),
                 .flags = function->flags};
    if (cast.kernel == retype)
        cast.flags |= FUNCTION_SEES_NULLS | FUNCTION_NO_OUT | FUNCTION_CHEAP;
    if (cast.kernel == nested_cast_kernel)
        add_child_casts(builder, &cast, from, is_try);
    if (from->id == TYPE_TIME && (to->id == TYPE_TIMESTAMP || to->id == TYPE_TIMESTAMP_NTZ))
        cast.flags |= FUNCTION_VOLATILE; /* the date is today's */
    return expr_kernel(builder, cast);
}

static const char *alternative(const Type *from, const Type *to) {
    if (type_is_numeric(from) && to->id == TYPE_DATE)
        return "Use date_from_unix_date to read a number as days since 1970.";
    if (from->id == TYPE_DATE && type_is_numeric(to))
        return "Use unix_date to get the days since 1970.";
    if (from->id == TYPE_STRING && type_is_nested(to))
        return "Use from_json to read JSON text.";
    if (from->id == TYPE_STRUCT && to->id == TYPE_STRUCT)
        return "Fields are matched by position: both structs need as many, of types that cast.";
    if (!type_is_nested(from) && to->id == TYPE_BINARY)
        return "Cast the value to STRING first.";
    return "";
}

static bool check_possible(Arena *arena, const Expr *value, const Type *to, Error *err) {
    if (cast_is_possible(value->type, to))
        return true;
    error_set(err, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", value->pos, "cannot cast %s to %s",
              type_sql(arena, value->type), type_sql(arena, to));
    return error_hint(err, "%s", alternative(value->type, to));
}

const Expr *expr_cast(const ExprBuilder *builder, const Expr *value, const Type *to, Error *err) {
    return check_possible(builder->arena, value, to, err) ? build_cast(builder, value, to, false)
                                                          : NULL;
}

const Expr *expr_try_cast(const ExprBuilder *builder, const Expr *value, const Type *to,
                          Error *err) {
    return check_possible(builder->arena, value, to, err) ? build_cast(builder, value, to, true)
                                                          : NULL;
}
