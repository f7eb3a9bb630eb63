#include "processor/runtime/sinks/sender.h"

#include "connectors/kafka/record_block.h"
#include "core/calendar.h"
#include "core/thread.h"
#include "processor/runtime/cluster/log/internal_topics.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TRANSACTION_BYTES = 32 << 20, /* ended at the next commit's boundary, or else at twice this */
    RECORDS_PER_SEND = 512,
};
#define TRANSACTION_US (5 * MICROS_PER_SECOND)
#define LONGEST_BACK_OFF_US (2 * MICROS_PER_SECOND)

struct Sender {
    SenderSpec spec;
    Host *host;
    pthread_t thread;
    Wakeup wakeup;
    atomic_bool ending;

    pthread_mutex_t mutex;
    Outbox durable;
    SenderStatus status;
    Buffer covers;
    _Atomic(Express *) express;

    /* The thread's own. */
    Buffer found_covers;   /* with what the open transaction adds */
    SinkCursor taken_from; /* exists until it has replaced that cursor of another state's */
    TopicWriter *writer;
    SinkCursor cursor;
    Buffer block;
    Arena arena;
    Error error;
};

static Outbox durable_outbox(Sender *sender) {
    pthread_mutex_lock(&sender->mutex);
    Outbox outbox = sender->durable;
    pthread_mutex_unlock(&sender->mutex);
    return outbox;
}

static void set_state(Sender *sender, SenderState state) {
    pthread_mutex_lock(&sender->mutex);
    sender->status.state = state;
    sender->status.has_started |= state == SENDER_RUNNING;
    pthread_mutex_unlock(&sender->mutex);
    wakeup_notify(&sender->host->wakeup);
}

static void note_progress(Sender *sender) {
    pthread_mutex_lock(&sender->mutex);
    sender->status.waiting_since_us = host_monotonic_us(sender->host);
    pthread_mutex_unlock(&sender->mutex);
}

static void note_sent(Sender *sender, uint64_t bytes) {
    pthread_mutex_lock(&sender->mutex);
    SenderStatus *status = &sender->status;
    if (sender->cursor.next_block == sender->durable.end)
        status->waiting_since_us = 0;
    else if (sender->cursor.next_block != status->sent_blocks || !status->waiting_since_us)
        status->waiting_since_us = host_monotonic_us(sender->host);
    status->sent_blocks = sender->cursor.next_block;
    status->sent_bytes = bytes;
    pthread_mutex_unlock(&sender->mutex);
    wakeup_notify(&sender->host->wakeup);
}

/* The chain and the byte count that stand before block `number`. */
static bool find_boundary(Sender *sender, const Outbox *outbox, uint64_t number,
                          OutboxBlock *boundary, Error *err) {
    if (number < outbox->end)
        return outbox_read(sender->spec.store, outbox->id, number, &sender->block, boundary, err);
    *boundary = (OutboxBlock){.chain_before = outbox->chain, .bytes_before = outbox->byte_count};
    return true;
}

static bool refuse(const Sender *sender, const char *reason, Error *err) {
    error_set(
        err, "OUTPUT_ALREADY_SENT", NO_POS,
        "topic \"%s\" already holds output of this pipeline, %s; going on could send rows twice",
        sender->spec.writer.topic, reason);
    return error_hint(
        err, "To resume from this state, run with --sinks suppress, which sends only what is new, "
             "or --sinks resend. "
             "If the pipeline is running elsewhere, give this one another name or prefix.");
}

/* No flag gets past this, since a cluster does not use this machine's transactional ids. */
static bool check_no_cluster(Sender *sender, const SinkCursor *found, Error *err) {
    if (!found->exists || found->next_block != SINK_CURSOR_OF_CLUSTER)
        return true;
    Broker *broker = sender->spec.broker;
    const char *ledger =
        internal_topics_of(&sender->arena, sender->spec.reporter->settings).ledger.name;
    TopicInfo info;
    if (!broker->vtable->describe(broker, ledger, &info, err))
        return false;
    if (!info.exists)
        return true;
    error_set(err, "STATE_IS_IN_CLUSTER", NO_POS,
              "topic \"%s\" is written by a cluster of this pipeline's name",
              sender->spec.writer.topic);
    return error_hint(err,
                      "Set cluster=true to join it. If it is gone for good, delete its internal "
                      "topics, such as \"%s\".",
                      ledger);
}

static bool check_store_id(const Sender *sender, const SinkCursor *found, Error *err) {
    if (!found->exists || found->next_block == 0 ||
        strcmp(found->store_id, sender->cursor.store_id) == 0)
        return true;
    return refuse(sender, "from a state folder that is lost or elsewhere", err);
}

