#include "state/changes.h"

static void add(Changes *changes, ChangeKind kind, Key key, Bytes head, Buffer body) {
    Arena *arena = &changes->arena;
    Change change = {kind, arena_copy(arena, key_view(&key)), arena_copy(arena, head), body};
    ARENA_PUSH(arena, changes->items, changes->count, change);
}

void changes_put(Changes *changes, Key key, Bytes head) {
    add(changes, CHANGE_PUT, key, head, (Buffer){0});
}

void changes_put_take(Changes *changes, Key key, Bytes head, Buffer *body) {
    add(changes, CHANGE_PUT, key, head, *body);
    *body = (Buffer){0};
}

static void release_value(void *value) {
    shared_value_release(value);
}

void changes_put_shared(Changes *changes, Key key, SharedValue *value) {
    changes_put(changes, key, (Bytes){0});
    changes->items[changes->count - 1].head = shared_value_view(value);
    shared_value_hold(value);
    arena_defer(&changes->arena, release_value, value);
}

void changes_delete(Changes *changes, Key key) {
    add(changes, CHANGE_DELETE, key, (Bytes){0}, (Buffer){0});
}

void changes_delete_prefix(Changes *changes, Key prefix) {
    add(changes, CHANGE_DELETE_PREFIX, prefix, (Bytes){0}, (Buffer){0});
}

void changes_delete_range(Changes *changes, Key first, Key end) {
    add(changes, CHANGE_DELETE_RANGE, first, key_view(&end), (Buffer){0});
}

static void free_arena(void *arena) {
    arena_free(arena);
}

void changes_move(Changes *changes, Changes *from) {
    for (size_t i = 0; i < from->count; i++)
        ARENA_PUSH(&changes->arena, changes->items, changes->count, from->items[i]);
    Arena *moved = ARENA_NEW(&changes->arena, Arena);
    *moved = from->arena;
    arena_defer(&changes->arena, free_arena, moved);
    *from = (Changes){0};
}

size_t changes_byte_count(const Changes *changes) {
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += changes->items[i].head.size + changes->items[i].body.size;
    return count;
}

void changes_free(Changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        buffer_free(&changes->items[i].body);
    arena_free(&changes->arena);
    *changes = (Changes){0};
}
