#include "processor/runtime/cluster/log/adoption.h"

#include "connectors/kafka/topic_writer.h"
#include "processor/runtime/cluster/log/log_writer.h"
#include "processor/runtime/sinks/sinks.h"
#include "state/split.h"
#include "state/stored_control.h"

enum { ROUND_BYTES = 32 << 20 };

typedef struct {
    Broker *broker;
    const InternalTopics *topics;
    Store *store;
    Arena arena;
    Ledger ledger;
    Outbox *outboxes;
    size_t outbox_count;
} Adoption;

static bool refuse_unfinished(const char *what, Error *err) {
    error_set(err, "STATE_NOT_ADOPTED", NO_POS,
              "the state cannot move into a cluster while %s is unfinished or held up", what);
    return error_hint(err, "Run with cluster=false until that is over, and stop it with SIGTERM.");
}

static bool check_store(Adoption *self, Error *err) {
    StoredFlow *flows = NULL;
    StoredRebuild *rebuilds = NULL;
    size_t flow_count = 0, rebuild_count = 0;
    Snapshot *snapshot = snapshot_open(self->store, err);
    bool ok = snapshot && stored_flows_load(&self->arena, snapshot, &flows, &flow_count, err) &&
              stored_rebuilds_load(&self->arena, snapshot, &rebuilds, &rebuild_count, err) &&
              outboxes_load(&self->arena, snapshot, &self->outboxes, &self->outbox_count, err);
    snapshot_close(snapshot);
    for (size_t i = 0; ok && i < flow_count; i++)
        if (flows[i].batch.is_recomputing || flows[i].batch.is_withholding)
            ok = refuse_unfinished(arena_printf(&self->arena, "view \"%s\"", flows[i].name), err);
    return ok && (!rebuild_count ||
                  refuse_unfinished(
                      arena_printf(&self->arena, "the repair of %s", rebuilds[0].target), err));
}

static bool check_is_unused(const Adoption *self, Error *err) {
    if (!ledger_has_state(&self->ledger))
        return true;
    error_set(err, "STATE_NOT_ADOPTED", NO_POS,
              "the cluster \"%s\" has already run without the state in \"%s\"",
              self->topics->pipeline, store_folder(self->store));
    return error_hint(err,
                      "To join it, start on an empty state folder. To start it again from this "
                      "state, stop all its instances, delete their state folders and its "
                      "internal topics, and start this instance first.");
}

/* Shard 0 would send it, and later rows of its keys could leave other shards first. */
static bool refuse_unsent(Adoption *self, const Outbox *outbox, Error *err) {
    return refuse_unfinished(arena_printf(&self->arena, "the output to \"%s\"", outbox->name), err);
}

/* Fences the machine's own sender, and learns how far it had come. */
static bool note_sent(Adoption *self, const Outbox *outbox, Error *err) {
    const char *pipeline = self->topics->pipeline;
    TopicWriterSpec spec = {.topic = outbox->name,
                            .commits_topic = commits_topic_name(&self->arena, pipeline),
                            .replication_factor = self->topics->ledger.replication_factor,
                            .transactional_id = sender_id(&self->arena, pipeline, outbox->name)};
    SinkCursor cursor;
    TopicWriter *writer = topic_writer_open(self->broker, &spec, &cursor, err);
    topic_writer_free(writer);
    if (!writer)
        return false;
    bool agrees = cursor.exists
                      ? strcmp(cursor.store_id, store_identity(self->store)->id) == 0 &&
                            cursor.next_block >= outbox->first && cursor.next_block <= outbox->end
                      : outbox->first == 0 || outbox->first == outbox->end;
    if (agrees && (cursor.exists ? cursor.next_block : outbox->first) < outbox->end)
        return refuse_unsent(self, outbox, err);
    if (agrees) {
        ledger_note_sent(&self->arena, &self->ledger, (SentMark){0, outbox->id, cursor.next_block});
        return true;
    }
    error_set(err, "STATE_NOT_ADOPTED", NO_POS,
              "topic \"%s\" holds other output than the state in \"%s\" has sent", outbox->name,
              store_folder(self->store));
    return error_hint(err, "Run once with cluster=false, which says how to settle that.");
}

static bool note_all_sent(Adoption *self, Error *err) {
    for (size_t i = 0; i < self->outbox_count; i++) {
        const Outbox *outbox = &self->outboxes[i];
        bool is_webhook = target_is_webhook(outbox->name);
        if (is_webhook && outbox->first < outbox->end)
            return refuse_unsent(self, outbox, err);
        if (!is_webhook && !note_sent(self, outbox, err))
            return false;
    }
    return true;
}

/* Whatever the changelog holds from before is passed over. */
static bool begin(Adoption *self, Error *err) {
    Ledger *ledger = &self->ledger;
    int64_t ends[SETTINGS_MAX_SHARDS];
    if (!self->broker->vtable->offsets(self->broker, self->topics->changelog.name,
                                       (int32_t)ledger->shard_count, OFFSET_LATEST_UNCOMMITTED,
                                       ends, err))
        return false;
    for (uint32_t i = 0; i < ledger->shard_count; i++)
        ledger->places[i] = (LogPlace){.start = ends[i], .end = ends[i]};
    memcpy(ledger->cluster, store_identity(self->store)->id, sizeof ledger->cluster);
    ledger->is_adopting = true;
    return true;
}

static bool write_shards(Adoption *self, Appender *changelog, Error *err) {
    Ledger *ledger = &self->ledger;
    Changes *parts = ARENA_ARRAY(&self->arena, Changes, ledger->shard_count);
    StoreSplit split = {.store = self->store};
    bool ok = true;
    while (ok && !split.is_done) {
        ok = store_split_next(&split, ROUND_BYTES, parts, err);
        for (uint32_t i = 0; i < ledger->shard_count; i++) {
            LogWriter writer = log_writer_of(ledger, i, changelog, self->broker->cancelled);
            ok = ok && (!parts[i].count || log_writer_append(&writer, NULL, &parts[i], err));
            ledger->places[i] = writer.place;
            log_writer_free(&writer);
            changes_free(&parts[i]);
        }
    }
    store_split_free(&split);
    ledger->is_adopting = false;
    ledger->was_adopted = true;
    return ok;
}

bool adoption_run(const Reporter *reporter, Broker *broker, const InternalTopics *topics,
                  Appender *changelog, Store *store, Error *err) {
    Adoption self = {.broker = broker, .topics = topics, .store = store};
    Ledger *ledger = &self.ledger;
    bool ok = check_store(&self, err) && ledger_peek(broker, topics, &self.arena, ledger, err) &&
              check_is_unused(&self, err);
    Producer *holder = ok ? ledger_take(broker, topics, &self.arena, ledger, err) : NULL;
    if (holder)
        report_line(reporter, "Moving the state in \"%s\" into Kafka.", store_folder(store));
    ok = holder && check_is_unused(&self, err) && note_all_sent(&self, err) && begin(&self, err) &&
         ledger_commit(holder, topics, ledger, err) && write_shards(&self, changelog, err) &&
         ledger_commit(holder, topics, ledger, err);
    if (holder)
        holder->vtable->free(holder);
    arena_free(&self.arena);
    return ok;
}
