#include "state/split.h"

#include "state/keyed/shelf.h"
#include "state/replica.h"
#include "state/stored_table.h"

static bool add_empty_table(StoreSplit *split, Snapshot *snapshot, const char *name, Changes *parts,
                            Error *err) {
    StoredTable table;
    if (!stored_table_load(&split->arena, snapshot, name, &table, err))
        return false;
    table.extent = (TableExtent){.generation = table.extent.generation,
                                 .may_change = table.extent.may_change,
                                 .is_private = table.extent.is_private};
    for (uint32_t i = 1; i < store_identity(split->store)->shard_count; i++)
        stored_table_save(&parts[i], &table);
    return true;
}

static void note_readers(StoreSplit *split, const StoredFlow *flow, const char *table) {
    for (size_t i = 0; i < flow->input_count; i++)
        if (strcmp(flow->inputs[i].source, table) == 0)
            ARENA_PUSH(&split->arena, split->table_inputs, split->table_input_count,
                       flow->inputs[i].id);
}

static bool begin(StoreSplit *split, Changes *parts, Error *err) {
    const char **tables = NULL;
    StoredFlow *flows = NULL;
    size_t table_count = 0, flow_count = 0;
    Snapshot *snapshot = snapshot_open(split->store, err);
    bool ok = snapshot && stored_table_names(&split->arena, snapshot, &tables, &table_count, err) &&
              stored_flows_load(&split->arena, snapshot, &flows, &flow_count, err);
    for (size_t i = 0; ok && i < table_count; i++) {
        ok = add_empty_table(split, snapshot, tables[i], parts, err);
        for (size_t j = 0; j < flow_count; j++)
            note_readers(split, &flows[j], tables[i]);
    }
    snapshot_close(snapshot);
    split->next = replica_first_key();
    return ok;
}

static bool is_for_all(const StoreSplit *split, Key key) {
    switch (key.bytes[0]) {
    case SPACE_CURSORS:
        for (size_t i = 0; i < split->table_input_count; i++) {
            Key cursor = cursor_key(split->table_inputs[i]);
            if (bytes_equal(key_view(&key), key_view(&cursor)))
                return false;
        }
        return key.size == cursor_key(0).size;
    case SPACE_COUNTERS:
    case SPACE_FLOWS:
    case SPACE_SCHEMAS:
    case SPACE_WATERMARKS:
    case SPACE_STATUS:
    case SPACE_CONTROL:
        return true;
    default:
        return false;
    }
}

bool store_split_next(StoreSplit *split, size_t budget_bytes, Changes *parts, Error *err) {
    uint32_t shard_count = store_identity(split->store)->shard_count;
    Changes values = {0};
    bool ok = (split->next.size || begin(split, parts, err)) &&
              replica_copy(split->store, &split->next, budget_bytes, &values, err);
    for (size_t i = 0; ok && i < values.count; i++) {
        Key key;
        ASSERT(key_from_bytes(values.items[i].key, &key));
        uint64_t first = key.bytes[0] == SPACE_KEYED ? shelf_key_take_shard(&key) : 0;
        uint64_t end = is_for_all(split, key) ? shard_count : first + 1;
        ok = end <= shard_count || store_damaged(err, "a key");
        for (uint64_t shard = first; ok && shard < end; shard++)
            changes_put(&parts[shard], key, values.items[i].head);
    }
    changes_free(&values);
    split->is_done = split->next.size == 0;
    return ok;
}

void store_split_free(StoreSplit *split) {
    arena_free(&split->arena);
}
