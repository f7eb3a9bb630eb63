/* Gives each row its session, and keeps the rows, so that a session can split when one is taken
 * back. A key has a list of sessions, and a list of rows that sorts by start, end and bytes. */
#include "processor/operators/keyed/aggregate/aggregate.h"
#include "processor/operators/keyed/aggregate/combiner.h"
#include "processor/operators/keyed/aggregate/session_list.h"

enum { STATE_SESSIONS, STATE_ROWS, STATE_COUNT };
enum { TIME_BYTES = sizeof(int64_t), SPAN_BYTES = 2 * TIME_BYTES };

typedef struct SessionRows SessionRows;

typedef struct {
    const SessionRows *self;
    KeyedWorker *worker;
    Arena arena;  /* for one shard */
    Arena read;   /* for the rows of one session */
    Arena output; /* for one batch of output */
    Buffer scratch;
    GroupTable keys;
    uint32_t count; /* of the rows that wait to be emitted */
    Bytes row_keys[BATCH_ROWS], row_values[BATCH_ROWS];
    TimeSpan spans[BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
} Workspace;

struct SessionRows {
    KeyedOperator base; /* must be first */
    GroupLayout layout;
    const Type **value_types; /* of the needed columns that are no keys */
    Exchange *exchange;
    Workspace *workspaces;
};

/* A record's value is the row's span, its weight, and its other columns. */
static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port, (void)err;
    SessionRows *self = (SessionRows *)op;
    Arena *arena = worker->eval->arena;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = self->value_types[i] ? batch->columns[i] : NULL;
    const Bytes *keys = group_keys_encode(&self->layout, arena, batch);
    const Bytes *values = rows_encode(arena, columns, batch->column_count, batch->row_count);
    const Vector *spans = batch->columns[self->layout.aggregate->time_key];
    uint32_t count = 0;
    const uint32_t *rows = select_session_rows(self->layout.aggregate, worker, batch, &count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        int64_t head[] = {spans->children[0]->i64[row], spans->children[1]->i64[row],
                          batch->weights ? batch->weights[row] : 1};
        char *value = exchange_add(self->exchange, worker->index, key_hash(keys[row]), keys[row],
                                   sizeof head + values[row].size);
        bytes_write(bytes_write(value, (Bytes){(const char *)head, sizeof head}), values[row]);
    }
    return true;
}

static bool emit_waiting(Workspace *space, Error *err) {
    const GroupLayout *layout = &space->self->layout;
    size_t column_count = layout->plan->schema->field_count;
    const Vector **columns = ARENA_ARRAY(&space->output, const Vector *, column_count);
    group_keys_decode(layout, &space->output, space->row_keys, space->spans, space->count, columns);
    rows_decode(&space->output, space->row_values, space->count, space->self->value_types,
                column_count, columns);
    Batch batch = {space->count, column_count, columns, .weights = space->weights};
    bool ok = space->worker->emit(space->worker, &batch, err);
    space->count = 0;
    arena_reset(&space->output);
    return ok;
}

/* A row as a piece has the payload of its record. */
static int64_t weight_of(const Piece *row) {
    int64_t weight;
    memcpy(&weight, row->payload.data, sizeof weight);
    return weight;
}

static Bytes values_of(const Piece *row) {
    return (Bytes){row->payload.data + sizeof(int64_t), row->payload.size - sizeof(int64_t)};
}

static void add_row(Workspace *space, KeyedList *rows, const Piece *row) {
    space->scratch.size = 0;
    char *to = buffer_reserve(&space->scratch, SPAN_BYTES);
    sortable_write(sortable_write(to, row->span.start_us), row->span.end_us);
    space->scratch.size = SPAN_BYTES;
    buffer_append(&space->scratch, values_of(row));
    Bytes sort = buffer_view(&space->scratch);
    Bytes old = {0};
    int64_t weight = weight_of(row);
    if (keyed_list_get(rows, sort, &old))
        weight += weight_of(&(Piece){.payload = old});
    if (weight)
        keyed_list_put(rows, sort, (Bytes){(const char *)&weight, sizeof weight});
    else
        keyed_list_remove(rows, sort);
}

typedef struct {
    Arena *arena;
    int64_t end_us;
    Pieces rows;
} RowReader;

static bool read_row(void *context, KeyedItem item) {
    RowReader *reader = context;
    TimeSpan span = {sortable_read(item.sort.data), sortable_read(item.sort.data + TIME_BYTES)};
    if (span.start_us >= reader->end_us)
        return false;
    Bytes values = {item.sort.data + SPAN_BYTES, item.sort.size - SPAN_BYTES};
    char *payload = arena_chars(reader->arena, item.value.size + values.size);
    bytes_write(bytes_write(payload, item.value), values);
    ARENA_PUSH(reader->arena, reader->rows.items, reader->rows.count,
               (Piece){span, .payload = {payload, item.value.size + values.size}});
    return true;
}

/* The rows that start within the span. They last until the next call. */
static Pieces read_rows(Workspace *space, KeyedList *rows, TimeSpan span) {
    char from[TIME_BYTES];
    sortable_write(from, span.start_us);
    arena_reset(&space->read);
    RowReader reader = {.arena = &space->read, .end_us = span.end_us};
    keyed_list_visit(rows, (Bytes){from, sizeof from}, LIST_ASCENDING, read_row, &reader);
    return reader.rows;
}

static bool emit_session(Workspace *space, Bytes key, TimeSpan span, Pieces rows, int64_t sign,
                         Error *err) {
    for (const Piece *row = rows.items; row < rows.items + rows.count; row++) {
        space->row_keys[space->count] = arena_copy(&space->output, key);
        space->row_values[space->count] = arena_copy(&space->output, values_of(row));
        space->spans[space->count] = span;
        space->weights[space->count++] = sign * weight_of(row);
        if (space->count == BATCH_ROWS && !emit_waiting(space, err))
            return false;
    }
    return true;
}

