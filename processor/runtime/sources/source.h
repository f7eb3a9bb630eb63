/* processor/runtime/sources/source.h: where rows enter a dataflow. A source serves one or more
 * inputs, and keeps their cursors. All calls come from the update's own thread, unless noted. */
#pragma once

#include "processor/runtime/flows/dataflow.h"
#include "processor/runtime/sinks/coverage.h"

/* The input bytes of one epoch, which bounds memory and the size of a commit. A topic's backlog
 * may be read in larger epochs: see epoch_size.h. */
enum { EPOCH_BYTES = 12 << 20, LEAST_EPOCH_BYTES = 2 << 20, EPOCHS_IN_STATE_MEMORY = 42 };

/* Commits under way take many times their input, outside state.memory, so they shrink with it. */
static inline size_t epoch_budget_of(const Settings *settings) {
    size_t bytes = settings->state_memory_bytes / EPOCHS_IN_STATE_MEMORY;
    return bytes < LEAST_EPOCH_BYTES ? LEAST_EPOCH_BYTES
           : bytes < EPOCH_BYTES     ? bytes
                                     : EPOCH_BYTES;
}

static inline size_t epoch_budget(const Dataflow *dataflow) {
    const Update *update = dataflow->update;
    return update->host->epoch_bytes ? update->host->epoch_bytes
                                     : epoch_budget_of(update->settings);
}

/* How long reading goes on when no record is waiting. */
typedef enum { LINGER_NEVER, LINGER_DURING_COMMIT, LINGER_TO_DEADLINE } Lingering;

typedef struct {
    int64_t started_us, deadline_us; /* monotonic */
    size_t bytes_left;               /* for sources that plan their work in advance */
    bool catches_up; /* only stored rows are read, so that their readers get level */
    Lingering lingering;
    struct {
        uint64_t version;
        int64_t time_us;
    } commit;
    Table **written; /* the tables that get rows */
    size_t written_count;
    Arena arena;
} Epoch;

typedef enum {
    READ_DONE,    /* for this epoch */
    READ_WAITING, /* more is on its way */
    READ_MORE,
} ReadResult;

typedef struct {
    uint64_t backlog;     /* records or files that running flows have yet to read */
    bool is_lagging;      /* an active flow has stored rows to read */
    int64_t next_poll_us; /* when to look for input that wakes nobody; 0 for never */
} SourceStatus;

typedef struct {
    /* Takes another input if it can serve it. Optional. */
    bool (*adopt)(Source *source, Input *input);
    /* Loads its cursors. A problem with one input fails that flow; returning false ends the update.
     */
    bool (*start)(Source *source, Snapshot *snapshot, Error *err);
    void (*status)(Source *source, SourceStatus *status); /* adds to `status` */
    /* Readies an epoch for the active flows. Returns whether `read` may have something to do. */
    bool (*prepare)(Source *source, Epoch *epoch);
    /* On each worker at once. Pushes some of the worker's share into the flows. */
    ReadResult (*read)(Source *source, const Epoch *epoch, Worker *worker);
    /* Fills the input's `backlog`, counting as read what this epoch has read so far. */
    void (*note_backlog)(Source *source, Input *input, Arena *arena);
    /* After every epoch, once the flows' output is in the commit: moves the cursors of those that
     * commit, and fails those that cannot go on. */
    void (*settle)(Source *source, Epoch *epoch);
    /* Between epochs: adds to `unread`. Optional. */
    void (*measure)(Source *source, const Input *input, Unread *unread);
    /* Between epochs: says how far a stream has read, by calling coverage_add. Returns whether
     * that is all that it takes to stop there again. Optional. */
    bool (*write_marks)(const Source *source, const Input *input, Coverage *coverage);
    /* On the watcher's thread, every few seconds and at the end: slow talk with the outside.
     * Optional. */
    void (*watch)(Source *source, bool is_last);
    void (*free)(Source *source); /* optional */
} SourceVtable;

struct Source {
    const SourceVtable *vtable;
    Dataflow *dataflow;
    bool is_reading; /* in this epoch */
};

static inline void input_measure(const Input *input, Unread *unread) {
    if (input->source->vtable->measure)
        input->source->vtable->measure(input->source, input, unread);
    unread->records += input->unread_elsewhere.records;
    unread->files += input->unread_elsewhere.files;
    unread->bytes += input->unread_elsewhere.bytes;
}

/* Gives the input to a source that has its relation, or to a new one. */
MUST_CHECK bool source_attach(Dataflow *dataflow, Input *input, Error *err);
/* The input's saved cursor, whose data is NULL if it has none. */
MUST_CHECK bool input_load_cursor(const Input *input, Snapshot *snapshot, Bytes *cursor,
                                  Error *err);

/* These live in the dataflow's arena. */
Source *table_source_new(Dataflow *dataflow, Input *input, Error *err);
Source *file_source_new(Dataflow *dataflow, Input *input, Error *err);
Source *kafka_source_new(Dataflow *dataflow, Input *input, Error *err);
Source *one_row_source_new(Dataflow *dataflow, Input *input, Error *err);
Source *range_source_new(Dataflow *dataflow, Input *input, Error *err);
Source *absent_source_new(Dataflow *dataflow, Input *input, Error *err);
Source *last_version_source_new(Dataflow *dataflow, Input *input, Error *err);

/* Whether it has applied a snapshot that last_snapshot_version() has yet to give. */
bool flow_awaits_last_version(const Flow *flow);
/* The first segment that a table's source has yet to read. */
uint64_t table_source_needs_from(const Source *source);
