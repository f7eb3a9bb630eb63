#include "processor/runtime/sinks/sinks.h"

#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/update_state.h"
#include "processor/runtime/webhooks/message_block.h"

/* How long a stopping update waits for a sink that makes no progress. */
#define STOP_PATIENCE_US (5 * MICROS_PER_SECOND)
#define POLL_US (100 * INT64_C(1000))

static Options copy_options(Arena *arena, const Options *options) {
    Options copy = {0};
    for (size_t i = 0; i < options->count; i++) {
        Option option = options->items[i];
        option.key = arena_string(arena, bytes_of(option.key));
        option.value = arena_string(arena, bytes_of(option.value));
        options_set(arena, &copy, option);
    }
    return copy;
}

const char *commits_topic_name(Arena *arena, const char *pipeline) {
    return arena_printf(arena, "%s.weir-commits", pipeline);
}

const char *sender_id(Arena *arena, const char *pipeline, const char *topic) {
    return arena_printf(arena, "%s.weir.%s", pipeline, topic);
}

static SenderStatus status_of(const Sink *sink) {
    return sink->output ? shard_output_status(sink->output) : sender_status(sink->sender);
}

static Outbox find_outbox(Update *update, const char *topic) {
    for (size_t i = 0; i < update->sinks.stored_count; i++)
        if (strcmp(update->sinks.stored[i].name, topic) == 0)
            return update->sinks.stored[i];
    return (Outbox){.name = topic, .id = ++update->counters.id};
}

Sink sink_as_stored(Update *update, const char *name) {
    size_t max_bytes = update->host->outbox_bytes ? update->host->outbox_bytes : OUTBOX_MAX_BYTES;
    return (Sink){.outbox = find_outbox(update, name), .max_bytes = max_bytes};
}

Sink *sinks_open(Update *update, const TopicSpec *topic, SinkChoice choice, Error *err) {
    Sinks *sinks = &update->sinks;
    for (size_t i = 0; i < sinks->count; i++)
        if (strcmp(sinks->items[i]->outbox.name, topic->name) == 0)
            return sinks->items[i];
    Broker *broker = brokers_get(&update->brokers, &update->settings->kafka, err);
    if (!broker)
        return NULL;

    Arena *arena = &update->arena;
    const char *name = arena_string(arena, bytes_of(topic->name));
    const char *pipeline = update->settings->id;
    Sink *sink = ARENA_NEW(arena, Sink);
    uint64_t last_id = update->counters.id;
    *sink = sink_as_stored(update, name);
    bool is_new = sink->outbox.id > last_id;
    SenderSpec spec = {
        .reporter = &update->reporter,
        .store = update->store,
        .broker = broker,
        .writer = {.topic = name,
                   .commits_topic = commits_topic_name(arena, pipeline),
                   .replication_factor = topic->replication_factor,
                   .transactional_id = sender_id(arena, pipeline, name)},
        .topic = {name, topic->partition_count, topic->replication_factor,
                  copy_options(arena, &topic->config)},
        .outbox = sink->outbox,
        .choice = choice,
    };
    if (!update->shard)
        sink->sender = sender_start(&spec);
    else if (!(sink->output =
                   shard_output_open(update->shard, topic, &sink->outbox, is_new, choice, err)))
        return NULL;
    sink->is_changed = update->shard && is_new;
    ARENA_PUSH(arena, sinks->items, sinks->count, sink);
    return sink;
}

SinkChoice sinks_usual_choice(const Update *update) {
    return update->options->sinks ? update->options->sinks
                                  : update->settings->operation.flows.sinks;
}

Sink *sinks_open_for_letters(Update *update, const TopicSpec *topic, Error *err) {
    return sinks_open(update, topic, sinks_usual_choice(update) ? SINKS_RESEND : SINKS_UNCHOSEN,
                      err);
}

bool sinks_wait_started(Update *update, Error *err) {
    Host *host = update->host;
    for (size_t i = 0; i < update->sinks.count; i++) {
        Sink *sink = update->sinks.items[i];
        while (sink->status.state == SENDER_STARTING) {
            uint64_t seen = wakeup_count(&host->wakeup);
            sink->status = status_of(sink);
            if (sink->status.state == SENDER_FAILED && !sink->status.has_started) {
                sink->failure_is_reported = true;
                *err = *sender_error(sink->sender);
                return false;
            }
            if (atomic_load(&host->stop_requested))
                return error_set(err, "KAFKA_CANCELLED", NO_POS, "the update was stopped");
            if (sink->status.state == SENDER_STARTING)
                wakeup_wait(&host->wakeup, seen, POLL_US);
        }
    }
    return true;
}

bool sinks_commit_takeovers(Update *update, Error *err) {
    const Sinks *sinks = &update->sinks;
    for (size_t i = 0; i < sinks->count && !update->has_begun; i++)
        if (sinks->items[i]->status.is_behind_topic)
            sink_append(update, sinks->items[i], &(Buffer){0}, (Bytes){0});
    bool ok = update_commit(update, err) && commit_writer_flush(update->writer, err);
    for (size_t i = 0; ok && i < sinks->count && !update->has_begun; i++)
        ok = !sinks->items[i]->status.is_behind_topic || sink_drain(update, sinks->items[i], err);
    return ok;
}

