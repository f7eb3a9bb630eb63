#include "state/stored_control.h"

#include "core/wire.h"

/* Stored: never renumber. */
typedef enum {
    PART_TOKENS = 1,
    PART_SKIPS = 2,
    PART_SKIP_USES = 3,
    PART_REBUILDS = 4,
    PART_RESTORED = 5,
    PART_OWNER = 6,
    PART_CLUSTER = 7,
} Part;

static Key part_key(Part part) {
    return key_with_number(key_of(SPACE_CONTROL), part);
}

static Key token_key(const char *scope, const char *token) {
    return key_with_name(key_with_name(part_key(PART_TOKENS), scope), token);
}

bool stored_token_is_used(Snapshot *snapshot, const char *scope, const char *token, bool *is_used,
                          Error *err) {
    Bytes value = {0};
    bool ok = snapshot_get(snapshot, token_key(scope, token), &value, err);
    *is_used = value.data != NULL;
    return ok;
}

void stored_token_save(Changes *changes, const char *scope, const char *token) {
    changes_put(changes, token_key(scope, token), (Bytes){0});
}

bool stored_restore_is_pending(Snapshot *snapshot, bool *is_pending, Error *err) {
    Bytes value = {0};
    bool ok = snapshot_get(snapshot, part_key(PART_RESTORED), &value, err);
    *is_pending = value.data != NULL;
    return ok;
}

void stored_restore_set_pending(Changes *changes, bool is_pending) {
    if (is_pending)
        changes_put(changes, part_key(PART_RESTORED), (Bytes){0});
    else
        changes_delete(changes, part_key(PART_RESTORED));
}

bool stored_owner_load(Snapshot *snapshot, Bytes *pipeline, Error *err) {
    return snapshot_get(snapshot, part_key(PART_OWNER), pipeline, err);
}

void stored_owner_save(Changes *changes, const char *pipeline) {
    changes_put(changes, part_key(PART_OWNER), bytes_of(pipeline));
}

bool stored_cluster_load(Snapshot *snapshot, Bytes *cluster, Error *err) {
    return snapshot_get(snapshot, part_key(PART_CLUSTER), cluster, err);
}

void stored_cluster_save(Changes *changes, const char *cluster) {
    changes_put(changes, part_key(PART_CLUSTER), bytes_of(cluster));
}

bool stored_skips_load(Arena *arena, Snapshot *snapshot, const char *flow, const char **list,
                       Error *err) {
    Bytes value = {0};
    bool ok = snapshot_get(snapshot, key_with_name(part_key(PART_SKIPS), flow), &value, err);
    *list = value.size ? arena_string(arena, value) : "";
    return ok;
}

void stored_skips_save(Changes *changes, const char *flow, const char *list) {
    changes_put(changes, key_with_name(part_key(PART_SKIPS), flow), bytes_of(list));
}

static Key uses_key(uint64_t input_id, const char *row) {
    return key_with_name(key_with_number(part_key(PART_SKIP_USES), input_id), row);
}

bool stored_skip_uses_load(Snapshot *snapshot, uint64_t input_id, const char *row, uint32_t *count,
                           Error *err) {
    WireReader reader = {0};
    if (!snapshot_get(snapshot, uses_key(input_id, row), &reader.rest, err))
        return false;
    *count = reader.rest.data ? (uint32_t)wire_unsigned(&reader) : 0;
    return !reader.failed || store_damaged(err, "a count of skipped rows");
}

void stored_skip_uses_save(Changes *changes, uint64_t input_id, const char *row, uint32_t count) {
    Buffer record = {0};
    wire_put_unsigned(&record, count);
    changes_put_take(changes, uses_key(input_id, row), (Bytes){0}, &record);
}

typedef struct {
    Arena *arena;
    StoredRebuild *items;
    size_t count;
} RebuildList;

static bool add_rebuild(void *context, Bytes key, Bytes value, Error *err) {
    (void)key;
    RebuildList *list = context;
    Arena *arena = list->arena;
    WireReader reader = {.rest = value};
    StoredRebuild rebuild = {.target = arena_string(arena, wire_bytes(&reader))};
    uint64_t kind = wire_unsigned(&reader);
    rebuild.kind = (RebuildKind)kind;
    rebuild.time_us = wire_signed(&reader);
    for (uint64_t left = wire_unsigned(&reader); left && !reader.failed; left--)
        ARENA_PUSH(arena, rebuild.flows, rebuild.flow_count,
                   arena_string(arena, wire_bytes(&reader)));
    for (uint64_t left = wire_unsigned(&reader); left && !reader.failed; left--) {
        Mark mark = {.place = arena_string(arena, wire_bytes(&reader))};
        mark.flow = arena_string(arena, wire_bytes(&reader));
        mark.value = wire_signed(&reader);
        ARENA_PUSH(arena, rebuild.marks, rebuild.mark_count, mark);
    }
    ARENA_PUSH(arena, list->items, list->count, rebuild);
    return (!reader.failed && kind <= REBUILD_KEYS) || store_damaged(err, "a rebuild of output");
}

bool stored_rebuilds_load(Arena *arena, Snapshot *snapshot, StoredRebuild **rebuilds, size_t *count,
                          Error *err) {
    RebuildList list = {.arena = arena};
    bool ok = snapshot_scan(snapshot, part_key(PART_REBUILDS), add_rebuild, &list, err);
    *rebuilds = list.items;
    *count = list.count;
    return ok;
}

void stored_rebuild_save(Changes *changes, const StoredRebuild *rebuild) {
    Buffer record = {0};
    wire_put_bytes(&record, bytes_of(rebuild->target));
    wire_put_unsigned(&record, rebuild->kind);
    wire_put_signed(&record, rebuild->time_us);
    wire_put_unsigned(&record, rebuild->flow_count);
    for (size_t i = 0; i < rebuild->flow_count; i++)
        wire_put_bytes(&record, bytes_of(rebuild->flows[i]));
    wire_put_unsigned(&record, rebuild->mark_count);
    for (size_t i = 0; i < rebuild->mark_count; i++) {
        wire_put_bytes(&record, bytes_of(rebuild->marks[i].place));
        wire_put_bytes(&record, bytes_of(rebuild->marks[i].flow));
        wire_put_signed(&record, rebuild->marks[i].value);
    }
    changes_put_take(changes, key_with_name(part_key(PART_REBUILDS), rebuild->target), (Bytes){0},
                     &record);
}

void stored_rebuild_delete(Changes *changes, const char *target) {
    changes_delete(changes, key_with_name(part_key(PART_REBUILDS), target));
}
