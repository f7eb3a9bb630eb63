/* Streams a table. A reader that is level with it takes each epoch's rows from memory; one that
 * lags reads stored segments, which the workers share in order. */
#include "processor/runtime/sources/table_source.h"

#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/clustering/skipping.h"
#include "processor/runtime/control/fence.h"
#include "processor/runtime/external/foreign_tables.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/flows/flow_resume.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/tables/table_reading.h"
#include "processor/runtime/views/recompute.h"
#include "state/leases.h"

typedef struct {
    Source base;
    Input *input;
    Table *table;
    uint64_t next, end; /* this epoch reads the stored segments between them */
    uint64_t fence;     /* the segment at which it stops */
    bool is_system;     /* its rows are not written by an epoch, so it is never read from memory */
    bool misses_epoch;  /* it will not see what its table gets in this one */
    bool is_lost;       /* its cursor is void, so it can only start over */
    const Skipping *skipping; /* optional */
    PastBacklog past;         /* as of the last stored segment that this epoch reads */
} TableSource;

typedef struct {
    Place base;
    const Table *table;
    uint64_t segment;
} SegmentPlace;

static const char *describe(Place *place, Arena *arena, uint32_t row) {
    const SegmentPlace *self = (SegmentPlace *)place;
    return arena_printf(arena, "table \"%s\", segment %lu, row %u", self->table->stored.name,
                        self->segment, row);
}

void table_input_save(const Input *input, TableCursor cursor) {
    if (input->table->foreign_store)
        cursor.landmark = foreign_table_landmark(input->table, cursor.next);
    table_cursor_save(&input->source->dataflow->update->changes, input->id, &cursor);
}

static void save_cursor(const TableSource *self) {
    table_input_save(self->input, (TableCursor){.generation = self->table->stored.extent.generation,
                                                .next = self->next});
}

static void refuse_cursor(Dataflow *dataflow, const Input *input, bool is_refreshed) {
    const char *name = input->table->stored.name;
    Error failure;
    if (is_refreshed)
        error_set(&failure, "SOURCE_REFRESHED", input->leaf->pos,
                  "table \"%s\" has had a full refresh since it was last read", name);
    else if (input->table->foreign_store)
        error_set(&failure, "SOURCE_COMPACTED", input->leaf->pos,
                  "this flow has lost its place in table \"%s\": it was out of this pipeline, or "
                  "this pipeline was away for over %d days, or the other pipeline's state has been "
                  "replaced",
                  name, LEASE_DAYS);
    else
        error_set(&failure, "SOURCE_COMPACTED", input->leaf->pos,
                  "this flow was out of the pipeline for over %d days, and has lost its place in "
                  "table \"%s\"",
                  REMOVED_FLOW_DAYS, name);
    error_hint(&failure, "Start this reader over%s, with --full-refresh=%s.",
               is_refreshed ? " too" : "", flow_refresh_name(dataflow->arena, input->flow));
    flow_fail(dataflow, input->flow, &failure);
}

bool table_input_resume(Dataflow *dataflow, Input *input, Snapshot *snapshot, TableCursor *cursor,
                        CursorState *state, Error *err) {
    const StoredTable *table = &input->table->stored;
    Bytes stored = {0};
    TableCursor saved;
    *cursor =
        (TableCursor){.generation = table->extent.generation, .next = stored_table_first(table)};
    *state = CURSOR_NEW;
    if (!input_load_cursor(input, snapshot, &stored, err))
        return false;
    if (!stored.data)
        return true;
    if (!table_cursor_decode(stored, &saved, err))
        return false;
    bool is_refreshed = saved.generation != table->extent.generation;
    bool is_foreign = input->table->foreign_store != NULL;
    saved.is_passed |=
        saved.landmark != (is_foreign ? foreign_table_landmark(input->table, saved.next) : 0);
    if (!is_refreshed && !saved.is_passed) {
        if (saved.next < cursor->next || saved.next > table->extent.segment_count)
            return store_damaged(err, "a cursor");
        *cursor = saved;
        *state = CURSOR_SAVED;
    } else if (input->leaf->streaming) {
        *state = CURSOR_LOST;
        refuse_cursor(dataflow, input, is_refreshed);
    } else {
        *state = CURSOR_REWOUND;
        recompute_request(dataflow, input->flow, CAUSE_INPUT_REFRESHED);
    }
    return true;
}

static bool start(Source *source, Snapshot *snapshot, Error *err) {
    TableSource *self = (TableSource *)source;
    TableCursor cursor;
    CursorState state = CURSOR_NEW;
    bool ok = table_input_resume(source->dataflow, self->input, snapshot, &cursor, &state, err);
    self->next = self->end = cursor.next;
    self->fence = fence_segment(source->dataflow->arena, self->input);
    self->is_lost = state == CURSOR_LOST;
    return ok;
}

static uint64_t readable_end(const TableSource *self) {
    uint64_t count = self->table->stored.extent.segment_count;
    return self->fence >= count ? count : self->fence > self->next ? self->fence : self->next;
}

static void status(Source *source, SourceStatus *status) {
    const TableSource *self = (TableSource *)source;
    if (!input_is_wanted(self->input))
        return;
    uint64_t unread = readable_end(self) - self->next;
    status->backlog += unread;
    status->is_lagging |= unread && input_is_active(self->input);
}

/* Shard 0 has the rows that a cluster has adopted, and other shards may take them back. So such a
 * table makes sense only when all shards read it up to the same commit. */
