/* processor/runtime/update_state.h: what an update keeps from start to end. Its plan may be rebuilt
 * on the way, when a topic gains columns. For the update's own thread, but for the reporter. */
#pragma once

#include "processor/runtime/epochs/worker_pool.h"
#include "processor/runtime/export/exporter.h"
#include "processor/runtime/sinks/sinks.h"
#include "processor/runtime/sources/kafka/topic_schemas.h"
#include "processor/runtime/stages/open_states.h"
#include "processor/runtime/tables/event_log.h"
#include "processor/runtime/update.h"
#include "processor/runtime/webhooks/webhooks.h"
#include "state/stored_control.h"
#include "state/stored_status.h"

/* How long a triggered update waits for a source or sink that makes no progress. */
#define TRIGGERED_PATIENCE_US (120 * MICROS_PER_SECOND)
/* Kafka's or the registry's silence counts as an outage after this long. A restart takes less. */
#define OUTAGE_AFTER_US (10 * MICROS_PER_SECOND)

typedef enum {
    FLOW_RUNNING,
    FLOW_FAILING, /* on this shard, and the others have yet to hear of it */
    FLOW_FAILED,
    FLOW_SKIPPED,
    FLOW_EXCLUDED, /* by --refresh, or while another flow's output is rebuilt */
    FLOW_DONE,     /* a ONCE flow that has ended, in this update or an earlier one */
} FlowState;

/* Why a flow starts over with its batch inputs. */
typedef enum {
    CAUSE_NONE,
    CAUSE_FIRST_RUN,
    CAUSE_DEFINITION,
    CAUSE_VOLATILE,
    CAUSE_POLICY,
    CAUSE_INPUT_REFRESHED,
    CAUSE_FILE_REPLACED,
} RecomputeCause;

typedef enum { TECHNIQUE_NONE, TECHNIQUE_INCREMENTAL, TECHNIQUE_RECOMPUTE } ViewTechnique;

/* What each commit saves for `weir status`, if it has changed. */
typedef struct {
    StoredStatus stored;
    uint64_t saved_digest;
    char error_class[128], error[1024];  /* which `stored` borrows */
    char hint[sizeof((Error *)0)->hint]; /* for the console; it is not saved */
} Status;

typedef struct {
    uint64_t count;
    int64_t due_us, latest_us; /* monotonic; the first is 0 until its failure has been judged */
    bool is_on_trial;          /* it runs again, and has not yet been said to have recovered */
    bool is_due;               /* in a cluster: on any shard */
} FlowRetries;

#define NO_RETRY INT64_MAX

typedef struct {
    Error of_output;  /* why its output has no schema id yet, if this has a class */
    int64_t since_us; /* monotonic; 0 if it does not wait */
    bool holds_flow;  /* it has lasted, and the user has been told */
} RegistryWait;

typedef struct Trigger Trigger;

/* What a flow has done in this update. */
typedef struct {
    const char *name, *target;
    bool target_is_sink;
    const char **sources; /* a view's, each once */
    size_t source_count;
    FlowState state;
    Buffer failure; /* in a cluster: the error, until the shards have agreed on it */
    FlowRetries retries;
    uint64_t restart_count;
    RegistryWait registry_wait;
    bool is_unselected;  /* --refresh leaves it out */
    uint64_t suppressed; /* rows that its sink had had */
    uint64_t rows, dropped, dead_letters, late;
    uint64_t deleted;              /* keys, by AUTO CDC */
    uint64_t checked, *violations; /* the latter for each expectation; NULL before any epoch */
    bool is_view;
    bool lacks_freed_rows; /* and has been warned of it */
    bool is_echo;          /* its rows stem from the event log */
    bool has_fault;        /* it goes on, but its result is held back */
    ViewTechnique technique;
    RecomputeCause recompute_cause; /* of the one that the next plan starts */
    int64_t recomputed_at_us;       /* monotonic; 0 before the first */
    int64_t pass_began_us;          /* the same by the wall clock: what its now() gives */
    RecomputeCause technique_cause;
    Status status;
} FlowTotals;

struct Update {
    const Settings *settings;
    const UpdateOptions *asked;
    const UpdateOptions *options; /* those, but triggered while output is being rebuilt */
    Host *host;
    Shard *shard; /* NULL on one machine */
    Reporter reporter;
    Arena arena;

    Store *store;
    Counters counters;
    Changes changes; /* the next commit */
    CommitWriter *writer;
    uint64_t submitted_version; /* of its latest commit */
    uint64_t salt;              /* tells this process's output from any other's */

    Brokers brokers;
    Sinks sinks;
    Webhooks webhooks;
    TopicSchemas schemas;
    Exporter *exporter; /* optional */
    EventLog events;
    SystemTable dead_letters;
    WorkerPool *pool;
    OpenStates states;

    StoredRebuild *rebuilds;
    size_t rebuild_count;
    Trigger *triggers;

    FlowTotals **totals;
    size_t total_count;
    Status status;
    Progress progress;
    uint64_t records_read_elsewhere; /* by the other shards */
    int64_t started_us;
    int64_t planned_us; /* by the wall clock: when the plan was made */
    bool has_begun;     /* its first commit, with any full refresh, has been made */
    bool has_failed;
    bool is_disk_full; /* by state.disk */
};

/* Hands the changes so far to the writer, with the events and the outboxes. While flows run, call
 * flows_commit. */
MUST_CHECK bool update_commit(Update *update, Error *err);
/* These print, and add an event to the next commit. A failure also decides the exit status. */
void update_note_failure(Update *update, const Error *err);
void update_note_warning(Update *update, const Error *err);
/* As update_note_warning, for an event of that flow. */
void update_note_flow_warning(Update *update, const FlowTotals *flow, const Error *err);
void update_keep_error(const Update *update, Status *status, const Error *err);
/* The same totals each time for one name. */
FlowTotals *update_flow_totals(Update *update, const char *name);
