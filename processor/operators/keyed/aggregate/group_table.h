/* processor/operators/keyed/aggregate/group_table.h: a hash table for one epoch's work, by one
 * thread. It finds a payload by a key and a number, such as the start of a window. */
#pragma once

#include "core/arena.h"

/* Its payload follows it, and then its key. */
typedef struct {
    uint64_t hash; /* of the key alone */
    int64_t tag;
    size_t key_size;
} TableEntry;

typedef struct {
    uint64_t mixed;
    TableEntry *entry;
} TableSlot;

typedef struct {
    Arena *arena;        /* holds the entries */
    size_t payload_size; /* a multiple of 8 */
    TableSlot *slots;
    size_t slot_count;
    TableEntry **entries; /* in the order added */
    size_t count;
} GroupTable;

/* Frees its slots with `owner`. */
void group_table_init(GroupTable *table, Arena *owner, Arena *entries, size_t payload_size);
/* The caller resets the entries' arena. */
void group_table_clear(GroupTable *table);
/* Both give an entry with a payload of zeros. One that is appended is listed, but never found. */
TableEntry *group_table_append(GroupTable *table, Bytes key, uint64_t hash, int64_t tag);
TableEntry *group_table_add(GroupTable *table, Bytes key, uint64_t hash, int64_t tag);

static inline char *entry_payload(TableEntry *entry) {
    return (char *)(entry + 1);
}

static inline Bytes group_table_key(const GroupTable *table, TableEntry *entry) {
    return (Bytes){entry_payload(entry) + table->payload_size, entry->key_size};
}

static inline uint64_t group_table_mix(uint64_t hash, int64_t tag) {
    uint64_t spread = (uint64_t)tag * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ spread ^ spread >> 32;
}

/* Adds the entry if it is absent, which the table's count then shows. */
static inline TableEntry *group_table_get(GroupTable *table, Bytes key, uint64_t hash,
                                          int64_t tag) {
    uint64_t mixed = group_table_mix(hash, tag);
    for (size_t at = mixed;; at++) {
        TableSlot slot = table->slots[at & (table->slot_count - 1)];
        if (!slot.entry)
            return group_table_add(table, key, hash, tag);
        if (slot.mixed == mixed && slot.entry->tag == tag &&
            bytes_equal_key(group_table_key(table, slot.entry), key))
            return slot.entry;
    }
}

/* A look-up misses the cache twice. Ask for the slot well ahead, and for its entry later. */
static inline const TableSlot *group_table_slot(const GroupTable *table, uint64_t hash,
                                                int64_t tag) {
    return &table->slots[group_table_mix(hash, tag) & (table->slot_count - 1)];
}
