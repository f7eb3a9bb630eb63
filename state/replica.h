/* state/replica.h: a store as the copy of a log of commits that is kept elsewhere. */
#pragma once

#include "state/store.h"

/* How far a store has followed its log. */
typedef struct {
    char cluster[UUID_TEXT_SIZE + 1]; /* empty in a store that follows none */
    uint64_t number;                  /* of the last entry that it has */
    int64_t end;                      /* the place in the log after that entry */
} ReplicaMark;

MUST_CHECK bool replica_mark_load(Store *store, ReplicaMark *mark, Error *err);
/* Commits the changes and the mark together. */
MUST_CHECK bool replica_commit(Store *store, const Changes *changes, const ReplicaMark *mark,
                               Error *err);

/* Gives the changes' encoding to `write`, a part at a time. */
void changes_encode(const Changes *changes, void (*write)(void *context, Bytes part),
                    void *context);
/* Appends copies of what was encoded. False if it is damaged. */
MUST_CHECK bool changes_decode(Bytes encoded, Changes *changes);

/* Where a walk over all that a copy of the store must hold begins. It ends at a key of no size. */
Key replica_first_key(void);
/* Adds puts for about `budget_bytes` of values from *next on, and moves that past them. */
MUST_CHECK bool replica_copy(Store *store, Key *next, size_t budget_bytes, Changes *changes,
                             Error *err);
