#include "processor/plan/bind/calls/generator.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/json/variant_functions.h"
#include "processor/functions/json_tuple.h"
#include "processor/plan/bind/calls/call_errors.h"
#include "processor/plan/bind/calls/named_arguments.h"
#include "processor/plan/bind/expression.h"

typedef struct Generator Generator;
struct Generator {
    const char *name, *usage, *about;
    /* Checks the arguments, and returns the array or map to expand. */
    const Expr *(*collect)(Binder *binder, const Generator *generator, Exprs args, SourcePos pos);
    size_t min_args, max_args;
    bool outer, with_position, inlines;
};

static const Expr *refuse_argument(Binder *binder, const Generator *generator, const Expr *arg,
                                   const char *expected, SourcePos pos) {
    error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", pos,
              "\"%s\" needs %s, not %s", generator->name, expected,
              type_sql(binder->arena, arg->type));
    error_hint(binder->err, "Usage: %s", generator->usage);
    return NULL;
}

static const Expr *collect_elements(Binder *binder, const Generator *generator, Exprs args,
                                    SourcePos pos) {
    TypeId id = args.items[0]->type->id;
    if (id == TYPE_ARRAY || id == TYPE_MAP)
        return args.items[0];
    return refuse_argument(binder, generator, args.items[0], "an array or a map", pos);
}

static const Expr *collect_structs(Binder *binder, const Generator *generator, Exprs args,
                                   SourcePos pos) {
    const Type *type = args.items[0]->type;
    if (type->id == TYPE_ARRAY && type_child(type, 0)->id == TYPE_STRUCT)
        return args.items[0];
    return refuse_argument(binder, generator, args.items[0], "an array of structs", pos);
}

static const Type *stacked_row_type(Binder *binder, Exprs values, size_t width, SourcePos pos) {
    Field *fields = ARENA_ARRAY(binder->arena, Field, width);
    for (size_t i = 0; i < width; i++) {
        const Type *column = type_of(TYPE_VOID);
        for (size_t j = i; j < values.count; j += width) {
            const Type *type = values.items[j]->type;
            if (column->id == TYPE_VOID)
                column = type;
            if (type->id == TYPE_VOID || type_equal(type, column))
                continue;
            error_set(binder->err, "DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES", pos,
                      "column %zu of \"stack\" has values of types %s and %s", i + 1,
                      type_sql(binder->arena, column), type_sql(binder->arena, type));
            error_hint(binder->err, "Cast them to one type.");
            return NULL;
        }
        fields[i] = (Field){arena_printf(binder->arena, "col%zu", i), column};
    }
    return type_struct(binder->arena, fields, width);
}

static const Expr *collect_stack(Binder *binder, const Generator *generator, Exprs args,
                                 SourcePos pos) {
    const Vector *wanted =
        expr_evaluate(&binder->builder, args.items[0], "the row count of \"stack\"", binder->err);
    if (!wanted)
        return NULL;
    if (wanted->type->id != TYPE_INT)
        return refuse_argument(binder, generator, args.items[0], "an INT row count", pos);
    if (wanted->nulls[0] || wanted->i64[0] < 1) {
        error_set(binder->err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", pos,
                  "the row count of \"stack\" must be 1 or more");
        return NULL;
    }
    size_t height = (size_t)wanted->i64[0];
    Exprs values = {args.items + 1, args.count - 1};
    size_t width = (values.count + height - 1) / height;
    const Type *type = stacked_row_type(binder, values, width, pos);
    if (!type || !binder_spend(binder, height * width, pos))
        return NULL;

    const Expr **rows = ARENA_ARRAY(binder->arena, const Expr *, height);
    const Expr **cells = ARENA_ARRAY(binder->arena, const Expr *, width);
    for (size_t row = 0; row < height; row++) {
        for (size_t i = 0; i < width; i++) {
            size_t index = row * width + i;
            cells[i] = index < values.count ? expr_cast(&binder->builder, values.items[index],
                                                        type_child(type, i), binder->err)
                                            : expr_null(binder->arena, type_child(type, i));
        }
        rows[row] = expr_struct(&binder->builder, type, cells);
    }
    return expr_array(&binder->builder, rows, height);
}

static const Expr *collect_json_fields(Binder *binder, const Generator *generator, Exprs args,
                                       SourcePos pos) {
    for (size_t i = 0; i < args.count; i++)
        if (args.items[i]->type->id != TYPE_STRING)
            return refuse_argument(binder, generator, args.items[i], "strings", pos);
    const Expr *row = expr_json_tuple(&binder->builder, args.items, args.count, pos);
    return expr_array(&binder->builder, &row, 1);
}

static const Expr *collect_variant(Binder *binder, const Generator *generator, Exprs args,
                                   SourcePos pos) {
    const Expr *value = args.items[0];
    if (value->type->id == TYPE_VOID)
        value = expr_null(binder->arena, type_of(TYPE_VARIANT));
    if (value->type->id != TYPE_VARIANT)
        return refuse_argument(binder, generator, value, "a VARIANT", pos);
    return expr_variant_entries(&binder->builder, value, pos);
}

