#include "processor/operators/keyed/first_row.h"

#include "core/row_codec.h"
#include "processor/operators/keyed/exchange.h"
#include "processor/plan/first_row.h"

enum { READ_RECORDS = 32 };

/* What comes before a row's columns in the exchange. */
typedef struct {
    int64_t time_us;
    uint32_t lane;
    bool has_time, has_lane;
} RowHead;

typedef struct {
    KeyedOperator base; /* must be first */
    const FirstRowPlan *first;
    const Type **types; /* of the columns that are passed on; NULL for the others */
    Exchange *exchange;
} FirstRow;

/* Rows to pass on, borrowed from the exchange. */
typedef struct {
    uint32_t count;
    bool has_lanes;
    Bytes rows[BATCH_ROWS];
    uint32_t lanes[BATCH_ROWS];
} Winners;

static bool first_row_absorb(KeyedOperator *base, KeyedWorker *worker, size_t port,
                             const Batch *batch, Error *err) {
    (void)port, (void)err;
    const FirstRow *op = (FirstRow *)base;
    const FirstRowPlan *first = op->first;
    Arena *arena = worker->eval->arena;
    const Vector **key_columns = ARENA_ARRAY(arena, const Vector *, first->key_count);
    for (size_t i = 0; i < first->key_count; i++)
        key_columns[i] = batch->columns[first->keys[i]];
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = op->types[i] ? batch->columns[i] : NULL;
    const Bytes *keys = keys_encode(arena, key_columns, NULL, first->key_count, batch->row_count);
    const Bytes *rows = rows_encode(arena, columns, batch->column_count, batch->row_count);
    const Vector *times =
        first->event_time ? eval_batch(worker->eval, first->event_time, batch) : NULL;

    uint32_t *late = arena_raw(arena, batch->row_count, sizeof *late), late_count = 0;
    int64_t late_us = worker->watermark.late_us;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        RowHead head = {.time_us = times ? times->i64[row] : 0,
                        .lane = batch->lanes ? batch->lanes[row] : 0,
                        .has_time = times && !times->nulls[row],
                        .has_lane = batch->lanes != NULL};
        if (head.has_time && head.time_us <= late_us && late_us != NO_WATERMARK) {
            late[late_count++] = row;
            continue;
        }
        char *to = exchange_add(op->exchange, worker->index, key_hash(keys[row]), keys[row],
                                sizeof head + rows[row].size);
        *(RowHead *)to = head;
        bytes_write(to + sizeof head, rows[row]);
    }
    worker->drop_late(worker, batch, late, late_count);
    return true;
}

static bool emit_winners(const FirstRow *op, KeyedWorker *worker, Winners *winners, Error *err) {
    size_t width = op->base.plan->schema->field_count;
    const Vector **columns = ARENA_ARRAY(worker->eval->arena, const Vector *, width);
    rows_decode(worker->eval->arena, winners->rows, winners->count, op->types, width, columns);
    Batch batch = {.row_count = winners->count,
                   .column_count = width,
                   .columns = columns,
                   .lanes = winners->has_lanes ? winners->lanes : NULL};
    winners->count = 0;
    return worker->emit(worker, &batch, err);
}

/* A row with no time counts as being as new as any so far. */
static int64_t due_time(const FirstRow *op, const RowHead *head, int64_t watermark_us) {
    int64_t kept_us = op->first->kept_us, due_us = NEVER_DUE;
    int64_t time_us = head->has_time ? head->time_us : watermark_us + kept_us + 1;
    return __builtin_add_overflow(time_us, kept_us, &due_us) ? NEVER_DUE : due_us;
}

static bool process_shard(const FirstRow *op, KeyedWorker *worker, uint32_t shard, Error *err) {
    KeyedMap *map = keyed_state_shard(op->base.states[0], shard);
    int64_t watermark_us = worker->watermark.close_us;
    ExchangeReader reader = {.exchange = op->exchange, .shard = shard};
    ExchangeRecord records[READ_RECORDS];
    Winners winners;
    winners.count = 0;
    winners.has_lanes = false;
    for (size_t count; (count = exchange_read(&reader, records, READ_RECORDS));) {
        for (size_t i = 0; i < count; i++)
            keyed_map_prefetch(map, records[i].hash);
        for (const ExchangeRecord *record = records; record < records + count; record++) {
            KeyedEntry *entry = keyed_map_find(map, record->key, record->hash);
            /* A key that has expired may not have been freed yet. */
            if (entry && keyed_entry_due(entry) > worker->watermark.late_us)
                continue;
            const RowHead *head = (const RowHead *)record->value.data;
            entry = entry ? entry : keyed_map_add(map, record->key, record->hash, 0);
            if (op->first->event_time)
                keyed_map_set_due(map, entry, due_time(op, head, watermark_us));
            winners.has_lanes |= head->has_lane;
            winners.lanes[winners.count] = head->lane;
            winners.rows[winners.count++] =
                (Bytes){(const char *)(head + 1), record->value.size - sizeof *head};
            if (winners.count == BATCH_ROWS && !emit_winners(op, worker, &winners, err))
                return false;
        }
    }
    if (winners.count && !emit_winners(op, worker, &winners, err))
        return false;
    exchange_clear(op->exchange, shard);
    keyed_free_due(worker, map);
    return true;
}

static bool first_row_process(KeyedOperator *base, KeyedWorker *worker, uint32_t round,
                              Error *err) {
    (void)round;
    for (uint32_t shard = worker->index; shard < base->shard_count; shard += base->worker_count)
        if (!process_shard((FirstRow *)base, worker, shard, err))
            return false;
    return true;
}

KeyedOperator *first_row_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {.absorb = first_row_absorb, .process = first_row_process};
    FirstRow *op = ARENA_NEW(setup->arena, FirstRow);
    keyed_operator_init(&op->base, setup, plan, &vtable, 1, 1);
    op->first = (const FirstRowPlan *)plan->keyed;
    op->types = ARENA_ARRAY(setup->arena, const Type *, plan->schema->field_count);
    for (size_t i = 0; i < plan->schema->field_count; i++)
        op->types[i] = plan->needed[i] ? type_child(plan->schema, i) : NULL;
    op->exchange = keyed_exchange_new(&op->base, setup->arena, 0);
    return &op->base;
}
