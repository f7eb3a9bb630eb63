/* processor/runtime/update.h: runs a pipeline, until its input ends or it is asked to stop. */
#pragma once

#include "processor/config/settings.h"
#include "processor/runtime/host.h"
#include "state/store.h"

typedef struct {
    RunMode mode;
    bool refresh_all;
    const char *const *refresh_names; /* tables, flows and topics.NAME to refresh fully */
    size_t refresh_name_count;
    const char *const *selected; /* --refresh: if any, all that runs beside those refreshed fully */
    size_t selected_count;
    SinkChoice sinks;
    bool is_realtime; /* of a continuous one: output goes out before it is committed */
    bool is_retry;
    bool is_handover;     /* in a cluster: its members have changed */
    bool is_refreshed;    /* an earlier attempt has applied the full refresh */
    bool is_reset;        /* only rehearsed, for `weir reset`, and so it refreshes nothing */
    bool allow_data_loss; /* refresh although a source no longer has all that was read */
} UpdateOptions;

static inline const char *update_mode_name(const UpdateOptions *options) {
    return options->mode == MODE_TRIGGERED ? "triggered"
           : options->is_realtime          ? "realtime"
                                           : "continuous";
}

/* Also the process's exit status. */
typedef enum { UPDATE_DONE, UPDATE_FAILED, UPDATE_INVALID } UpdateResult;

/* Prints its progress, errors and summary through the host. Unless the pipeline is in development,
 * it tries again after a failure that may pass by itself. */
UpdateResult update_run(const Settings *settings, const UpdateOptions *options, Host *host);

/* Starts zeroed, and outlives the updates. */
typedef struct {
    uint64_t count;
    bool has_ever_begun;
} UpdateRetries;

/* One update. Sets *wait_us if another is to follow, and takes what has been applied out of
 * `options`. */
UpdateResult update_attempt(const Settings *settings, UpdateOptions *options, Host *host,
                            UpdateRetries *retries, int64_t *wait_us);