static const Generator generators[] = {
    {"explode", "explode(array or map)",
     "A row for each element of an array, or each entry of a map.", collect_elements, 1, 1,
     .outer = false},
    {"explode_outer", "explode_outer(array or map)",
     "As explode, with one row of NULLs for an empty or NULL input.", collect_elements, 1, 1,
     .outer = true},
    {"posexplode", "posexplode(array or map)", "As explode, after a column of positions from 0.",
     collect_elements, 1, 1, .with_position = true},
    {"posexplode_outer", "posexplode_outer(array or map)",
     "As posexplode, with one row of NULLs for an empty or NULL input.", collect_elements, 1, 1,
     .outer = true, .with_position = true},
    {"inline", "inline(array of structs)",
     "A row for each struct of an array, with a column for each field.", collect_structs, 1, 1,
     .inlines = true},
    {"inline_outer", "inline_outer(array of structs)",
     "As inline, with one row of NULLs for an empty or NULL input.", collect_structs, 1, 1,
     .outer = true, .inlines = true},
    {"stack", "stack(row_count, value, ...)", "The values, dealt out in order into that many rows.",
     collect_stack, 2, SIZE_MAX, .inlines = true},
    {"json_tuple", "json_tuple(json, key, ...)",
     "One row, with the text of each key's value in a JSON object.", collect_json_fields, 2,
     SIZE_MAX, .inlines = true},
    {"variant_explode", "variant_explode(variant)",
     "A row of pos, key and value for each field of an object, or each element of an array.",
     collect_variant, 1, 1, .with_position = true, .inlines = true},
    {"variant_explode_outer", "variant_explode_outer(variant)",
     "As variant_explode, with one row of NULLs where that gives none.", collect_variant, 1, 1,
     .outer = true, .with_position = true, .inlines = true},
};

static const Generator *find_generator(const char *name) {
    for (size_t i = 0; i < COUNT_OF(generators); i++)
        if (strcmp(generators[i].name, name) == 0)
            return &generators[i];
    return NULL;
}

FunctionDescription generator_description_at(size_t index) {
    if (index >= COUNT_OF(generators))
        return (FunctionDescription){0};
    const Generator *generator = &generators[index];
    return (FunctionDescription){generator->name, generator->usage, generator->about};
}

bool generator_exists(const char *name) {
    return find_generator(name) != NULL;
}

/* The input's columns, and then the generated ones. */
static const Type *generated_schema(Binder *binder, const Generator *generator, const Type *input,
                                    const Type *collection, const AstNames *aliases) {
    Arena *arena = binder->arena;
    Field *fields = NULL;
    size_t count = 0;
    for (size_t i = 0; i < input->field_count; i++)
        ARENA_PUSH(arena, fields, count, input->fields[i]);
    if (generator->with_position)
        ARENA_PUSH(arena, fields, count, (Field){"pos", type_of(TYPE_INT)});
    if (generator->inlines) {
        const Type *element = type_child(collection, 0);
        for (size_t i = 0; i < element->field_count; i++)
            ARENA_PUSH(arena, fields, count, element->fields[i]);
    } else if (collection->id == TYPE_MAP) {
        ARENA_PUSH(arena, fields, count, (Field){"key", type_child(collection, 0)});
        ARENA_PUSH(arena, fields, count, (Field){"value", type_child(collection, 1)});
    } else {
        ARENA_PUSH(arena, fields, count, (Field){"col", type_child(collection, 0)});
    }

    size_t added = count - input->field_count;
    if (aliases->count && aliases->count != added) {
        error_set(binder->err, "UDTF_ALIAS_NUMBER_MISMATCH", aliases->pos,
                  "\"%s\" gives %zu column%s here, so it needs as many names, not %zu",
                  generator->name, added, added == 1 ? "" : "s", aliases->count);
        return NULL;
    }
    for (size_t i = 0; i < aliases->count && i < added; i++)
        fields[input->field_count + i].name = aliases->items[i];
    return type_struct(arena, fields, count);
}

static Plan *generate(Binder *binder, const Generator *generator, Plan *input,
                      const Expr *collection, const AstNames *aliases, SourcePos pos) {
    const Type *schema =
        generated_schema(binder, generator, input->schema, collection->type, aliases);
    if (!schema)
        return NULL;
    const Expr **exprs = ARENA_ARRAY(binder->arena, const Expr *, 1);
    exprs[0] = collection;
    Plan *plan = plan_new(binder->arena, PLAN_GENERATE, schema, &input, 1);
    plan->exprs = exprs;
    plan->expr_count = 1;
    plan->generate.outer = generator->outer;
    plan->generate.with_position = generator->with_position;
    plan->generate.inlines = generator->inlines;
    return binder_check_plan(binder, plan, pos);
}

Plan *generator_expand(Binder *binder, const char *name, Plan *input, const Expr *collection,
                       SourcePos pos) {
    return generate(binder, find_generator(name), input, collection, &(AstNames){0}, pos);
}

Plan *generator_inline_rows(Binder *binder, const Expr *array, SourcePos pos) {
    return generator_expand(binder, "inline", plan_one_row(binder->arena), array, pos);
}

bool bind_generator(const Scope *scope, const AstExpr *call, bool outer, const AstNames *aliases,
                    size_t *first) {
    Binder *binder = scope->binder;
    const Generator *generator = find_generator(call->name);
    if (!bind_check_plain_call(binder, call))
        return false;
    if (!generator)
        return refuse_unknown_table_function(binder, call);
    Exprs args = {0};
    call = builtin_call_by_position(binder, call);
    if (!call || !bind_arguments(scope, call, &args))
        return false;
    if (args.count < generator->min_args || args.count > generator->max_args) {
        refuse_argument_count(binder, call, args.count);
        return error_hint(binder->err, "Usage: %s", generator->usage);
    }
    const Expr *collection = generator->collect(binder, generator, args, call->pos);
    if (!collection)
        return false;
    Input *input = scope->input;
    *first = input->plan->schema->field_count;
    input->plan = generate(binder, generator, input->plan, collection, aliases, call->pos);
    if (input->plan)
        input->plan->generate.outer |= outer;
    return input->plan != NULL;
}
