/* processor/runtime/flows/dataflow.h: one plan of a pipeline, joined to its state and ready to run.
 * During an epoch, workers change only their own Worker and FlowWorkers. */
#pragma once

#include "processor/operators/stage.h"
#include "processor/runtime/epochs/epoch_size.h"
#include "processor/runtime/stages/event_clock.h"
#include "processor/runtime/update_state.h"
#include "state/stored_flow.h"

/* A lane is an input's id and the number of one of its partitions. */
enum { LANE_PARTITION_BITS = 14, LANE_MAX_PARTITIONS = 1 << LANE_PARTITION_BITS };
enum { LANE_MAX_INPUTS = 1 << (32 - LANE_PARTITION_BITS) };

typedef struct Dataflow Dataflow;
typedef struct Flow Flow;
typedef struct FlowWorker FlowWorker;
typedef struct Skip Skip;
typedef struct Source Source;

/* What an input is known not to have read. */
typedef struct {
    bool has_records, has_files; /* which of the counts apply */
    uint64_t records, files;
    uint64_t bytes;               /* for records, by the mean size of those read so far */
    int64_t unheard_since_us;     /* monotonic: since when its broker has been silent; or 0 */
    const Error *registry_outage; /* if it waits for a schema */
} Unread;

/* One scan of a flow's plan. Its source keeps its cursor. */
struct Input {
    Flow *flow;
    size_t index; /* in the flow's operator trees */
    const Plan *leaf;
    const Relation *relation;
    const bool *needed; /* the columns that its source must give */
    uint64_t id;
    uint64_t id_before_refresh; /* 0 unless this update has just reset it */
    bool is_rewound;            /* its saved cursor is void */
    Table *table;               /* if it reads one */
    Source *source;
    bool is_live;   /* in this epoch it takes its table's rows from memory */
    bool is_paused; /* in this epoch it reads nothing, though its flow is active */
    Backlog backlog;
    Unread unread_elsewhere; /* by the other shards */
};

static inline bool input_reads_kafka(const Input *input) {
    return input->relation->kind == RELATION_TOPIC || input->relation->kind == RELATION_KAFKA;
}

static inline uint32_t input_lane(const Input *input, size_t partition) {
    return (uint32_t)(input->id << LANE_PARTITION_BITS | partition);
}

typedef struct {
    uint64_t rows, dropped, warned, dead_letters, late;
    uint64_t checked, deleted;
    uint64_t *violations; /* for each expectation */
    bool has_input;       /* only in a flow's `unsealed` */
} FlowCounts;

typedef struct {
    StoredStep stored;
    KeyedState **states;
    const Plan *plan; /* these are set where it has an operator */
    KeyedOperator *op;
    int64_t holdback_us;
} FlowStep;

/* In a cluster: what the shards have agreed of a flow in this epoch. */
typedef struct {
    bool takes_part;
    bool batch_is_behind, is_lagging, is_busy, is_lost; /* on any of them */
    bool awaits_first_shard;
} FlowAgreed;

/* Of shard 0: see processor/runtime/cluster/lockstep/head_start.h. */
typedef struct {
    bool has_caught_up, is_over;
    uint64_t outbox_end; /* when it had */
} HeadStart;

struct Flow {
    const FlowDef *def;
    FlowTotals *totals;
    StoredFlow stored;
    Input *inputs;
    size_t input_count;
    Table *table; /* one of these two is its target */
    Sink *sink;
    Table *late_table; /* optional */
    FlowWorker **workers;
    uint32_t worker_count;
    FlowStep *steps;
    size_t step_count;
    EventClock clock;
    Skip *skips;
    size_t skip_count;

    Trigger *trigger; /* NULL if it runs as soon as it has input */
    bool awaits_trigger, took_input;

    const StoredRebuild *fence; /* where its streams stop, while output is being rebuilt */
    bool borrows_marks;         /* the fence has none under its name */
    bool is_silent;             /* its sink has had the rows that it gives */
    bool repeats_output;        /* this update has started it over, after it had sent rows */
    bool is_replayed;           /* `weir reset` has it, or a flow before it, read rows again */

    bool has_run;        /* its steps have, under this plan */
    bool has_progressed; /* `stored` has changed since it was saved */
    bool batch_is_level; /* it has read all that its batch inputs hold */
    bool is_resting;     /* it leaves its batch inputs unread until it recomputes */
    bool is_unsettled;   /* it needs another epoch, even one with no rows */

    Backlog backlog;
    bool fault_is_judged;    /* in this epoch, its workers' `fault` is known to be right */
    bool is_active;          /* it takes part in this epoch */
    bool is_rolled_back;     /* and its part is discarded */
    FlowCounts unsealed;     /* since its last sealed event */
    uint64_t logged_backlog; /* the records and files that that event gave as unread */
    HeadStart head_start;
    FlowAgreed agreed;
    KeyedUsage usage_elsewhere; /* of the other shards */
    uint64_t visit;             /* marks it during a walk of the graph */
};

