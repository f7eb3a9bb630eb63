#include "processor/runtime/cluster/error_wire.h"

void error_write(Buffer *out, const Error *err) {
    const char *line = err->pos.line_text ? err->pos.line_text : "";
    wire_put_bytes(out, bytes_of(err->error_class));
    wire_put_bytes(out, bytes_of(err->message));
    wire_put_bytes(out, bytes_of(err->hint));
    wire_put_bytes(out, bytes_of(err->pos.file ? err->pos.file : ""));
    wire_put_bytes(out, (Bytes){line, strcspn(line, "\n")});
    wire_put_unsigned(out, err->pos.line);
    wire_put_unsigned(out, err->pos.column);
    wire_put_unsigned(out, err->pos.length);
}

static const char *text_or_null(Arena *arena, Bytes text) {
    return text.size ? arena_string(arena, text) : NULL;
}

Error error_read(Arena *arena, WireReader *reader) {
    Error err;
    const char *error_class = arena_string(arena, wire_bytes(reader));
    Bytes message = wire_bytes(reader), hint = wire_bytes(reader);
    error_set(&err, error_class, NO_POS, "%.*s", BYTES_ARGS(message));
    error_hint(&err, "%.*s", BYTES_ARGS(hint));
    err.pos.file = text_or_null(arena, wire_bytes(reader));
    err.pos.line_text = text_or_null(arena, wire_bytes(reader));
    err.pos.line = (uint32_t)wire_unsigned(reader);
    err.pos.column = (uint32_t)wire_unsigned(reader);
    err.pos.length = (uint32_t)wire_unsigned(reader);
    return err;
}
