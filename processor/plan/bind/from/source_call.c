#include "processor/plan/bind/from/source_call.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/bind/expression.h"

static const char *text_of(Binder *binder, const Vector *values, uint32_t row, SourcePos pos) {
    if (values->nulls[row] || type_is_nested(values->type)) {
        error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", pos,
                  "an option must be a string, a number or a boolean, but this is %s",
                  values->nulls[row] ? "NULL" : type_sql(binder->arena, values->type));
        return NULL;
    }
    Buffer buffer = {0};
    cast_write_text(&buffer, values, row, binder->builder.zone);
    const char *text = arena_string(binder->arena, buffer_view(&buffer));
    buffer_free(&buffer);
    return text;
}

static bool add_option(Binder *binder, SourceCall *call, Option option) {
    if (!option.key || !option.value)
        return false;
    if (options_find(&call->options, option.key))
        return error_set(binder->err, "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", option.pos,
                         "option \"%s\" is given twice", option.key);
    if (!binder_spend(binder, call->options.count, option.pos))
        return false;
    options_set(binder->arena, &call->options, option);
    return true;
}

static bool add_map_options(Binder *binder, SourceCall *call, const Vector *map, SourcePos pos) {
    Span span = map->spans[0];
    for (uint32_t row = span.offset; row < span.offset + span.length; row++) {
        Option option = {text_of(binder, map->children[0], row, pos),
                         text_of(binder, map->children[1], row, pos), pos};
        if (!add_option(binder, call, option))
            return false;
    }
    return true;
}

static bool add_argument(Binder *binder, SourceCall *call, const AstExpr *arg, const char **texts) {
    if (arg->kind == AST_TABLE_ARGUMENT && !arg->query) {
        texts[call->argument_count++] = names_joined(binder->arena, &arg->names);
        return true;
    }
    bool is_named = arg->kind == AST_NAMED_ARGUMENT;
    const char *what = arena_printf(binder->arena, "an argument of \"%s\"", call->name);
    const Vector *value = bind_constant(binder, is_named ? arg->args.items[0] : arg, what);
    if (!value)
        return false;
    if (value->type->id == TYPE_MAP && !value->nulls[0])
        return add_map_options(binder, call, value, arg->pos);
    const char *text = text_of(binder, value, 0, arg->pos);
    if (is_named)
        return add_option(binder, call, (Option){arg->name, text, arg->pos});
    texts[call->argument_count++] = text;
    return text != NULL;
}

Plan *bind_source_call(Binder *binder, const AstRelation *from) {
    AstExprs args = from->call->args;
    const char **texts = ARENA_ARRAY(binder->arena, const char *, args.count);
    SourceCall call = {.name = from->call->name,
                       .arguments = texts,
                       .pos = from->call->pos,
                       .streaming = from->streaming,
                       .host = binder->catalog->host};
    for (size_t i = 0; i < args.count; i++)
        if (!add_argument(binder, &call, args.items[i], texts))
            return NULL;
    return source_function_plan(binder->arena, binder->settings, &call, binder->err);
}
