/* In the first round, each shard's owner applies the static side's changes. In the second nothing
 * changes, so each worker looks its own stream rows up in any shard. They keep their order and
 * their lanes, and a hot key costs no more than any other. */
#include "processor/operators/keyed/join/join_operator.h"
#include "processor/operators/keyed/join/join_store.h"
#include "processor/operators/keyed/join/remote_lists.h"

enum { ROUND_APPLY, ROUND_PROBE, ROUND_COUNT, PREFETCH_DISTANCE = 16 };

/* A row of the stream's batch with one of the static side's, which has NULL data if it is padding.
 */
typedef struct {
    uint32_t row;
    int64_t weight; /* 0 once the residual has turned it down */
    Bytes columns;
} Candidate;

typedef struct StaticJoin StaticJoin;

/* One worker. */
typedef struct {
    const StaticJoin *op;
    KeyedWorker *worker;
    Arena held; /* the epoch's stream rows */
    Batch *batches;
    size_t batch_count;

    Arena scratch; /* for one batch */
    const Batch *batch;
    Arena pages;       /* read from the store for the candidates */
    Buffer candidates; /* of a run of its rows, in order */
    uint32_t row;      /* whose partners are being found */
    Search search;

    uint32_t count; /* of the pairs below */
    uint32_t rows[BATCH_ROWS];
    Bytes partners[BATCH_ROWS];
    uint8_t marks[BATCH_ROWS];
} Prober;

struct StaticJoin {
    KeyedOperator base; /* must be first */
    JoinFormat format;
    size_t stream_side;
    Exchange *exchange;
    RemoteLists *remote; /* in a cluster */
    Prober **probers;
};

static void hold(Prober *prober, const Batch *batch, const bool *needed) {
    Arena *arena = &prober->held;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        if (needed[i])
            columns[i] = vector_clone(arena, batch->columns[i]);
    Batch copy = {
        .row_count = batch->row_count, .column_count = batch->column_count, .columns = columns};
    if (batch->lanes)
        copy.lanes = memcpy(arena_raw(arena, batch->row_count, sizeof *batch->lanes), batch->lanes,
                            batch->row_count * sizeof *batch->lanes);
    ARENA_PUSH(arena, prober->batches, prober->batch_count, copy);
}

static bool static_absorb(KeyedOperator *base, KeyedWorker *worker, size_t port, const Batch *batch,
                          Error *err) {
    (void)err;
    const StaticJoin *op = (StaticJoin *)base;
    if (port != op->stream_side) {
        join_send(&op->format, port, worker, batch, op->exchange);
        return true;
    }
    hold(op->probers[worker->index], batch, base->plan->inputs[port]->needed);
    if (op->remote)
        remote_lists_ask(op->remote, join_keys(&op->format, port, worker->eval, batch),
                         batch->row_count);
    return true;
}

static void apply_changes(const StaticJoin *op, uint32_t shard) {
    KeyedMap *map = keyed_state_shard(op->base.states[0], shard);
    ExchangeReader reader = {.exchange = op->exchange, .shard = shard};
    JoinRow rows[JOIN_READ_ROWS];
    for (size_t count; (count = join_receive(&reader, rows));) {
        for (size_t i = 0; i < count; i++)
            keyed_map_prefetch(map, rows[i].hash);
        for (size_t i = 0; i < count; i++) {
            KeyedList list = keyed_list_open(map, rows[i].key, rows[i].hash);
            join_store_add(&op->format.sides[!op->stream_side], &list, &rows[i]);
        }
    }
    exchange_clear(op->exchange, shard);
}

static bool are_all_rows(const Prober *prober) {
    if (prober->count != prober->batch->row_count)
        return false;
    for (uint32_t i = 0; i < prober->count; i++)
        if (prober->rows[i] != i)
            return false;
    return true;
}

