#include "processor/runtime/flows/flow_events.h"

#include "connectors/formats/json_encoder.h"
#include "processor/runtime/cluster/lockstep/failures.h"
#include "processor/runtime/flows/stream_events.h"

#include <stdio.h>

static Event flow_event(const FlowTotals *flow, const char *level, const char *message,
                        const char *details) {
    return (Event){.level = level,
                   .type = "flow_progress",
                   .message = message,
                   .details = details,
                   .flow = flow->name,
                   .target = flow->target,
                   .target_is_sink = flow->target_is_sink};
}

static void log_status(Update *update, FlowTotals *flow, const char *level, const char *status,
                       const Error *err) {
    char message[512];
    char details[64];
    snprintf(message, sizeof message, "Flow '%s' is %s.", flow->name, status);
    snprintf(details, sizeof details, "{\"status\":\"%s\"}", status);
    Event event = flow_event(flow, level, err ? err->message : message, details);
    event.error = err;
    flow->status.stored.state = status;
    if (err)
        update_keep_error(update, &flow->status, err);
    event_log_add(&update->events, host_wall_us(update->host), &event);
}

void flow_note_status(Update *update, FlowTotals *flow, const char *status) {
    log_status(update, flow, strcmp(status, "FAILED") == 0 ? "ERROR" : "INFO", status, NULL);
}

void flow_fail(Dataflow *dataflow, Flow *flow, const Error *err) {
    if (flow_is_running(flow) && dataflow->update->shard)
        lockstep_propose_failure(flow, err);
    else if (flow_is_running(flow))
        flow_note_failure(dataflow->update, flow, err);
}

void flow_note_failure(Update *update, Flow *flow, const Error *err) {
    Error failure = *err;
    error_prefix(&failure, "flow \"%s\" failed: ", flow->def->name);
    flow->totals->state = FLOW_FAILED;
    update->has_failed = true;
    report_error(&update->reporter, &failure);
    log_status(update, flow->totals, "ERROR", "FAILED", &failure);
}

void flow_note_hold(Update *update, FlowTotals *flow, const Error *cause) {
    Error failure = *cause;
    error_prefix(&failure, "flow \"%s\" is held up: ", flow->name);
    report_error(&update->reporter, &failure);
    log_status(update, flow, "ERROR", "FAILED", &failure);
    flow->status.stored.state = "HELD";
}

void flow_note_recovery(Update *update, FlowTotals *flow) {
    report_line(&update->reporter, "flow \"%s\" has recovered", flow->name);
    flow_note_status(update, flow, "RUNNING");
}

void flow_judge_fault(Dataflow *dataflow, Flow *flow, const Error *fault) {
    Update *update = dataflow->update;
    if (fault && update->options->mode == MODE_TRIGGERED) {
        flow_fail(dataflow, flow, fault);
    } else if (fault && !flow->totals->has_fault) {
        flow_note_hold(update, flow->totals, fault);
    } else if (!fault && flow->totals->has_fault) {
        flow_note_recovery(update, flow->totals);
    }
    flow->totals->has_fault = fault != NULL;
}

static const Flow *stopped_feeder(const Dataflow *dataflow, size_t index) {
    const Flow *flow = &dataflow->flows[index];
    for (size_t i = 0; i < index; i++) {
        const Flow *feeder = &dataflow->flows[i];

        for (size_t j = 0; j < flow->input_count && feeder->table && flow_has_stopped(feeder); j++)
            if (flow->inputs[j].table == feeder->table)
                return feeder;
    }
    return NULL;
}

void flows_skip_dependants(Dataflow *dataflow) {
    Update *update = dataflow->update;
    for (size_t i = 0; i < dataflow->flow_count && update->has_failed; i++) {
        Flow *flow = &dataflow->flows[i];
        const Flow *feeder = flow_is_running(flow) ? stopped_feeder(dataflow, i) : NULL;
        if (!feeder)
            continue;
        flow->totals->state = FLOW_SKIPPED;
        report_line(&update->reporter, "flow \"%s\" is skipped, since flow \"%s\" has stopped",
                    flow->def->name, feeder->def->name);
        log_status(update, flow->totals, "WARN", "SKIPPED", NULL);
    }
}

void flows_resume_dependants(Dataflow *dataflow) {
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        FlowTotals *flow = dataflow->flows[i].totals;
        if (flow->state != FLOW_SKIPPED || stopped_feeder(dataflow, i))
            continue;
        flow->state = FLOW_RUNNING;
        flow_note_status(dataflow->update, flow, "STARTING");
    }
}

static bool is_fed_by_events(const Dataflow *dataflow, const Table *table) {
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const Flow *feeder = &dataflow->flows[i];
        if (feeder->totals->is_echo && (feeder->table == table || feeder->late_table == table))
            return true;
    }
    return false;
}

void flows_find_echoes(Dataflow *dataflow) {
    const Table *log = &dataflow->update->events.system.table;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        for (size_t j = 0; j < flow->input_count; j++) {
            const Table *table = flow->inputs[j].table;
            flow->totals->is_echo |= table == log || (table && dataflow->reads_events &&
                                                      is_fed_by_events(dataflow, table));
        }
        dataflow->reads_events |= flow->totals->is_echo;
    }
}

Unread flow_measure(const Flow *flow) {
    Unread unread = {0};
    for (size_t i = 0; i < flow->input_count; i++)
        input_measure(&flow->inputs[i], &unread);
    return unread;
}

static bool backlog_has_changed(const Flow *flow, const Unread *unread) {
    return flow_is_running(flow) && unread->records + unread->files != flow->logged_backlog;
}

