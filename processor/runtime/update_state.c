#include "processor/runtime/update_state.h"

#include <stdio.h>

static void save_statuses(Update *update) {
    stored_status_save(&update->changes, UPDATE_STATUS_NAME, &update->status.stored,
                       &update->status.saved_digest);
    for (size_t i = 0; i < update->total_count; i++) {
        Status *status = &update->totals[i]->status;
        stored_status_save(&update->changes, update->totals[i]->name, &status->stored,
                           &status->saved_digest);
    }
}

void update_keep_error(const Update *update, Status *status, const Error *err) {
    Error clean = *err;
    settings_redact_error(update->settings, &clean);
    snprintf(status->error_class, sizeof status->error_class, "%s", clean.error_class);
    snprintf(status->error, sizeof status->error, "%s", clean.message);
    snprintf(status->hint, sizeof status->hint, "%s", clean.hint);
    status->stored.error_class = status->error_class;
    status->stored.error = status->error;
    status->stored.error_us = host_wall_us(update->host);
}

bool update_commit(Update *update, Error *err) {
    Changes *changes = &update->changes;
    uint64_t version = update->submitted_version = ++update->counters.version;
    int64_t now_us = host_wall_us(update->host);
    webhooks_save(update);
    event_log_save(&update->events, changes, version, now_us);
    system_table_save(&update->dead_letters, changes, version, now_us);
    AfterCommit release = sinks_save(update);
    save_statuses(update);
    counters_save(changes, &update->counters);
    if (!commit_writer_submit(update->writer, changes, release, err))
        return false;
    webhooks_release(update);
    return true;
}

static void log_problem(Update *update, const char *level, const FlowTotals *flow,
                        const Error *err) {
    Event event = {.level = level,
                   .type = "operation_progress",
                   .message = err->message,
                   .details = "{}",
                   .flow = flow ? flow->name : NULL,
                   .target = flow ? flow->target : NULL,
                   .target_is_sink = flow && flow->target_is_sink,
                   .error = err};
    event_log_add(&update->events, host_wall_us(update->host), &event);
}

void update_note_failure(Update *update, const Error *err) {
    update->has_failed = true;
    report_error(&update->reporter, err);
    update_keep_error(update, &update->status, err);
    log_problem(update, "ERROR", NULL, err);
}

void update_note_warning(Update *update, const Error *err) {
    update_note_flow_warning(update, NULL, err);
}

void update_note_flow_warning(Update *update, const FlowTotals *flow, const Error *err) {
    report_warning(&update->reporter, err);
    log_problem(update, "WARN", flow, err);
}

FlowTotals *update_flow_totals(Update *update, const char *name) {
    for (size_t i = 0; i < update->total_count; i++)
        if (strcmp(update->totals[i]->name, name) == 0)
            return update->totals[i];
    FlowTotals *totals = ARENA_NEW(&update->arena, FlowTotals);
    totals->name = arena_string(&update->arena, bytes_of(name));
    ARENA_PUSH(&update->arena, update->totals, update->total_count, totals);
    return totals;
}
