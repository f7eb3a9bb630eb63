/* The records that describe a saved map, and how a map is rebuilt from them and its log. */
#include "state/keyed/map_internal.h"

void map_put_summary(const KeyedMap *map, uint64_t stored_bytes, Changes *changes) {
    Buffer out = {0};
    wire_put_unsigned(&out, map->entry_count);
    wire_put_unsigned(&out, stored_bytes);
    wire_put_unsigned(&out, map->last_id);
    wire_put_unsigned(&out, map->sweep_hash);
    log_mark_put(&out, map->log.start);
    log_mark_put(&out, map->log.end);
    changes_put_take(changes, shelf_key(&map->shelf, PART_SUMMARY), (Bytes){0}, &out);
}

static bool damaged(Error *err) {
    return store_damaged(err, "the outline of keyed state");
}

static bool read_summary(KeyedMap *map, Bytes summary, uint64_t *stored_bytes, Error *err) {
    WireReader reader = {.rest = summary};
    map->entry_count = wire_unsigned(&reader);
    *stored_bytes = wire_unsigned(&reader);
    map->last_id = wire_unsigned(&reader);
    map->sweep_hash = (uint32_t)wire_unsigned(&reader);
    map->log.start = log_mark_read(&reader);
    map->log.end = log_mark_read(&reader);
    return !reader.failed || damaged(err);
}

static bool add_usage(void *context, Bytes key, Bytes summary, Error *err) {
    (void)key;
    KeyedUsage *usage = context;
    WireReader reader = {.rest = summary};
    usage->entry_count += wire_unsigned(&reader);
    usage->stored_bytes += wire_unsigned(&reader);
    return !reader.failed || damaged(err);
}

bool keyed_state_stored_usage(Snapshot *snapshot, uint64_t id, KeyedUsage *usage, Error *err) {
    *usage = (KeyedUsage){0};
    Key summaries = key_with_number(shelf_state_key(id), PART_SUMMARY);
    return snapshot_scan(snapshot, summaries, add_usage, usage, err);
}

void map_put_range(const KeyedMap *map, const Range *range, Changes *changes) {
    Buffer out = {0};
    wire_put_unsigned(&out, range->depth);
    wire_put_unsigned(&out, range->folded_save);
    log_mark_put(&out, range->log_start);
    wire_put_unsigned(&out, range->run_count);
    for (unsigned i = 0; i < range->run_count; i++)
        wire_put_unsigned(&out, range->runs[i]->id);
    Key key = key_with_number(shelf_key(&map->shelf, PART_RANGES), range->first_hash);
    changes_put_take(changes, key, (Bytes){0}, &out);
}

typedef struct {
    KeyedMap *map;
    Snapshot *snapshot;
    uint64_t next_hash;
} RangeLoader;

/* Ranges come in order with no gaps, so each starts where the last one ended. */
static bool load_range(void *context, Bytes key, Bytes value, Error *err) {
    RangeLoader *loader = context;
    KeyedMap *map = loader->map;
    WireReader reader = {.rest = value};
    uint64_t depth = wire_unsigned(&reader);
    uint64_t folded_save = wire_unsigned(&reader);
    LogMark log_start = log_mark_read(&reader);
    uint64_t run_count = wire_unsigned(&reader);
    Key expected = key_with_number(shelf_key(&map->shelf, PART_RANGES), loader->next_hash);
    Range *range = directory_range(&map->directory, (uint32_t)loader->next_hash);
    if (!bytes_equal(key, key_view(&expected)) || range->first_hash != loader->next_hash ||
        depth < range->depth || depth > RANGE_MAX_DEPTH || run_count > RANGE_MAX_RUNS)
        return damaged(err);
    while (range->depth < depth) {
        directory_split(&map->directory, range, 1);
        range_free(range);
        range = directory_range(&map->directory, (uint32_t)loader->next_hash);
    }
    range->folded_save = folded_save;
    range->log_start = log_start;
    loader->next_hash = range_end(range);
    for (uint64_t i = 0; i < run_count; i++) {
        Run *run = run_load(&map->shelf, wire_unsigned(&reader), loader->snapshot, err);
        if (!run)
            return false;
        range_add_run(range, run);
    }
    return !reader.failed || damaged(err);
}

/* Returns false if the start of the value is missing. */
static bool replay_tail(Range *range, const KeyedRecord *record) {
    KeyedEntry *entry = hot_table_find(&range->hot, record->key, record->hash);
    if (!entry || entry->value_size < record->kept ||
        record->kept + record->value.size > KEYED_MAX_BYTES)
        return false;
    char *value = hot_table_resize_value(&range->hot, entry, record->kept + record->value.size);
    bytes_write(value + record->kept, record->value);
    if (entry->due != record->due)
        hot_table_set_due(&range->hot, entry, record->due);
    return true;
}

static void replay_record(Range *range, const KeyedRecord *record) {
    KeyedEntry *old = hot_table_find(&range->hot, record->key, record->hash);
    if (old)
        hot_table_drop(&range->hot, old);
    uint8_t in_run = range_candidates(range, record->hash) ? ENTRY_IN_RUN : 0;
    if (in_run || !record->removed)
        hot_table_add_record(&range->hot, record, ENTRY_UNFOLDED | ENTRY_IN_LOG | in_run);
}

static void replay_block(void *context, uint64_t save, WireReader *reader) {
    KeyedMap *map = context;
    KeyedRecord records[32];
    while (reader->rest.size) {
        size_t count = 0;
        while (count < COUNT_OF(records) && keyed_record_next(reader, &records[count]))
            if (save > directory_range(&map->directory, records[count].hash)->folded_save)
                keyed_map_prefetch(map, records[count++].hash);
        for (size_t i = 0; i < count; i++) {
            Range *range = directory_range(&map->directory, records[i].hash);
            /* Before the range's own start, the log may have lost the value, and has it again
             * later. */
            if (!records[i].kept)
                replay_record(range, &records[i]);
            else if (!replay_tail(range, &records[i]) && save > range->log_start.save)
                *reader = (WireReader){.failed = true};
        }
    }
}

bool map_load(KeyedMap *map, Snapshot *snapshot, Error *err) {
    Bytes summary;
    uint64_t stored_bytes = 0;
    if (!snapshot_get(snapshot, shelf_key(&map->shelf, PART_SUMMARY), &summary, err) ||
        (summary.data && !read_summary(map, summary, &stored_bytes, err)))
        return false;
    RangeLoader loader = {.map = map, .snapshot = snapshot};
    if (!snapshot_scan(snapshot, shelf_key(&map->shelf, PART_RANGES), load_range, &loader, err))
        return false;
    if ((loader.next_hash && loader.next_hash <= UINT32_MAX) ||
        map_measure(map).stored_bytes != stored_bytes)
        return damaged(err);
    if (!change_log_replay(&map->log, &map->shelf, snapshot, replay_block, map, err))
        return false;
    Directory *directory = &map->directory;
    for (Range *range = directory->ranges[0]; range; range = directory_next(directory, range))
        directory_update_bound(directory, range);
    map->saved_hot_bytes = map_measure(map).hot_bytes;
    return true;
}