/* Whether the cursor in Kafka marks a place in this outbox at or after `first`. */
static bool check_cursor(Sender *sender, const Outbox *outbox, uint64_t first,
                         const SinkCursor *found, OutboxBlock *boundary, Error *err) {
    if (!check_store_id(sender, found, err))
        return false;
    if (found->next_block > outbox->end)
        return refuse(sender, "beyond what this state folder has written, so it is an old copy",
                      err);
    if (found->next_block < first) {
        error_set(err, "OUTPUT_CURSOR_LOST", NO_POS,
                  "topic \"%s\" no longer says how much of the output to \"%s\" was sent",
                  sender->spec.writer.commits_topic, sender->spec.writer.topic);
        return error_hint(err,
                          "Check kafka.bootstrap.servers and the pipeline's name. To go on, and "
                          "send again what may have been sent, run with --sinks resend.");
    }
    if (!find_boundary(sender, outbox, found->next_block, boundary, err))
        return false;
    return boundary->chain_before == found->chain ||
           refuse(sender, "from another copy of this state folder", err);
}

static void set_covers(Sender *sender, Bytes covers) {
    pthread_mutex_lock(&sender->mutex);
    sender->covers.size = 0;
    if (covers.size)
        buffer_append(&sender->covers, covers);
    pthread_mutex_unlock(&sender->mutex);
}

/* Kafka's cursor must stay as it is until the store has recorded what follows from it. */
static void plan_takeover(Sender *sender, const SinkCursor *found) {
    sender->taken_from = *found;
    sender->taken_from.exists = true; /* even if Kafka has none */
    if (sender->spec.choice == SINKS_SUPPRESS)
        sender->cursor.next_block = sender->spec.outbox.end;
    pthread_mutex_lock(&sender->mutex);
    sender->status.is_behind_topic = true;
    pthread_mutex_unlock(&sender->mutex);
}

static bool is_taken_over(const Sender *sender, const SinkCursor *found) {
    const SinkCursor *taken = &sender->taken_from;
    return taken->exists && found->next_block == taken->next_block &&
           found->chain == taken->chain && strcmp(found->store_id, taken->store_id) == 0;
}

static void note_lost_cursor(Sender *sender) {
    pthread_mutex_lock(&sender->mutex);
    sender->status.lacked_cursor = true;
    pthread_mutex_unlock(&sender->mutex);
}

/* Opens a writer, and learns from Kafka where to go on. */
static bool connect_writer(Sender *sender, bool is_first, Error *err) {
    SinkCursor found = {0};
    sender->found_covers.size = 0;
    sender->writer = topic_writer_open(sender->spec.broker, &sender->spec.writer, &found, err);
    if (!sender->writer || !check_no_cluster(sender, &found, err))
        return false;
    if (!found.exists)
        found = (SinkCursor){0};
    set_covers(sender, buffer_view(&sender->found_covers));
    if (is_taken_over(sender, &found))
        return true;
    Outbox outbox = durable_outbox(sender);
    uint64_t first = sender->cursor.next_block;
    OutboxBlock boundary = {0};
    bool agrees = check_cursor(sender, &outbox, first, &found, &boundary, err);
    if (!agrees && is_first && sender->spec.choice && error_is(err, "OUTPUT_ALREADY_SENT")) {
        plan_takeover(sender, &found);
        return true;
    }
    /* With no cursor in Kafka and nothing in doubt here, no row can go out twice. */
    bool may_adopt =
        is_first && (sender->spec.choice == SINKS_RESEND || (!found.exists && first == outbox.end));
    if (!agrees && (!may_adopt || error_is(err, "CORRUPT_STATE") ||
                    !find_boundary(sender, &outbox, first, &boundary, err)))
        return false;
    /* Nothing then says what the topic has had since this state, which may be an old copy. */
    if (may_adopt && !found.exists && outbox.end) {
        if (sender->spec.choice) {
            plan_takeover(sender, &found);
            return true;
        }
        note_lost_cursor(sender);
    }

    sender->taken_from.exists = false;
    sender->cursor.next_block = agrees ? found.next_block : first;
    sender->cursor.chain = boundary.chain_before;
    if (!agrees && !topic_writer_commit(sender->writer, &sender->cursor, (Bytes){0}, err))
        return false;
    note_sent(sender, boundary.bytes_before);
    return true;
}

