/* Aggregates by session, for rows that only come. A session's payload is its packed state. */
#include "processor/operators/keyed/aggregate/aggregate.h"
#include "processor/operators/keyed/aggregate/combiner.h"
#include "processor/operators/keyed/aggregate/results.h"
#include "processor/operators/keyed/aggregate/session_list.h"

enum { ROUND_SEND, ROUND_APPLY, ROUND_COUNT };

typedef struct {
    const GroupLayout *layout;
    KeyedWorker *worker;
    Combiner combiner;
    Arena arena; /* for one shard */
    Arena rows;  /* for one batch of output */
    Buffer scratch;
    GroupTable keys;
    GroupList list;
    Results old, now;
} Workspace;

typedef struct {
    KeyedOperator base; /* must be first */
    GroupLayout layout;
    Exchange *exchange;
    Workspace *workspaces;
} Sessions;

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port;
    return combiner_absorb(&((Sessions *)op)->workspaces[worker->index].combiner, worker, batch,
                           err);
}

static bool emit_listed(Workspace *space, Error *err) {
    bool ok = results_finish(&space->old, space->layout, &space->rows, NULL, err) &&
              results_finish(&space->now, space->layout, &space->rows, NULL, err) &&
              results_emit(&space->list, &space->old, &space->now, space->layout, &space->rows,
                           space->worker, err);
    arena_reset(&space->rows);
    return ok;
}

/* Either packed state may be NULL. */
static bool list_change(Workspace *space, Bytes key, TimeSpan span, const char *old,
                        const char *now, Error *err) {
    uint32_t group = space->list.count++;
    space->list.keys[group] = arena_copy(&space->rows, key);
    space->list.spans[group] = span;
    if (old)
        results_add(&space->old, group, state_load(space->layout, &space->rows, old));
    if (now)
        results_add(&space->now, group, state_load(space->layout, &space->rows, now));
    return space->list.count < BATCH_ROWS || emit_listed(space, err);
}

/* Replaces the pieces with the one session that they make. */
static bool merge_pieces(Workspace *space, KeyedList *sessions, Pieces pieces, TimeSpan span,
                         Error *err) {
    const GroupLayout *layout = space->layout;
    bool waits = layout->aggregate->waits;
    char *state = state_load(layout, &space->arena, pieces.items[0].payload.data);
    for (const Piece *piece = pieces.items + 1; piece < pieces.items + pieces.count; piece++)
        state_merge(layout, &space->arena, state,
                    state_load(layout, &space->arena, piece->payload.data));
    char *packed = session_list_prepare(&space->scratch, state_packed_size(layout, state));
    state_pack(layout, state, packed);
    session_list_put(sessions, span, &space->scratch);

    const char *old = NULL;
    for (const Piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
        if (!piece->was_stored)
            continue;
        if (piece->span.end_us != span.end_us)
            session_list_remove(sessions, piece->span);
        if (piece->span.start_us == span.start_us && piece->span.end_us == span.end_us)
            old = piece->payload.data;
        else if (!waits &&
                 !list_change(space, sessions->key, piece->span, piece->payload.data, NULL, err))
            return false;
    }
    return waits || list_change(space, sessions->key, span, old, packed, err);
}

static bool apply_key(Workspace *space, KeyedMap *map, TableEntry *entry, Error *err) {
    KeyedList sessions = keyed_list_open(map, group_table_key(&space->keys, entry), entry->hash);
    Pieces *pieces = (Pieces *)entry_payload(entry);
    pieces_add_touched(pieces, &space->arena, &sessions);
    for (size_t at = 0, count = 0; at < pieces->count; at += count) {
        TimeSpan span;
        count = pieces_next_session(pieces->items + at, pieces->count - at, &span);
        if (!merge_pieces(space, &sessions, (Pieces){pieces->items + at, count}, span, err))
            return false;
    }
    if (space->layout->aggregate->expires)
        session_list_schedule(&sessions);
    return true;
}

static bool close_sessions(Workspace *space, KeyedMap *map, Error *err) {
    int64_t close_us = space->worker->watermark.close_us;
    for (KeyedList sessions; keyed_list_take_due(map, close_us, &space->arena, &sessions);) {
        Bytes key = sessions.key;
        Pieces closed = session_list_take_closed(&sessions, &space->arena, close_us);
        for (size_t i = 0; space->layout->aggregate->waits && i < closed.count; i++)
            if (!list_change(space, key, closed.items[i].span, NULL, closed.items[i].payload.data,
                             err))
                return false;
        arena_reset(&space->arena);
    }
    return true;
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    Sessions *self = (Sessions *)op;
    Workspace *space = &self->workspaces[worker->index];
    if (round == ROUND_SEND) {
        combiner_flush(&space->combiner, self->exchange, worker->index);
        return true;
    }
    space->worker = worker;
    for (uint32_t shard = worker->index; shard < op->shard_count; shard += op->worker_count) {
        KeyedMap *map = keyed_state_shard(op->states[0], shard);
        pieces_gather(&space->keys, (ExchangeReader){.exchange = self->exchange, .shard = shard});
        for (size_t i = 0; i < space->keys.count; i++)
            if (!apply_key(space, map, space->keys.entries[i], err))
                return false;
        group_table_clear(&space->keys);
        arena_reset(&space->arena);
        exchange_clear(self->exchange, shard);
        if (self->layout.aggregate->expires && !close_sessions(space, map, err))
            return false;
    }
    return emit_listed(space, err);
}

static void free_workspace(void *object) {
    Workspace *space = object;
    arena_free(&space->arena);
    arena_free(&space->rows);
    buffer_free(&space->scratch);
}

KeyedOperator *session_operator_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {.absorb = absorb, .process = process};
    Arena *arena = setup->arena;
    Sessions *self = ARENA_NEW(arena, Sessions);
    keyed_operator_init(&self->base, setup, plan, &vtable, ROUND_COUNT, 1);
    self->layout = group_layout_new(arena, plan);
    ASSERT(!self->layout.retracts && !self->layout.set_count);
    self->exchange = keyed_exchange_new(&self->base, arena, ROUND_APPLY);
    self->workspaces = ARENA_ARRAY(arena, Workspace, setup->worker_count);
    for (Workspace *space = self->workspaces; space < self->workspaces + setup->worker_count;
         space++) {
        space->layout = &self->layout;
        combiner_init(&space->combiner, arena, &self->layout);
        group_table_init(&space->keys, arena, &space->arena, sizeof(Pieces));
        arena_defer(arena, free_workspace, space);
    }
    return &self->base;
}
