/* processor/operators/keyed/over/inbox.h: an epoch's rows, gathered by partition. Each worker fills
 * inboxes of its own, one for each worker that owns shards. After the barrier, an owner merges
 * those that are meant for it, so that it meets each partition once. */
#pragma once

#include "processor/operators/keyed/keyed.h"
#include "processor/plan/over/partitions.h"

#define INBOX_MAX_BYTES ((size_t)1 << 30) /* from one worker to one owner, in one epoch */

/* Its bytes are the sort key and then the row, so they order rows with no tie left to chance. */
typedef struct {
    const char *data;
    uint32_t size, order_size;
    int64_t weight;
} OrderedRow;

typedef struct {
    uint64_t hash;
    Bytes key;
    OrderedRow *rows;
    uint32_t count, capacity;
    Bytes cutoff; /* for top-N: no row with a greater sort key can win. NULL data if unknown */
    uint32_t trimmed_count; /* for top-N: the rows that were left when losers were last dropped */
    OrderedRow first_row;   /* where `rows` starts out */
} Partition;

typedef struct {
    uint32_t hash_bits, number; /* in `partitions`, from 1 */
} InboxSlot;

typedef struct {
    Arena arena;
    InboxSlot *slots;
    size_t slot_count;
    Partition **partitions;
    size_t count, bytes;
    char padding[64]; /* so that workers share no cache line */
} Inbox;

typedef struct {
    const KeyedOperator *op;
    const PartitionKeys *keys;
    const Type **row_types; /* for each input column; NULL for those that rows leave out */
    size_t column_count;
    Inbox *inboxes;     /* for each worker, one for each owner */
    Exchange *exchange; /* in a cluster: partitions on their way to their shards */
} Inboxes;

static inline Bytes ordered_bytes(const OrderedRow *row) {
    return (Bytes){row->data, row->size};
}

static inline Bytes ordered_key(const OrderedRow *row) {
    return (Bytes){row->data, row->order_size};
}

static inline Bytes ordered_values(const OrderedRow *row) {
    return (Bytes){row->data + row->order_size, row->size - row->order_size};
}

/* `kept` says which of the input's columns a row holds. In a cluster it gives the operator a first
 * round for inboxes_forward. Lives until the arena is freed. */
void inboxes_init(Inboxes *inboxes, Arena *arena, KeyedOperator *op, const bool *kept);

/* A batch on its way in. The arrays go by row, and live in the worker's arena. */
typedef struct {
    const Batch *batch;
    Partition **partitions;
    const Bytes *sort_keys;
} Arrivals;

Arrivals inboxes_route(Inboxes *inboxes, KeyedWorker *worker, const Batch *batch);
/* Copies the given rows to their partitions; all of them if `rows` is NULL. */
MUST_CHECK bool inboxes_add(Inboxes *inboxes, KeyedWorker *worker, const Arrivals *arrivals,
                            const uint32_t *rows, uint32_t count, Error *err);

/* Sends all rows to the peers, if that is what the round is for. Returns whether it is. */
bool inboxes_forward(Inboxes *inboxes, uint32_t round);
/* All that came for an owner, valid until it is cleared. */
const Inbox *inboxes_collect(Inboxes *inboxes, uint32_t owner);
void inboxes_clear(Inboxes *inboxes, uint32_t owner);

/* Sorts the rows, adds up the weights of equal ones, and drops those that cancel out. */
void partition_net(Partition *partition);
