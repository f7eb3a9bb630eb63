/* Finds the entries that are due, in memory and in runs. Declared in state/keyed/keyed_map.h. */
#include "state/keyed/map_internal.h"

/* A page is read for its earliest records. This many more that are due come with them. */
enum { EXTRA_LOADS_PER_PAGE = 8 };

void keyed_map_set_due(KeyedMap *map, KeyedEntry *entry, int64_t time) {
    if (time == entry->due)
        return;
    Directory *directory = &map->directory;
    Range *range = directory_range(directory, entry->hash);
    map_note_change(map, entry, entry->value_size);
    hot_table_set_due(&range->hot, entry, time);
    if (time < directory->bounds[directory_leaf(directory, range)])
        directory_update_bound(directory, range);
}

/* Whether something newer stands for a record of this run. It is then made to do so for good,
 * since the page will not be asked about that record again. */
static bool is_superseded(KeyedMap *map, Range *range, unsigned run, const KeyedRecord *record) {
    KeyedEntry *entry = hot_table_find(&range->hot, record->key, record->hash);
    if (entry)
        entry->flags |= ENTRY_UNFOLDED;
    return entry || (run + 1 < range->run_count &&
                     range_find_stored(range, &map->shelf, run + 1, record->key, record->hash,
                                       &(KeyedRecord){0}));
}

/* The earliest due time, from `from` on, among the records that still count. */
static int64_t earliest_in_page(KeyedMap *map, Range *range, unsigned run, WireReader page,
                                int64_t from) {
    int64_t earliest = NEVER_DUE;
    for (KeyedRecord record; keyed_record_next(&page, &record);)
        if (record.due >= from && record.due < earliest && !is_superseded(map, range, run, &record))
            earliest = record.due;
    return earliest;
}

/* Loads the records due at `from`, and a few due by `until`. Returns the earliest time left. */
static int64_t load_from_page(KeyedMap *map, Range *range, unsigned run, WireReader page,
                              int64_t from, int64_t until) {
    KeyedRecord left = {.due = NEVER_DUE};
    unsigned extra = 0;
    WireReader reader = page;
    for (KeyedRecord record; keyed_record_next(&reader, &record);) {
        if (record.due < from || record.due == NEVER_DUE)
            continue;
        if (record.due > until || (record.due > from && extra == EXTRA_LOADS_PER_PAGE)) {
            if (record.due < left.due) {
                left = record;
                hot_table_prefetch(&range->hot, left.hash);
            }
        } else if (!is_superseded(map, range, run, &record)) {
            map_load_entry(map, range, &record)->flags |= ENTRY_UNFOLDED;
            extra += record.due > from;
        }
    }
    if (left.due == NEVER_DUE || !is_superseded(map, range, run, &left))
        return left.due;
    return earliest_in_page(map, range, run, page, left.due);
}

/* Reads the run's earliest page, and moves its time on to that of the records that still count.
 * With `load`, some of those due by `until` come into memory. Returns the page's new time. */
static int64_t review_page(KeyedMap *map, Range *range, unsigned run, bool load, int64_t until) {
    DueHeap *dues = &range->runs[run]->dues;
    DueItem item = dues->items[0];
    WireReader page = run_page(&map->shelf, range->runs[run], item.number);
    int64_t next = load ? load_from_page(map, range, run, page, item.time, until)
                        : earliest_in_page(map, range, run, page, item.time);
    due_heap_postpone(dues, next);
    return next;
}

/* A run that has a page with this time, or run_count. */
static unsigned run_due_at(const Range *range, int64_t time) {
    unsigned run = 0;
    while (run < range->run_count && due_heap_earliest(&range->runs[run]->dues) != time)
        run++;
    return run;
}

/* Raises the directory's bound until it is some entry's due time, or is past `until`. Returns that
 * entry if it is in memory, as with `load` it always is. */
static KeyedEntry *settle(KeyedMap *map, bool load, int64_t until) {
    Directory *directory = &map->directory;
    for (int64_t time; (time = directory_due_bound(directory)) <= until && time != NEVER_DUE;) {
        Range *range = directory_earliest(directory);
        KeyedEntry *entry = hot_table_earliest(&range->hot);
        if (entry && entry->due == time)
            return entry;
        unsigned run = run_due_at(range, time);
        if (run < range->run_count && review_page(map, range, run, load, until) == time)
            break;
        directory_update_bound(directory, range);
    }
    return NULL;
}

KeyedEntry *keyed_map_take_due(KeyedMap *map, int64_t until) {
    KeyedEntry *entry = settle(map, true, until);
    if (!entry)
        return NULL;
    Range *range = directory_range(&map->directory, entry->hash);
    entry->due = NEVER_DUE;
    map_note_change(map, entry, entry->value_size);
    due_heap_postpone(&range->hot.dues, NEVER_DUE);
    if (range->hot.dues.count)
        hot_table_prefetch(&range->hot, range->hot.dues.items[0].number);
    directory_update_bound(&map->directory, range);
    return entry;
}

int64_t keyed_map_next_due(KeyedMap *map) {
    settle(map, false, NEVER_DUE);
    return directory_due_bound(&map->directory);
}
