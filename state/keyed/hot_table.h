/* state/keyed/hot_table.h: entries in memory: a hash table with linear probing, the slab that
 * holds its entries, and their due times. It must not move. One thread may change it at a time. */
#pragma once

#include "state/keyed/due_heap.h"
#include "state/keyed/record.h"
#include "state/keyed/slab.h"

enum {
    ENTRY_REMOVED = 1,  /* it only hides a record in a run */
    ENTRY_UNFOLDED = 2, /* it must be written to a run before it leaves memory */
    ENTRY_IN_RUN = 4,   /* a run may hold this key, so removing it must hide that */
    ENTRY_IN_LOG = 8,
};

/* The value follows the key in the same cell. Once it outgrows that, its address is there. */
struct KeyedEntry {
    int64_t due;
    uint32_t hash, key_size, value_size;
    uint32_t change_number; /* its place in the map's list of changed entries, from 1; or 0 */
    uint8_t cell_class, value_class /* 0 while the value is in the cell */, flags;
    char key[];
};

/* With the hash here, neither a miss nor a resize touches an entry. */
typedef struct __attribute__((packed, aligned(4))) {
    KeyedEntry *entry;
    uint32_t hash;
} HotSlot;

typedef struct {
    HotSlot *slots; /* NULL until the first entry */
    size_t slot_count, count, removed_count;
    /* Of hashes. An item is stale, and is dropped, once no entry has its hash and time. */
    DueHeap dues;
    Slab slab;
} HotTable;

static inline Bytes entry_key(const KeyedEntry *entry) {
    return (Bytes){entry->key, entry->key_size};
}

static inline size_t entry_value_offset(size_t key_size) {
    return (offsetof(KeyedEntry, key) + key_size + 7) & ~(size_t)7;
}

static inline char *entry_value(const KeyedEntry *entry) {
    char *after_key = (char *)entry + entry_value_offset(entry->key_size);
    return entry->value_class ? *(char **)after_key : after_key;
}

static inline KeyedRecord entry_record(const KeyedEntry *entry) {
    return (KeyedRecord){entry_key(entry),
                         (Bytes){entry_value(entry), entry->value_size},
                         entry->due,
                         entry->hash,
                         entry->flags & ENTRY_REMOVED,
                         0};
}

static inline void hot_table_prefetch(const HotTable *table, uint32_t hash) {
    if (table->slots)
        __builtin_prefetch(&table->slots[hash & (table->slot_count - 1)]);
}

static inline void hot_table_prefetch_entry(const HotTable *table, uint32_t hash) {
    enum { LINE_BYTES = 64 };
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask; table->slots && table->slots[at].entry; at = (at + 1) & mask) {
        if (table->slots[at].hash == hash) {
            __builtin_prefetch(table->slots[at].entry);
            __builtin_prefetch((const char *)table->slots[at].entry + LINE_BYTES);
            return;
        }
    }
}

/* The third step, once the entry is in the cache: the last lines of its value. */
static inline void hot_table_prefetch_value_end(const HotTable *table, uint32_t hash) {
    enum { LINE_BYTES = 64, END_BYTES = 192 };
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask; table->slots && table->slots[at].entry; at = (at + 1) & mask) {
        if (table->slots[at].hash != hash)
            continue;
        const KeyedEntry *entry = table->slots[at].entry;
        for (size_t back = 0; back <= entry->value_size && back <= END_BYTES; back += LINE_BYTES)
            __builtin_prefetch(entry_value(entry) + entry->value_size - back);
        return;
    }
}

/* Finds removed entries too. */
static inline KeyedEntry *hot_table_find(const HotTable *table, Bytes key, uint32_t hash) {
    if (!table->slots)
        return NULL;
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        KeyedEntry *entry = table->slots[at].entry;
        if (!entry || (table->slots[at].hash == hash && bytes_equal_key(entry_key(entry), key)))
            return entry;
    }
}

/* Gives each entry in turn, and then NULL. `*position` starts at 0. */
static inline KeyedEntry *hot_table_next(const HotTable *table, size_t *position) {
    enum { LOOK_AHEAD = 16 };
    while (*position < table->slot_count) {
        size_t at = (*position)++;
        __builtin_prefetch(table->slots[(at + LOOK_AHEAD) & (table->slot_count - 1)].entry);
        if (table->slots[at].entry)
            return table->slots[at].entry;
    }
    return NULL;
}

/* The key must be absent. The value is not initialised. */
KeyedEntry *hot_table_add(HotTable *table, Bytes key, uint32_t hash, size_t size, uint8_t flags);
KeyedEntry *hot_table_add_record(HotTable *table, const KeyedRecord *record, uint8_t flags);
void hot_table_drop(HotTable *table, KeyedEntry *entry);
char *hot_table_resize_value(HotTable *table, KeyedEntry *entry, size_t size);

void hot_table_set_due(HotTable *table, KeyedEntry *entry, int64_t time);
/* The entry that is due first, or NULL. Its item is then the first of `dues`. */
KeyedEntry *hot_table_earliest(HotTable *table);

size_t hot_table_memory(const HotTable *table);
void hot_table_free(HotTable *table); /* leaves it empty */