/* The gathered pairs as a batch, whose columns the caller may change. */
static Batch take_pairs(Prober *prober, const Vector ***pair_columns) {
    const StaticJoin *op = prober->op;
    const SideFormat *stream = &op->format.sides[op->stream_side];
    Arena *arena = prober->worker->eval->arena;
    size_t width = op->format.join->pair_schema->field_count;
    const Vector **columns = *pair_columns = ARENA_ARRAY(arena, const Vector *, width + 1);
    for (size_t i = 0; i < stream->width; i++)
        if (stream->types[i])
            columns[stream->first_column + i] = prober->batch->columns[i];
    Batch pairs = {.row_count = prober->count,
                   .column_count = width,
                   .columns = columns,
                   .lanes = prober->batch->lanes};
    if (!are_all_rows(prober)) {
        Batch taken = batch_take(arena, &pairs, prober->rows, prober->count);
        memcpy((void *)columns, (const void *)taken.columns, width * sizeof *columns);
        pairs.lanes = taken.lanes;
    }
    join_decode(&op->format.sides[!op->stream_side], arena, prober->partners, prober->count,
                columns);
    prober->count = 0;
    return pairs;
}

static bool emit_gathered(Prober *prober, Error *err) {
    const JoinFormat *format = &prober->op->format;
    const Vector **columns;
    Batch batch = take_pairs(prober, &columns);
    if (format->join->type == JOIN_TYPE_MARK) {
        Vector *marks =
            vector_new(prober->worker->eval->arena, type_of(TYPE_BOOLEAN), batch.row_count);
        memcpy(marks->bools, prober->marks, batch.row_count);
        columns[format->sides[LEFT_SIDE].width] = marks;
    }
    batch.column_count = format->plan->schema->field_count;
    for (size_t i = 0; i < batch.column_count; i++)
        columns[i] = format->emitted[i] ? columns[i] : NULL;
    return prober->worker->emit(prober->worker, &batch, err);
}

static inline bool gather(Prober *prober, uint32_t row, Bytes partner, bool mark, Error *err) {
    if (prober->count == BATCH_ROWS && !emit_gathered(prober, err))
        return false;
    prober->rows[prober->count] = row;
    prober->partners[prober->count] = partner;
    prober->marks[prober->count++] = mark;
    return true;
}

static bool check_residual(Prober *prober, Candidate *candidates, size_t total, Error *err) {
    KeyedWorker *worker = prober->worker;
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        Candidate *some = candidates + first;
        for (; prober->count < BATCH_ROWS && first + prober->count < total; prober->count++) {
            prober->rows[prober->count] = some[prober->count].row;
            prober->partners[prober->count] = some[prober->count].columns;
        }
        const Vector **columns;
        Batch pairs = take_pairs(prober, &columns);
        uint32_t *passed, count = join_select(&prober->op->format, worker->eval, &pairs, &passed);
        if (!join_check_errors(worker->eval, err))
            return false;
        for (uint32_t i = 0, next = 0; i < pairs.row_count; i++) {
            if (next < count && passed[next] == i)
                next++;
            else
                some[i].weight = 0;
        }
        if (!worker->emit(worker, &(Batch){0}, err)) /* frees what the residual used */
            return false;
    }
    return true;
}

/* Gives the results of the rows from `first` up to `end`, whose candidates have been found. */
static bool emit_run(Prober *prober, uint32_t first, uint32_t end, Error *err) {
    const JoinFormat *format = &prober->op->format;
    JoinType type = format->join->type;
    Candidate *candidates = (Candidate *)prober->candidates.data;
    size_t total = prober->candidates.size / sizeof *candidates, next = 0;
    prober->candidates.size = 0;
    if (format->join->residual.count && !check_residual(prober, candidates, total, err))
        return false;
    for (uint32_t row = first; row < end; row++) {
        int64_t partner_count = 0;
        for (; next < total && candidates[next].row == row; next++) {
            partner_count += candidates[next].weight;
            if (type == JOIN_TYPE_SINGLE && partner_count > 1)
                return join_refuse_second_partner(format, err);
            for (int64_t i = 0; join_gives_pairs(type) && i < candidates[next].weight; i++)
                if (!gather(prober, row, candidates[next].columns, true, err))
                    return false;
        }
        if (type != JOIN_TYPE_INNER && join_gives_row(type, partner_count > 0) &&
            !gather(prober, row, (Bytes){0}, partner_count > 0, err))
            return false;
    }
    return !prober->count || emit_gathered(prober, err);
}

static bool add_candidate(void *context, KeyedItem item) {
    Prober *prober = context;
    const SideFormat *side = &prober->op->format.sides[!prober->op->stream_side];
    if (side->rank_size && sortable_read(item.sort.data) > prober->search.high)
        return false;
    StoredRow partner = join_store_read(side, item);
    Candidate candidate = {prober->row, partner.counts.weight, partner.columns};
    buffer_append(&prober->candidates, (Bytes){(const char *)&candidate, sizeof candidate});
    return true;
}

