#include "processor/runtime/update.h"

#include "processor/runtime/cluster/lockstep/plans.h"
#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/control/inactive.h"
#include "processor/runtime/control/rebuilds.h"
#include "processor/runtime/control/retries.h"
#include "processor/runtime/epochs/scheduler.h"
#include "processor/runtime/epochs/watcher.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/inspect/monitor.h"
#include "processor/runtime/state_check.h"
#include "processor/runtime/summary.h"
#include "processor/runtime/update_events.h"
#include "processor/runtime/views/recompute.h"
#include "processor/runtime/webhooks/last_resort.h"
#include "state/stored_control.h"

static bool load_state(Update *update, Error *err) {
    Snapshot *snapshot = snapshot_open(update->store, err);
    stored_owner_save(&update->changes, update->settings->id);
    bool ok =
        snapshot && state_check_fits(update->settings, update->store, snapshot, err) &&
        counters_load(snapshot, &update->counters, err) &&
        event_log_open(&update->events, &update->arena, snapshot, update->settings,
                       &update->counters, &update->changes, host_wall_us(update->host), err) &&
        system_table_open(&update->dead_letters, &update->arena, snapshot, DEAD_LETTERS_TABLE,
                          dead_letters_schema(), &update->counters, &update->changes, err) &&
        outboxes_load(&update->arena, snapshot, &update->sinks.stored, &update->sinks.stored_count,
                      err) &&
        webhooks_open(update, snapshot, err);
    snapshot_close(snapshot);
    update->events.relay = update->shard ? &update->shard->relay : NULL;
    return ok;
}

/* An update that is retried without end fails early, since hooks hear nothing while it plans. */
static int64_t registry_patience_us(const Update *update) {
    if (update->options->mode == MODE_TRIGGERED)
        return TRIGGERED_PATIENCE_US;
    return update->settings->operation.update_retries == RETRIES_BY_MODE ? OUTAGE_AFTER_US
                                                                         : INT64_MAX;
}

static bool open_update(Update *update, Error *err) {
    const Settings *settings = update->settings;
    Host *host = update->host;
    update->store = update->shard ? update->shard->store
                                  : monitor_open_store(host->monitor, settings->state_dir,
                                                       settings->shards, err);
    if (!update->store)
        return false;
    Committer *committer = store_committer(update->store);
    update->writer =
        commit_writer_new(host, host->committer ? host->committer(host, committer) : committer);
    update->pool = worker_pool_new(settings->threads);
    update->states =
        open_states_new(update->store, settings->threads, settings->state_memory_bytes);
    topic_schemas_init(&update->schemas, settings, update->store, &update->brokers);
    update->schemas.patience_us = registry_patience_us(update);
    if (!load_state(update, err))
        return false;
    update_log_creation(update);
    update_log_state(update, "INITIALIZING");
    monitor_observe(host->monitor, update, NULL);
    return update_commit(update, err) && commit_writer_flush(update->writer, err);
}

static bool spares_a_table(const Graph *graph) {
    for (size_t i = 0; i < graph->table_count; i++)
        if (!graph->tables[i]->reset_allowed)
            return true;
    return false;
}

/* A full refresh infers topics' schemas anew, unless a table that it spares may rest on the old. */
static const Graph *infer_graph(Update *update, Arena *arena, Diagnostics *diagnostics) {
    TopicSchemas *schemas = &update->schemas;
    schemas->ignores_saved = schemas->files.ignores_saved =
        update->options->refresh_all && !update->options->is_refreshed && !update->has_begun;
    const Graph *graph = graph_build(arena, update->settings, &schemas->graph_host, diagnostics);
    if (!graph || !schemas->ignores_saved || !spares_a_table(graph))
        return graph;
    topic_schemas_free(schemas);
    schemas->ignores_saved = schemas->files.ignores_saved = false;
    return graph_build(arena, update->settings, &schemas->graph_host, diagnostics);
}

static const Graph *build_graph(Update *update, Arena *arena, Diagnostics *diagnostics) {
    bool is_planner = lockstep_is_planner(update);
    const Graph *graph = is_planner ? infer_graph(update, arena, diagnostics) : NULL;
    lockstep_share_schemas(update, is_planner);
    return is_planner
               ? graph
               : graph_build(arena, update->settings, &update->schemas.graph_host, diagnostics);
}

