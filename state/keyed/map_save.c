/* A map's part of a commit. Declared in state/keyed/keyed_pool.h. */
#include "state/keyed/map_internal.h"

#include <stdlib.h>

enum {
    /* The log is cleaned once it outweighs the entries in memory by this much. */
    LOG_WEIGHT_FACTOR = 3,
    SPARE_LOG_WEIGHT = 64 << 10,
    /* Cleaning and repacking each go through this, and twice what the save itself changes. */
    SLICE_BYTES = 1 << 20,
    KEPT_CHANGE_CAPACITY = 1 << 16,
};

static void log_entry(KeyedMap *map, KeyedEntry *entry, size_t kept) {
    KeyedRecord record = entry_record(entry);
    record.kept = (uint32_t)kept;
    record.value = (Bytes){record.value.data + kept, record.value.size - kept};
    change_log_add(&map->log, &record);
    entry->flags |= ENTRY_IN_LOG;
    map_forget_change(map, entry);
}

static void log_changed(KeyedMap *map) {
    enum { LOOK_AHEAD = 8 };
    for (size_t i = 0; i < map->changed_count; i++) {
        if (i + 2 * LOOK_AHEAD < map->changed_count) {
            const ChangedEntry *soon = &map->changed[i + LOOK_AHEAD];
            __builtin_prefetch(soon[LOOK_AHEAD].entry, 1);
            if (soon->entry)
                __builtin_prefetch(entry_value(soon->entry) + soon->kept);
        }
        if (map->changed[i].entry)
            log_entry(map, map->changed[i].entry, map->changed[i].kept);
    }
    map->changed_count = 0;
    if (map->changed_capacity > KEPT_CHANGE_CAPACITY) {
        free(map->changed);
        map->changed = NULL;
        map->changed_capacity = 0;
    }
}

static void log_again(KeyedMap *map, const Range *range) {
    size_t position = 0;
    for (KeyedEntry *entry; (entry = hot_table_next(&range->hot, &position));)
        if (entry->flags & ENTRY_UNFOLDED)
            log_entry(map, entry, 0);
}

static bool hides_much(const Range *range) {
    uint64_t records = 0;
    for (unsigned i = 0; i < range->run_count; i++)
        records += range->runs[i]->record_count;
    return range->hot.removed_count * 8 > records;
}

/* Afterwards the range needs none of the log before this save. */
static void sweep_range(KeyedMap *map, Range *range, Changes *changes) {
    bool needed_log = range->log_start.block_count < map->log.end.block_count;
    range->log_start = map->log.end;
    if (map->fold_debt > 0 || hides_much(range)) {
        map->fold_debt -= map->fold_debt > 0 ? (int64_t)hot_table_memory(&range->hot) : 0;
        if (map_fold_range(map, range, changes))
            return;
    } else if (needed_log) {
        log_again(map, range);
    }
    if (needed_log)
        map_put_range(map, range, changes);
}

static void cut_log(KeyedMap *map, Changes *changes) {
    const Directory *directory = &map->directory;
    LogMark start = map->log.end;
    for (Range *range = directory->ranges[0]; range; range = directory_next(directory, range))
        start = range->log_start.save < start.save ? range->log_start : start;
    change_log_cut(&map->log, &map->shelf, start, changes);
}

/* Takes the ranges in turn while memory is owed, and for a slice if the store holds much waste.
 * Leaves a debt only if the commit is full. */
static void sweep(KeyedMap *map, const MapSize *size, size_t slice_bytes, Changes *changes) {
    uint64_t log_weight = map->log.end.weight - map->log.start.weight;
    bool wasteful = log_weight > size->cell_bytes * LOG_WEIGHT_FACTOR + SPARE_LOG_WEIGHT ||
                    size->removed_count * 4 > size->run_record_count;
    size_t swept_bytes = 0;
    uint64_t covered = 0;
    while (
        covered <= UINT32_MAX && !map->shelf.failure &&
        (map->fold_debt > 0 ? map->budget->fold_room > 0 : wasteful && swept_bytes < slice_bytes)) {
        Range *range = directory_range(&map->directory, map->sweep_hash);
        map->sweep_hash = (uint32_t)range_end(range);
        covered += range_end(range) - range->first_hash;
        swept_bytes += range->hot.slab.used_bytes;
        sweep_range(map, range, changes);
    }
    if (covered > UINT32_MAX && map->fold_debt > 0)
        map->fold_debt = 0;
    if (covered)
        cut_log(map, changes);
}

static void repack(KeyedMap *map, size_t slice_bytes, Changes *changes) {
    size_t copied = 0;
    for (uint64_t hash = 0; hash <= UINT32_MAX && copied < slice_bytes;) {
        Range *range = directory_range(&map->directory, (uint32_t)hash);
        hash = range_end(range);
        copied += map_repack_range(map, range, changes);
    }
}

bool keyed_map_save(KeyedMap *map, Changes *changes, Error *err) {
    if (!map->shelf.readers || map->shelf.failure)
        return keyed_map_check(map, err);
    size_t changes_before = changes->count;
    MapSize size = map_measure(map);
    size_t changed_bytes = map->changed_count * (size.cell_bytes / (size.hot_count + 1));
    size_t slice_bytes = SLICE_BYTES + 2 * (changed_bytes + map->log.unsaved_weight);
    map->merge_credit = map->merge_credit < 0 ? map->merge_credit : 0;

    sweep(map, &size, slice_bytes, changes);
    log_changed(map);
    change_log_save(&map->log, &map->shelf, changes);
    repack(map, slice_bytes, changes);

    size = map_measure(map);
    map->saved_hot_bytes = size.hot_bytes;
    if (changes->count > changes_before)
        map_put_summary(map, size.stored_bytes, changes);
    return shelf_check(&map->shelf, err);
}