static bool start(Sender *sender, Error *err) {
    const SenderSpec *spec = &sender->spec;
    Broker *broker = spec->broker;
    /* A new state folder looks before it fences: the pipeline may be running elsewhere. */
    SinkCursor found = {0};
    if (spec->outbox.end == 0 && !spec->choice &&
        !(topic_writer_peek(broker, &spec->writer, &found, err) &&
          check_no_cluster(sender, &found, err) && check_store_id(sender, &found, err)))
        return false;

    TopicInfo info = {0};
    size_t limit = 0;
    if (!broker->vtable->create(broker, &spec->topic, err) ||
        !broker->vtable->describe(broker, spec->topic.name, &info, err) ||
        !broker->vtable->record_limit(broker, spec->topic.name, &limit, err))
        return false;
    pthread_mutex_lock(&sender->mutex);
    sender->status.record_limit = limit;
    sender->status.partition_count = info.partition_count;
    pthread_mutex_unlock(&sender->mutex);
    return connect_writer(sender, true, err);
}

static bool send_block(Sender *sender, Bytes records, Error *err) {
    KafkaRecord unpacked[RECORDS_PER_SEND];
    WireReader reader = {.rest = records};
    for (;;) {
        arena_reset(&sender->arena);
        uint32_t count = record_block_read(&reader, &sender->arena, unpacked, RECORDS_PER_SEND);
        if (reader.failed)
            return store_damaged(err, "a block of output");
        if (count == 0)
            return true;
        if (!topic_writer_send(sender->writer, unpacked, count, err))
            return false;
        host_reached(sender->host, STEP_MID_SEND);
    }
}

static bool ends_exact(Bytes covers) {
    Bytes end = bytes_of(COVERS_EXACT_END);
    return covers.size >= end.size &&
           bytes_equal((Bytes){covers.data + covers.size - end.size, end.size}, end);
}

/* Output that no offsets stand for leaves the last that did, marked as no longer exact. */
static void follow_covers(Buffer *covers, const OutboxBlock *block) {
    if (ends_exact(block->covers)) {
        covers->size = 0;
        buffer_append(covers, block->covers);
    } else if (block->records.size && ends_exact(buffer_view(covers))) {
        covers->size -= strlen("true}");
        buffer_puts(covers, "false}");
    }
}

static bool deliver_block(Sender *sender, uint64_t number, Bytes records, Error *err) {
    Express *express = atomic_load(&sender->express);
    if (express && express_await(express, number, &sender->ending))
        return true;
    if (atomic_load(&sender->ending))
        return error_set(err, "KAFKA_CANCELLED", NO_POS, "the update was stopped");
    return send_block(sender, records, err);
}

static bool send_transaction(Sender *sender, Error *err) {
    int64_t deadline_us = host_monotonic_us(sender->host) + TRANSACTION_US;
    Outbox outbox = durable_outbox(sender);
    SinkCursor next = sender->cursor;
    OutboxBlock block = {0};
    size_t bytes = 0;
    do {
        if (!outbox_read(sender->spec.store, outbox.id, next.next_block, &sender->block, &block,
                         err) ||
            !deliver_block(sender, next.next_block, block.records, err))
            return false;
        follow_covers(&sender->found_covers, &block);
        next.next_block++;
        next.chain = block.chain_after;
        bytes += block.records.size;
        if (next.next_block < outbox.end)
            note_progress(sender);
    } while (next.next_block < outbox.end &&
             bytes < (size_t)TRANSACTION_BYTES * (block.covers.size ? 1 : 2) &&
             host_monotonic_us(sender->host) < deadline_us);

    host_reached(sender->host, STEP_BEFORE_KAFKA_COMMIT);
    if (!topic_writer_commit(sender->writer, &next, buffer_view(&sender->found_covers), err))
        return false;
    host_reached(sender->host, STEP_AFTER_KAFKA_COMMIT);
    sender->cursor = next;
    sender->taken_from.exists = false;
    set_covers(sender, buffer_view(&sender->found_covers));
    note_sent(sender, block.bytes_before + block.records.size);
    return true;
}

static void pause_for(Sender *sender, int64_t duration_us) {
    int64_t end_us = system_clock.monotonic_us(&system_clock) + duration_us;
    for (int64_t left_us = duration_us; left_us > 0;
         left_us = end_us - system_clock.monotonic_us(&system_clock)) {
        uint64_t seen = wakeup_count(&sender->wakeup);
        if (atomic_load(&sender->ending))
            return;
        wakeup_wait(&sender->wakeup, seen, left_us);
    }
}

/* Returns false when the error is permanent. */
static bool recover(Sender *sender, int64_t *back_off_us, const Error *err) {
    topic_writer_free(sender->writer);
    sender->writer = NULL;
    if (!error_is(err, "KAFKA_RETRY") && !error_is(err, "KAFKA_UNAVAILABLE") &&
        !error_is(err, "KAFKA_OPEN_TRANSACTION"))
        return false;
    if (*back_off_us == 0)
        report_line(sender->spec.reporter,
                    "warning [%s]: output to topic \"%s\" will be retried: %s", err->error_class,
                    sender->spec.writer.topic, err->message);
    pause_for(sender, *back_off_us);
    *back_off_us = *back_off_us * 2 + 1000;
    if (*back_off_us > LONGEST_BACK_OFF_US)
        *back_off_us = LONGEST_BACK_OFF_US;
    return true;
}

