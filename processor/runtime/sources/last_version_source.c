/* Gives last_snapshot_version(), which changes in the epoch after its flow has applied a snapshot.
 * Its cursor is the version that it has given, as a key. */
#include "core/row_codec.h"
#include "processor/operators/keyed/cdc/snapshot.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/sources/source.h"

typedef struct {
    Source base;
    Input *input;
    Buffer given, giving; /* empty for none */
} LastVersionSource;

static const char *describe(Place *place, Arena *arena, uint32_t row) {
    (void)place, (void)arena, (void)row;
    return "last_snapshot_version()";
}

static Bytes applied_version(const Input *input) {
    const FlowStep *step = input->flow->steps;
    while (step->plan->kind != PLAN_SNAPSHOT)
        step++;
    return snapshot_last_version(step->op);
}

static bool is_behind(const LastVersionSource *self) {
    return input_is_wanted(self->input) &&
           !bytes_equal(applied_version(self->input),
                        buffer_view(self->base.is_reading ? &self->giving : &self->given));
}

static bool start(Source *source, Snapshot *snapshot, Error *err) {
    LastVersionSource *self = (LastVersionSource *)source;
    Bytes cursor;
    bool ok = input_load_cursor(self->input, snapshot, &cursor, err);
    buffer_append(&self->given, cursor);
    return ok;
}

static void status(Source *source, SourceStatus *status) {
    status->backlog += is_behind((LastVersionSource *)source);
}

static bool prepare(Source *source, Epoch *epoch) {
    (void)epoch;
    LastVersionSource *self = (LastVersionSource *)source;
    if (!input_is_active(self->input) || !is_behind(self))
        return false;
    self->giving.size = 0;
    buffer_append(&self->giving, applied_version(self->input));
    return true;
}

static ReadResult read_change(Source *source, const Epoch *epoch, Worker *worker) {
    (void)epoch;
    static const int64_t weights[] = {1, -1};
    const LastVersionSource *self = (LastVersionSource *)source;
    if (worker->index != 0)
        return READ_DONE;
    Bytes versions[] = {buffer_view(&self->giving), buffer_view(&self->given)};
    uint32_t count = self->given.size ? 2 : 1;
    const Type *type = type_child(self->input->relation->schema, 0);
    const Vector *column = NULL;
    keys_decode(&worker->arena, versions, count, &type, NULL, 1, &column);
    flow_push(worker, self->input, &(Batch){count, 1, &column, .weights = weights},
              &(Place){describe});
    worker_end_batch(worker);
    return READ_DONE;
}

static void note_backlog(Source *source, Input *input, Arena *arena) {
    (void)arena;
    input->backlog.is_behind = is_behind((LastVersionSource *)source);
}

static void settle(Source *source, Epoch *epoch) {
    (void)epoch;
    LastVersionSource *self = (LastVersionSource *)source;
    if (!source->is_reading || !flow_commits(self->input->flow))
        return;
    self->given.size = 0;
    buffer_append(&self->given, buffer_view(&self->giving));
    changes_put(&source->dataflow->update->changes, cursor_key(self->input->id),
                buffer_view(&self->given));
}

static void free_source(Source *source) {
    buffer_free(&((LastVersionSource *)source)->given);
    buffer_free(&((LastVersionSource *)source)->giving);
}

bool flow_awaits_last_version(const Flow *flow) {
    for (size_t i = 0; i < flow->input_count; i++)
        if (flow->inputs[i].source->vtable->read == read_change &&
            is_behind((LastVersionSource *)flow->inputs[i].source))
            return true;
    return false;
}

Source *last_version_source_new(Dataflow *dataflow, Input *input, Error *err) {
    (void)err;
    static const SourceVtable vtable = {.start = start,
                                        .status = status,
                                        .prepare = prepare,
                                        .read = read_change,
                                        .note_backlog = note_backlog,
                                        .settle = settle,
                                        .free = free_source};
    LastVersionSource *self = ARENA_NEW(dataflow->arena, LastVersionSource);
    *self = (LastVersionSource){.base = {&vtable, dataflow, false}, .input = input};
    return &self->base;
}
