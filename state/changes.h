/* state/changes.h: what one commit writes, and the interface that makes it durable. */
#pragma once

#include "core/arena.h"
#include "core/buffer.h"
#include "core/error.h"
#include "state/keys.h"
#include "state/shared_value.h"

/* Stored in a cluster's changelog: never renumber. */
typedef enum {
    CHANGE_PUT,
    CHANGE_DELETE,
    CHANGE_DELETE_PREFIX,
    CHANGE_DELETE_RANGE, /* from `key` up to, and not including, the key in `head` */
} ChangeKind;

typedef struct {
    ChangeKind kind;
    Bytes key;
    Bytes head;  /* a value is `head` and then `body` */
    Buffer body; /* owned */
} Change;

/* Applied in order, all or nothing. Starts zeroed; one thread at a time. */
typedef struct {
    Arena arena;
    Change *items;
    size_t count;
    bool is_joint; /* in a cluster: it holds only if the joint changes of all other shards do */
} Changes;

/* These copy keys and `head`. */
void changes_put(Changes *changes, Key key, Bytes head);
/* Takes `body`, and leaves it zeroed. */
void changes_put_take(Changes *changes, Key key, Bytes head, Buffer *body);
/* Holds `value` until the changes are freed. */
void changes_put_shared(Changes *changes, Key key, SharedValue *value);
void changes_delete(Changes *changes, Key key);
void changes_delete_prefix(Changes *changes, Key prefix);
void changes_delete_range(Changes *changes, Key first, Key end);
/* Appends all of `from`, and leaves it zeroed. */
void changes_move(Changes *changes, Changes *from);
/* Of the values that it puts. */
size_t changes_byte_count(const Changes *changes);
void changes_free(Changes *changes);

/* The commit. On one machine it is a synced transaction of the store. */
typedef struct Committer Committer;
struct Committer {
    bool (*commit)(Committer *committer, const Changes *changes, Error *err);
};
