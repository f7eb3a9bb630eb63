#include "processor/plan/bind/calls/input_file.h"

/* The field of _metadata that the function reads, or NULL. */
static const char *metadata_field(const char *name) {
    static const char *const fields[][2] = {{"input_file_name", "file_path"},
                                            {"input_file_block_start", "file_block_start"},
                                            {"input_file_block_length", "file_block_length"}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strcmp(name, fields[i][0]) == 0)
            return fields[i][1];
    return NULL;
}

bool is_input_file_function(const char *name) {
    return metadata_field(name) != NULL;
}

const Expr *bind_input_file_call(const Scope *scope, const AstExpr *call) {
    Binder *binder = scope->binder;
    Arena *arena = binder->arena;
    const char *parts[] = {"_metadata", metadata_field(call->name)};
    ASSERT(parts[1]);
    bool is_name = strcmp(parts[1], "file_path") == 0;
    if (call->args.count) {
        error_set(binder->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", call->pos,
                  "\"%s\" takes no arguments", call->name);
        return NULL;
    }
    if (scope->input->is_one_row)
        return is_name ? expr_string(arena, "") : expr_integer(arena, TYPE_BIGINT, -1);
    const Expr *value =
        scope_resolve(scope, &(AstNames){parts, COUNT_OF(parts), call->pos}, call->pos);
    if (!value) {
        binder_refuse(
            binder, call->pos,
            arena_printf(arena, "\"%s\" outside a SELECT from one read_files", call->name));
        error_hint(binder->err, "Select _metadata.%s where the files are read, and pass it on.",
                   parts[1]);
        return NULL;
    }
    if (!is_name)
        return value;
    /* Spark spells it file:///a here, and file:/a in _metadata. */
    const Expr *args[] = {value, expr_string(arena, "//"),
                          expr_integer(arena, TYPE_INT, sizeof "file:"),
                          expr_integer(arena, TYPE_INT, 0)};
    return binder_call(binder, "overlay", args, COUNT_OF(args), call->pos);
}
