/* state/keyed/keyed_map.h: one shard of one operator's state: a map from bytes to bytes, whose
 * entries may fall due at a time. Keys and values may be of any length up to KEYED_MAX_BYTES.
 * One thread at a time, but for keyed_map_peek.
 *
 * An entry stays valid, and in memory, until it is removed or the map is saved.
 * A failed read of the store looks like an absent entry, and keyed_map_check then fails. */
#pragma once

#include "core/arena.h"
#include "core/error.h"

enum { KEYED_MAX_BYTES = 1 << 30 };
#define NEVER_DUE INT64_MAX

typedef struct KeyedMap KeyedMap;
typedef struct KeyedEntry KeyedEntry;

/* `hash` is key_hash(key) throughout. */
void keyed_map_prefetch(const KeyedMap *map, uint64_t hash);
/* The second step, for keys that are likely to be there: call it some keys after the first. */
void keyed_map_prefetch_entry(const KeyedMap *map, uint64_t hash);
/* The third, for a list, which is read from the end of its value. */
void keyed_map_prefetch_value_end(const KeyedMap *map, uint64_t hash);
KeyedEntry *keyed_map_find(KeyedMap *map, Bytes key, uint64_t hash); /* NULL if it is absent */
/* Adds an absent key, with `size` zero bytes as its value, never due. */
KeyedEntry *keyed_map_add(KeyedMap *map, Bytes key, uint64_t hash, size_t size);
void keyed_map_remove(KeyedMap *map, KeyedEntry *entry);
/* About how many entries have been added or changed since the last save. */
size_t keyed_map_change_count(const KeyedMap *map);

Bytes keyed_entry_key(const KeyedEntry *entry);
Bytes keyed_entry_value(const KeyedEntry *entry); /* aligned to 8 bytes */
int64_t keyed_entry_due(const KeyedEntry *entry);

/* Marks the entry as changed, and returns its value to write to, cut or grown to `size`. Added
 * bytes are not initialised. The value may move; the entry does not. Growth is amortised. */
char *keyed_map_edit(KeyedMap *map, KeyedEntry *entry, size_t size);
/* The same, where the first `kept` bytes will not change, and so need not be saved again. */
char *keyed_map_edit_from(KeyedMap *map, KeyedEntry *entry, size_t kept, size_t size);
void keyed_map_set_due(KeyedMap *map, KeyedEntry *entry, int64_t time);
/* An entry with the earliest due time, if that is at most `until`. It is never due afterwards:
 * the caller removes it, or sets a new time. */
KeyedEntry *keyed_map_take_due(KeyedMap *map, int64_t until);
int64_t keyed_map_next_due(KeyedMap *map); /* the earliest due time, or NEVER_DUE */

/* Visits every entry, in no order, until `visit` returns false. It must not change the map. */
typedef bool KeyedVisitor(void *context, Bytes key, Bytes value);
void keyed_map_visit(KeyedMap *map, KeyedVisitor *visit, void *context);

/* For any number of threads at once, while none changes the map. An absent value has NULL data.
 * One that had to come from the store lives in the arena. */
Bytes keyed_map_peek(KeyedMap *map, Bytes key, uint64_t hash, Arena *arena);

/* Fails if a read of the store has failed, if a key or value has passed KEYED_MAX_BYTES, or if a
 * map with no store has outgrown its pool. */
MUST_CHECK bool keyed_map_check(const KeyedMap *map, Error *err);
