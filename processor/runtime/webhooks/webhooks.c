#include "processor/runtime/webhooks/webhooks.h"

#include "processor/runtime/webhooks/alerts.h"
#include "processor/runtime/webhooks/hook_events.h"
#include "processor/runtime/webhooks/last_resort.h"

/* How often progress alone is worth a commit. A crash repeats what was sent since. */
#define SAVE_EVERY_US (MICROS_PER_SECOND / 4)
#define POLL_US (MICROS_PER_SECOND / 10)
/* How long an update that was asked to stop still waits for receivers that are well. */
#define STOP_PATIENCE_US (3 * MICROS_PER_SECOND)

static void look(Webhook *webhook) {
    webhook->status = courier_status(webhook->courier);
    webhook->sink.status.sent_blocks = webhook->status.place.block;
    webhook->sink.status.sent_bytes = webhook->status.sent_bytes;
}

/* What waited when the backup was taken has most likely been delivered since. */
static bool settle_restored_messages(Update *update, Snapshot *snapshot, CourierSpec *spec,
                                     Error *err) {
    bool is_restored = false;
    if (!stored_restore_is_pending(snapshot, &is_restored, err))
        return false;
    SinkChoice choice = sinks_usual_choice(update);
    if (!is_restored || spec->place.block == spec->outbox.end || choice == SINKS_RESEND)
        return true;
    if (choice == SINKS_UNCHOSEN) {
        error_set(err, "OUTPUT_ALREADY_SENT", NO_POS,
                  "the backup holds messages for webhook \"%s\", which it may have had since",
                  spec->webhook->name);
        return error_hint(err, SINK_CHOICE_HINT);
    }
    spec->place = (WebhookPlace){.block = spec->outbox.end};
    spec->sent_bytes = spec->outbox.byte_count;
    report_line(&update->reporter,
                "the messages that the backup held for webhook \"%s\" count as sent",
                spec->webhook->name);
    return true;
}

static bool open_webhook(Update *update, Snapshot *snapshot, Webhook *webhook, Error *err) {
    const WebhookSettings *settings = webhook->settings;
    /* No topic has a space in its name. */
    webhook->sink = sink_as_stored(update, topic_target_name(&update->arena, &settings->as_topic));
    webhook->sink.status =
        (SenderStatus){.state = SENDER_RUNNING, .record_limit = WEBHOOK_ROW_MAX_BYTES};
    webhook->sink.is_webhook = true;
    Outbox outbox = webhook->sink.outbox;
    uint64_t kept_bytes = 0;
    if (!stored_webhook_load(&update->arena, snapshot, settings->name, &webhook->stored, err) ||
        !outbox_kept_bytes(snapshot, &outbox, &kept_bytes, err))
        return false;
    if (webhook->stored.place.block != outbox.first)
        return store_damaged(err, "a webhook's progress");
    Error reported_with_graph;
    if (!event_hook_bind(&update->arena, update->settings, settings, &webhook->hook,
                         &reported_with_graph))
        webhook->hook = (EventHook){0};
    webhook->is_fed_by_log = webhook->hook.when != NULL;
    CourierSpec spec = {update->host,
                        update->settings,
                        settings,
                        update->store,
                        update->writer,
                        outbox,
                        outbox.byte_count - kept_bytes,
                        webhook->stored.place};
    if (!settle_restored_messages(update, snapshot, &spec, err))
        return false;
    webhook->courier = courier_start(&spec);
    look(webhook);
    if (!settings->is_enabled)
        report_line(&update->reporter, "webhook \"%s\" is not enabled, so its messages are dropped",
                    settings->name);
    return true;
}

/* Flows stop at an outbox's limit, and events may take as much again. Alerts that resolve get that
 * once more, since the loss of one leaves an incident open. */
static void queue_events(Update *update, Arena *arena, const Batch *events) {
    for (size_t i = 0; i < update->webhooks.count; i++) {
        Webhook *webhook = &update->webhooks.items[i];
        Sink *sink = &webhook->sink;
        Buffer records = {0};
        uint32_t count =
            webhook->hook.when ? alerts_pick(update, webhook, arena, events, &records) : 0;
        size_t room = (webhook->hook.resolve_when ? 3 : 2) * sink->max_bytes;
        if (sink->outbox.byte_count - sink->status.sent_bytes >= room)
            webhook->unqueued += count;
        else if (count)
            sink_append(update, sink, &records, (Bytes){0});
        buffer_free(&records);
    }
}

static bool has_hooks(const Webhooks *webhooks) {
    for (size_t i = 0; i < webhooks->count; i++)
        if (webhooks->items[i].hook.when)
            return true;
    return false;
}

