#include "processor/operators/keyed/over/inbox.h"

#include "core/wire.h"
#include "state/key_hash.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 64, KEPT_SLOTS = 1 << 18, PREFETCH_ROWS = 8, INSERTION_SORT_ROWS = 24 };

static Inbox *inbox_of(const Inboxes *inboxes, uint32_t worker, uint32_t owner) {
    return &inboxes->inboxes[(size_t)worker * inboxes->op->worker_count + owner];
}

static Inbox *inbox_for(const Inboxes *inboxes, uint32_t worker, uint64_t hash) {
    const KeyedOperator *op = inboxes->op;
    return inbox_of(inboxes, worker, key_shard(hash, op->shard_count) % op->worker_count);
}

/* With at least `slot_count` / 2 partitions' room. */
static void set_slots(Inbox *inbox, size_t slot_count) {
    InboxSlot *slots = heap_zeroed(slot_count, sizeof *slots);
    for (size_t i = 0; inbox->count && i < inbox->slot_count; i++) {
        if (!inbox->slots[i].number)
            continue;
        size_t at = inbox->slots[i].hash_bits & (slot_count - 1);
        while (slots[at].number)
            at = (at + 1) & (slot_count - 1);
        slots[at] = inbox->slots[i];
    }
    free(inbox->slots);
    inbox->slots = slots;
    inbox->slot_count = slot_count;
    inbox->partitions = heap_resize(inbox->partitions, slot_count / 2, sizeof(Partition *));
}

static void free_inbox(void *object) {
    Inbox *inbox = object;
    arena_free(&inbox->arena);
    free(inbox->slots);
    free(inbox->partitions);
}

void inboxes_init(Inboxes *inboxes, Arena *arena, KeyedOperator *op, const bool *kept) {
    const Type *schema = op->plan->inputs[0]->schema;
    size_t count = (size_t)op->worker_count * op->worker_count;
    *inboxes = (Inboxes){op,
                         &partitioned_plan_of(op->plan)->keys,
                         ARENA_ARRAY(arena, const Type *, schema->field_count),
                         schema->field_count,
                         ARENA_ARRAY(arena, Inbox, count),
                         op->peer_count ? keyed_exchange_new(op, arena, op->round_count++) : NULL};
    for (size_t i = 0; i < schema->field_count; i++)
        inboxes->row_types[i] = kept[i] ? type_child(schema, i) : NULL;
    for (size_t i = 0; i < count; i++) {
        set_slots(&inboxes->inboxes[i], FIRST_SLOTS);
        arena_defer(arena, free_inbox, &inboxes->inboxes[i]);
    }
}

static inline void prefetch_slot(const Inbox *inbox, uint64_t hash) {
    __builtin_prefetch(&inbox->slots[hash & (inbox->slot_count - 1)]);
}

/* The key's slot, or the empty one where it would go. */
static inline InboxSlot *find_slot(const Inbox *inbox, Bytes key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        InboxSlot *slot = &inbox->slots[at & (inbox->slot_count - 1)];
        if (!slot->number || (slot->hash_bits == (uint32_t)hash &&
                              bytes_equal_key(inbox->partitions[slot->number - 1]->key, key)))
            return slot;
    }
}

static inline void fill_slot(Inbox *inbox, InboxSlot *slot, Partition *partition) {
    inbox->partitions[inbox->count++] = partition;
    *slot = (InboxSlot){(uint32_t)partition->hash, (uint32_t)inbox->count};
    if (inbox->count == inbox->slot_count / 2)
        set_slots(inbox, 2 * inbox->slot_count);
}

static inline Partition *find_partition(Inbox *inbox, Bytes key, uint64_t hash) {
    InboxSlot *slot = find_slot(inbox, key, hash);
    if (slot->number)
        return inbox->partitions[slot->number - 1];
    Partition *partition = arena_raw(&inbox->arena, 1, sizeof *partition + key.size);
    bytes_write((char *)(partition + 1), key);
    *partition = (Partition){
        hash, {(char *)(partition + 1), key.size}, &partition->first_row, .capacity = 1};
    inbox->bytes += sizeof *partition + key.size;
    fill_slot(inbox, slot, partition);
    return partition;
}