static bool is_read_whole(const TableSource *self) {
    const Shard *shard = self->base.dataflow->update->shard;
    return shard && shard->term->charter.ledger.was_adopted &&
           self->table->stored.extent.may_change;
}

static bool prepare(Source *source, Epoch *epoch) {
    TableSource *self = (TableSource *)source;
    Input *input = self->input;
    Table *table = self->table;
    bool is_level = self->next == readable_end(self);
    bool follows_writer = !self->is_system && self->fence == UINT64_MAX;
    self->end = self->next;
    self->past = (PastBacklog){.arena = &epoch->arena};
    input->is_live = input_is_active(input) && is_level && follows_writer &&
                     !(is_read_whole(self) && input->flow->agreed.is_lagging);
    self->misses_epoch = !input->is_live && follows_writer;
    if (input->is_live)
        ARENA_PUSH(&epoch->arena, table->live, table->live_count, input);
    Error err;
    if (input_is_active(input) && !is_level && is_read_whole(self))
        self->end = readable_end(self) - 1;
    size_t unlimited = SIZE_MAX;
    if (input_is_active(input) && !is_level &&
        !table_plan_read(source->dataflow->update, table, &self->end,
                         is_read_whole(self) ? &unlimited : &epoch->bytes_left, &self->past,
                         &err)) {
        flow_abort(&source->dataflow->workers[0], input, &err);
        return false;
    }
    if (self->end > readable_end(self))
        self->end = readable_end(self);
    return self->end > self->next;
}

static void push_segment(const TableSource *self, Worker *worker, const Segment *segment,
                         SegmentPlace *place) {
    if (self->table->foreign_store)
        worker->records_read += segment->batch.row_count;
    flow_push(worker, self->input, &segment->batch, &place->base);
}

static ReadResult read_segments(Source *source, const Epoch *epoch, Worker *worker) {
    (void)epoch;
    const TableSource *self = (TableSource *)source;
    const Dataflow *dataflow = source->dataflow;
    Store *store = table_store(self->table, dataflow->update->store);
    uint64_t count = self->end - self->next;
    SegmentPlace place = {
        {describe}, self->table, self->next + count * worker->index / dataflow->worker_count};
    uint64_t end = self->next + count * (worker->index + 1) / dataflow->worker_count;
    for (; place.segment < end; place.segment++) {
        Segment segment;
        Error err;
        if (skipping_skips(self->skipping, store, self->table, place.segment))
            self->input->flow->workers[worker->index]->has_input = true;
        else if (table_read_segment(store, self->table, place.segment, self->input->needed,
                                    &worker->arena, &worker->stored, &segment, &err))
            push_segment(self, worker, &segment, &place);
        else
            flow_abort(worker, self->input, &err);
        worker_end_batch(worker);
    }
    return READ_DONE;
}

static void note_backlog(Source *source, Input *input, Arena *arena) {
    const TableSource *self = (TableSource *)source;
    bool has_unread = self->end < readable_end(self);
    if (self->fence != UINT64_MAX && !has_unread)
        return;
    if (!has_unread && !self->misses_epoch && self->end == self->next)
        input->backlog = table_level_backlog(input);
    else if (self->end > self->next)
        input->backlog = self->past.backlog;
    else
        backlog_add_lane(arena, &input->backlog, LANE_FROZEN);
    /* The table may be getting rows in this epoch, which only a live reader sees. */
    input->backlog.is_behind |= has_unread || self->misses_epoch;
}

static void settle(Source *source, Epoch *epoch) {
    (void)epoch;
    TableSource *self = (TableSource *)source;
    uint64_t next = self->input->is_live ? self->table->stored.extent.segment_count : self->end;
    self->table->live = NULL;
    self->table->live_count = 0;
    if (flow_commits(self->input->flow) && next != self->next) {
        self->next = next;
        save_cursor(self);
    }
    self->end = self->next;
    self->misses_epoch = false;
}

/* The marks of the table's feeders stand for a reader that is level with it. */
static bool write_marks(const Source *source, const Input *input, Coverage *coverage) {
    const TableSource *self = (const TableSource *)source;
    if (self->table->foreign_store)
        coverage_add(&coverage->marks, place_of_table(&coverage->arena, &self->table->stored),
                     (int64_t)self->next);
    (void)input;
    return !self->table->def || self->next == self->table->stored.extent.segment_count;
}

static const SourceVtable vtable = {.start = start,
                                    .status = status,
                                    .prepare = prepare,
                                    .read = read_segments,
                                    .note_backlog = note_backlog,
                                    .write_marks = write_marks,
                                    .settle = settle};

uint64_t table_source_needs_from(const Source *source) {
    if (source->vtable != &vtable)
        return commit_source_needs_from(source);
    const TableSource *self = (const TableSource *)source;
    return self->is_lost ? UINT64_MAX : self->next;
}

Source *table_source_new(Dataflow *dataflow, Input *input, Error *err) {
    (void)err;
    if (input->relation->changes)
        return commit_source_new(dataflow, input);
    TableSource *self = ARENA_NEW(dataflow->arena, TableSource);
    *self =
        (TableSource){.base = {&vtable, dataflow, false}, .input = input, .table = input->table};
    self->skipping = skipping_new(dataflow->arena, input->flow->def->plan, input->leaf);
    self->is_system = !input->table->def || input->table->def->holds_late_rows;
    return &self->base;
}
