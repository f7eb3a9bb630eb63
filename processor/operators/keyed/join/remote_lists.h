/* processor/operators/keyed/join/remote_lists.h: in a cluster, fetches for one epoch the lists of
 * a static side that lie on other shards. So the stream's rows stay where they are.
 * A key crosses once an epoch, however many rows have it. */
#pragma once

#include "processor/operators/keyed/keyed.h"
#include "state/keyed/keyed_list.h"

typedef struct RemoteLists RemoteLists;

/* Questions are answered in `round`, and the answers are received in the next. In the arena. */
RemoteLists *remote_lists_new(KeyedOperator *op, Arena *arena, uint32_t round);
void remote_lists_ask(RemoteLists *self, const Bytes *keys, uint32_t count);
/* Sends the peers what they have asked of this shard's map, unless that is past its limit. */
MUST_CHECK bool remote_lists_answer(RemoteLists *self, KeyedMap *map, Error *err);
void remote_lists_receive(RemoteLists *self);
/* As keyed_list_peek_from, for a key that was asked for. The items last for the round. */
void remote_lists_visit(RemoteLists *self, Bytes key, uint64_t hash, Bytes from, ListVisitor *visit,
                        void *context);
void remote_lists_clear(RemoteLists *self);
