#include "processor/operators/keyed/cdc/snapshot.h"

#include "connectors/formats/json_encoder.h"
#include "core/row_codec.h"
#include "core/wire.h"
#include "processor/operators/keyed/entries.h"
#include "processor/operators/keyed/exchange.h"
#include "processor/plan/cdc/snapshot_step.h"

enum { STATE_KEYS, STATE_FACTS, STATE_COUNT };

static const char offered_key[] = "offered", applied_key[] = "applied", swept_key[] = "swept";

typedef struct {
    KeyedOperator base; /* must be first */
    size_t width;       /* of the snapshot */
    const Type **types, **key_types;
    Exchange *exchange;
} Snapshotter;

/* The weighted rows that an input holds for one key, which are void once the flow starts over. */
typedef struct {
    uint64_t pass;
    uint64_t given; /* the digest of the row of the key's last event; 0 after a delete */
    Bytes rows;
} Bag;

/* Events of one kind. */
typedef struct {
    Bytes items[BATCH_ROWS]; /* rows, or the keys to delete */
    uint32_t count;
} Pending;

typedef struct {
    const Snapshotter *op;
    KeyedWorker *worker;
    Bytes version;
    Arena arena;
    Pending upserts, deletes;
} Comparison;

enum { BAG_MAX_ROWS = 1000 };

static Bag bag_of(Bytes value, uint64_t pass) {
    WireReader reader = {.rest = value};
    Bag bag = {.pass = wire_unsigned(&reader)};
    bag.given = wire_unsigned(&reader);
    bag.rows = bag.pass == pass ? reader.rest : (Bytes){0};
    bag.pass = pass;
    return bag;
}

/* Writes the bag with `weight` more of `row`. */
static Bytes bag_write(Buffer *out, Bag bag, Bytes row, int64_t weight) {
    out->size = 0;
    wire_put_unsigned(out, bag.pass);
    wire_put_unsigned(out, bag.given);
    for (WireReader reader = {.rest = bag.rows}; reader.rest.size;) {
        int64_t held_weight = wire_signed(&reader);
        Bytes held = wire_bytes(&reader);
        if (bytes_equal(held, row)) {
            weight += held_weight;
        } else {
            wire_put_signed(out, held_weight);
            wire_put_bytes(out, held);
        }
    }
    if (weight) {
        wire_put_signed(out, weight);
        wire_put_bytes(out, row);
    }
    return buffer_view(out);
}

/* Each row rewrites its bag, so a wrong KEYS must fail long before the comparison would say so. */
static bool bag_is_full(Bag bag) {
    size_t count = 0;
    for (WireReader reader = {.rest = bag.rows}; reader.rest.size; count++) {
        wire_signed(&reader);
        wire_bytes(&reader);
    }
    return count >= BAG_MAX_ROWS;
}

/* Its row, which has NULL data if it has none. Returns false if it has several. */
static bool bag_only_row(Bag bag, Bytes *row) {
    WireReader reader = {.rest = bag.rows};
    wire_signed(&reader);
    *row = wire_bytes(&reader);
    return reader.rest.size == 0;
}

static void send(const Snapshotter *op, KeyedWorker *worker, const Batch *batch, uint32_t row,
                 Bytes key, Bytes value) {
    Buffer *record = worker->eval->scratch;
    record->size = 0;
    wire_put_signed(record, batch->weights ? batch->weights[row] : 1);
    buffer_append(record, value);
    if (key.size)
        bytes_write(exchange_add(op->exchange, worker->index, key_hash(key), key, record->size),
                    buffer_view(record));
    else
        exchange_broadcast(op->exchange, worker->index, buffer_view(record));
}

static bool absorb(KeyedOperator *base, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)err;
    const Snapshotter *op = (Snapshotter *)base;
    const SnapshotPlan *plan = (const SnapshotPlan *)base->plan->keyed;
    Arena *arena = worker->eval->arena;
    if (port == SNAPSHOT_VERSION) {
        const Bytes *versions = keys_encode(arena, batch->columns, NULL, 1, batch->row_count);
        for (uint32_t row = 0; row < batch->row_count; row++)
            if (!batch->columns[0]->nulls[row])
                send(op, worker, batch, row, (Bytes){0}, versions[row]);
        return true;
    }
    const Vector **key_columns = ARENA_ARRAY(arena, const Vector *, plan->key_count);
    for (size_t i = 0; i < plan->key_count; i++)
        key_columns[i] = batch->columns[plan->keys[i]];
    const Bytes *keys = keys_encode(arena, key_columns, NULL, plan->key_count, batch->row_count);
    const Bytes *rows = rows_encode(arena, batch->columns, op->width, batch->row_count);
    for (uint32_t row = 0; row < batch->row_count; row++)
        send(op, worker, batch, row, keys[row], rows[row]);
    return true;
}