void sinks_refresh(Update *update) {
    for (size_t i = 0; i < update->sinks.count; i++) {
        Sink *sink = update->sinks.items[i];
        sink->status = status_of(sink);
        if (sink->status.state != SENDER_FAILED || sink->failure_is_reported)
            continue;
        sink->failure_is_reported = true;
        Error err = *sender_error(sink->sender);
        error_prefix(&err, "output to topic \"%s\" has stopped: ", sink->outbox.name);
        update_note_failure(update, &err);
    }
}

typedef struct {
    size_t count;
    struct {
        const Sink *sink;
        Outbox outbox;
    } items[];
} Releases;

static void release_output(void *context) {
    const Releases *releases = context;
    for (size_t i = 0; i < releases->count; i++) {
        const Sink *sink = releases->items[i].sink;
        if (sink->output)
            shard_output_release(sink->output, &releases->items[i].outbox);
        else
            sender_release(sink->sender, &releases->items[i].outbox);
    }
}

AfterCommit sinks_save(Update *update) {
    Changes *changes = &update->changes;
    Releases *releases = arena_zeroed(
        &changes->arena, 1, sizeof *releases + update->sinks.count * sizeof releases->items[0]);
    for (size_t i = 0; i < update->sinks.count; i++) {
        Sink *sink = update->sinks.items[i];
        uint64_t sent = status_of(sink).sent_blocks;
        if (sent > sink->outbox.first) {
            host_reached(update->host, STEP_BEFORE_TRIM);
            outbox_trim(changes, &sink->outbox, sent);
        } else if (!sink->is_changed) {
            continue;
        }
        outbox_save(changes, &sink->outbox);
        releases->items[releases->count].sink = sink;
        releases->items[releases->count++].outbox = sink->outbox;
        sink->is_changed = false;
    }
    return (AfterCommit){release_output, releases};
}

static bool is_worth_waiting_for(Update *update, Sink *sink) {
    if (sink->status.state != SENDER_RUNNING || sink->status.sent_blocks == sink->outbox.end ||
        sink->failure_is_reported || (update->shard && term_is_broken(update->shard->term)))
        return false;
    int64_t now_us = host_monotonic_us(update->host);
    Error err;
    if (!atomic_load(&update->host->stop_requested)) {
        if (sink_check_stall(sink, now_us, &err))
            return true;
        update_note_failure(update, &err);
    } else if (sink_stalled_us(sink, now_us) < STOP_PATIENCE_US) {
        return true;
    } else {
        report_line(&update->reporter,
                    "warning: some output to topic \"%s\" is saved, and the next run will send it",
                    sink->outbox.name);
    }
    sink->failure_is_reported = true;
    return false;
}

void sinks_drain(Update *update) {
    for (;;) {
        uint64_t seen = wakeup_count(&update->host->wakeup);
        bool waiting = false;
        sinks_refresh(update);
        for (size_t i = 0; i < update->sinks.count; i++)
            waiting |= is_worth_waiting_for(update, update->sinks.items[i]);
        if (!waiting)
            return;
        wakeup_wait(&update->host->wakeup, seen, POLL_US);
    }
}

bool sink_drain(Update *update, const Sink *sink, Error *err) {
    sinks_drain(update);
    if (sink->status.sent_blocks == sink->outbox.end)
        return true;
    if (sink->status.state == SENDER_FAILED)
        *err = *sender_error(sink->sender);
    else
        error_set(err,
                  atomic_load(&update->host->stop_requested) ? "KAFKA_CANCELLED"
                                                             : "KAFKA_UNAVAILABLE",
                  NO_POS, "the update cannot go on until topic \"%s\" has taken its output",
                  sink->outbox.name);
    return false;
}

void sinks_free(Sinks *sinks) {
    for (size_t i = 0; i < sinks->count; i++) {
        sender_free(sinks->items[i]->sender);
        express_free(sinks->items[i]->express);
    }
    *sinks = (Sinks){0};
}

void sink_append(Update *update, Sink *sink, Buffer *records, Bytes covers) {
    if (sink->is_webhook)
        message_block_end(records, host_wall_us(update->host));
    outbox_append(&update->changes, &sink->outbox, records, covers, update->salt);
    sink->is_changed = true;
}

bool sinks_can_trim(const Sinks *sinks) {
    for (size_t i = 0; i < sinks->count; i++)
        if (sinks->items[i]->status.sent_blocks > sinks->items[i]->outbox.first)
            return true;
    return false;
}

uint64_t sink_unsent_bytes(const Sink *sink) {
    uint64_t sent_bytes = sink->status.sent_bytes;
    return sink->outbox.byte_count > sent_bytes ? sink->outbox.byte_count - sent_bytes : 0;
}

bool sink_is_full(const Sink *sink) {
    /* New records must not overtake those that wait. */
    if (sink->express && !express_is_open(sink->express))
        return true;
    return sink->outbox.byte_count - sink->status.sent_bytes >= sink->max_bytes;
}

int64_t sink_stalled_us(const Sink *sink, int64_t now_us) {
    return sink->status.waiting_since_us ? now_us - sink->status.waiting_since_us : 0;
}

bool sink_check_stall(const Sink *sink, int64_t now_us, Error *err) {
    if (sink_stalled_us(sink, now_us) < TRIGGERED_PATIENCE_US)
        return true;
    error_set(err, "KAFKA_UNAVAILABLE", NO_POS, "topic \"%s\" has taken no output for %d seconds",
              sink->outbox.name, (int)(TRIGGERED_PATIENCE_US / MICROS_PER_SECOND));
    return error_hint(err,
                      "The output is saved. Run again when Kafka is back, and it will be sent.");
}
