/* What shards agree on between epochs. Declared in processor/runtime/cluster/lockstep/epochs.h. */
#include "processor/runtime/cluster/lockstep/epochs.h"

#include "processor/runtime/cluster/lockstep/failures.h"
#include "processor/runtime/cluster/lockstep/head_start.h"
#include "processor/runtime/cluster/lockstep/meeting.h"
#include "processor/runtime/cluster/lockstep/plans.h"
#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/stages/flow_backlog.h"
#include "processor/runtime/stages/flow_steps.h"

void lockstep_keep_pace(const Dataflow *dataflow) {
    if (!dataflow->update->shard)
        return;
    const Term *term = dataflow->update->shard->term;
    Wakeup never = WAKEUP_INIT;
    for (int64_t left_us;
         (left_us = dataflow->next_epoch_us - host_monotonic_us(dataflow->update->host)) > 0 &&
         !term_is_broken(term);)
        wakeup_wait(&never, 0, left_us < TERM_POLL_US ? left_us : TERM_POLL_US);
}

void lockstep_rest(Update *update, uint64_t seen, int64_t timeout_us) {
    if (update->shard)
        meeting_rest(update->shard->term->meeting, update->shard, seen, timeout_us);
    else
        wakeup_wait(&update->host->wakeup, seen, timeout_us);
}

static void agree_on_outlook(Agreement *agreement, Outlook *outlook) {
    agree_any(agreement, &outlook->any_running);
    agree_any(agreement, &outlook->any_unsettled);
    agree_all(agreement, &outlook->all_active);
    agree_any(agreement, &outlook->must_wait);
    agree_any(agreement, &outlook->awaits_retry);
    agree_any(agreement, &outlook->is_stopping);
    agree_any(agreement, &outlook->sources.is_lagging);
    agree_sum(agreement, &outlook->sources.backlog);
}

static bool has_stored_rows_to_read(const Flow *flow) {
    SourceStatus status = {0};
    for (size_t i = 0; i < flow->input_count; i++)
        if (flow->inputs[i].table)
            flow->inputs[i].source->vtable->status(flow->inputs[i].source, &status);
    return status.is_lagging;
}

static void agree_on_flow(Agreement *agreement, Dataflow *dataflow, Flow *flow, int64_t *cause) {
    FlowTotals *totals = flow->totals;
    FlowRetries *retries = &totals->retries;
    flow->agreed = (FlowAgreed){0};
    /* Under a plan that is over, a flow's state may be gone. */
    if (!dataflow->needs_new_plan) {
        flow_note_backlog(flow, &agreement->arena);
        flow->agreed.batch_is_behind = flow_is_running(flow) && flow_batch_is_behind(flow);
        flow->agreed.is_lagging = has_stored_rows_to_read(flow);
        flow->agreed.awaits_first_shard = flow_is_running(flow) && head_start_lasts(dataflow, flow);
    }
    retries->is_due = totals->state == FLOW_FAILED && retries->due_us &&
                      retries->due_us <= host_monotonic_us(dataflow->update->host);
    *cause = totals->recompute_cause;
    agree_all(agreement, &flow->is_active);
    agree_any(agreement, &flow->agreed.batch_is_behind);
    agree_any(agreement, &flow->agreed.is_lagging);
    agree_any(agreement, &flow->agreed.awaits_first_shard);
    agree_any(agreement, &retries->is_due);
    agree_greatest(agreement, cause);
    agree_note(agreement, &totals->failure);
}

/* So that the event log, the console and the metrics of any instance tell of all shards. */
static void agree_on_gauges(Agreement *agreement, Dataflow *dataflow) {
    Update *update = dataflow->update;
    agree_others(agreement, update->progress.records_read, &update->records_read_elsewhere);
    for (Table *table = dataflow->tables; table < dataflow->tables + dataflow->graph->table_count;
         table++)
        agree_others(agreement, table->stored.extent.row_count, &table->rows_elsewhere);
    for (size_t i = 0; i < update->sinks.count + update->webhooks.count; i++) {
        bool is_topic = i < update->sinks.count;
        size_t hook = i - update->sinks.count;
        Sink *sink = is_topic ? update->sinks.items[i] : update->webhooks.sinks[hook];
        WebhookProgress own =
            is_topic ? (WebhookProgress){0} : webhooks_progress(&update->webhooks, hook);
        agree_others(agreement, sink_unsent_bytes(sink), &sink->elsewhere.unsent_bytes);
        agree_others(agreement, own.delivered, &sink->elsewhere.delivered);
        agree_others(agreement, own.given_up, &sink->elsewhere.given_up);
    }
    for (Flow *flow = dataflow->flows; flow < dataflow->flows + dataflow->flow_count; flow++) {
        KeyedUsage usage = flow_steps_usage(update, flow);
        agree_others(agreement, usage.entry_count, &flow->usage_elsewhere.entry_count);
        agree_others(agreement, usage.memory_bytes, &flow->usage_elsewhere.memory_bytes);
        agree_others(agreement, usage.stored_bytes, &flow->usage_elsewhere.stored_bytes);
        for (Input *input = flow->inputs; input < flow->inputs + flow->input_count; input++) {
            Unread unread = {0};
            input->unread_elsewhere = unread;
            input_measure(input, &unread);
            agree_others(agreement, unread.records, &input->unread_elsewhere.records);
            agree_others(agreement, unread.files, &input->unread_elsewhere.files);
            agree_others(agreement, unread.bytes, &input->unread_elsewhere.bytes);
        }
    }
}

void lockstep_take_turn(Dataflow *dataflow, Outlook *outlook) {
    Update *update = dataflow->update;
    Shard *shard = update->shard;
    if (!shard)
        return;
    Arena arena = {0};
    int64_t *causes = ARENA_ARRAY(&arena, int64_t, dataflow->flow_count);
    Buffer *events = ARENA_ARRAY(&arena, Buffer, shard->count);
    events[0] = shard->relay.outgoing;
    shard->relay.outgoing = (Buffer){0};
    int64_t version = (int64_t)update->counters.version;
    dataflow->turn_us = shard->index ? 0 : host_wall_us(update->host);
    outlook->is_stopping = atomic_load(&shard->term->spec.reporter->host->stop_requested);

    Agreement agreement = {.subject = "turn"};
    agree_on_outlook(&agreement, outlook);
    agree_greatest(&agreement, &version);
    agree_greatest(&agreement, &dataflow->turn_us);
    agree_trade(&agreement, events);
    tables_clear_backlog(dataflow);
    for (size_t i = 0; i < dataflow->flow_count; i++)
        agree_on_flow(&agreement, dataflow, &dataflow->flows[i], &causes[i]);
    agree_on_gauges(&agreement, dataflow);
    agree_any(&agreement, &dataflow->needs_new_plan);
    outlook->is_stopping |= !lockstep_agree(update, &agreement);

    update->counters.version = (uint64_t)version;
    for (uint32_t i = 0; i < shard->count; i++) {
        event_relay_receive(&update->events, i, buffer_view(&events[i]), dataflow->turn_us);
        buffer_free(&events[i]);
    }
    lockstep_take_failures(dataflow);
    flows_skip_dependants(dataflow);
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        flow->totals->recompute_cause = (RecomputeCause)causes[i];
        flow->agreed.takes_part = flow->is_active &= flow_is_running(flow);
    }
    if (outlook->is_stopping)
        atomic_store(&update->host->stop_requested, true);
    arena_free(&arena);
}
