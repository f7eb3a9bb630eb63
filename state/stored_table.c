#include "state/stored_table.h"

#include "core/wire.h"

static Key definition_key(const char *name) {
    return key_with_name(key_of(SPACE_TABLES), name);
}

/* The extent is apart from the definition, since every commit rewrites it. */
static Key extent_key(const StoredTable *table) {
    return key_with_number(key_of(SPACE_SEGMENTS), table->id);
}

/* Also the prefix of the generation's segments. */
static Key layout_key(const StoredTable *table) {
    return key_with_number(extent_key(table), table->extent.generation);
}

Key stored_table_series_key(const StoredTable *table, uint64_t series, uint64_t index) {
    return key_with_number(key_with_number(layout_key(table), series), index);
}

Key stored_table_segment_key(const StoredTable *table, uint64_t number) {
    const TablePart *part = layout_find(&table->layout, number);
    return part ? stored_table_series_key(table, part->series, part->offset + number - part->first)
                : stored_table_series_key(table, SERIES_LOG, number);
}

static void decode_definition(Arena *arena, WireReader *reader, StoredTable *table) {
    table->name = arena_string(arena, wire_bytes(reader));
    table->id = wire_unsigned(reader);
    table->schema = arena_string(arena, wire_bytes(reader));
    table->next_column_id = (uint32_t)wire_unsigned(reader);
    for (uint64_t left = wire_unsigned(reader); left && !reader->failed; left--)
        ARENA_PUSH(arena, table->column_ids, table->column_count, (uint32_t)wire_unsigned(reader));
    table->comment = arena_string(arena, wire_bytes(reader));
    table->clustering = arena_string(arena, wire_bytes(reader));
    for (uint64_t left = wire_unsigned(reader); left && !reader->failed; left--) {
        Option property = {.key = arena_string(arena, wire_bytes(reader))};
        property.value = arena_string(arena, wire_bytes(reader));
        options_set(arena, &table->properties, property);
    }
    size_t *keys = NULL;
    while (reader->rest.size && !reader->failed) {
        ARENA_PUSH(arena, keys, table->key_count, wire_unsigned(reader));
        reader->failed |= keys[table->key_count - 1] >= table->column_count;
    }
    table->keys = keys;
}

bool stored_table_load(Arena *arena, Snapshot *snapshot, const char *name, StoredTable *table,
                       Error *err) {
    WireReader reader = {0};
    *table = (StoredTable){.name = name, .comment = "", .clustering = ""};
    if (!snapshot_get(snapshot, definition_key(name), &reader.rest, err))
        return false;
    if (!reader.rest.data)
        return true;
    decode_definition(arena, &reader, table);
    if (!snapshot_get(snapshot, extent_key(table), &reader.rest, err))
        return false;
    table->extent.generation = wire_unsigned(&reader);
    table->extent.segment_count = wire_unsigned(&reader);
    table->extent.row_count = wire_unsigned(&reader);
    table->extent.has_changes = wire_unsigned(&reader);
    table->extent.freed_rows = reader.rest.size ? wire_unsigned(&reader) : 0;
    table->extent.may_change =
        reader.rest.size ? wire_unsigned(&reader) : table->extent.has_changes;
    table->extent.is_private = reader.rest.size && wire_unsigned(&reader);
    table->extent.identities_drawn = reader.rest.size ? wire_unsigned(&reader) : 0;
    Bytes layout = {0};
    if (!snapshot_get(snapshot, layout_key(table), &layout, err))
        return false;
    reader.failed |= layout.data && !layout_decode(arena, layout, &table->layout);
    return !reader.failed || store_damaged(err, "a table's definition");
}

typedef struct {
    Arena *arena;
    const char **names;
    size_t count;
} NameList;

static bool add_name(void *context, Bytes key, Bytes value, Error *err) {
    (void)key;
    NameList *list = context;
    WireReader reader = {.rest = value};
    ARENA_PUSH(list->arena, list->names, list->count,
               arena_string(list->arena, wire_bytes(&reader)));
    return !reader.failed || store_damaged(err, "a table's definition");
}

bool stored_table_names(Arena *arena, Snapshot *snapshot, const char ***names, size_t *count,
                        Error *err) {
    NameList list = {.arena = arena};
    bool ok = snapshot_scan(snapshot, key_of(SPACE_TABLES), add_name, &list, err);
    *names = list.names;
    *count = list.count;
    return ok;
}

