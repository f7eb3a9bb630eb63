#include "processor/runtime/tables/table.h"

#include "core/calendar.h"
#include "processor/sql/type_parser.h"
#include "state/retired.h"

bool table_load(Arena *arena, Snapshot *snapshot, const char *name, Table *table, Error *err) {
    *table = (Table){0};
    if (!stored_table_load(arena, snapshot, name, &table->stored, err))
        return false;
    if (!table->stored.id)
        return true;
    table->schema = sql_parse_type(arena, bytes_of(table->stored.schema), NO_POS, err);
    if (!table->schema || table->schema->field_count != table->stored.column_count)
        return store_damaged(err, "a table's columns");
    return true;
}

bool table_check_rows_fit(Arena *arena, const Table *table, const Type *schema, Error *err) {
    const char *name = table->stored.name;
    for (size_t i = 0; i < table->schema->field_count; i++) {
        const Field *old = &table->schema->fields[i];
        ptrdiff_t match = type_find_field(schema, old->name);
        if (match >= 0 && segment_type_extends(old->type, type_child(schema, (size_t)match)))
            continue;
        if (match < 0)
            error_set(err, "TABLE_SCHEMA_CHANGED", NO_POS,
                      "table \"%s\" holds rows with column \"%s\", which its query no longer gives",
                      name, old->name);
        else
            error_set(err, "TABLE_SCHEMA_CHANGED", NO_POS,
                      "table \"%s\" holds column \"%s\" as %s, and its query now gives %s", name,
                      old->name, type_sql(arena, old->type),
                      type_sql(arena, type_child(schema, (size_t)match)));
        return error_hint(err,
                          "Keep the column as it was, or rebuild the table with "
                          "--full-refresh=%s.",
                          name);
    }
    return true;
}

bool table_set_schema(Arena *arena, Table *table, const Type *schema, Counters *counters,
                      Error *err) {
    StoredTable *stored = &table->stored;
    if (stored->extent.segment_count && !table_check_rows_fit(arena, table, schema, err))
        return false;
    if (!stored->id) {
        stored->id = ++counters->id;
        stored->comment = stored->clustering = "";
    }
    uint32_t *ids = ARENA_ARRAY(arena, uint32_t, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        ptrdiff_t old = table->schema ? type_find_field(table->schema, schema->fields[i].name) : -1;
        ids[i] = old < 0 ? stored->next_column_id++ : stored->column_ids[old];
    }
    stored->column_ids = ids;
    stored->column_count = schema->field_count;
    stored->schema = type_sql(arena, schema);
    table->schema = schema;
    return true;
}

bool table_read_segment(Store *store, const Table *table, uint64_t number, const bool *needed,
                        Arena *arena, Buffer *storage, Segment *segment, Error *err) {
    StoredSegment stored;
    if (store_read(store, stored_table_segment_key(&table->stored, number), storage, err) &&
        stored_segment_parse(buffer_view(storage), &stored, err) &&
        segment_decode(arena, stored.rows, table_segment_schema(table), needed, segment, err))
        return true;
    return error_prefix(err, "in table \"%s\": ", table->stored.name);
}

bool table_explain_missing(Store *store, const Table *table, uint64_t number, Error *err) {
    const StoredTable *was = &table->stored;
    Arena arena = {0};
    Error ignored;
    StoredTable now;
    size_t size = 0;
    Snapshot *snapshot = snapshot_open(store, &ignored);
    bool is_gone =
        snapshot && stored_table_load(&arena, snapshot, was->name, &now, &ignored) &&
        snapshot_size(snapshot, stored_table_segment_key(was, number), &size, &ignored) &&
        size == 0;
    if (is_gone && now.extent.generation != was->extent.generation) {
        error_set(err, "TABLE_REFRESHED", NO_POS,
                  "table \"%s\" had a full refresh during the query", was->name);
        error_hint(err, "Run the query again.");
    } else if (is_gone && (now.layout.last_series != was->layout.last_series ||
                           was->layout.merge.part_count)) {
        error_set(err, "QUERY_TOO_SLOW", NO_POS,
                  "table \"%s\" was compacted during the query, which has outlasted the %d minutes "
                  "for which the old rows are kept",
                  was->name, (int)(RETIRED_GRACE_US / (60 * MICROS_PER_SECOND)));
        error_hint(err, "Write the result to a file instead of reading it slowly, or run the query "
                        "while the pipeline is stopped.");
    }
    snapshot_close(snapshot);
    arena_free(&arena);
    return false;
}