static const Bytes *encode_keys(Arena *arena, const Batch *batch, const size_t *indexes,
                                const KeyOrder *orders, size_t count) {
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = batch->columns[indexes[i]];
    return keys_encode(arena, columns, orders, count, batch->row_count);
}

Arrivals inboxes_route(Inboxes *inboxes, KeyedWorker *worker, const Batch *batch) {
    Arena *arena = worker->eval->arena;
    const PartitionKeys *keys = inboxes->keys;
    uint32_t count = batch->row_count;
    const Bytes *partition_keys =
        encode_keys(arena, batch, keys->columns, NULL, keys->partition_count);
    uint64_t *hashes = arena_raw(arena, count, sizeof *hashes);
    Inbox **targets = arena_raw(arena, count, sizeof(Inbox *));
    for (uint32_t row = 0; row < count; row++) {
        hashes[row] = key_hash(partition_keys[row]);
        targets[row] = inbox_for(inboxes, worker->index, hashes[row]);
    }
    Partition **partitions = arena_raw(arena, count, sizeof(Partition *));
    for (uint32_t row = 0; row < count; row++) {
        if (row + PREFETCH_ROWS < count)
            prefetch_slot(targets[row + PREFETCH_ROWS], hashes[row + PREFETCH_ROWS]);
        partitions[row] = find_partition(targets[row], partition_keys[row], hashes[row]);
    }
    return (Arrivals){batch, partitions,
                      encode_keys(arena, batch, keys->columns + keys->partition_count, keys->orders,
                                  keys->order_count)};
}

static inline void make_room(Inbox *inbox, Partition *partition, uint32_t extra) {
    if (partition->capacity - partition->count >= extra)
        return;
    partition->capacity = 2 * (partition->count + extra);
    OrderedRow *rows = arena_raw(&inbox->arena, partition->capacity, sizeof *rows);
    partition->rows = memcpy(rows, partition->rows, partition->count * sizeof *rows);
    inbox->bytes += partition->capacity * sizeof *rows;
}

static bool refuse_size(const Inboxes *inboxes, Error *err) {
    error_set(err, "STATE_MEMORY_EXCEEDED", inboxes->op->plan->pos,
              "the rows to put in order at once take more than %zu MB", INBOX_MAX_BYTES >> 20);
    return error_hint(err, "Filter the rows or select fewer columns, or make the query a "
                           "MATERIALIZED VIEW, which works in steps.");
}

bool inboxes_add(Inboxes *inboxes, KeyedWorker *worker, const Arrivals *arrivals,
                 const uint32_t *rows, uint32_t count, Error *err) {
    Arena *arena = worker->eval->arena;
    const Batch *batch = arrivals->batch;
    if (count == batch->row_count)
        rows = NULL;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, inboxes->column_count);
    for (size_t i = 0; i < inboxes->column_count; i++)
        if (inboxes->row_types[i])
            columns[i] =
                rows ? vector_take(arena, batch->columns[i], rows, count) : batch->columns[i];
    const Bytes *values = rows_encode(arena, columns, inboxes->column_count, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows ? rows[i] : i;
        Partition *partition = arrivals->partitions[row];
        Inbox *inbox = inbox_for(inboxes, worker->index, partition->hash);
        Bytes sort_key = arrivals->sort_keys[row];
        size_t size = sort_key.size + values[i].size;
        inbox->bytes += size;
        if (inbox->bytes > INBOX_MAX_BYTES)
            return refuse_size(inboxes, err);
        make_room(inbox, partition, 1);
        char *data = arena_chars(&inbox->arena, size);
        bytes_write(bytes_write(data, sort_key), values[i]);
        partition->rows[partition->count++] =
            (OrderedRow){data, (uint32_t)size, (uint32_t)sort_key.size,
                         batch->weights ? batch->weights[row] : 1};
    }
    return true;
}

bool inboxes_forward(Inboxes *inboxes, uint32_t round) {
    if (!inboxes->exchange || round == inboxes->exchange->round)
        return false;
    const Inbox *inbox = inbox_of(inboxes, 0, 0);
    Buffer rows = {0};
    for (size_t i = 0; i < inbox->count; i++) {
        const Partition *partition = inbox->partitions[i];
        rows.size = 0;
        wire_put_unsigned(&rows, partition->count);
        for (const OrderedRow *row = partition->rows; row < partition->rows + partition->count;
             row++) {
            wire_put_signed(&rows, row->weight);
            wire_put_unsigned(&rows, row->order_size);
            wire_put_bytes(&rows, ordered_bytes(row));
        }
        bytes_write(exchange_add(inboxes->exchange, 0, partition->hash, partition->key, rows.size),
                    buffer_view(&rows));
    }
    buffer_free(&rows);
    inboxes_clear(inboxes, 0);
    return true;
}

