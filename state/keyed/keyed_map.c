#include "state/keyed/map_internal.h"

#include <stdatomic.h>
#include <stdlib.h>

void map_init(KeyedMap *map, MemoryBudget *budget, ShelfReaders *readers, uint64_t state_id,
              uint32_t shard) {
    *map = (KeyedMap){.budget = budget,
                      .shelf = {.readers = readers, .state_id = state_id, .shard = shard}};
    directory_init(&map->directory);
}

void map_free(KeyedMap *map) {
    map->budget->checked_bytes -= map->checked_bytes;
    directory_free(&map->directory);
    change_log_free(&map->log);
    shelf_free(&map->shelf);
    free(map->changed);
}

MapSize map_measure(const KeyedMap *map) {
    const Directory *directory = &map->directory;
    MapSize size = {.stored_bytes = map->log.end.stored_bytes - map->log.start.stored_bytes};
    for (Range *range = directory->ranges[0]; range; range = directory_next(directory, range)) {
        size.hot_bytes += hot_table_memory(&range->hot);
        size.cell_bytes += range->hot.slab.used_bytes;
        size.hot_count += range->hot.count;
        size.removed_count += range->hot.removed_count;
        size.index_bytes += sizeof *range;
        for (unsigned i = 0; i < range->run_count; i++) {
            const Run *run = range->runs[i];
            size.index_bytes += run_memory(run);
            size.unsaved_bytes += run->unsaved ? run->stored_bytes : 0;
            size.run_record_count += run->record_count;
            size.stored_bytes += run->stored_bytes;
        }
    }
    return size;
}

void map_note_change(KeyedMap *map, KeyedEntry *entry, size_t kept) {
    if (entry->change_number) {
        ChangedEntry *change = &map->changed[entry->change_number - 1];
        change->kept = kept < change->kept ? kept : change->kept;
        return;
    }
    if (!map->shelf.readers)
        return;
    if (map->changed_count == map->changed_capacity) {
        ASSERT(map->changed_count < INT32_MAX);
        map->changed_capacity = map->changed_count * 2 + 64;
        map->changed = heap_resize(map->changed, map->changed_capacity, sizeof *map->changed);
    }
    map->changed[map->changed_count++] =
        (ChangedEntry){entry, entry->flags & ENTRY_IN_LOG ? kept : 0};
    entry->change_number = (uint32_t)map->changed_count;
    entry->flags |= ENTRY_UNFOLDED;
}

KeyedEntry *map_load_entry(KeyedMap *map, Range *range, const KeyedRecord *record) {
    KeyedEntry *entry = hot_table_add_record(&range->hot, record, ENTRY_IN_RUN);
    if (record->due != NEVER_DUE)
        directory_update_bound(&map->directory, range);
    return entry;
}

void keyed_map_prefetch(const KeyedMap *map, uint64_t hash) {
    const Range *range = directory_range(&map->directory, (uint32_t)hash);
    hot_table_prefetch(&range->hot, (uint32_t)hash);
    for (unsigned i = 0; i < range->run_count; i++)
        __builtin_prefetch(range_filter_word(range, i, (uint32_t)hash));
    /* GCC would take a function that only prefetches to have no effect, and drop calls of it. */
    __asm__ volatile("");
}

void keyed_map_prefetch_entry(const KeyedMap *map, uint64_t hash) {
    const Range *range = directory_range(&map->directory, (uint32_t)hash);
    hot_table_prefetch_entry(&range->hot, (uint32_t)hash);
    __asm__ volatile("");
}

void keyed_map_prefetch_value_end(const KeyedMap *map, uint64_t hash) {
    const Range *range = directory_range(&map->directory, (uint32_t)hash);
    hot_table_prefetch_value_end(&range->hot, (uint32_t)hash);
    __asm__ volatile("");
}

static bool find_stored(KeyedMap *map, const Range *range, Bytes key, uint32_t hash,
                        KeyedRecord *record) {
    return range->run_count && range_find_stored(range, &map->shelf, 0, key, hash, record) &&
           !record->removed;
}

KeyedEntry *keyed_map_find(KeyedMap *map, Bytes key, uint64_t hash) {
    Range *range = directory_range(&map->directory, (uint32_t)hash);
    KeyedEntry *entry = hot_table_find(&range->hot, key, (uint32_t)hash);
    if (entry)
        return entry->flags & ENTRY_REMOVED ? NULL : entry;
    KeyedRecord record;
    if (!find_stored(map, range, key, (uint32_t)hash, &record))
        return NULL;
    return map_load_entry(map, range, &record);
}

Bytes keyed_map_peek(KeyedMap *map, Bytes key, uint64_t hash, Arena *arena) {
    const Range *range = directory_range(&map->directory, (uint32_t)hash);
    const KeyedEntry *entry = hot_table_find(&range->hot, key, (uint32_t)hash);
    if (entry)
        return entry->flags & ENTRY_REMOVED ? (Bytes){0} : keyed_entry_value(entry);
    KeyedRecord record;
    if (!find_stored(map, range, key, (uint32_t)hash, &record))
        return (Bytes){0};
    char *value = arena_raw(arena, 1, record.value.size);
    bytes_write(value, record.value);
    return (Bytes){value, record.value.size};
}

