#include "processor/operators/keyed/exchange.h"

/* What an emptied buffer may keep for the next epoch. */
enum { KEPT_BYTES = 1 << 20 };
enum { PREFETCH_BYTES = 2048, LINE_BYTES = 64 };

typedef struct {
    uint64_t hash;
    uint32_t key_size, value_size;
} RecordHead;

static size_t padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static Buffer *buffer_of(const Exchange *exchange, uint32_t worker, uint32_t shard) {
    return &exchange->buffers[(size_t)worker * exchange->shard_count + shard];
}

static void free_buffers(void *object) {
    const Exchange *exchange = object;
    for (size_t i = 0; i < (size_t)exchange->worker_count * exchange->shard_count; i++)
        buffer_free(&exchange->buffers[i]);
}

Exchange *exchange_new(Arena *arena, uint32_t worker_count, uint32_t shard_count) {
    Exchange *exchange = ARENA_NEW(arena, Exchange);
    *exchange = (Exchange){ARENA_ARRAY(arena, Buffer, (size_t)worker_count * shard_count),
                           worker_count, shard_count, 0};
    arena_defer(arena, free_buffers, exchange);
    return exchange;
}

char *exchange_add(Exchange *exchange, uint32_t worker, uint64_t hash, Bytes key,
                   size_t value_size) {
    return exchange_add_to(exchange, worker, key_shard(hash, exchange->shard_count), hash, key,
                           value_size);
}

char *exchange_add_to(Exchange *exchange, uint32_t worker, uint32_t shard, uint64_t hash, Bytes key,
                      size_t value_size) {
    Buffer *buffer = buffer_of(exchange, worker, shard);
    ASSERT(key.size <= UINT32_MAX && value_size <= UINT32_MAX);
    size_t size = sizeof(RecordHead) + padded(key.size) + padded(value_size);
    char *record = buffer_reserve(buffer, size);
    buffer->size += size;
    /* The padding may leave the process. */
    memset(record + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    memset(record + size - padded(value_size) - sizeof(uint64_t), 0, sizeof(uint64_t));
    *(RecordHead *)record = (RecordHead){hash, (uint32_t)key.size, (uint32_t)value_size};
    bytes_write(record + sizeof(RecordHead), key);
    return record + sizeof(RecordHead) + padded(key.size);
}

void exchange_broadcast(Exchange *exchange, uint32_t worker, Bytes value) {
    uint64_t count = exchange->shard_count;
    for (uint64_t shard = 0; shard < count; shard++) {
        uint64_t least_hash = ((shard << 32) + count - 1) / count << 32;
        bytes_write(exchange_add(exchange, worker, least_hash, (Bytes){0}, value.size), value);
    }
}

size_t exchange_read(ExchangeReader *reader, ExchangeRecord *records, size_t capacity) {
    const Exchange *exchange = reader->exchange;
    size_t count = 0;
    while (count < capacity && reader->worker < exchange->worker_count) {
        const Buffer *buffer = buffer_of(exchange, reader->worker, reader->shard);
        if (reader->offset == buffer->size) {
            reader->worker++;
            reader->offset = 0;
            continue;
        }
        const RecordHead *head = (const RecordHead *)(buffer->data + reader->offset);
        const char *key = (const char *)(head + 1);
        size_t size = sizeof *head + padded(head->key_size) + padded(head->value_size);
        /* Each record's place depends on the one before, so a miss would stall all that follow. */
        for (size_t at = 0; at < size && at < PREFETCH_BYTES; at += LINE_BYTES)
            __builtin_prefetch(buffer->data + (reader->offset + PREFETCH_BYTES + at < buffer->size
                                                   ? reader->offset + PREFETCH_BYTES + at
                                                   : 0));
        records[count++] = (ExchangeRecord){
            head->hash, {key, head->key_size}, {key + padded(head->key_size), head->value_size}};
        reader->offset += size;
    }
    return count;
}

void exchange_clear(Exchange *exchange, uint32_t shard) {
    for (uint32_t worker = 0; worker < exchange->worker_count; worker++) {
        Buffer *buffer = buffer_of(exchange, worker, shard);
        if (buffer->size > KEPT_BYTES)
            buffer_free(buffer);
        buffer->size = 0;
    }
}

void exchange_turn(Exchange *exchange) {
    uint32_t worker_count = exchange->worker_count;
    ASSERT(worker_count == 1 || exchange->shard_count == 1);
    exchange->worker_count = exchange->shard_count;
    exchange->shard_count = worker_count;
}