static void warn_of_abandoned_output(Update *update) {
    const Sinks *sinks = &update->sinks;
    for (size_t i = 0; i < sinks->stored_count; i++) {
        const Outbox *outbox = &sinks->stored[i];
        bool is_open = webhooks_own_outbox(&update->webhooks, outbox);
        for (size_t j = 0; j < sinks->count; j++)
            is_open |= sinks->items[j]->outbox.id == outbox->id;
        if (is_open || outbox->first == outbox->end)
            continue;
        Error warning;
        error_set(&warning, "OUTPUT_NOT_SENT", NO_POS,
                  "the pipeline no longer writes to \"%s\", and some output for it may be unsent",
                  outbox->name);
        error_hint(&warning, "It is kept, and goes out when the pipeline writes there again.");
        update_note_warning(update, &warning);
    }
}

static void begin(Update *update, const Dataflow *dataflow) {
    update->has_begun = true;
    update->exporter = exporter_start(update, dataflow->graph);
    inactive_tables_report(dataflow);
    warn_of_abandoned_output(update);
    update_log_state(update, "RUNNING");
    if (update->shard)
        shard_note_begun(update->shard);
    else if (update->options->mode == MODE_CONTINUOUS)
        report_line(&update->reporter, "Pipeline \"%s\" is running %zu flow%s until it is stopped.",
                    update->settings->id, dataflow->flow_count,
                    dataflow->flow_count == 1 ? "" : "s");
}

/* Returns whether the plan must be rebuilt. */
static bool run_dataflow(Update *update, Arena *arena, const Graph *graph, UpdateResult *result) {
    Dataflow dataflow;
    Error err;
    uint64_t last_input_id = update->counters.input_id;
    if (!dataflow_open(&dataflow, update, arena, graph, &err)) {
        changes_free(&update->changes);
        /* Input ids are few, and a run that keeps failing must not use them up. */
        update->counters.input_id = last_input_id;
        *result = error_is(&err, "INVALID_REFRESH") ? UPDATE_INVALID : UPDATE_DONE;
        if (!error_is(&err, "KAFKA_CANCELLED"))
            update_note_failure(update, &err);
        dataflow_close(&dataflow);
        return false;
    }
    if (!update->has_begun)
        begin(update, &dataflow);
    monitor_note_plan(update->host->monitor, &dataflow);
    Watcher *watcher = watcher_start(&dataflow);
    bool ok = dataflow.needs_phase ||
              (rebuilds_begin_phase(&dataflow, &err) && scheduler_run(&dataflow, &err) &&
               rebuilds_end_phase(&dataflow, &err));
    if (!ok && error_is(&err, "KAFKA_CANCELLED"))
        ok = true;
    dataflow.needs_new_plan |= dataflow.needs_phase;
    bool goes_on = ok && dataflow.needs_new_plan && !atomic_load(&update->host->stop_requested);
    monitor_observe(update->host->monitor, update, &dataflow);
    watcher_stop(watcher);
    if (!ok)
        update_note_failure(update, &err);
    else if (!goes_on)
        sinks_drain(update);
    watcher_free(watcher, !goes_on);
    dataflow_close(&dataflow);
    return goes_on;
}

static void keep_first_error(Update *update, const Diagnostics *diagnostics) {
    for (size_t i = diagnostics->count; i-- > 0;)
        if (!diagnostics->items[i].is_warning)
            update_keep_error(update, &update->status, &diagnostics->items[i].error);
}

/* An instance starts new updates at each change of members, and its SQL stays the same. */
static bool has_shown_warnings(const Update *update) {
    return update->has_begun || (update->shard && update->shard->term->spec.has_run_before);
}

static UpdateResult run_plans(Update *update) {
    UpdateOptions phase = *update->asked;
    phase.mode = MODE_TRIGGERED;
    phase.is_realtime = false;
    UpdateResult result = UPDATE_DONE;
    for (bool goes_on = true; goes_on;) {
        update->options = rebuilds_current(update) ? &phase : update->asked;
        Arena arena = {0};
        Diagnostics diagnostics = {0};
        const Graph *graph = build_graph(update, &arena, &diagnostics);
        if (!graph || !has_shown_warnings(update))
            report_diagnostics(&update->reporter, &diagnostics);
        goes_on = graph && run_dataflow(update, &arena, graph, &result);
        if (!graph) {
            keep_first_error(update, &diagnostics);
            update->has_failed = true;
            if (!update->has_begun && !topic_schemas_have_failed(&update->schemas))
                result = UPDATE_INVALID;
        }
        diagnostics_free(&diagnostics);
        arena_free(&arena);
    }
    update->options = update->asked;
    return result;
}