static void seal_soon(Dataflow *dataflow) {
    if (!dataflow->seal_at_us)
        dataflow->seal_at_us = host_monotonic_us(dataflow->update->host) + EVENT_SEAL_US;
}

void flows_note_backlog(Dataflow *dataflow) {
    for (size_t i = 0; i < dataflow->flow_count && !dataflow->seal_at_us; i++) {
        Unread unread = flow_measure(&dataflow->flows[i]);
        if (backlog_has_changed(&dataflow->flows[i], &unread))
            seal_soon(dataflow);
    }
}

static void write_backlog(Buffer *out, const Unread *unread) {
    if (unread->has_records)
        buffer_printf(out, "\"backlog_records\":%lu,", unread->records);
    if (unread->has_files)
        buffer_printf(out, "\"backlog_files\":%lu,", unread->files);
    if ((unread->has_records || unread->has_files) && (unread->bytes || !unread->records))
        buffer_printf(out, "\"backlog_bytes\":%lu,", unread->bytes);
}

static void write_counts(Buffer *out, const Flow *flow, const Unread *unread) {
    const FlowCounts *counts = &flow->unsealed;
    /* The last counts of a flow that has stopped must not read as its latest status. */
    bool is_running = flow_is_running(flow) && !flow->totals->has_fault &&
                      !flow->totals->registry_wait.holds_flow;
    buffer_printf(out, "{%s\"metrics\":{", is_running ? "\"status\":\"RUNNING\"," : "");
    write_backlog(out, unread);
    if (flow_is_cdc(flow))
        buffer_printf(out, "\"num_upserted_rows\":%lu,\"num_deleted_rows\":%lu,", counts->rows,
                      counts->deleted);
    else
        buffer_printf(out, "\"num_output_rows\":%lu,", counts->rows);
    buffer_printf(
        out,
        "\"num_dead_letters\":%lu,\"num_late_rows\":%lu},\"data_quality\":{\"dropped_records\":%lu,"
        "\"warned_records\":%lu",
        counts->dead_letters, counts->late, counts->dropped, counts->warned);
    size_t count = flow_expectation_count(flow);
    for (size_t i = 0; i < count; i++) {
        buffer_puts(out, i ? ",{\"name\":" : ",\"expectations\":[{\"name\":");
        json_write_string(out, bytes_of(flow->def->table->expectations[i].name));
        system_row_text(out, "dataset", flow->def->table->name);
        buffer_printf(out, ",\"passed_records\":%lu,\"failed_records\":%lu}",
                      counts->checked - counts->violations[i], counts->violations[i]);
    }
    buffer_puts(out, count ? "]}}" : "}}");
}

static uint64_t news_so_far(const Update *update) {
    return update->events.news_count + update->progress.records_read;
}

/* An alert on these counts has only this for its text. */
static void describe_counts(Buffer *out, const Flow *flow, const Unread *unread) {
    const FlowCounts *counts = &flow->unsealed;
    const struct {
        const char *name;
        uint64_t count;
    } others[] = {{"Deleted", counts->deleted},   {"Dropped", counts->dropped},
                  {"Warned of", counts->warned},  {"Dead letters", counts->dead_letters},
                  {"Late", counts->late},         {"Unread records", unread->records},
                  {"Unread files", unread->files}};
    buffer_printf(out, "Flow '%s' wrote %lu row%s.", flow->def->name, counts->rows,
                  counts->rows == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            buffer_printf(out, " %s: %lu.", others[i].name, others[i].count);
}

static void log_flow_counts(Update *update, const Flow *flow, const Unread *unread, bool seal) {
    Buffer message = {0}, details = {0};
    describe_counts(&message, flow, unread);
    write_counts(&details, flow, unread);
    Event event =
        flow_event(flow->totals, "METRICS", buffer_string(&message), buffer_string(&details));
    event.is_echo = flow->totals->is_echo;
    (seal ? event_log_add : event_log_add_open)(&update->events, host_wall_us(update->host),
                                                &event);
    buffer_free(&message);
    buffer_free(&details);
}

static void log_counts(Dataflow *dataflow, bool seal) {
    Update *update = dataflow->update;
    for (size_t i = 0; i < dataflow->flow_count && !update->host->omits_counts; i++) {
        Flow *flow = &dataflow->flows[i];
        FlowCounts *counts = &flow->unsealed;
        Unread unread = flow_measure(flow);
        bool has_counts = counts->rows || counts->deleted || counts->checked ||
                          counts->dead_letters || counts->late ||
                          backlog_has_changed(flow, &unread);
        if (!has_counts && !stream_progress_is_due(flow))
            continue;
        if (has_counts)
            log_flow_counts(update, flow, &unread, seal);
        if (seal && stream_progress_is_due(flow))
            stream_progress_log(update, flow);
        if (seal) {
            memset(counts->violations, 0, flow_expectation_count(flow) * sizeof(uint64_t));
            *counts = (FlowCounts){.violations = counts->violations};
            flow->logged_backlog = unread.records + unread.files;
        } else if (!flow->totals->is_echo || news_so_far(update) != dataflow->sealed_news) {
            seal_soon(dataflow);
        }
    }
    if (seal) {
        dataflow->seal_at_us = 0;
        dataflow->sealed_news = news_so_far(update);
    }
}

bool flows_commit(Dataflow *dataflow, bool seal, Error *err) {
    log_counts(dataflow, seal);
    return update_commit(dataflow->update, err);
}
