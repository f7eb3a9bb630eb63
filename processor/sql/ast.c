#include "processor/sql/ast.h"

#include "core/buffer.h"

const char *dotted_name(Arena *arena, const char *const *parts, size_t count) {
    Buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%s", i ? "." : "", parts[i]);
    const char *name = arena_string(arena, buffer_view(&text));
    buffer_free(&text);
    return name;
}
