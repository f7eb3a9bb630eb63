#include "processor/runtime/cluster/publisher.h"

#include "connectors/kafka/cursor_record.h"
#include "connectors/kafka/record_block.h"
#include "core/thread.h"
#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/sinks/sinks.h"

#include <stdlib.h>
#include <unistd.h>

enum { TRANSACTION_BYTES = 32 << 20, RECORDS_PER_SEND = 512 };
/* The shards of one commit release their output within about this time. */
enum { GATHER_US = 3000 };

typedef struct {
    const char *name;
    size_t record_limit;
    int32_t partition_count;
} KnownTopic;

struct ShardOutput {
    ShardOutput *next;
    Shard *shard;
    const char *topic;
    Outbox durable;
    SenderStatus status;
    bool owes_guard;
    uint64_t next_block, byte_count; /* the thread's, with the open transaction */
};

struct Publisher {
    Term *term;
    pthread_t thread;
    Wakeup work, started;
    atomic_bool has_id;
    pthread_mutex_t opening; /* for the arena and the topics */
    Arena arena;
    KnownTopic *topics;
    size_t topic_count;
    pthread_mutex_t mutex; /* for each output's `durable` and `status` */
    _Atomic(ShardOutput *) outputs;

    /* The thread's own. */
    Producer *producer;
    Buffer block;
    Arena scratch;
};

static Outbox durable_outbox(Publisher *self, const ShardOutput *output) {
    pthread_mutex_lock(&self->mutex);
    Outbox outbox = output->durable;
    pthread_mutex_unlock(&self->mutex);
    return outbox;
}

static bool send_block(Publisher *self, ShardOutput *output, uint64_t outbox_id, Error *err) {
    OutboxBlock block;
    if (!outbox_read(output->shard->store, outbox_id, output->next_block, &self->block, &block,
                     err))
        return false;
    KafkaRecord records[RECORDS_PER_SEND];
    for (WireReader reader = {.rest = block.records}; reader.rest.size;) {
        arena_reset(&self->scratch);
        uint32_t count = record_block_read(&reader, &self->scratch, records, RECORDS_PER_SEND);
        if (reader.failed)
            return store_damaged(err, "a block of output");
        if (!self->producer->vtable->send(self->producer, output->topic, records, count, err))
            return false;
        host_reached(&output->shard->host, STEP_MID_SEND);
    }
    output->next_block++;
    output->byte_count = block.bytes_before + block.records.size;
    return true;
}

/* A cursor that no state agrees with, so that one machine of this name refuses to send again. */
static bool send_guard(Publisher *self, ShardOutput *output, Error *err) {
    const Term *term = self->term;
    SinkCursor cursor = {.next_block = SINK_CURSOR_OF_CLUSTER};
    memcpy(cursor.store_id, term->charter.ledger.cluster, sizeof term->charter.ledger.cluster);
    self->block.size = 0;
    cursor_record_write(&self->block, &cursor, (Bytes){0});
    KafkaRecord record = {.key = bytes_of(output->topic), .value = buffer_view(&self->block)};
    output->owes_guard = false;
    return self->producer->vtable->send(
        self->producer, commits_topic_name(&self->scratch, term->spec.topics->pipeline), &record, 1,
        err);
}

static bool has_work(Publisher *self) {
    for (const ShardOutput *output = self->outputs; output; output = output->next)
        if (output->owes_guard || output->next_block < durable_outbox(self, output).end)
            return true;
    return false;
}

/* A block of each output in turn, so that none starves the others. */
static bool send_blocks(Publisher *self, ShardOutput *outputs, Error *err) {
    size_t bytes = 0;
    for (bool has_sent = true; has_sent && bytes < TRANSACTION_BYTES;) {
        has_sent = false;
        for (ShardOutput *output = outputs; output; output = output->next) {
            Outbox outbox = durable_outbox(self, output);
            if (output->owes_guard && !send_guard(self, output, err))
                return false;
            if (output->next_block == outbox.end)
                continue;
            if (!send_block(self, output, outbox.id, err))
                return false;
            bytes += self->block.size;
            has_sent = true;
        }
    }
    return true;
}