/* A killed update's last counts are sealed by this one. */
static bool queue_recovered_events(Update *update, Snapshot *snapshot, Error *err) {
    Arena arena = {0};
    Bytes stored = {0};
    uint64_t row_count = 0;
    const Table *log = &update->events.system.table;
    size_t column_count = log->schema->field_count;
    bool *all = memset(ARENA_ARRAY(&arena, bool, column_count), true, column_count);
    Segment segment;
    bool ok = event_log_open_segment(snapshot, &stored, &row_count, err) &&
              (!stored.data ||
               segment_decode(&arena, stored, table_segment_schema(log), all, &segment, err));
    if (ok && stored.data)
        queue_events(update, &arena, &segment.batch);
    arena_free(&arena);
    return ok;
}

bool webhooks_open(Update *update, Snapshot *snapshot, Error *err) {
    const Settings *settings = update->settings;
    if (settings->is_test)
        return true; /* their rows go to topics of the test's own broker */
    Webhooks *webhooks = &update->webhooks;
    webhooks->items = ARENA_ARRAY(&update->arena, Webhook, settings->webhook_count);
    webhooks->sinks = ARENA_ARRAY(&update->arena, Sink *, settings->webhook_count);
    for (size_t i = 0; i < settings->webhook_count; i++) {
        Webhook *webhook = &webhooks->items[i];
        webhook->settings = settings->webhooks[i];
        if (!open_webhook(update, snapshot, webhook, err))
            return false;
        webhooks->sinks[webhooks->count++] = &webhook->sink;
    }
    return !has_hooks(webhooks) || queue_recovered_events(update, snapshot, err);
}

Sink *webhooks_sink(Update *update, const WebhookSettings *settings, bool is_echo) {
    Webhook *webhook = update->webhooks.items;
    while (webhook->settings != settings)
        webhook++;
    webhook->has_flows = true;
    webhook->is_fed_by_log |= is_echo;
    return &webhook->sink;
}

void webhook_note_covers(Sink *sink, Bytes covers) {
    Webhook *webhook = (Webhook *)sink;
    webhook->is_changed = true;
    webhook->stored.is_past_covers = covers.size == 0;
    if (covers.size == 0)
        return;
    webhook->covers.size = 0;
    buffer_append(&webhook->covers, covers);
    webhook->stored.covers = buffer_view(&webhook->covers);
}

const StoredWebhook *webhook_stored(const Sink *sink) {
    return &((const Webhook *)sink)->stored;
}

void webhook_forget_witness(Sink *sink) {
    Webhook *webhook = (Webhook *)sink;
    webhook->is_changed |= webhook->stored.witness != WITNESS_NONE;
    webhook->stored.witness = WITNESS_NONE;
}

bool webhooks_own_outbox(const Webhooks *webhooks, const Outbox *outbox) {
    for (size_t i = 0; i < webhooks->count; i++)
        if (webhooks->sinks[i]->outbox.id == outbox->id)
            return true;
    return false;
}

static bool has_moved(const Webhook *webhook) {
    return memcmp(&webhook->status.place, &webhook->stored.place, sizeof(WebhookPlace)) != 0;
}

/* A triggered update would otherwise wait for ever for flows that a full outbox holds back. */
static void stop_held_flows(Update *update, Webhook *webhook) {
    if (update->options->mode != MODE_TRIGGERED || !webhook->has_flows || webhook->is_left ||
        !webhook->status.state || !sink_is_full(&webhook->sink) || !webhook_is_stuck(webhook))
        return;
    webhook->sink.status.state = SENDER_FAILED;
    hook_events_leave(update, webhook, true);
}

bool webhooks_poll(Update *update) {
    Webhooks *webhooks = &update->webhooks;
    uint64_t last_event = update->counters.event;
    bool is_due = false;
    for (size_t i = 0; i < webhooks->count; i++) {
        Webhook *webhook = &webhooks->items[i];
        look(webhook);
        hook_events_tell(update, webhook, false);
        stop_held_flows(update, webhook);
        is_due |= has_moved(webhook) &&
                  (!webhook_has_unsent(webhook) ||
                   host_monotonic_us(update->host) - webhooks->saved_at_us >= SAVE_EVERY_US);
    }
    return is_due || update->counters.event != last_event;
}

static void save_webhook(Changes *changes, Webhook *webhook) {
    Sink *sink = &webhook->sink;
    const WebhookPlace *place = &webhook->status.place;
    if (place->block > sink->outbox.first) {
        outbox_trim(changes, &sink->outbox, place->block);
        sink->is_changed = true;
    }
    if (sink->is_changed)
        outbox_save(changes, &sink->outbox);
    webhook->is_changed |= has_moved(webhook);
    webhook->stored.place = *place;
    if (webhook->is_changed)
        stored_webhook_save(changes, webhook->settings->name, &webhook->stored);
    sink->is_changed = webhook->is_changed = false;
}

