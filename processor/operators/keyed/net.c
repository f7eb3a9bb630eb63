#include "processor/operators/keyed/net.h"

#include "core/row_codec.h"
#include "processor/operators/keyed/exchange.h"

enum { RECORDS_AT_ONCE = 64 };

typedef struct {
    KeyedOperator base; /* must be first */
    Exchange *exchange;
    const Type **types; /* NULL for a column that nothing reads */
} Net;

typedef struct {
    Bytes rows[BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
    uint32_t count;
    bool takes_back;
} Released;

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port;
    (void)err;
    Net *net = (Net *)op;
    Arena *arena = worker->eval->arena;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = net->types[i] ? batch->columns[i] : NULL;
    const Bytes *rows = rows_encode(arena, columns, batch->column_count, batch->row_count);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        char *weight = exchange_add(net->exchange, worker->index, key_hash(rows[row]), rows[row],
                                    sizeof(int64_t));
        *(int64_t *)weight = batch->weights ? batch->weights[row] : 1;
    }
    return true;
}

static int64_t weight_of(Bytes value) {
    return *(const int64_t *)value.data;
}

static void add_weight(KeyedMap *map, const ExchangeRecord *record) {
    KeyedEntry *entry = keyed_map_find(map, record->key, record->hash);
    int64_t weight = weight_of(record->value) + (entry ? weight_of(keyed_entry_value(entry)) : 0);
    if (!entry) {
        entry = keyed_map_add(map, record->key, record->hash, sizeof weight);
        keyed_map_set_due(map, entry, 0); /* so that a release finds it */
    }
    if (weight)
        *(int64_t *)keyed_map_edit(map, entry, sizeof weight) = weight;
    else
        keyed_map_remove(map, entry);
}

static bool emit(const Net *net, KeyedWorker *worker, Released *released, Error *err) {
    Arena *arena = worker->eval->arena;
    size_t column_count = net->base.plan->schema->field_count;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, column_count);
    rows_decode(arena, released->rows, released->count, net->types, column_count, columns);
    Batch batch = {released->count, column_count, columns,
                   .weights = released->takes_back ? released->weights : NULL};
    released->count = 0;
    released->takes_back = false;
    return worker->emit(worker, &batch, err);
}

static bool release(const Net *net, KeyedWorker *worker, KeyedMap *map, Released *released,
                    Error *err) {
    for (KeyedEntry *entry; (entry = keyed_map_take_due(map, 0));) {
        int64_t weight = weight_of(keyed_entry_value(entry));
        int64_t unit = weight < 0 ? -1 : 1;
        for (; weight; weight -= unit) {
            released->rows[released->count] =
                arena_copy(worker->eval->arena, keyed_entry_key(entry));
            released->weights[released->count++] = unit;
            released->takes_back |= unit < 0;
            if (released->count == BATCH_ROWS && !emit(net, worker, released, err))
                return false;
        }
        keyed_map_remove(map, entry);
    }
    return true;
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    (void)round;
    Net *net = (Net *)op;
    Released released;
    released.count = 0;
    released.takes_back = false;
    for (uint32_t shard = worker->index; shard < op->shard_count; shard += op->worker_count) {
        KeyedMap *map = keyed_state_shard(op->states[0], shard);
        ExchangeReader reader = {net->exchange, .shard = shard};
        ExchangeRecord records[RECORDS_AT_ONCE];
        for (size_t count; (count = exchange_read(&reader, records, RECORDS_AT_ONCE));) {
            for (size_t i = 0; i < count; i++)
                keyed_map_prefetch(map, records[i].hash);
            for (size_t i = 0; i < count; i++)
                add_weight(map, &records[i]);
        }
        exchange_clear(net->exchange, shard);
        if (worker->is_level && !release(net, worker, map, &released, err))
            return false;
    }
    return emit(net, worker, &released, err);
}

KeyedOperator *net_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    Net *net = ARENA_NEW(setup->arena, Net);
    keyed_operator_init(&net->base, setup, plan, &vtable, 1, 1);
    net->exchange = keyed_exchange_new(&net->base, setup->arena, 0);
    net->types = ARENA_ARRAY(setup->arena, const Type *, plan->schema->field_count);
    for (size_t i = 0; i < plan->schema->field_count; i++)
        net->types[i] = plan->needed[i] ? type_child(plan->schema, i) : NULL;
    return &net->base;
}