static bool is_of_other_pass(void *context, Bytes value) {
    return wire_unsigned(&(WireReader){.rest = value}) != *(const uint64_t *)context;
}

/* Keys that a new pass has not seen again have gone, with no change to say so. */
static void sweep(KeyedMap *map, KeyedMap *facts, uint64_t pass) {
    Bytes mark = {(const char *)&pass, sizeof pass};
    if (bytes_equal(fact_of(facts, swept_key), mark))
        return;
    fact_put(facts, swept_key, mark);
    Buffer keys = entries_select(map, is_of_other_pass, &pass);
    for (WireReader reader = {.rest = buffer_view(&keys)}; reader.rest.size;) {
        Bytes key = wire_bytes(&reader);
        KeyedEntry *entry = keyed_map_find(map, key, key_hash(key));
        if (entry)
            keyed_map_set_due(map, entry, 0);
    }
    buffer_free(&keys);
}

static const Vector **decode_keys(const Snapshotter *op, Arena *arena, const Bytes *keys,
                                  uint32_t count) {
    const SnapshotPlan *plan = (const SnapshotPlan *)op->base.plan->keyed;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, plan->key_count);
    keys_decode(arena, keys, count, op->key_types, NULL, plan->key_count, columns);
    return columns;
}

static bool emit(Comparison *comparison, Pending *pending, Error *err) {
    const Snapshotter *op = comparison->op;
    const SnapshotPlan *plan = (const SnapshotPlan *)op->base.plan->keyed;
    Arena *arena = comparison->worker->eval->arena;
    uint32_t count = pending->count;
    bool deletes = pending == &comparison->deletes;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, op->width + SNAPSHOT_EXTRA_COLUMNS);
    rows_decode(arena, deletes ? ARENA_ARRAY(arena, Bytes, count) : pending->items, count,
                op->types, op->width, columns);
    const Vector **keys = deletes ? decode_keys(op, arena, pending->items, count) : NULL;
    for (size_t i = 0; keys && i < plan->key_count; i++)
        columns[plan->keys[i]] = keys[i];
    const Vector *version = NULL;
    keys_decode(arena, &comparison->version, 1, &op->types[op->width + SNAPSHOT_SEQUENCE], NULL, 1,
                &version);
    Vector *is_delete = vector_new(arena, type_of(TYPE_BOOLEAN), count);
    memset(is_delete->bools, deletes, count);
    columns[op->width + SNAPSHOT_SEQUENCE] = vector_repeat(arena, version, 0, count);
    columns[op->width + SNAPSHOT_IS_DELETE] = is_delete;
    pending->count = 0;
    Batch batch = {count, op->width + SNAPSHOT_EXTRA_COLUMNS, .columns = columns};
    return comparison->worker->emit(comparison->worker, &batch, err);
}

static bool emit_all(Comparison *comparison, Error *err) {
    bool ok =
        emit(comparison, &comparison->upserts, err) && emit(comparison, &comparison->deletes, err);
    arena_reset(&comparison->arena);
    return ok;
}

static bool refuse_repeated_key(const Comparison *comparison, Bytes key, Error *err) {
    const Snapshotter *op = comparison->op;
    const SnapshotPlan *plan = (const SnapshotPlan *)op->base.plan->keyed;
    const EvalContext *eval = comparison->worker->eval;
    Field *fields = ARENA_ARRAY(eval->arena, Field, plan->key_count);
    for (size_t i = 0; i < plan->key_count; i++)
        fields[i] = op->base.plan->schema->fields[plan->keys[i]];
    const Type *type = type_struct(eval->arena, fields, plan->key_count);
    eval->scratch->size = 0;
    json_encode(json_encoder_new(eval->arena, type, &(JsonEncoderOptions){.zone = eval->zone}),
                eval->scratch,
                vector_struct(eval->arena, type, decode_keys(op, eval->arena, &key, 1), 1), 0);
    error_set(err, "AUTO_CDC_DUPLICATE_KEY", op->base.plan->pos,
              "the snapshot has two different rows with the key %s", buffer_string(eval->scratch));
    return error_hint(err, "Select one row for each key, or add a column to KEYS.");
}

static bool refuse_several_versions(const Comparison *comparison, Error *err) {
    error_set(err, "AUTO_CDC_SEVERAL_VERSIONS",
              comparison->op->base.plan->inputs[SNAPSHOT_VERSION]->pos,
              "the query of WITH VERSION gives more than one version");
    return error_hint(err, "Give the next one only, as with min(version), or none.");
}