static void end(Update *update) {
    if (commit_writer_has_failed(update->writer))
        return;
    if (update->has_begun)
        sinks_drain(update);
    exporter_catch_up(update->exporter);
    webhooks_drain(update);
    bool was_stopped = atomic_load(&update->host->stop_requested);
    for (size_t i = 0; i < update->total_count && update->has_begun; i++) {
        FlowTotals *flow = update->totals[i];
        if (flow->state == FLOW_RUNNING && flow->is_view)
            view_log_technique(update, flow, TECHNIQUE_NONE, CAUSE_NONE);
        if (flow->state == FLOW_RUNNING)
            flow_note_status(update, flow, was_stopped ? "STOPPED" : "COMPLETED");
        else if (flow->state == FLOW_EXCLUDED && !flow->is_unselected)
            flow_note_status(update, flow, "STOPPED");
    }
    update_log_state(update, update->has_failed ? "FAILED"
                             : was_stopped      ? "CANCELED"
                                                : "COMPLETED");
    Error err;
    if (!update_commit(update, &err) || !commit_writer_flush(update->writer, &err))
        update_note_failure(update, &err);
    else if (update->has_begun && (!update->shard || shard_has_last_word(update->shard)))
        summary_print(update);
}

static void close_update(Update *update) {
    atomic_store(&update->brokers.cancelled, true);
    exporter_free(update->exporter);
    webhooks_free(&update->webhooks);
    commit_writer_free(update->writer);
    sinks_free(&update->sinks);
    brokers_close(&update->brokers);
    worker_pool_free(update->pool);
    topic_schemas_free(&update->schemas);
    system_table_free(&update->dead_letters);
    event_log_free(&update->events);
    changes_free(&update->changes);
    open_states_free(&update->states);
    if (!update->shard)
        monitor_close_store(update->host->monitor, update->store);
    for (size_t i = 0; i < update->total_count; i++)
        buffer_free(&update->totals[i]->failure);
    arena_free(&update->arena);
}

/* A shard that can commit no more breaks its term, and the instance tells of that. */
static void conclude(Update *update, UpdateResult result, int64_t wait_us,
                     const UpdateRetries *retries) {
    Error err;
    if (!commit_writer_flush(update->writer, &err))
        term_break(update->shard->term, &err);
    shard_conclude(update->shard, result, wait_us, retries);
}

static UpdateResult result_of(const Update *update, UpdateResult result) {
    return result == UPDATE_DONE && update->has_failed ? UPDATE_FAILED : result;
}

UpdateResult update_attempt(const Settings *settings, UpdateOptions *options, Host *host,
                            UpdateRetries *retries, int64_t *wait_us) {
    Random random = random_from_system();
    Update update = {.settings = settings,
                     .asked = options,
                     .options = options,
                     .host = host,
                     .shard = host->shard,
                     .reporter = {host, settings},
                     .salt = random_next(&random),
                     .started_us = host_monotonic_us(host)};
    update.brokers.reporter = &update.reporter;
    update.brokers.shared = update.shard ? &update.shard->term->brokers : NULL;
    UpdateResult result = UPDATE_FAILED;
    Error err;
    if (open_update(&update, &err)) {
        result = run_plans(&update);
        if (update.has_failed && result != UPDATE_INVALID)
            *wait_us = retries_plan_update(retries, &update);
        if (update.shard)
            conclude(&update, result_of(&update, result), *wait_us, retries);
        end(&update);
        monitor_observe(host->monitor, &update, NULL);
        webhooks_finish(&update);
    } else if (update.shard) {
        term_break(update.shard->term, &err);
    } else {
        report_error(&update.reporter, &err);
        last_resort_tell_of_start(&update, &err);
    }
    close_update(&update);
    if (update.has_begun) {
        options->is_refreshed = true;
        options->sinks = SINKS_UNCHOSEN;
    }
    return result_of(&update, result);
}

UpdateResult update_run(const Settings *settings, const UpdateOptions *options, Host *host) {
    UpdateOptions remaining = *options;
    UpdateRetries retries = {0};
    for (;;) {
        int64_t wait_us = 0;
        UpdateResult result = update_attempt(settings, &remaining, host, &retries, &wait_us);
        if (!wait_us || !retries_wait(host, wait_us))
            return result;
        remaining.is_retry = true;
    }
}
