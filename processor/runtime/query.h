/* processor/runtime/query.h: an ad hoc statement over the tables as of one commit, and over topics
 * and files as they are at its start. It only reads, so it can run beside the pipeline. */
#pragma once

#include "core/batch.h"
#include "processor/config/settings.h"
#include "processor/runtime/host.h"
#include "processor/runtime/state_view.h"
#include "state/store.h"

typedef struct QueryOutput QueryOutput;
struct QueryOutput {
    /* Not called for a text that only defines functions. */
    void (*begin)(QueryOutput *output, const Type *schema);
    /* The batch is borrowed, and has no weights. */
    bool (*rows)(QueryOutput *output, const Batch *batch, Error *err);
};

/* For later queries, which can then call the functions. query_run must have accepted the text. */
const Settings *query_settings_with(Arena *arena, const Settings *settings, const char *path,
                                    const char *definitions);
/* The plan, and so the schema and any error's place, live in the arena. */
MUST_CHECK bool query_run(Arena *arena, const Settings *settings, Host *host, const char *sql,
                          QueryOutput *output, Error *err);

/* A query from outside that runs in the pipeline's own process. It reads the stored tables and
 * nothing else: no topic, file, parameter or secret. */
typedef struct {
    const StateView *state; /* borrowed */
    int64_t deadline_us;    /* monotonic */
    const atomic_bool *is_cancelled;
} QueryGuest;

MUST_CHECK bool query_run_as_guest(Arena *arena, const Settings *settings, Host *host,
                                   const QueryGuest *guest, const char *sql, QueryOutput *output,
                                   Error *err);