static void note_sent(Publisher *self, ShardOutput *output) {
    Host *host = &output->shard->host;
    SenderStatus *status = &output->status;
    pthread_mutex_lock(&self->mutex);
    bool has_moved = status->sent_blocks != output->next_block;
    if (output->next_block == output->durable.end)
        status->waiting_since_us = 0;
    else if (has_moved || !status->waiting_since_us)
        status->waiting_since_us = host_monotonic_us(host);
    status->sent_blocks = output->next_block;
    status->sent_bytes = output->byte_count;
    pthread_mutex_unlock(&self->mutex);
    if (has_moved)
        wakeup_notify(&host->wakeup);
}

static bool send_transaction(Publisher *self, Error *err) {
    const Term *term = self->term;
    ShardOutput *outputs = self->outputs;
    if (!send_blocks(self, outputs, err))
        return false;
    SentMark *marks = NULL;
    size_t count = 0;
    for (const ShardOutput *output = outputs; output; output = output->next)
        ARENA_PUSH(
            &self->scratch, marks, count,
            (SentMark){output->shard->index, durable_outbox(self, output).id, output->next_block});
    host_reached(term->spec.reporter->host, STEP_BEFORE_KAFKA_COMMIT);
    if (!sent_marks_send(self->producer, term->spec.topics, term->member, marks, count, err) ||
        !self->producer->vtable->commit(self->producer, err))
        return false;
    host_reached(term->spec.reporter->host, STEP_AFTER_KAFKA_COMMIT);
    for (ShardOutput *output = outputs; output; output = output->next)
        note_sent(self, output);
    return true;
}

static void *serve(void *argument) {
    Publisher *self = argument;
    Term *term = self->term;
    Error err;
    self->producer = term->broker->vtable->producer(
        term->broker,
        publisher_id(&self->scratch, term->spec.topics, term->charter.ledger.term, term->member),
        &err);
    bool ok = self->producer != NULL;
    atomic_store(&self->has_id, ok);
    wakeup_notify(&self->started);
    while (ok && !term_is_broken(term)) {
        uint64_t seen = wakeup_count(&self->work);
        if (has_work(self)) {
            usleep(GATHER_US);
            ok = send_transaction(self, &err);
        } else {
            wakeup_wait(&self->work, seen, TERM_POLL_US);
        }
    }
    if (!ok)
        term_break(term, &err);
    if (self->producer)
        self->producer->vtable->free(self->producer);
    return NULL;
}