typedef struct {
    uint32_t index;
    Arena arena; /* reset after each batch that a source gives */
    EvalContext eval;
    Random random;
    Buffer scratch, stored;
    int64_t epoch_us;   /* by the wall clock */
    size_t bytes_read;  /* in this epoch */
    uint64_t kept_rows; /* as in EpochOutcome */
    uint64_t records_read;
} Worker;

typedef struct {
    const char *name;
    uint64_t row_count;
    bool is_dropped;
} InactiveTable;

typedef struct ForeignTable ForeignTable;

struct Dataflow {
    Update *update;
    Arena *arena; /* the graph's */
    const Graph *graph;
    Table *tables; /* as in the graph */
    ForeignTable **foreign;
    size_t foreign_count;
    Flow *flows;
    size_t flow_count;
    Source **sources;
    size_t source_count;
    Worker *workers;
    uint32_t worker_count;

    uint64_t epoch_count, visit_count;
    EpochSize epoch_size;  /* of the next */
    int64_t last_epoch_us; /* when it started, monotonic */
    int64_t seal_at_us; /* when the flows' counts get an event of their own; 0 if there are none */
    int64_t look_at_us; /* when event_watch_poll next measures the sources */
    int64_t turn_us;    /* in a cluster: the time of this epoch, by the wall clock */
    int64_t next_epoch_us;  /* and the earliest for the next, monotonic */
    uint64_t sealed_news;   /* see flows_commit */
    bool reads_events;      /* some flow's rows stem from the event log */
    const char **refreshed; /* the tables that it has emptied for a full refresh */
    size_t refreshed_count;
    InactiveTable *inactive;
    size_t inactive_count;
    const char *refused_name; /* the table or flow that reconciling failed at */
    bool needs_phase;         /* output must be rebuilt first, so this plan runs no epochs */
    bool needs_new_plan;
};

/* Checks the graph against the saved state, applies any full refresh, opens the sinks and sources,
 * and commits all that. On failure nothing has been committed. It borrows the arena. */
MUST_CHECK bool dataflow_open(Dataflow *dataflow, Update *update, Arena *arena, const Graph *graph,
                              Error *err);
/* Only checks the graph against the saved state, which shows what an update would do. */
MUST_CHECK bool dataflow_rehearse(Dataflow *dataflow, Update *update, Arena *arena,
                                  const Graph *graph, Snapshot *snapshot, Error *err);
/* Also after either has failed. */
void dataflow_close(Dataflow *dataflow);

/* The columns that a plan reads of a scan, and all that a user sees. */
const bool *leaf_whole_row(Arena *arena, const Plan *leaf);

/* What a full refresh must name to start the flow over. */
static inline const char *flow_refresh_target(const Flow *flow) {
    return flow->def->table ? flow->def->table->name : flow->def->name;
}

static inline size_t flow_expectation_count(const Flow *flow) {
    return flow->def->table ? flow->def->table->expectation_count : 0;
}

static inline bool flow_is_running(const Flow *flow) {
    return flow->totals->state == FLOW_RUNNING;
}

static inline bool flow_has_stopped(const Flow *flow) {
    return flow->totals->state == FLOW_FAILED || flow->totals->state == FLOW_SKIPPED;
}

static inline bool flow_is_view(const Flow *flow) {
    return flow->def->table && flow->def->table->is_view;
}

static inline bool flow_is_cdc(const Flow *flow) {
    return flow->def->plan->kind == PLAN_CDC;
}

static inline bool flow_never_follows_changes(const Flow *flow) {
    return flow->def->recompute == RECOMPUTE_ALWAYS || flow->def->recompute == RECOMPUTE_ON_CHANGE;
}

static inline bool input_is_resting(const Input *input) {
    return input->flow->is_resting && !input->leaf->streaming;
}

/* Whether it reads in this epoch. */
static inline bool input_is_active(const Input *input) {
    return input->flow->is_active && !input->is_paused;
}

/* Whether its unread rows count as work to do. */
static inline bool input_is_wanted(const Input *input) {
    return flow_is_running(input->flow) && !input_is_resting(input);
}

/* Whether what it did in this epoch is committed. */
static inline bool flow_commits(const Flow *flow) {
    return flow->is_active && !flow->is_rolled_back;
}

/* The worker that owns a partition's shard. */
static inline uint32_t dataflow_owner(const Dataflow *dataflow, size_t partition) {
    uint32_t shard_count = store_identity(dataflow->update->store)->shard_count;
    return (uint32_t)(partition % shard_count % dataflow->worker_count);
}