static bool drain(Sender *sender, Error *err) {
    int64_t back_off_us = 0;
    for (;;) {
        uint64_t seen = wakeup_count(&sender->wakeup);
        if (atomic_load(&sender->ending))
            return true;
        bool ok = true;
        if (!sender->writer)
            ok = connect_writer(sender, false, err);
        else if (durable_outbox(sender).end ==
                 (sender->taken_from.exists ? sender->spec.outbox.end : sender->cursor.next_block))
            wakeup_wait(&sender->wakeup, seen, MICROS_PER_HOUR);
        else if ((ok = send_transaction(sender, err)))
            back_off_us = 0;
        if (!ok && !recover(sender, &back_off_us, err))
            return false;
    }
}

static void *serve(void *argument) {
    enum { START_ATTEMPTS = 3 };
    Sender *sender = argument;
    Error *err = &sender->error;
    bool ok = start(sender, err);
    for (int attempt = 1; !ok && attempt < START_ATTEMPTS && error_is(err, "KAFKA_RETRY");
         attempt++) {
        topic_writer_free(sender->writer);
        sender->writer = NULL;
        ok = start(sender, err);
    }
    if (ok)
        set_state(sender, SENDER_RUNNING);
    if (!ok || !drain(sender, err))
        set_state(sender, SENDER_FAILED);
    topic_writer_free(sender->writer);
    return NULL;
}

static void note_open_transaction(void *context) {
    const Sender *sender = context;
    const TopicWriterSpec *spec = &sender->spec.writer;
    report_line(sender->spec.reporter,
                "warning: output to topic \"%s\" waits for an open transaction in \"%s\" to end. "
                "If that lasts for minutes, look for it with kafka-transactions.sh find-hanging.",
                spec->topic, spec->commits_topic);
}

Sender *sender_start(const SenderSpec *spec) {
    Sender *sender = heap_zeroed(1, sizeof *sender);
    sender->spec = *spec;
    sender->spec.writer.on_blocked = note_open_transaction;
    sender->spec.writer.blocked_context = sender;
    sender->spec.writer.found_covers = &sender->found_covers;
    sender->host = spec->reporter->host;
    sender->wakeup = (Wakeup)WAKEUP_INIT;
    pthread_mutex_init(&sender->mutex, NULL);
    sender->durable = spec->outbox;
    sender->status.sent_blocks = spec->outbox.first;
    sender->cursor = (SinkCursor){.exists = true, .next_block = spec->outbox.first};
    snprintf(sender->cursor.store_id, sizeof sender->cursor.store_id, "%s",
             store_identity(spec->store)->id);
    sender->thread = thread_start("weir-sender", serve, sender);
    return sender;
}

void sender_release(Sender *sender, const Outbox *outbox) {
    pthread_mutex_lock(&sender->mutex);
    sender->durable = *outbox;
    if (!sender->status.waiting_since_us && outbox->end > sender->status.sent_blocks)
        sender->status.waiting_since_us = host_monotonic_us(sender->host);
    pthread_mutex_unlock(&sender->mutex);
    wakeup_notify(&sender->wakeup);
}

SenderStatus sender_status(Sender *sender) {
    pthread_mutex_lock(&sender->mutex);
    SenderStatus status = sender->status;
    pthread_mutex_unlock(&sender->mutex);
    return status;
}

Bytes sender_covers(Sender *sender, Arena *arena) {
    pthread_mutex_lock(&sender->mutex);
    Bytes covers =
        sender->covers.size ? arena_copy(arena, buffer_view(&sender->covers)) : (Bytes){0};
    pthread_mutex_unlock(&sender->mutex);
    return covers;
}

void sender_use_express(Sender *sender, Express *express) {
    atomic_store(&sender->express, express);
}

const Error *sender_error(const Sender *sender) {
    return &sender->error;
}

void sender_free(Sender *sender) {
    if (!sender)
        return;
    atomic_store(&sender->ending, true);
    wakeup_notify(&sender->wakeup);
    pthread_join(sender->thread, NULL);
    pthread_mutex_destroy(&sender->mutex);
    buffer_free(&sender->block);
    buffer_free(&sender->covers);
    buffer_free(&sender->found_covers);
    arena_free(&sender->arena);
    free(sender);
}