void stored_table_save(Changes *changes, const StoredTable *table) {
    Buffer record = {0};
    wire_put_bytes(&record, bytes_of(table->name));
    wire_put_unsigned(&record, table->id);
    wire_put_bytes(&record, bytes_of(table->schema));
    wire_put_unsigned(&record, table->next_column_id);
    wire_put_unsigned(&record, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        wire_put_unsigned(&record, table->column_ids[i]);
    wire_put_bytes(&record, bytes_of(table->comment));
    wire_put_bytes(&record, bytes_of(table->clustering));
    wire_put_unsigned(&record, table->properties.count);
    for (size_t i = 0; i < table->properties.count; i++) {
        wire_put_bytes(&record, bytes_of(table->properties.items[i].key));
        wire_put_bytes(&record, bytes_of(table->properties.items[i].value));
    }
    for (size_t i = 0; i < table->key_count; i++)
        wire_put_unsigned(&record, table->keys[i]);
    changes_put_take(changes, definition_key(table->name), (Bytes){0}, &record);
    stored_table_save_extent(changes, table);
}

void stored_segment_save(Changes *changes, Key key, Bytes note, Buffer *rows) {
    Buffer head = {0};
    wire_put_bytes(&head, note);
    changes_put_take(changes, key, buffer_view(&head), rows);
    buffer_free(&head);
}

bool stored_segment_parse(Bytes value, StoredSegment *segment, Error *err) {
    WireReader reader = {.rest = value};
    segment->note = wire_bytes(&reader);
    segment->rows = reader.rest;
    segment->version = wire_unsigned(&reader);
    segment->row_count = wire_unsigned(&reader);
    return !reader.failed || store_damaged(err, "a segment of rows");
}

bool stored_segment_load(Snapshot *snapshot, const StoredTable *table, uint64_t number,
                         bool verifies, StoredSegment *segment, Error *err) {
    Key key = stored_table_segment_key(table, number);
    Bytes value = {0};
    return ((verifies ? snapshot_get : snapshot_get_unverified)(snapshot, key, &value, err) &&
            stored_segment_parse(value, segment, err)) ||
           error_prefix(err, "in table \"%s\": ", table->name);
}

bool stored_segment_ends_commit(Snapshot *snapshot, const StoredTable *table, uint64_t number,
                                bool *ends, Error *err) {
    const TablePart *part = layout_find(&table->layout, number);
    if (part && number + 1 == part_end(part)) {
        *ends = !part->is_cut || number + 1 == table->extent.segment_count;
        return true;
    }
    StoredSegment last = {0}, next = {0};
    *ends = number + 1 == table->extent.segment_count;
    if (*ends)
        return true;
    if (!stored_segment_load(snapshot, table, number, false, &last, err) ||
        !stored_segment_load(snapshot, table, number + 1, false, &next, err))
        return false;
    *ends = last.version != next.version;
    return true;
}

bool stored_segment_allows_pause(Snapshot *snapshot, const StoredTable *table, uint64_t number,
                                 bool *may_pause, Error *err) {
    const TablePart *part = layout_find(&table->layout, number);
    if (part && part->order && number + 1 < part_end(part)) {
        *may_pause = !part->is_cut && (part == table->layout.parts || !part[-1].is_cut);
        return true;
    }
    return stored_segment_ends_commit(snapshot, table, number, may_pause, err);
}

void stored_table_save_layout(Changes *changes, const StoredTable *table) {
    Buffer record = layout_encode(&table->layout);
    changes_put_take(changes, layout_key(table), (Bytes){0}, &record);
}

void stored_table_append(Changes *changes, StoredTable *table, Buffer *segment, int64_t weight,
                         const CommitNote *note) {
    Key key = stored_table_series_key(table, SERIES_LOG, table->extent.segment_count++);
    stored_segment_save(changes, key, commit_note_encode(&changes->arena, note), segment);
    table->extent.row_count += (uint64_t)weight;
}

void stored_table_save_extent(Changes *changes, const StoredTable *table) {
    Buffer record = {0};
    wire_put_unsigned(&record, table->extent.generation);
    wire_put_unsigned(&record, table->extent.segment_count);
    wire_put_unsigned(&record, table->extent.row_count);
    wire_put_unsigned(&record, table->extent.has_changes);
    wire_put_unsigned(&record, table->extent.freed_rows);
    wire_put_unsigned(&record, table->extent.may_change);
    wire_put_unsigned(&record, table->extent.is_private);
    wire_put_unsigned(&record, table->extent.identities_drawn);
    changes_put_take(changes, extent_key(table), (Bytes){0}, &record);
}

void stored_table_clear(Changes *changes, StoredTable *table) {
    changes_delete_prefix(changes, layout_key(table));
    table->layout = (TableLayout){0};
    table->extent = (TableExtent){.generation = table->extent.generation + 1};
    stored_table_save_extent(changes, table);
}

void stored_table_drop(Changes *changes, const StoredTable *table) {
    changes_delete_prefix(changes, definition_key(table->name));
    changes_delete_prefix(changes, key_with_number(key_of(SPACE_SEGMENTS), table->id));
}