static KeyedMap *map_of(const StaticJoin *op, uint64_t hash) {
    return keyed_state_shard(op->base.states[0], key_shard(hash, op->base.shard_count));
}

static bool probe(Prober *prober, const Batch *batch, Error *err) {
    const StaticJoin *op = prober->op;
    EvalContext eval = *prober->worker->eval; /* with an arena that outlasts each emit */
    eval.arena = &prober->scratch;
    arena_reset(eval.arena);
    prober->batch = batch;
    const Bytes *keys = join_keys(&op->format, op->stream_side, &eval, batch);
    const Search *searches = join_searches(&op->format, op->stream_side, &eval, batch);
    uint64_t *hashes = arena_raw(eval.arena, batch->row_count, sizeof *hashes);
    for (uint32_t row = 0; row < batch->row_count; row++)
        hashes[row] = key_hash(keys[row]);

    for (uint32_t row = 0, first = 0; row < batch->row_count; row++) {
        if (row + PREFETCH_DISTANCE < batch->row_count) {
            uint64_t hash = hashes[row + PREFETCH_DISTANCE];
            keyed_map_prefetch(map_of(op, hash), hash);
        }
        prober->row = row;
        prober->search = searches[row];
        char low[RANK_BYTES];
        if (searches[row].fate == FATE_SEEKS && op->remote)
            remote_lists_visit(op->remote, keys[row], hashes[row],
                               search_start(&searches[row], low), add_candidate, prober);
        else if (searches[row].fate == FATE_SEEKS)
            keyed_list_peek_from(map_of(op, hashes[row]), keys[row], hashes[row],
                                 search_start(&searches[row], low), &prober->pages, add_candidate,
                                 prober);
        if (row + 1 < batch->row_count && prober->candidates.size < BATCH_ROWS * sizeof(Candidate))
            continue;
        if (!emit_run(prober, first, row + 1, err))
            return false;
        arena_reset(&prober->pages);
        first = row + 1;
    }
    return true;
}

static bool static_process(KeyedOperator *base, KeyedWorker *worker, uint32_t round, Error *err) {
    const StaticJoin *op = (StaticJoin *)base;
    if (round == ROUND_APPLY) {
        for (uint32_t shard = worker->index; shard < base->shard_count; shard += base->worker_count)
            apply_changes(op, shard);
        return !op->remote ||
               remote_lists_answer(op->remote, keyed_state_shard(base->states[0], 0), err);
    }
    if (op->remote)
        remote_lists_receive(op->remote);
    Prober *prober = op->probers[worker->index];
    prober->worker = worker;
    for (size_t i = 0; i < prober->batch_count; i++)
        if (!probe(prober, &prober->batches[i], err))
            return false;
    prober->batches = NULL;
    prober->batch_count = 0;
    arena_reset(&prober->held);
    if (op->remote)
        remote_lists_clear(op->remote);
    return true;
}

static void prober_free(void *object) {
    Prober *prober = object;
    arena_free(&prober->held);
    arena_free(&prober->scratch);
    arena_free(&prober->pages);
    buffer_free(&prober->candidates);
}

KeyedOperator *static_join_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {.absorb = static_absorb, .process = static_process};
    Arena *arena = setup->arena;
    StaticJoin *op = ARENA_NEW(arena, StaticJoin);
    keyed_operator_init(&op->base, setup, plan, &vtable, ROUND_COUNT, 1);
    op->format = join_format_of(arena, plan);
    op->stream_side = plan->inputs[RIGHT_SIDE]->streaming;
    op->exchange = keyed_exchange_new(&op->base, arena, ROUND_APPLY);
    op->remote = setup->peer_count ? remote_lists_new(&op->base, arena, ROUND_APPLY) : NULL;
    op->probers = ARENA_ARRAY(arena, Prober *, setup->worker_count);
    for (uint32_t i = 0; i < setup->worker_count; i++) {
        op->probers[i] = ARENA_NEW(arena, Prober);
        op->probers[i]->op = op;
        arena_defer(arena, prober_free, op->probers[i]);
    }
    return &op->base;
}