void webhooks_save(Update *update) {
    Webhooks *webhooks = &update->webhooks;
    SystemTable *log = &update->events.system;
    if (log->rows.size && has_hooks(webhooks)) {
        Arena arena = {0};
        Batch events = system_table_waiting(log, &arena);
        queue_events(update, &arena, &events);
        arena_free(&arena);
    }
    for (size_t i = 0; i < webhooks->count; i++)
        save_webhook(&update->changes, &webhooks->items[i]);
    webhooks->saved_at_us = host_monotonic_us(update->host);
}

WebhookProgress webhooks_progress(const Webhooks *webhooks, size_t index) {
    const Webhook *webhook = &webhooks->items[index];
    return (WebhookProgress){webhook->status.delivered, webhook->status.given_up,
                             webhook_has_unsent(webhook) ? webhook->status.moved_at_us : 0};
}

void webhooks_release(Update *update) {
    for (size_t i = 0; i < update->webhooks.count; i++) {
        Webhook *webhook = &update->webhooks.items[i];
        courier_release(webhook->courier, webhook->sink.outbox.end);
        webhook->status.moved_at_us = courier_status(webhook->courier).moved_at_us;
    }
}

static bool is_worth_waiting_for(const Webhook *webhook, int64_t stopped_for_us) {
    return webhook_has_unsent(webhook) && !webhook->is_left && !webhook_is_stuck(webhook) &&
           (stopped_for_us < 0 || (stopped_for_us < STOP_PATIENCE_US && !webhook->status.state));
}

static void wait_for_couriers(Update *update, bool only_flows) {
    Host *host = update->host;
    Webhooks *webhooks = &update->webhooks;
    for (bool is_waiting = true; is_waiting;) {
        uint64_t seen = wakeup_count(&host->wakeup);
        Error told_by_next_commit;
        if (commit_writer_has_failed(update->writer) ||
            (webhooks_poll(update) && !update_commit(update, &told_by_next_commit)))
            return;
        int64_t now_us = host_monotonic_us(host);
        if (!webhooks->stopped_at_us && atomic_load(&host->stop_requested))
            webhooks->stopped_at_us = now_us;
        is_waiting = false;
        for (size_t i = 0; i < webhooks->count; i++)
            is_waiting |= (!only_flows || webhooks->items[i].has_flows) &&
                          is_worth_waiting_for(
                              &webhooks->items[i],
                              webhooks->stopped_at_us ? now_us - webhooks->stopped_at_us : -1);
        if (is_waiting)
            wakeup_wait(&host->wakeup, seen, POLL_US);
    }
}

void webhooks_drain(Update *update) {
    /* One that was stopped cannot fail here, so its short wait is left for the last events. */
    if (atomic_load(&update->host->stop_requested))
        return;
    wait_for_couriers(update, true);
    for (size_t i = 0; i < update->webhooks.count && !update->webhooks.stopped_at_us; i++) {
        Webhook *webhook = &update->webhooks.items[i];
        hook_events_tell(update, webhook, true); /* while other hooks can still pass it on */
        if (webhook->has_flows && webhook->status.state && webhook_has_unsent(webhook) &&
            !webhook->is_left)
            hook_events_leave(update, webhook, true);
    }
}

void webhooks_finish(Update *update) {
    Webhooks *webhooks = &update->webhooks;
    if (webhooks->count == 0)
        return;
    bool was_sound = !commit_writer_has_failed(update->writer);
    wait_for_couriers(update, false);
    for (size_t i = 0; i < webhooks->count; i++) {
        Webhook *webhook = &webhooks->items[i];
        courier_stop(webhook->courier);
        look(webhook);
        if (was_sound)
            hook_events_tell(update, webhook, true);
        if (was_sound && webhook_has_unsent(webhook) && !webhook->is_left)
            hook_events_leave(update, webhook, false);
    }
    Error err;
    if (was_sound && (!update_commit(update, &err) || !commit_writer_flush(update->writer, &err)))
        update_note_failure(update, &err);
    if (commit_writer_has_failed(update->writer) && !update->shard)
        last_resort_tell_of_end(update);
}

void webhooks_free(Webhooks *webhooks) {
    for (size_t i = 0; i < webhooks->count; i++) {
        courier_stop(webhooks->items[i].courier);
        courier_free(webhooks->items[i].courier);
        buffer_free(&webhooks->items[i].covers);
    }
    *webhooks = (Webhooks){0};
}