/* The rows stay in the exchange. */
static void take_forwarded(Inbox *inbox, const Exchange *exchange) {
    ExchangeReader reader = {.exchange = exchange};
    for (ExchangeRecord record; exchange_read(&reader, &record, 1);) {
        Partition *partition = find_partition(inbox, record.key, record.hash);
        WireReader rows = {.rest = record.value};
        make_room(inbox, partition, (uint32_t)wire_unsigned(&rows));
        while (rows.rest.size) {
            int64_t weight = wire_signed(&rows);
            uint32_t order_size = (uint32_t)wire_unsigned(&rows);
            Bytes row = wire_bytes(&rows);
            partition->rows[partition->count++] =
                (OrderedRow){row.data, (uint32_t)row.size, order_size, weight};
        }
    }
}

const Inbox *inboxes_collect(Inboxes *inboxes, uint32_t owner) {
    Inbox *all = inbox_of(inboxes, owner, owner);
    if (inboxes->exchange)
        take_forwarded(all, inboxes->exchange);
    for (uint32_t worker = 0; worker < inboxes->op->worker_count; worker++) {
        const Inbox *other = inbox_of(inboxes, worker, owner);
        for (size_t i = 0; other != all && i < other->count; i++) {
            if (i + 2 * PREFETCH_ROWS < other->count) {
                __builtin_prefetch(other->partitions[i + 2 * PREFETCH_ROWS]);
                prefetch_slot(all, other->partitions[i + PREFETCH_ROWS]->hash);
            }
            Partition *partition = other->partitions[i];
            InboxSlot *slot = find_slot(all, partition->key, partition->hash);
            if (!slot->number) {
                fill_slot(all, slot, partition);
                continue;
            }
            Partition *same = all->partitions[slot->number - 1];
            make_room(all, same, partition->count);
            memcpy(same->rows + same->count, partition->rows,
                   partition->count * sizeof *same->rows);
            same->count += partition->count;
        }
    }
    return all;
}

void inboxes_clear(Inboxes *inboxes, uint32_t owner) {
    for (uint32_t worker = 0; worker < inboxes->op->worker_count; worker++) {
        Inbox *inbox = inbox_of(inboxes, worker, owner);
        if (!inbox->count)
            continue;
        bool is_oversized = inbox->slot_count > KEPT_SLOTS || inbox->slot_count > 64 * inbox->count;
        inbox->count = inbox->bytes = 0;
        if (is_oversized)
            set_slots(inbox, FIRST_SLOTS);
        else
            memset(inbox->slots, 0, inbox->slot_count * sizeof *inbox->slots);
        arena_reset(&inbox->arena);
    }
}

static int compare_rows(const void *a, const void *b) {
    return bytes_compare(ordered_bytes(a), ordered_bytes(b));
}

static void sort_rows(OrderedRow *rows, uint32_t count) {
    uint32_t sorted = 1;
    while (sorted < count && compare_rows(&rows[sorted - 1], &rows[sorted]) <= 0)
        sorted++;
    if (sorted < count && count > INSERTION_SORT_ROWS) {
        qsort(rows, count, sizeof *rows, compare_rows);
        return;
    }
    for (; sorted < count; sorted++) {
        OrderedRow row = rows[sorted];
        uint32_t at = sorted;
        for (; at && compare_rows(&rows[at - 1], &row) > 0; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

void partition_net(Partition *partition) {
    OrderedRow *rows = partition->rows;
    sort_rows(rows, partition->count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < partition->count;) {
        OrderedRow row = rows[i++];
        for (; i < partition->count && bytes_equal(ordered_bytes(&row), ordered_bytes(&rows[i]));
             i++)
            row.weight += rows[i].weight;
        if (row.weight)
            rows[kept++] = row;
    }
    partition->count = kept;
}
