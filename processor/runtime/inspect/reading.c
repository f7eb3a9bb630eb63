#include "processor/runtime/inspect/reading.h"

#include "processor/runtime/sources/source.h"
#include "processor/runtime/stages/flow_steps.h"

static const char *copy_of(Arena *arena, const char *text) {
    return text ? arena_string(arena, bytes_of(text)) : NULL;
}

static const char *state_word(Arena *arena, const char *saved) {
    if (!saved || strcmp(saved, "STARTING") == 0)
        return "running";
    return strcmp(saved, "CANCELED") == 0 ? "stopped" : name_folded(arena, saved);
}

/* A flow that reads one source twice shows it once, as far behind as its slower scan. */
static void add_input(Arena *arena, FlowReading *flow, InputReading input) {
    for (InputReading *known = flow->inputs; known != flow->inputs + flow->input_count; known++) {
        if (strcmp(known->source, input.source) == 0) {
            known->unread = input.unread > known->unread ? input.unread : known->unread;
            return;
        }
    }
    input.source = copy_of(arena, input.source);
    ARENA_PUSH(arena, flow->inputs, flow->input_count, input);
}

static void read_gauges(Arena *arena, const Update *update, const Flow *flow, int64_t now_us,
                        FlowReading *reading) {
    reading->watermark_us = flow->clock.stored.watermark_us;
    for (size_t i = 0; i < flow->input_count; i++) {
        Unread unread = {0};
        input_measure(&flow->inputs[i], &unread);
        if (unread.has_records || unread.has_files)
            add_input(
                arena, reading,
                (InputReading){flow->inputs[i].relation->name, unread.has_files,
                               unread.records + unread.files,
                               unread.unheard_since_us ? now_us - unread.unheard_since_us : 0});
    }
    int64_t due_us = flow->totals->retries.due_us;
    if (flow->totals->state == FLOW_FAILED && due_us > now_us && due_us != NO_RETRY)
        reading->retry_in_us = due_us - now_us;
    if (flow->is_silent && strcmp(reading->state, "running") == 0)
        reading->state = "rebuilding";
    reading->has_state = flow->step_count > 0;
    KeyedUsage usage = flow_steps_usage(update, flow);
    reading->state_entries = usage.entry_count + flow->usage_elsewhere.entry_count;
    reading->state_memory_bytes = usage.memory_bytes + flow->usage_elsewhere.memory_bytes;
    reading->state_stored_bytes = usage.stored_bytes + flow->usage_elsewhere.stored_bytes;
    const FlowTotals *totals = flow->totals;
    for (size_t i = 0; i < flow_expectation_count(flow); i++) {
        uint64_t failed = totals->violations ? totals->violations[i] : 0;
        ARENA_PUSH(arena, reading->rules, reading->rule_count,
                   (RuleReading){copy_of(arena, flow->def->table->expectations[i].name),
                                 totals->checked - failed, failed});
    }
}

static FlowReading copy_flow(Arena *arena, const FlowReading *old) {
    FlowReading flow = *old;
    flow.inputs = NULL, flow.rules = NULL;
    flow.input_count = flow.rule_count = 0;
    for (size_t i = 0; i < old->input_count; i++)
        add_input(arena, &flow, old->inputs[i]);
    for (const RuleReading *rule = old->rules; rule != old->rules + old->rule_count; rule++)
        ARENA_PUSH(arena, flow.rules, flow.rule_count,
                   (RuleReading){copy_of(arena, rule->name), rule->passed, rule->failed});
    flow.name = arena_string(arena, bytes_of(old->name));
    flow.target = copy_of(arena, old->target);
    flow.state = copy_of(arena, old->state);
    flow.error_class = copy_of(arena, old->error_class);
    flow.error = copy_of(arena, old->error);
    flow.hint = copy_of(arena, old->hint);
    flow.retry_in_us = 0;
    return flow;
}

static const char *flow_state_word(Arena *arena, const FlowTotals *totals) {
    if (totals->state == FLOW_DONE)
        return "completed";
    const char *word = state_word(arena, totals->status.stored.state);
    return totals->state == FLOW_EXCLUDED && strcmp(word, "running") == 0 ? "paused" : word;
}

