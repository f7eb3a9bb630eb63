/* state/keys.h: the keys of the store. Each starts with its space, and numbers are big-endian, so
 * that what belongs together is adjacent and in order. */
#pragma once

#include "core/bytes.h"

/* Stored: never renumber. */
typedef enum {
    SPACE_IDENTITY = 1,
    SPACE_COUNTERS = 2,
    SPACE_RETIRED = 3,     /* time, the key of a segment */
    SPACE_TABLES = 4,      /* name */
    SPACE_SEGMENTS = 5,    /* table, generation, series, index */
    SPACE_OPEN_EVENTS = 6, /* the event log's last segment, while its counts still grow */
    SPACE_FLOWS = 7,       /* name */
    SPACE_CURSORS = 8,     /* input; a file input adds each file's path */
    SPACE_SINKS = 9,       /* topic */
    SPACE_OUTBOX = 10,     /* sink, number */
    SPACE_SCHEMAS = 11,    /* topic */
    SPACE_KEYED = 12,      /* state, then what state/keyed/ chooses */
    SPACE_WATERMARKS = 20, /* flow */
    SPACE_STATUS = 30,     /* flow */
    SPACE_CONTROL = 45,    /* see stored_control.c */
    SPACE_WEBHOOKS = 50,   /* webhook */
    SPACE_REPLICA = 60,    /* see replica.h */
} Space;

typedef struct {
    char bytes[47];
    uint8_t size;
} Key;

Key key_of(Space space);
/* False if no key has that size. */
MUST_CHECK bool key_from_bytes(Bytes bytes, Key *key);
Key key_with_number(Key key, uint64_t number);
/* Adds a 128-bit hash, since names may be longer than keys. */
Key key_with_name(Key key, const char *name);

static inline Bytes key_view(const Key *key) {
    return (Bytes){key->bytes, key->size};
}
