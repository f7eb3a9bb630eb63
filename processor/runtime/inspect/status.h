/* processor/runtime/inspect/status.h: how a pipeline stands as of its last commit, seen from
 * another process. It changes nothing. A report lives in the caller's arena. */
#pragma once

#include "processor/plan/graph.h"
#include "processor/runtime/cluster/members/claim.h"
#include "processor/runtime/host.h"
#include "processor/runtime/sources/kafka/cursor.h"
#include "state/stored_flow.h"
#include "state/stored_status.h"
#include "state/stored_watermark.h"

typedef struct {
    StoredInput stored;
    const Plan *leaf; /* NULL if the SQL no longer has it, or is invalid */
    const char *unit; /* of its lag: record, file or row */
    uint64_t lag;
    const char *lag_unknown; /* why; NULL when it is known */

    /* Of its cursor, until the lag is known. */
    KafkaCursor kafka;
    const char **read_paths;
    size_t read_path_count;
} InputReport;

typedef struct {
    const char *source; /* what its WATERMARK clause is on */
    int64_t delay_us;
    int64_t greatest_us; /* or NO_EVENT_TIME */
    int64_t watermark_us;
    bool is_idle; /* it has had no row for the flow's idle timeout */
} ClockReport;

typedef struct {
    const char *name, *target;
    const FlowDef *def; /* NULL if the SQL is invalid */
    const char *state;  /* in lower case */
    StoredStatus status;
    bool is_recomputing;
    bool is_done; /* a ONCE flow that has ended, and so has no inputs */
    InputReport *inputs;
    size_t input_count;
    ClockReport *clocks;
    size_t clock_count;
    int64_t watermark_us; /* 0 before the first */
    uint64_t state_entries, state_bytes;
    uint64_t unsent_bytes; /* of its topic, from all flows */
    const char *waits_for; /* a phrase */
} FlowReport;

typedef struct {
    Arena *arena;
    const Settings *settings;
    bool is_running;
    const char *state; /* of the latest update, in lower case */
    StoredStatus status;
    Claim *instances; /* of a cluster */
    size_t instance_count;
    FlowReport *flows;
    size_t flow_count;
} PipelineReport;

/* Unless `offline`, it asks Kafka for the topics' ends, for a few seconds at most. Errors in the
 * SQL are printed through the host, and leave a report of what the store alone knows. */
MUST_CHECK bool status_gather(Arena *arena, const Settings *settings, bool offline, Host *host,
                              PipelineReport *report, Error *err);
