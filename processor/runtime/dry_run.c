#include "processor/runtime/dry_run.h"

typedef enum { OPEN_PLAINLY, OPEN_WITH_FILES, OPEN_WITH_STATE } Opening;

static bool open_to_read(DryRun *run, const Settings *settings, bool offline, Opening opening,
                         Host *host, Error *err) {
    *run = (DryRun){.reporter = {host, settings}, .brokers = {.reporter = &run->reporter}};
    bool asks_cluster = opening == OPEN_WITH_STATE && settings->cluster.is_on;
    /* A cluster that has no state yet would adopt that of this folder. */
    if (asks_cluster && state_view_open(&run->state, &run->reporter, MIRROR_OUTLINE, err))
        run->store = run->state.stores[0];
    else if (!asks_cluster || error_is(err, "STATE_NOT_FOUND"))
        run->store = run->state.own = store_open_to_read(settings->state_dir, err);
    topic_schemas_init(&run->schemas, settings, run->store, offline ? NULL : &run->brokers);
    run->schemas.files.unlisted = opening == OPEN_WITH_FILES ? &run->diagnostics : NULL;
    run->schemas.files.is_offline = offline;
    run->graph = graph_build(&run->arena, settings, &run->schemas.graph_host, &run->diagnostics);
    return run->store || error_is(err, "STATE_NOT_FOUND");
}

bool dry_run_open(DryRun *run, const Settings *settings, bool offline, Host *host, Error *err) {
    return open_to_read(run, settings, offline, OPEN_PLAINLY, host, err);
}

bool dry_run_open_with_state(DryRun *run, const Settings *settings, Host *host, Error *err) {
    return open_to_read(run, settings, false, OPEN_WITH_STATE, host, err);
}

bool dry_run_open_to_validate(DryRun *run, const Settings *settings, bool offline, Host *host,
                              Error *err) {
    return open_to_read(run, settings, offline, OPEN_WITH_FILES, host, err);
}

bool dry_run_open_to_write(DryRun *run, const Settings *settings, bool offline, Host *host,
                           Error *err) {
    *run = (DryRun){.reporter = {host, settings}, .brokers = {.reporter = &run->reporter}};
    Store *existing = store_open_to_read(settings->state_dir, err);
    store_close(existing);
    run->store = run->state.own =
        existing ? store_open_to_write(settings->state_dir, settings->shards, err) : NULL;
    topic_schemas_init(&run->schemas, settings, run->store, offline ? NULL : &run->brokers);
    if (run->store)
        run->graph =
            graph_build(&run->arena, settings, &run->schemas.graph_host, &run->diagnostics);
    return run->store != NULL;
}

uint32_t dry_run_shard_count(const DryRun *run) {
    return run->state.count ? run->state.count : 1;
}

Store *dry_run_store(const DryRun *run, uint32_t shard) {
    return run->state.count ? run->state.stores[shard] : run->store;
}

UpdateResult dry_run_report(DryRun *run, const Error *failure) {
    if (failure)
        diagnostics_error(&run->diagnostics, failure);
    report_diagnostics(&run->reporter, &run->diagnostics);
    if (failure || topic_schemas_have_failed(&run->schemas))
        return UPDATE_FAILED;
    return !run->graph || run->diagnostics.error_count ? UPDATE_INVALID : UPDATE_DONE;
}

void dry_run_free(DryRun *run) {
    atomic_store(&run->brokers.cancelled, true);
    brokers_close(&run->brokers);
    arena_free(&run->arena);
    topic_schemas_free(&run->schemas);
    state_view_close(&run->state);
    diagnostics_free(&run->diagnostics);
}
