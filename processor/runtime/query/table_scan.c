/* Reads the segments that a table had at the query's commit, each through a snapshot of its own. */
#include "processor/runtime/query/scan.h"

#include "processor/runtime/changes/commit_reader.h"
#include "processor/runtime/clustering/key_usage.h"
#include "processor/runtime/clustering/skipping.h"

typedef struct {
    Scan base; /* must be first */
    const StoredTables *tables;
    const Table *table;
    Store *store; /* its own */
} TableScan;

static bool read_segments(const TableScan *self, Buffer *storage, Error *err) {
    const Scan *scan = &self->base;
    Arena *arena = scan->execution->arena;
    const Skipping *skipping = skipping_new(arena, scan->root, scan->input->leaf);
    key_usage_note(arena, self->store, self->table, scan->root, scan->input->leaf);
    for (uint64_t i = stored_table_first(&self->table->stored);
         i < self->table->stored.extent.segment_count && scan_is_wanted(scan); i++) {
        Segment segment;
        if (skipping_skips(skipping, self->store, self->table, i))
            continue;
        if (!table_read_segment(self->store, self->table, i, scan->input->leaf->needed,
                                &scan->execution->rows, storage, &segment, err))
            return table_explain_missing(self->store, self->table, i, err);
        if (!scan_push(scan, &segment.batch, err))
            return false;
    }
    return true;
}

static bool read_table(Scan *scan, Error *err) {
    const TableScan *self = (TableScan *)scan;
    Buffer storage = {0};
    bool ok = read_segments(self, &storage, err);
    buffer_free(&storage);
    Bytes open_events = self->tables->open_events;
    if (!ok || !open_events.size || strcmp(self->table->stored.name, EVENT_LOG_TABLE) != 0)
        return ok;
    Segment segment;
    return segment_decode(&scan->execution->rows, open_events, table_segment_schema(self->table),
                          scan->input->leaf->needed, &segment, err) &&
           scan_push(scan, &segment.batch, err);
}

typedef struct {
    CommitReader base; /* must be first */
    const Scan *scan;
} ChangeReader;

static bool push_changes(CommitReader *reader, const Batch *batch, Error *err) {
    const Scan *scan = ((ChangeReader *)reader)->scan;
    bool ok = scan_push(scan, batch, err);
    reader->is_done |= !scan_is_wanted(scan);
    return ok;
}

static bool read_changes(Scan *scan, Error *err) {
    const TableScan *self = (TableScan *)scan;
    const Plan *leaf = scan->input->leaf;
    ChangeReader reader = {{.push = push_changes,
                            .store = self->store,
                            .table = self->table,
                            .scan = leaf,
                            .needed = leaf->needed},
                           scan};
    uint64_t first = 0;
    Snapshot *snapshot = snapshot_open(self->store, err);
    bool ok = snapshot && commits_find(snapshot, self->table, leaf, &first, err);
    snapshot_close(snapshot);
    return ok && commits_read(&reader.base, first, self->table->stored.extent.segment_count, err);
}

static bool read_parts(Scan *scan, Error *err) {
    TableScan *self = (TableScan *)scan;
    const Relation *relation = scan->input->leaf->relation;
    for (;;) {
        /* The event log is missing for a moment in a new store. */
        if (self->table && !(relation->changes ? read_changes : read_table)(scan, err))
            return false;
        if (!(self->tables = self->tables->next))
            return true;
        self->table = stored_tables_find(self->tables, relation->name);
        self->store = self->tables->store;
    }
}

uint64_t table_scan_count_segments(Arena *arena, Store *own, const Table *table, const Plan *root,
                                   const Plan *scan) {
    const Skipping *skipping = skipping_new(arena, root, scan);
    uint64_t count = 0;
    for (uint64_t i = stored_table_first(&table->stored); i < table->stored.extent.segment_count;
         i++)
        count += !skipping_skips(skipping, table_store(table, own), table, i);
    return count;
}

Scan *table_scan_open(Scan base, const StoredTables *tables, const Table *table) {
    TableScan *self = ARENA_NEW(base.execution->arena, TableScan);
    *self = (TableScan){base, tables, table, table ? table_store(table, tables->store) : NULL};
    self->base.read = read_parts;
    return &self->base;
}
