/* In a cluster, stands on the other shards for a source that only shard 0 reads. */
#include "processor/runtime/sources/source.h"

static bool start(Source *source, Snapshot *snapshot, Error *err) {
    (void)source, (void)snapshot, (void)err;
    return true;
}

static void status(Source *source, SourceStatus *status) {
    (void)source, (void)status;
}

static bool prepare(Source *source, Epoch *epoch) {
    (void)source, (void)epoch;
    return false;
}

static void note_backlog(Source *source, Input *input, Arena *arena) {
    (void)source, (void)input, (void)arena;
}

static void settle(Source *source, Epoch *epoch) {
    (void)source, (void)epoch;
}

static void measure(Source *source, const Input *input, Unread *unread) {
    (void)source;
    unread->has_files |= input->relation->kind == RELATION_FILES;
}

Source *absent_source_new(Dataflow *dataflow, Input *input, Error *err) {
    (void)input, (void)err;
    static const SourceVtable vtable = {.start = start,
                                        .status = status,
                                        .prepare = prepare,
                                        .note_backlog = note_backlog,
                                        .settle = settle,
                                        .measure = measure};
    Source *source = ARENA_NEW(dataflow->arena, Source);
    *source = (Source){&vtable, dataflow, false};
    return source;
}