/* The entry is held all the same, so that no caller needs a path for failure. It is never saved. */
static void check_size(KeyedMap *map, size_t size) {
    if (size <= KEYED_MAX_BYTES)
        return;
    Error err;
    error_set(&err, "LIMIT_EXCEEDED", NO_POS, "a key, group or row in keyed state is over %d MB",
              KEYED_MAX_BYTES >> 20);
    error_hint(&err, "Filter out the rows with such long values, or keep less of each.");
    shelf_fail(&map->shelf, &err);
}

KeyedEntry *keyed_map_add(KeyedMap *map, Bytes key, uint64_t hash, size_t size) {
    HotTable *hot = &directory_range(&map->directory, (uint32_t)hash)->hot;
    KeyedEntry *removed = hot->removed_count ? hot_table_find(hot, key, (uint32_t)hash) : NULL;
    uint8_t flags = removed ? ENTRY_IN_RUN : 0;
    if (removed) {
        ASSERT(removed->flags & ENTRY_REMOVED);
        hot_table_drop(hot, removed);
    }
    check_size(map, key.size > size ? key.size : size);
    KeyedEntry *entry = hot_table_add(hot, key, (uint32_t)hash, size, flags);
    memset(entry_value(entry), 0, size);
    map_note_change(map, entry, 0);
    map->entry_count++;
    return entry;
}

void keyed_map_remove(KeyedMap *map, KeyedEntry *entry) {
    HotTable *hot = &directory_range(&map->directory, entry->hash)->hot;
    KeyedRecord removal = {entry_key(entry), .due = NEVER_DUE, entry->hash, .removed = true};
    if (entry->flags & (ENTRY_IN_LOG | ENTRY_IN_RUN))
        change_log_add(&map->log, &removal);
    if (entry->flags & ENTRY_IN_RUN)
        hot_table_add_record(hot, &removal, ENTRY_UNFOLDED | ENTRY_IN_RUN);
    map_forget_change(map, entry);
    while (map->changed_count && !map->changed[map->changed_count - 1].entry)
        map->changed_count--;
    hot_table_drop(hot, entry);
    map->entry_count--;
}

size_t keyed_map_change_count(const KeyedMap *map) {
    return map->changed_count;
}

Bytes keyed_entry_key(const KeyedEntry *entry) {
    return entry_key(entry);
}

Bytes keyed_entry_value(const KeyedEntry *entry) {
    return (Bytes){entry_value(entry), entry->value_size};
}

int64_t keyed_entry_due(const KeyedEntry *entry) {
    return entry->due;
}

char *keyed_map_edit(KeyedMap *map, KeyedEntry *entry, size_t size) {
    return keyed_map_edit_from(map, entry, 0, size);
}

char *keyed_map_edit_from(KeyedMap *map, KeyedEntry *entry, size_t kept, size_t size) {
    ASSERT(kept <= size && kept <= entry->value_size);
    map_note_change(map, entry, kept);
    if (size == entry->value_size)
        return entry_value(entry);
    check_size(map, size);
    return hot_table_resize_value(&directory_range(&map->directory, entry->hash)->hot, entry, size);
}

static bool visit_range(KeyedMap *map, const Range *range, KeyedVisitor *visit, void *context) {
    bool more = true;
    if (range->run_count) {
        RecordList records = range_merge(range, &map->shelf, 0);
        Buffer aligned = {0};
        for (size_t i = 0; more && i < records.count; i++) {
            aligned.size = 0;
            buffer_append(&aligned, records.items[i].value);
            more = visit(context, records.items[i].key, buffer_view(&aligned));
        }
        buffer_free(&aligned);
        free(records.items);
        return more;
    }
    size_t position = 0;
    for (const KeyedEntry *entry; more && (entry = hot_table_next(&range->hot, &position));)
        more = visit(context, entry_key(entry), keyed_entry_value(entry));
    return more;
}

void keyed_map_visit(KeyedMap *map, KeyedVisitor *visit, void *context) {
    const Range *range = map->directory.ranges[0];
    while (range && visit_range(map, range, visit, context))
        range = directory_next(&map->directory, range);
}

bool keyed_map_check(const KeyedMap *map, Error *err) {
    if (map->shelf.readers || map->shelf.failure)
        return shelf_check(&map->shelf, err);
    size_t bytes = map_measure(map).hot_bytes;
    size_t growth = bytes - atomic_exchange(&((KeyedMap *)map)->checked_bytes, bytes);
    if (atomic_fetch_add(&map->budget->checked_bytes, growth) + growth <= map->budget->limit_bytes)
        return true;
    error_set(err, "STATE_MEMORY_EXCEEDED", NO_POS, "the query needs more than %zu MB of memory",
              map->budget->limit_bytes >> 20);
    return error_hint(err, "Raise state.memory, or let the query keep fewer rows.");
}