static bool take_record(const Comparison *comparison, KeyedMap *map, KeyedMap *facts,
                        const ExchangeRecord *record, Error *err) {
    const KeyedWorker *worker = comparison->worker;
    WireReader reader = {.rest = record->value};
    int64_t weight = wire_signed(&reader);
    Buffer *scratch = worker->eval->scratch;
    if (!record->key.size) {
        Bag offered = bag_of(fact_of(facts, offered_key), worker->pass);
        if (bag_is_full(offered))
            return refuse_several_versions(comparison, err);
        fact_put(facts, offered_key, bag_write(scratch, offered, reader.rest, weight));
        return true;
    }
    KeyedEntry *entry = keyed_map_find(map, record->key, record->hash);
    Bag bag = bag_of(entry ? keyed_entry_value(entry) : (Bytes){0}, worker->pass);
    if (bag_is_full(bag))
        return refuse_repeated_key(comparison, record->key, err);
    entry = entry_put(map, entry, record->key, record->hash,
                      bag_write(scratch, bag, reader.rest, weight));
    keyed_map_set_due(map, entry, 0); /* so that the next comparison finds it */
    return true;
}

static bool compare_key(Comparison *comparison, KeyedMap *map, KeyedEntry *entry, Error *err) {
    Bag bag = bag_of(keyed_entry_value(entry), comparison->worker->pass);
    Bytes key = keyed_entry_key(entry), row;
    if (!bag_only_row(bag, &row))
        return refuse_repeated_key(comparison, key, err);
    uint64_t digest = row.data ? key_hash(row) | 1 : 0;
    Pending *pending = row.data ? &comparison->upserts : &comparison->deletes;
    bool differs = digest != bag.given;
    if (differs)
        pending->items[pending->count++] = arena_copy(&comparison->arena, row.data ? row : key);
    bag.given = digest;
    if (!row.data)
        keyed_map_remove(map, entry);
    else if (differs)
        entry_put(map, entry, key, 0,
                  bag_write(comparison->worker->eval->scratch, bag, (Bytes){0}, 0));
    return pending->count < BATCH_ROWS || emit_all(comparison, err);
}

static bool compare_shard(Comparison *comparison, KeyedMap *map, KeyedMap *facts, Error *err) {
    uint64_t pass = comparison->worker->pass;
    if (!bag_only_row(bag_of(fact_of(facts, offered_key), pass), &comparison->version))
        return refuse_several_versions(comparison, err);
    if (bytes_compare(comparison->version, fact_of(facts, applied_key)) <= 0)
        return true;
    fact_put(facts, applied_key, comparison->version);
    sweep(map, facts, pass);
    for (KeyedEntry *entry; (entry = keyed_map_take_due(map, 0));)
        if (!compare_key(comparison, map, entry, err))
            return false;
    return emit_all(comparison, err);
}

static bool process(KeyedOperator *base, KeyedWorker *worker, uint32_t round, Error *err) {
    (void)round;
    const Snapshotter *op = (Snapshotter *)base;
    Comparison comparison = {.op = op, .worker = worker};
    bool ok = true;
    for (uint32_t shard = worker->index; ok && shard < base->shard_count;
         shard += base->worker_count) {
        KeyedMap *map = keyed_state_shard(base->states[STATE_KEYS], shard);
        KeyedMap *facts = keyed_state_shard(base->states[STATE_FACTS], shard);
        ExchangeRecord record;
        for (ExchangeReader reader = {op->exchange, .shard = shard};
             ok && exchange_read(&reader, &record, 1);)
            ok = take_record(&comparison, map, facts, &record, err);
        exchange_clear(op->exchange, shard);
        ok = ok && (!worker->is_level || compare_shard(&comparison, map, facts, err));
    }
    arena_free(&comparison.arena);
    return ok;
}

Bytes snapshot_last_version(const KeyedOperator *op) {
    return fact_of(keyed_state_shard(op->states[STATE_FACTS], 0), applied_key);
}

KeyedOperator *snapshot_operator_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    const SnapshotPlan *described = (const SnapshotPlan *)plan->keyed;
    Snapshotter *op = ARENA_NEW(setup->arena, Snapshotter);
    keyed_operator_init(&op->base, setup, plan, &vtable, 1, STATE_COUNT);
    op->width = plan->schema->field_count - SNAPSHOT_EXTRA_COLUMNS;
    op->types = ARENA_ARRAY(setup->arena, const Type *, plan->schema->field_count);
    for (size_t i = 0; i < plan->schema->field_count; i++)
        op->types[i] = type_child(plan->schema, i);
    op->key_types = ARENA_ARRAY(setup->arena, const Type *, described->key_count);
    for (size_t i = 0; i < described->key_count; i++)
        op->key_types[i] = op->types[described->keys[i]];
    op->exchange = keyed_exchange_new(&op->base, setup->arena, 0);
    return &op->base;
}