static void put_session(Workspace *space, KeyedList *sessions, TimeSpan span) {
    session_list_prepare(&space->scratch, 0);
    session_list_put(sessions, span, &space->scratch);
}

/* The pieces are changed rows and old sessions that all touch, and `span` is their extent. */
static bool apply_pieces(Workspace *space, KeyedList *sessions, KeyedList *rows, Pieces pieces,
                         TimeSpan span, Error *err) {
    bool waits = space->self->layout.aggregate->waits;
    for (const Piece *old = pieces.items; old < pieces.items + pieces.count; old++) {
        if (!old->was_stored)
            continue;
        session_list_remove(sessions, old->span);
        if (!waits &&
            !emit_session(space, rows->key, old->span, read_rows(space, rows, old->span), -1, err))
            return false;
    }
    for (size_t i = 0; i < pieces.count; i++)
        if (!pieces.items[i].was_stored)
            add_row(space, rows, &pieces.items[i]);
    if (waits) {
        put_session(space, sessions, span);
        return true;
    }
    Pieces kept = read_rows(space, rows, span);
    for (size_t at = 0, count = 0; at < kept.count; at += count) {
        count = pieces_next_session(kept.items + at, kept.count - at, &span);
        put_session(space, sessions, span);
        if (!emit_session(space, rows->key, span, (Pieces){kept.items + at, count}, 1, err))
            return false;
    }
    return true;
}

static KeyedMap *map_of(const Workspace *space, size_t state, uint32_t shard) {
    return keyed_state_shard(space->self->base.states[state], shard);
}

static bool apply_key(Workspace *space, uint32_t shard, TableEntry *entry, Error *err) {
    Bytes key = group_table_key(&space->keys, entry);
    KeyedList sessions = keyed_list_open(map_of(space, STATE_SESSIONS, shard), key, entry->hash);
    KeyedList rows = keyed_list_open(map_of(space, STATE_ROWS, shard), key, entry->hash);
    Pieces *pieces = (Pieces *)entry_payload(entry);
    pieces_add_touched(pieces, &space->arena, &sessions);
    for (size_t at = 0, count = 0; at < pieces->count; at += count) {
        TimeSpan span;
        count = pieces_next_session(pieces->items + at, pieces->count - at, &span);
        if (!apply_pieces(space, &sessions, &rows, (Pieces){pieces->items + at, count}, span, err))
            return false;
    }
    if (space->self->layout.aggregate->expires)
        session_list_schedule(&sessions);
    return true;
}

static bool close_sessions(Workspace *space, uint32_t shard, Error *err) {
    int64_t close_us = space->worker->watermark.close_us;
    KeyedMap *map = map_of(space, STATE_SESSIONS, shard);
    for (KeyedList sessions; keyed_list_take_due(map, close_us, &space->arena, &sessions);) {
        Bytes key = sessions.key;
        KeyedList rows = keyed_list_open(map_of(space, STATE_ROWS, shard), key, key_hash(key));
        Pieces closed = session_list_take_closed(&sessions, &space->arena, close_us);
        for (size_t i = 0; i < closed.count; i++) {
            TimeSpan span = closed.items[i].span;
            if (space->self->layout.aggregate->waits &&
                !emit_session(space, key, span, read_rows(space, &rows, span), 1, err))
                return false;
            char end[TIME_BYTES];
            sortable_write(end, span.end_us);
            keyed_list_remove_before(&rows, (Bytes){end, sizeof end});
        }
        arena_reset(&space->arena);
    }
    return true;
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    (void)round;
    SessionRows *self = (SessionRows *)op;
    Workspace *space = &self->workspaces[worker->index];
    space->worker = worker;
    for (uint32_t shard = worker->index; shard < op->shard_count; shard += op->worker_count) {
        pieces_gather(&space->keys, (ExchangeReader){.exchange = self->exchange, .shard = shard});
        for (size_t i = 0; i < space->keys.count; i++)
            if (!apply_key(space, shard, space->keys.entries[i], err))
                return false;
        group_table_clear(&space->keys);
        arena_reset(&space->arena);
        exchange_clear(self->exchange, shard);
        if (self->layout.aggregate->expires && !close_sessions(space, shard, err))
            return false;
    }
    return !space->count || emit_waiting(space, err);
}

static void free_workspace(void *object) {
    Workspace *space = object;
    arena_free(&space->arena);
    arena_free(&space->read);
    arena_free(&space->output);
    buffer_free(&space->scratch);
}

KeyedOperator *session_rows_operator_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {.absorb = absorb, .process = process};
    Arena *arena = setup->arena;
    SessionRows *self = ARENA_NEW(arena, SessionRows);
    keyed_operator_init(&self->base, setup, plan, &vtable, 1, STATE_COUNT);
    self->layout = group_layout_new(arena, plan);
    self->value_types = ARENA_ARRAY(arena, const Type *, plan->schema->field_count);
    for (size_t i = self->layout.aggregate->key_count; i < plan->schema->field_count; i++)
        self->value_types[i] = plan->needed[i] ? type_child(plan->schema, i) : NULL;
    self->exchange = keyed_exchange_new(&self->base, arena, 0);
    self->workspaces = ARENA_ARRAY(arena, Workspace, setup->worker_count);
    for (Workspace *space = self->workspaces; space < self->workspaces + setup->worker_count;
         space++) {
        space->self = self;
        group_table_init(&space->keys, arena, &space->arena, sizeof(Pieces));
        arena_defer(arena, free_workspace, space);
    }
    return &self->base;
}
