/* processor/operators/keyed/exchange.h: carries an epoch's records from the workers that made them
 * to the owners of their shards. Workers add at once, each to its own buffers; after the barrier,
 * each shard's owner reads.
 *
 * In a cluster, an operator has one worker and one shard, and its other shards are peers. The
 * runtime then trades each buffer with its peer, and turns the exchange for the round that reads
 * it: the peers become its workers. */
#pragma once

#include "core/arena.h"
#include "core/buffer.h"
#include "state/key_hash.h"

typedef struct {
    Buffer *buffers; /* for each worker, one for each shard */
    uint32_t worker_count, shard_count;
    uint32_t round; /* that reads it */
} Exchange;

typedef struct {
    uint64_t hash;
    Bytes key;
    Bytes value; /* aligned to 8 bytes */
} ExchangeRecord;

typedef struct {
    const Exchange *exchange;
    uint32_t shard, worker;
    size_t offset;
} ExchangeReader;

/* Lives until the arena is freed. */
Exchange *exchange_new(Arena *arena, uint32_t worker_count, uint32_t shard_count);
/* Adds a record for the shard of `hash`, and returns its value to fill before the next one. */
char *exchange_add(Exchange *exchange, uint32_t worker, uint64_t hash, Bytes key,
                   size_t value_size);
/* The same for a shard that the caller chooses. */
char *exchange_add_to(Exchange *exchange, uint32_t worker, uint32_t shard, uint64_t hash, Bytes key,
                      size_t value_size);
/* Adds a record with an empty key to every shard. */
void exchange_broadcast(Exchange *exchange, uint32_t worker, Bytes value);
/* Fills up to `capacity` records, and returns how many; 0 at the end. They come worker by worker,
 * each one's in the order added, and are valid until the shard is cleared. */
size_t exchange_read(ExchangeReader *reader, ExchangeRecord *records, size_t capacity);
void exchange_clear(Exchange *exchange, uint32_t shard);
/* Swaps the roles of its workers and its shards, of which one or the other number one. */
void exchange_turn(Exchange *exchange);
