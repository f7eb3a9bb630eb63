#include "processor/runtime/control/cursors.h"

#include "processor/runtime/sources/files/file_listing.h"

typedef struct {
    Arena *arena;
    const FilesInput *options;
    ReadFile *files;
    size_t count;
} FileList;

static bool add_file(void *context, Bytes key, Bytes value, Error *err) {
    (void)key;
    FileList *list = context;
    ReadFile file;
    if (value.size == 0) /* the mark of a first start */
        return true;
    FileProgress at;
    if (!file_cursor_decode(list->arena, list->options, value, &file.info, &at, err))
        return false;
    file.done = at.done;
    ARENA_PUSH(list->arena, list->files, list->count, file);
    return true;
}

bool cursor_load_files(Arena *arena, Snapshot *snapshot, const FilesInput *options, uint64_t id,
                       ReadFile **files, size_t *count, Error *err) {
    FileList list = {.arena = arena, .options = options};
    bool ok = snapshot_scan(snapshot, cursor_key(id), add_file, &list, err);
    *files = list.files;
    *count = list.count;
    return ok;
}

bool cursor_load_offsets(Arena *arena, Snapshot *snapshot, uint64_t id, KafkaCursor *cursor,
                         Error *err) {
    Bytes stored = {0};
    return snapshot_get(snapshot, cursor_key(id), &stored, err) &&
           (!stored.data || kafka_cursor_decode(arena, stored, cursor, err));
}

bool cursor_load_segment(Snapshot *snapshot, uint64_t id, const StoredTable *table,
                         TableCursor *cursor, Error *err) {
    Bytes stored = {0};
    *cursor =
        (TableCursor){.generation = table->extent.generation, .next = stored_table_first(table)};
    return snapshot_get(snapshot, cursor_key(id), &stored, err) &&
           (!stored.data || table_cursor_decode(stored, cursor, err));
}
