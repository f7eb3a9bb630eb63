/* state/keyed/record.h: an entry, or its removal, as the log and the runs store it. */
#pragma once

#include "core/wire.h"
#include "state/keyed/keyed_map.h"

typedef struct {
    Bytes key, value; /* borrowed */
    int64_t due;
    uint32_t hash; /* the low half of the key's: the high half chose the shard */
    bool removed;
    uint32_t kept; /* in the log: `value` follows this many bytes of the key's last value */
} KeyedRecord;

enum { RECORD_REMOVED = 1, RECORD_HAS_DUE = 2, RECORD_KEEPS = 4, RECORD_FLAG_BITS = 3 };
enum { RECORD_HEAD_MAX_BYTES = 4 + 5 + 5 + 5 + 8 };

static inline void keyed_record_put(Buffer *out, const KeyedRecord *record) {
    char *to = buffer_reserve(out, RECORD_HEAD_MAX_BYTES + record->key.size + record->value.size);
    bool has_due = record->due != NEVER_DUE;
    uint64_t flags = (record->removed ? RECORD_REMOVED : 0U) | (has_due ? RECORD_HAS_DUE : 0U) |
                     (record->kept ? RECORD_KEEPS : 0U);
    to = bytes_write(to, (Bytes){(const char *)&record->hash, sizeof record->hash});
    to = wire_write_unsigned(to, record->key.size << RECORD_FLAG_BITS | flags);
    to = wire_write_unsigned(to, record->value.size);
    if (record->kept)
        to = wire_write_unsigned(to, record->kept);
    if (has_due)
        to = bytes_write(to, (Bytes){(const char *)&record->due, sizeof record->due});
    out->size = (size_t)(bytes_write(bytes_write(to, record->key), record->value) - out->data);
}

/* Returns false at the end, and for a record that is cut short, which fails the reader. */
static inline bool keyed_record_next(WireReader *reader, KeyedRecord *record) {
    if (!reader->rest.size)
        return false;
    Bytes hash = wire_raw(reader, sizeof record->hash);
    uint64_t head = wire_unsigned(reader);
    uint64_t value_size = wire_unsigned(reader);
    record->kept = head & RECORD_KEEPS ? (uint32_t)wire_unsigned(reader) : 0;
    Bytes due = wire_raw(reader, head & RECORD_HAS_DUE ? sizeof record->due : 0);
    record->key = wire_raw(reader, head >> RECORD_FLAG_BITS);
    record->value = wire_raw(reader, value_size);
    if (reader->failed || !hash.data)
        return false;
    memcpy(&record->hash, hash.data, sizeof record->hash);
    record->removed = head & RECORD_REMOVED;
    record->due = NEVER_DUE;
    if (due.size)
        memcpy(&record->due, due.data, sizeof record->due);
    return true;
}
