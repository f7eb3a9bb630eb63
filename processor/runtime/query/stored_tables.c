#include "processor/runtime/query/stored_tables.h"

#include "processor/runtime/tables/event_log.h"

#include <stdlib.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Table *)a)->stored.name, ((const Table *)b)->stored.name);
}

static bool load(StoredTables *tables, Arena *arena, Store *store, Error *err) {
    *tables = (StoredTables){0};
    Snapshot *snapshot = snapshot_open(store, err);
    const char **names = NULL;
    size_t count = 0;
    Bytes open_events = {0};
    uint64_t event_count = 0;
    bool ok = snapshot && stored_table_names(arena, snapshot, &names, &count, err) &&
              event_log_open_segment(snapshot, &open_events, &event_count, err);
    Table *items = ARENA_ARRAY(arena, Table, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = table_load(arena, snapshot, names[i], &items[i], err);
    if (ok) {
        qsort(items, count, sizeof *items, compare_names);
        *tables = (StoredTables){store, items, count, arena_copy(arena, open_events), NULL};
    }
    snapshot_close(snapshot);
    return ok;
}

bool stored_tables_load(StoredTables *tables, Arena *arena, Store *const *stores, uint32_t count,
                        Error *err) {
    StoredTables *last = tables;
    bool ok = load(tables, arena, stores[0], err);
    for (uint32_t i = 1; ok && i < count; i++) {
        last = last->next = ARENA_NEW(arena, StoredTables);
        ok = load(last, arena, stores[i], err);
        for (Table *table = tables->items; table != tables->items + tables->count; table++) {
            const Table *part = stored_tables_find(last, table->stored.name);
            table->stored.extent.row_count += part ? part->stored.extent.row_count : 0;
            table->stored.extent.has_changes |= part && part->stored.extent.has_changes;
        }
    }
    if (!ok)
        *tables = (StoredTables){0};
    return ok;
}

const Table *stored_tables_find(const StoredTables *tables, const char *name) {
    Table wanted = {.stored.name = name};
    return tables->count
               ? bsearch(&wanted, tables->items, tables->count, sizeof wanted, compare_names)
               : NULL;
}