Publisher *publisher_start(Term *term) {
    Publisher *self = heap_zeroed(1, sizeof *self);
    *self = (Publisher){term, .work = WAKEUP_INIT, .started = WAKEUP_INIT,
                        .opening = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    self->thread = thread_start("weir-publisher", serve, self);
    return self;
}

bool publisher_await_id(Publisher *self, Error *err) {
    while (!atomic_load(&self->has_id)) {
        if (term_is_broken(self->term))
            return term_has_ended(err);
        wakeup_wait(&self->started, 0, TERM_POLL_US);
    }
    return true;
}

void publisher_free(Publisher *self) {
    pthread_join(self->thread, NULL);
    buffer_free(&self->block);
    arena_free(&self->scratch);
    arena_free(&self->arena);
    free(self);
}

static bool open_topic(Publisher *self, const TopicSpec *spec, KnownTopic *topic, Error *err) {
    for (size_t i = 0; i < self->topic_count; i++) {
        *topic = self->topics[i];
        if (strcmp(topic->name, spec->name) == 0)
            return true;
    }
    Broker *broker = self->term->broker;
    TopicInfo info;
    if (!broker->vtable->create(broker, spec, err) ||
        !broker->vtable->describe(broker, spec->name, &info, err) ||
        !broker->vtable->record_limit(broker, spec->name, &topic->record_limit, err))
        return false;
    topic->name = arena_string(&self->arena, bytes_of(spec->name));
    topic->partition_count = info.partition_count;
    ARENA_PUSH(&self->arena, self->topics, self->topic_count, *topic);
    return true;
}

static bool check_commits(Publisher *self, const TopicSpec *topic, bool may_repeat, Error *err) {
    const Term *term = self->term;
    TopicWriterSpec spec = {.topic = topic->name,
                            .commits_topic =
                                commits_topic_name(&self->arena, term->spec.topics->pipeline),
                            .replication_factor = topic->replication_factor};
    SinkCursor found = {0};
    if (!topic_writer_create_commits(term->broker, &spec, err) ||
        (!may_repeat && !topic_writer_peek(term->broker, &spec, &found, err)))
        return false;
    if (!found.next_block || strcmp(found.store_id, term->charter.ledger.cluster) == 0)
        return true;
    error_set(
        err, "OUTPUT_ALREADY_SENT", NO_POS,
        "topic \"%s\" already holds output of this pipeline, from state that the cluster does "
        "not have; going on could send rows twice",
        topic->name);
    return error_hint(err, "If one machine has that state, stop all instances and start that one "
                           "first, with cluster=true. To send all again, add --sinks resend.");
}

static bool find_place(ShardOutput *output, Error *err) {
    const Ledger *ledger = &output->shard->term->charter.ledger;
    const Outbox *outbox = &output->durable;
    output->next_block = outbox->first;
    for (const SentMark *mark = ledger->sent; mark != ledger->sent + ledger->sent_count; mark++)
        if (mark->shard == output->shard->index && mark->outbox == outbox->id &&
            mark->next_block > outbox->first)
            output->next_block = mark->next_block;
    if (output->next_block > outbox->end)
        return store_damaged(err, "a sink's outbox");
    Buffer storage = {0};
    OutboxBlock block = {.bytes_before = outbox->byte_count};
    bool ok =
        output->next_block == outbox->end ||
        outbox_read(output->shard->store, outbox->id, output->next_block, &storage, &block, err);
    buffer_free(&storage);
    output->byte_count = block.bytes_before;
    return ok;
}

ShardOutput *shard_output_open(Shard *shard, const TopicSpec *topic, const Outbox *outbox,
                               bool is_unknown, SinkChoice choice, Error *err) {
    Publisher *self = shard->term->publisher;
    KnownTopic known = {0};
    pthread_mutex_lock(&self->opening);
    ShardOutput *output = ARENA_NEW(&self->arena, ShardOutput);
    *output = (ShardOutput){
        .next = self->outputs, .shard = shard, .durable = *outbox, .owes_guard = shard->index == 0};
    bool ok =
        open_topic(self, topic, &known, err) && find_place(output, err) &&
        (shard->index || check_commits(self, topic, !is_unknown || choice == SINKS_RESEND, err));
    if (ok) {
        output->topic = known.name;
        output->status = (SenderStatus){SENDER_RUNNING, true, .record_limit = known.record_limit,
                                        .partition_count = known.partition_count};
        note_sent(self, output);
        self->outputs = output;
    }
    pthread_mutex_unlock(&self->opening);
    wakeup_notify(&self->work);
    return ok ? output : NULL;
}

void shard_output_release(ShardOutput *output, const Outbox *outbox) {
    Publisher *self = output->shard->term->publisher;
    pthread_mutex_lock(&self->mutex);
    output->durable = *outbox;
    if (!output->status.waiting_since_us && outbox->end > output->status.sent_blocks)
        output->status.waiting_since_us = host_monotonic_us(&output->shard->host);
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(&self->work);
}

SenderStatus shard_output_status(ShardOutput *output) {
    Publisher *self = output->shard->term->publisher;
    pthread_mutex_lock(&self->mutex);
    SenderStatus status = output->status;
    pthread_mutex_unlock(&self->mutex);
    return status;
}