static void read_totals(Arena *arena, const FlowTotals *totals, FlowReading *flow) {
    const StoredStatus *status = &totals->status.stored;
    flow->name = copy_of(arena, totals->name);
    flow->target = copy_of(arena, totals->target);
    flow->state = flow_state_word(arena, totals);
    flow->error_class = flow_reading_is_troubled(flow) ? copy_of(arena, status->error_class) : NULL;
    flow->error = flow_reading_is_troubled(flow) ? copy_of(arena, status->error) : NULL;
    flow->hint = flow->error && totals->status.hint[0] ? copy_of(arena, totals->status.hint) : NULL;
    flow->rows = totals->rows;
    flow->deleted = totals->deleted;
    flow->suppressed = totals->suppressed;
    flow->retries = totals->restart_count;
    flow->dropped = totals->dropped;
    flow->dead_letters = totals->dead_letters;
    flow->late = totals->late;
}

static void read_dataflow(Reading *reading, const Dataflow *dataflow) {
    Arena *arena = &reading->arena;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        FlowReading flow = {0};
        read_totals(arena, dataflow->flows[i].totals, &flow);
        read_gauges(arena, dataflow->update, &dataflow->flows[i], reading->taken_us, &flow);
        ARENA_PUSH(arena, reading->flows, reading->flow_count, flow);
    }
    for (size_t i = 0; i < dataflow->graph->table_count; i++) {
        const StoredTable *table = &dataflow->tables[i].stored;
        ARENA_PUSH(arena, reading->tables, reading->table_count,
                   (TableReading){copy_of(arena, table->name),
                                  table->extent.row_count + dataflow->tables[i].rows_elsewhere});
    }
}

static void carry_over(Reading *reading, const Update *update, const Reading *earlier) {
    Arena *arena = &reading->arena;
    for (size_t i = 0; i < earlier->flow_count; i++) {
        FlowReading flow = copy_flow(arena, &earlier->flows[i]);
        for (size_t j = 0; j < update->total_count; j++)
            if (strcmp(update->totals[j]->name, flow.name) == 0)
                read_totals(arena, update->totals[j], &flow);
        ARENA_PUSH(arena, reading->flows, reading->flow_count, flow);
    }
    for (size_t i = 0; i < earlier->table_count; i++)
        ARENA_PUSH(
            arena, reading->tables, reading->table_count,
            (TableReading){copy_of(arena, earlier->tables[i].name), earlier->tables[i].row_count});
}

static SinkReading read_sink(Arena *arena, const Sink *sink, int64_t now_us) {
    return (SinkReading){.name = copy_of(arena, sink->outbox.name),
                         .is_topic = !sink->is_webhook,
                         .has_failed = sink->status.state == SENDER_FAILED,
                         .unsent_bytes = sink_unsent_bytes(sink) + sink->elsewhere.unsent_bytes,
                         .stalled_us = sink_stalled_us(sink, now_us)};
}

void reading_take(Reading *reading, const Update *update, const Dataflow *dataflow,
                  const Reading *earlier) {
    Arena *arena = &reading->arena;
    const StoredStatus *status = &update->status.stored;
    reading->taken_us = host_monotonic_us(update->host);
    reading->state = state_word(arena, status->state ? status->state : "INITIALIZING");
    reading->mode = update_mode_name(update->asked);
    reading->error_class = copy_of(arena, status->error_class);
    reading->error = copy_of(arena, status->error);
    reading->records_read = update->progress.records_read + update->records_read_elsewhere;
    reading->rows_written = update->progress.rows_written;
    reading->commits = update->counters.version;
    if (dataflow)
        read_dataflow(reading, dataflow);
    else if (earlier)
        carry_over(reading, update, earlier);
    for (size_t i = 0; i < update->sinks.count; i++)
        ARENA_PUSH(arena, reading->sinks, reading->sink_count,
                   read_sink(arena, update->sinks.items[i], reading->taken_us));
    for (size_t i = 0; i < update->webhooks.count; i++) {
        SinkReading sink = read_sink(arena, update->webhooks.sinks[i], reading->taken_us);
        WebhookProgress progress = webhooks_progress(&update->webhooks, i);
        sink.delivered = progress.delivered + update->webhooks.sinks[i]->elsewhere.delivered;
        sink.given_up = progress.given_up + update->webhooks.sinks[i]->elsewhere.given_up;
        if (progress.waiting_since_us && progress.waiting_since_us < reading->taken_us)
            sink.stalled_us = reading->taken_us - progress.waiting_since_us;
        ARENA_PUSH(arena, reading->sinks, reading->sink_count, sink);
    }
}
