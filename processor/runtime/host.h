/* processor/runtime/host.h: the world as the runtime sees it. Tests replace any part.
 * Any thread may call these. */
#pragma once

#include "connectors/files/file_system.h"
#include "connectors/kafka/broker.h"
#include "connectors/registry/registry.h"
#include "core/clock.h"
#include "core/wakeup.h"
#include "state/changes.h"

/* The steps of a commit, between any two of which the process may die. */
typedef enum {
    STEP_BEFORE_STORE_COMMIT,
    STEP_AFTER_STORE_COMMIT,
    STEP_MID_SEND,
    STEP_BEFORE_KAFKA_COMMIT,
    STEP_AFTER_KAFKA_COMMIT,
    STEP_BEFORE_TRIM,
    STEP_BEFORE_LEDGER, /* these two in a cluster */
    STEP_AFTER_LEDGER,
} CommitStep;

typedef struct {
    uint64_t records_read, rows_written;
    uint64_t backlog; /* records and files known to be unread */
    int64_t elapsed_us;
} Progress;

typedef struct Monitor Monitor;
typedef struct Shard Shard;
typedef struct Host Host;
struct Host {
    const Clock *clock;
    const FileSystem *files;
    Broker *(*open_broker)(Host *host, const BrokerConfig *config, Error *err);
    /* Whole lines for the user, with secrets already hidden. */
    void (*print)(Host *host, const char *text);

    /* The rest are optional. */
    Monitor *monitor;                      /* where updates show how they stand */
    Shard *shard;                          /* in a cluster: the one that the update runs */
    RegistryTransport *registry_transport; /* in place of HTTP to the schema registry */
    void (*progress)(Host *host, const Progress *progress);
    /* The memory that the process holds, apart from mapped files. */
    size_t (*memory_bytes)(Host *host);
    void (*reached)(Host *host, CommitStep step);
    /* What commits in place of the store's own committer. */
    Committer *(*committer)(Host *host, Committer *store);
    /* In place of EPOCH_BYTES and OUTBOX_MAX_BYTES, so that a few rows can fill either. */
    size_t epoch_bytes, outbox_bytes;
    bool omits_counts;     /* from the event log, so that a benchmark can tell what they cost */
    bool compacts_eagerly; /* with no pause between rounds, so that a short run has some */

    atomic_bool stop_requested;
    Wakeup wakeup; /* starts as WAKEUP_INIT; notified whenever the runtime may have work */
};

/* Asks a running update to commit and end. */
static inline void host_request_stop(Host *host) {
    atomic_store(&host->stop_requested, true);
    wakeup_notify(&host->wakeup);
}

static inline void host_reached(Host *host, CommitStep step) {
    if (host->reached)
        host->reached(host, step);
}

static inline int64_t host_monotonic_us(const Host *host) {
    return host->clock->monotonic_us(host->clock);
}

static inline int64_t host_wall_us(const Host *host) {
    return host->clock->wall_us(host->clock);
}
