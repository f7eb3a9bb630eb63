/* processor/runtime/cluster/error_wire.h: an error on its way to other shards and instances. */
#pragma once

#include "core/arena.h"
#include "core/error.h"
#include "core/wire.h"

void error_write(Buffer *out, const Error *err);
/* Its class and place live in the arena. */
Error error_read(Arena *arena, WireReader *reader);
