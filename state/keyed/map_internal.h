/* state/keyed/map_internal.h: what the files that make up a KeyedMap share. */
#pragma once

#include "state/keyed/directory.h"
#include "state/keyed/keyed_pool.h"

/* Shared by the maps of a pool. */
typedef struct {
    size_t limit_bytes;
    _Atomic size_t checked_bytes; /* with no store: the sum of what the maps last reported */
    _Atomic int64_t fold_room;    /* bytes of runs that the coming commit may still take */
} MemoryBudget;

typedef struct {
    KeyedEntry *entry; /* NULL if it has gone since */
    size_t kept;       /* how much of the start of its value is as the log has it */
} ChangedEntry;

struct KeyedMap {
    Directory directory;
    uint64_t entry_count;
    ChangedEntry *changed; /* since the last save */
    size_t changed_count, changed_capacity;
    Shelf shelf;
    ChangeLog log;
    uint32_t sweep_hash; /* where the sweep goes on, which folds each range or logs it again */
    uint64_t last_id;    /* of runs, and of the pages of lists */

    MemoryBudget *budget;
    _Atomic size_t checked_bytes;
    uint64_t version;       /* of the commit that the next save is for */
    int64_t fold_debt;      /* bytes to free by folding; below 0 after freeing more than asked */
    int64_t merge_credit;   /* records that merges may rewrite */
    size_t saved_hot_bytes; /* just after the last save */
};

typedef struct {
    size_t hot_bytes;     /* what folding would free */
    size_t index_bytes;   /* what it would not */
    size_t unsaved_bytes; /* blocks of runs, kept until their commit is made */
    size_t cell_bytes, hot_count, removed_count;
    uint64_t run_record_count, stored_bytes;
} MapSize;

/* keyed_map.c */
void map_init(KeyedMap *map, MemoryBudget *budget, ShelfReaders *readers, uint64_t state_id,
              uint32_t shard);
void map_free(KeyedMap *map);
MapSize map_measure(const KeyedMap *map);
/* The first `kept` bytes of its value stay as they are. */
void map_note_change(KeyedMap *map, KeyedEntry *entry, size_t kept);
/* Brings a record of a run into memory. */
KeyedEntry *map_load_entry(KeyedMap *map, Range *range, const KeyedRecord *record);

static inline void map_forget_change(KeyedMap *map, KeyedEntry *entry) {
    if (entry->change_number)
        map->changed[entry->change_number - 1].entry = NULL;
    entry->change_number = 0;
}

/* map_fold.c: both may free the range, and put others in its place. */
/* Moves the range's entries to a run. Returns false if there was nothing to write. */
bool map_fold_range(KeyedMap *map, Range *range, Changes *changes);
/* Copies the entries to new memory, if the range is too large or mostly free cells. None may be
 * listed as changed. Returns the bytes copied. */
size_t map_repack_range(KeyedMap *map, Range *old, Changes *changes);

/* map_records.c */
void map_put_summary(const KeyedMap *map, uint64_t stored_bytes, Changes *changes);
void map_put_range(const KeyedMap *map, const Range *range, Changes *changes);
MUST_CHECK bool map_load(KeyedMap *map, Snapshot *snapshot, Error *err);
