#include "processor/operators/keyed/cdc/cdc.h"

#include "core/row_codec.h"
#include "processor/operators/keyed/cdc/event_groups.h"
#include "processor/operators/keyed/cdc/event_masks.h"
#include "processor/operators/keyed/cdc/history.h"
#include "processor/operators/keyed/cdc/latest.h"

enum { STATE_KEYS, STATE_FACTS, STATE_COUNT };
enum { PREFETCH_KEYS = 8 };

typedef struct {
    Applier applier;
    Arena shard_arena, facts_arena;
} CdcWorker;

typedef struct {
    KeyedOperator base; /* must be first */
    const Type *row;    /* the target's columns but for the start and the end */
    Exchange *exchange;
    CdcWorker **workers;
    ShardFacts *facts; /* for each shard */
} Cdc;

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port, (void)err;
    const Cdc *cdc = (Cdc *)op;
    const Applier *applier = &cdc->workers[worker->index]->applier;
    const CdcPlan *plan = applier->plan;
    Arena *arena = worker->eval->arena;
    size_t width = op->plan->schema->field_count;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, width);
    for (size_t i = 0; i < plan->key_count; i++)
        columns[i] = batch->columns[plan->keys[i]];
    const Bytes *keys = keys_encode(arena, columns, NULL, plan->key_count, batch->row_count);
    const Bytes *sequences =
        keys_encode(arena, &batch->columns[width + EVENT_SEQUENCE], NULL, 1, batch->row_count);
    const Type *const *types = applier->changes.types;
    for (size_t i = 0; i < width; i++)
        columns[i] = types[i] ? batch->columns[i] : NULL;
    const Bytes *rows = rows_encode(arena, columns, width, batch->row_count);
    const Bytes *masks =
        plan->set_rules ? event_masks(arena, op->plan, types, &applier->cells, batch) : NULL;
    const int64_t *kinds = batch->columns[width + EVENT_KIND]->i64;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        CdcEvent event = {.sequence = sequences[row]};
        if (kinds[row] == EVENT_UPSERT) {
            event.row = rows[row];
            event.mask = masks ? masks[row] : (Bytes){0};
        }
        if (kinds[row] == EVENT_TRUNCATE)
            exchange_broadcast(cdc->exchange, worker->index, event.sequence);
        else
            event_send(cdc->exchange, worker->index, keys[row], &event);
    }
    return true;
}

static bool apply_groups(Applier *applier, const EventGroups *groups, Error *err) {
    for (size_t i = 0; i < groups->count; i++) {
        if (i + PREFETCH_KEYS < groups->count) {
            keyed_map_prefetch(applier->map, groups->keys[i + PREFETCH_KEYS].hash);
            keyed_map_prefetch_entry(applier->map, groups->keys[i + PREFETCH_KEYS / 2].hash);
        }
        if (applier->plan->keeps_history)
            history_apply(applier, &groups->keys[i]);
        else
            latest_apply(applier, &groups->keys[i]);
        if (!applier_end_key(applier, err))
            return false;
    }
    return true;
}

static bool process_shard(const Cdc *cdc, CdcWorker *own, uint32_t shard, Error *err) {
    Applier *applier = &own->applier;
    EventGroups groups = event_groups_read(&own->shard_arena, cdc->exchange, shard);
    if (!groups.count && !groups.truncate.size)
        return true;
    KeyedMap *facts_map = keyed_state_shard(cdc->base.states[STATE_FACTS], shard);
    ShardFacts *facts = &cdc->facts[shard];
    if (!shard_facts_load(facts, facts_map, &own->facts_arena, cdc->row, &applier->cells, err))
        return false;
    applier->is_truncating = bytes_compare(groups.truncate, facts->truncated_at) > 0;
    if (applier->is_truncating)
        shard_facts_truncate(facts, facts_map, groups.truncate);
    applier->facts = *facts;
    return apply_groups(applier, &groups, err) &&
           (!applier->is_truncating || latest_truncate(applier, err));
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    (void)round;
    const Cdc *cdc = (Cdc *)op;
    CdcWorker *own = cdc->workers[worker->index];
    Applier *applier = &own->applier;
    applier->worker = worker;
    for (uint32_t shard = worker->index; shard < op->shard_count; shard += op->worker_count) {
        applier->map = keyed_state_shard(op->states[STATE_KEYS], shard);
        if (!process_shard(cdc, own, shard, err))
            return false;
        arena_reset(&own->shard_arena);
        exchange_clear(cdc->exchange, shard);
        latest_free_tombstones(applier);
    }
    return target_changes_emit(&applier->changes, worker, err);
}

static void free_worker(void *object) {
    CdcWorker *own = object;
    arena_free(&own->applier.arena);
    buffer_free(&own->applier.scratch);
    arena_free(&own->shard_arena);
    arena_free(&own->facts_arena);
}

static CdcWorker *worker_new(Arena *arena, const Plan *plan, const Cells *cells,
                             const bool *is_tracked) {
    CdcWorker *own = ARENA_NEW(arena, CdcWorker);
    own->applier = (Applier){.plan = cdc_plan_of(plan),
                             .cells = *cells,
                             .is_tracked = is_tracked,
                             .values = ARENA_ARRAY(arena, Bytes, cells->count),
                             .other_values = ARENA_ARRAY(arena, Bytes, cells->count),
                             .sequences = ARENA_ARRAY(arena, Bytes, cells->count)};
    target_changes_init(&own->applier.changes, arena, plan);
    arena_defer(arena, free_worker, own);
    return own;
}

KeyedOperator *cdc_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    Arena *arena = setup->arena;
    const CdcPlan *described = cdc_plan_of(plan);
    Cdc *cdc = ARENA_NEW(arena, Cdc);
    keyed_operator_init(&cdc->base, setup, plan, &vtable, 1, STATE_COUNT);
    Field *fields = NULL;
    size_t *places = ARENA_ARRAY(arena, size_t, plan->schema->field_count), count = 0;
    for (size_t i = 0; i < plan->schema->field_count; i++) {
        places[count] = i;
        if (cdc_stores_column(described, i))
            ARENA_PUSH(arena, fields, count, plan->schema->fields[i]);
    }
    cdc->row = type_struct(arena, fields, count);
    Cells cells = cells_of(arena, cdc->row);
    bool *is_tracked = described->is_tracked ? ARENA_ARRAY(arena, bool, cells.count) : NULL;
    for (size_t i = 0; is_tracked && i < cells.count; i++)
        is_tracked[i] = described->is_tracked[places[cells.cells[i].column]];
    cdc->exchange = keyed_exchange_new(&cdc->base, arena, 0);
    cdc->facts = ARENA_ARRAY(arena, ShardFacts, setup->shard_count);
    cdc->workers = ARENA_ARRAY(arena, CdcWorker *, setup->worker_count);
    for (uint32_t i = 0; i < setup->worker_count; i++)
        cdc->workers[i] = worker_new(arena, plan, &cells, is_tracked);
    return &cdc->base;
}
