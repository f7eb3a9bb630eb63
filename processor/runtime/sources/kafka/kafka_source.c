/* Streams Kafka topics for all inputs that read one relation. Inputs whose cursors agree share a
 * reader; one that lags, or is held back, reads on its own until they meet again. */
#include "processor/runtime/control/fence.h"
#include "processor/runtime/control/skips.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/sources/kafka/reader.h"
#include "processor/runtime/sources/kafka/schema_wait.h"
#include "processor/runtime/sources/kafka/topic_watch.h"
#include "processor/runtime/views/recompute.h"

typedef struct {
    Input *input;
    KafkaCursor cursor; /* as the next commit has it */
    Reader *reader;     /* shared; NULL while it is not reading */
} Subscription;

typedef struct {
    Source base;
    const Relation *relation;
    Broker *broker;
    Sink *dead_letter_sink;
    Subscription *subscriptions;
    size_t count;
    int64_t progress_at_us, survey_at_us;
    uint64_t record_count, byte_count; /* fetched under this plan */
    bool rescue_is_reported;
    TopicWatch watch;
    SchemaWait schema_wait;
} KafkaSource;

/* How soon a survey is tried again while Kafka is away. */
#define SURVEY_RETRY_US (2 * MICROS_PER_SECOND)

static bool same_options(const Options *a, const Options *b) {
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (strcmp(a->items[i].key, b->items[i].key) != 0 ||
            strcmp(a->items[i].value, b->items[i].value) != 0)
            return false;
    return a->count == b->count;
}

static bool adopt(Source *source, Input *input) {
    KafkaSource *self = (KafkaSource *)source;
    const Relation *own = self->relation;
    const Relation *other = input->relation;
    if (own != other &&
        (own->kind != other->kind || strcmp(own->name, other->name) != 0 ||
         !type_equal(own->schema, other->schema) || own->is_latest_rows != other->is_latest_rows ||
         own->kafka.assigned_count || other->kafka.assigned_count ||
         own->kafka.max_records != other->kafka.max_records ||
         !same_options(&own->kafka.connection, &other->kafka.connection)))
        return false;
    ARENA_PUSH(source->dataflow->arena, self->subscriptions, self->count,
               (Subscription){.input = input});
    return true;
}

static void save_cursor(const KafkaSource *self, const Subscription *subscription) {
    Buffer record = kafka_cursor_encode(&subscription->cursor);
    changes_put_take(&self->base.dataflow->update->changes, cursor_key(subscription->input->id),
                     (Bytes){0}, &record);
}

static void close_reader(KafkaSource *self, Reader *reader) {
    for (size_t i = 0; i < self->count; i++)
        if (self->subscriptions[i].reader == reader)
            self->subscriptions[i].reader = NULL;
    reader_free(reader);
}

static void fail_all(KafkaSource *self, const Reader *reader, const Error *err) {
    for (size_t i = 0; i < self->count; i++)
        if (!reader || self->subscriptions[i].reader == reader)
            flow_fail(self->base.dataflow, self->subscriptions[i].input->flow, err);
}

static bool take_survey(KafkaSource *self, Survey *survey, Arena *arena, Error *err) {
    if (!survey_topics(survey, arena, self->broker, &self->relation->kafka, err) ||
        !survey_offsets(survey, err))
        return false;
    atomic_store(&self->watch.fingerprint, survey->fingerprint);
    return true;
}

static void place_cursor(KafkaSource *self, const Survey *survey, Subscription *subscription,
                         bool is_first_start) {
    Dataflow *dataflow = self->base.dataflow;
    Input *input = subscription->input;
    if (!flow_is_running(input->flow))
        return;
    KafkaCursor placed = {0};
    Error err;
    kafka_cursor_copy(&placed, &subscription->cursor);
    if (survey_place_cursor(survey, input, &placed, is_first_start, dataflow, &err)) {
        fence_offsets(dataflow, input, &placed);
        bool has_moved = is_first_start || !kafka_cursor_equal(&placed, &subscription->cursor);
        kafka_cursor_copy(&subscription->cursor, &placed);
        if (has_moved)
            save_cursor(self, subscription);
    } else {
        flow_fail(dataflow, input->flow, &err);
    }
    kafka_cursor_free(&placed);
}

static bool load_cursor(const KafkaSource *self, Snapshot *snapshot, uint64_t input_id,
                        KafkaCursor *cursor, bool *exists, Error *err) {
    Bytes stored = {0};
    if (!snapshot_get(snapshot, cursor_key(input_id), &stored, err))
        return false;
    *exists = stored.data != NULL;
    return !*exists || kafka_cursor_decode(self->base.dataflow->arena, stored, cursor, err);
}

static bool start_subscription(KafkaSource *self, Snapshot *snapshot, const Survey *survey,
                               Subscription *subscription, Error *err) {
    const Input *input = subscription->input;
    bool exists = false;
    if (!input->is_rewound &&
        !load_cursor(self, snapshot, input->id, &subscription->cursor, &exists, err))
        return false;
    place_cursor(self, survey, subscription, !exists);
    if (!input->id_before_refresh || self->base.dataflow->update->options->allow_data_loss)
        return true;
    KafkaCursor old = {0};
    bool ok = load_cursor(self, snapshot, input->id_before_refresh, &old, &exists, err) &&
              (survey_check_refresh(&old, &subscription->cursor, err) ||
               error_prefix(err, "for flow \"%s\", ", input->flow->def->name));
    if (!ok && input->is_rewound && error_is(err, "REFRESH_WOULD_LOSE_DATA") &&
        input->flow->totals->technique_cause > CAUSE_FIRST_RUN)
        error_hint(err,
                   "The view must be recomputed, because %s. Add --allow-data-loss to do so from "
                   "what the topic still holds.",
                   recompute_reason(input->flow->totals->technique_cause));
    kafka_cursor_free(&old);
    return ok;
}

static bool start(Source *source, Snapshot *snapshot, Error *err) {
    KafkaSource *self = (KafkaSource *)source;
    Arena arena = {0};
    Survey survey;
    bool ok = take_survey(self, &survey, &arena, err);
    for (size_t i = 0; ok && i < self->count; i++)
        ok = start_subscription(self, snapshot, &survey, &self->subscriptions[i], err);
    arena_free(&arena);
    self->progress_at_us = host_monotonic_us(source->dataflow->update->host);
    return ok;
}

static uint64_t backlog_of(const KafkaCursor *cursor) {
    uint64_t backlog = 0;
    for (size_t i = 0; i < cursor->count; i++)
        if (cursor->entries[i].end > cursor->entries[i].next)
            backlog += (uint64_t)(cursor->entries[i].end - cursor->entries[i].next);
    return backlog;
}

static void status(Source *source, SourceStatus *status) {
    const KafkaSource *self = (KafkaSource *)source;
    uint64_t most = 0;
    for (size_t i = 0; i < self->count; i++) {
        const Subscription *subscription = &self->subscriptions[i];
        uint64_t backlog =
            input_is_wanted(subscription->input) ? backlog_of(&subscription->cursor) : 0;
        most = backlog > most ? backlog : most;
    }
    status->backlog += most;
}

/* Looks at the topics again, after the watcher or a reader has seen them change. */
static void resurvey(KafkaSource *self, int64_t now_us) {
    Arena arena = {0};
    Survey survey;
    Error err;
    for (size_t i = 0; i < self->count; i++)
        close_reader(self, self->subscriptions[i].reader);
    if (take_survey(self, &survey, &arena, &err)) {
        atomic_store(&self->watch.is_stale, false);
        for (size_t i = 0; i < self->count; i++)
            place_cursor(self, &survey, &self->subscriptions[i], false);
    } else if (!error_is(&err, "KAFKA_UNAVAILABLE") && !error_is(&err, "KAFKA_TOPIC_NOT_FOUND")) {
        fail_all(self, NULL, &err);
    }
    self->survey_at_us = now_us + SURVEY_RETRY_US;
    arena_free(&arena);
}

static bool wants_records(const Subscription *subscription) {
    return input_is_active(subscription->input) && flow_is_running(subscription->input->flow);
}

static bool may_share(const Subscription *a, const Subscription *b) {
    if (!kafka_cursor_equal(&a->cursor, &b->cursor))
        return false;
    bool has_fence = input_is_fenced(a->input) || input_is_fenced(b->input);
    for (size_t i = 0; i < a->cursor.count && has_fence; i++)
        if (a->cursor.entries[i].end != b->cursor.entries[i].end)
            return false;
    return true;
}

/* A reader stays as it is while all its inputs read, or none does. */
static bool must_regroup(const KafkaSource *self, const Subscription *first) {
    for (size_t i = 0; i < self->count; i++) {
        const Subscription *other = &self->subscriptions[i];
        bool shares = other->reader == first->reader;
        if (shares ? wants_records(other) != wants_records(first) ||
                         !flow_is_running(other->input->flow)
                   : wants_records(other) && wants_records(first) && may_share(other, first))
            return true;
    }
    return false;
}

static void open_reader(KafkaSource *self, size_t first, Arena *arena) {
    const KafkaCursor *cursor = &self->subscriptions[first].cursor;
    Input **inputs = NULL;
    size_t count = 0;
    bool *joins = ARENA_ARRAY(arena, bool, self->count);
    for (size_t i = first; i < self->count; i++) {
        const Subscription *other = &self->subscriptions[i];
        joins[i] =
            !other->reader && wants_records(other) && may_share(other, &self->subscriptions[first]);
        if (joins[i])
            ARENA_PUSH(arena, inputs, count, other->input);
    }
    Error err;
    Reader *reader = reader_open(self->base.dataflow, self->broker, inputs, count, cursor,
                                 self->dead_letter_sink, &err);
    for (size_t i = first; i < self->count; i++) {
        if (joins[i] && reader)
            self->subscriptions[i].reader = reader;
        else if (joins[i])
            flow_fail(self->base.dataflow, self->subscriptions[i].input->flow, &err);
    }
}

/* The reader of a subscription that is the first of those that share it, if they are active. */
static Reader *led_reader(const Subscription *subscription) {
    Reader *reader = subscription->reader;
    const Input *input = subscription->input;
    return reader && reader->inputs[0] == input && input_is_active(input) ? reader : NULL;
}

static bool prepare(Source *source, Epoch *epoch) {
    KafkaSource *self = (KafkaSource *)source;
    const Sink *letters = self->dead_letter_sink;
    if (letters && letters->status.state == SENDER_FAILED)
        fail_all(self, NULL, sender_error(letters->sender));
    if (epoch->catches_up || (letters && sink_is_full(letters)))
        return false;
    if (atomic_load(&self->watch.is_stale) && epoch->started_us >= self->survey_at_us)
        resurvey(self, epoch->started_us);
    if (atomic_load(&self->watch.is_stale) || schema_wait_is_on(&self->schema_wait))
        return false;
    for (size_t i = 0; i < self->count; i++)
        if (self->subscriptions[i].reader && must_regroup(self, &self->subscriptions[i]))
            close_reader(self, self->subscriptions[i].reader);
    bool is_reading = false;
    for (size_t i = 0; i < self->count; i++) {
        if (!self->subscriptions[i].reader && wants_records(&self->subscriptions[i]))
            open_reader(self, i, &epoch->arena);
        Reader *reader = led_reader(&self->subscriptions[i]);
        if (reader)
            reader_begin_epoch(reader);
        is_reading |= reader != NULL;
    }
    return is_reading;
}

static ReadResult read_records(Source *source, const Epoch *epoch, Worker *worker) {
    const KafkaSource *self = (KafkaSource *)source;
    ReadResult most = READ_DONE;
    for (size_t i = 0; i < self->count; i++) {
        Reader *reader = led_reader(&self->subscriptions[i]);
        ReadResult result = reader ? reader_read(reader, epoch, worker) : READ_DONE;
        most = result > most ? result : most;
    }
    return most;
}

static void keep_side_output(KafkaSource *self, Fetch *fetch) {
    Update *update = self->base.dataflow->update;
    flow_output_seal(&fetch->dead_letters, 0);
    for (size_t i = 0; i < fetch->dead_letters.block_count; i++)
        sink_append(update, self->dead_letter_sink, &fetch->dead_letters.blocks[i].data,
                    (Bytes){0});
    if (fetch->rescued_count && !self->rescue_is_reported) {
        self->rescue_is_reported = true;
        error_prefix(&fetch->rescued, "values of %s that fit no column go to _rescued_data, from ",
                     self->relation->name);
        error_hint(&fetch->rescued, "Select that column to keep them, or declare %s.schema.",
                   self->relation->topic->name);
        update_note_warning(update, &fetch->rescued);
    }
}

/* Flows that may pass the record go on, with a reader of their own. */
static void fail_at_record(KafkaSource *self, const Reader *reader, const Fetch *fetch) {
    Dataflow *dataflow = self->base.dataflow;
    for (size_t i = 0; i < reader->input_count; i++) {
        Flow *flow = reader->inputs[i]->flow;
        Error err = fetch->error;
        if (!skip_take(dataflow->arena, flow, fetch->bad_record, false))
            continue;
        skip_offer(dataflow->update, flow, fetch->bad_record, &err);
        flow_fail(dataflow, flow, &err);
    }
}

static void handle_halt(KafkaSource *self, const Reader *reader, const Fetch *fetch) {
    Dataflow *dataflow = self->base.dataflow;
    if (fetch->halt == HALT_NEW_COLUMNS) {
        topic_schemas_evolve(&dataflow->update->schemas, self->relation->topic, fetch->inferred);
        report_line(&dataflow->update->reporter, "%s changes its schema, since %s",
                    self->relation->name, fetch->error.message);
        dataflow->needs_new_plan = true;
    } else if (fetch->halt == HALT_REGISTRY && registry_is_down(&fetch->error)) {
        schema_wait_begin(&self->schema_wait, dataflow->update, &fetch->missing, &fetch->error);
    } else if (error_is(&fetch->error, "KAFKA_OFFSET_OUT_OF_RANGE") ||
               error_is(&fetch->error, "KAFKA_TOPIC_NOT_FOUND")) {
        atomic_store(&self->watch.is_stale, true);
        wakeup_notify(&dataflow->update->host->wakeup);
    } else if (fetch->bad_record) {
        fail_at_record(self, reader, fetch);
    } else {
        fail_all(self, reader, &fetch->error);
    }
}

static void settle_reader(KafkaSource *self, Reader *reader, int64_t now_us) {
    bool any_commits = false;
    for (size_t i = 0; i < self->count; i++) {
        Subscription *subscription = &self->subscriptions[i];
        Flow *flow = subscription->input->flow;
        if (subscription->reader != reader || !flow_commits(flow))
            continue;
        any_commits = true;
        bool has_moved = !kafka_cursor_equal(&subscription->cursor, &reader->cursor);
        kafka_cursor_copy(&subscription->cursor, &reader->cursor);
        if (has_moved) {
            save_cursor(self, subscription);
            self->progress_at_us = now_us;
        }
    }
    bool has_halted = false;
    for (size_t i = 0; i < reader->fetch_count; i++) {
        Fetch *fetch = &reader->fetches[i];
        self->record_count += fetch->record_count;
        self->byte_count += fetch->byte_count;
        fetch->record_count = fetch->byte_count = 0;
        if (any_commits)
            keep_side_output(self, fetch);
        if (fetch->halt)
            handle_halt(self, reader, fetch);
        has_halted |= fetch->halt != HALT_NONE;
    }
    if (has_halted)
        close_reader(self, reader);
}

static void check_progress(KafkaSource *self, int64_t now_us) {
    bool is_waiting = false;
    for (size_t i = 0; i < self->count; i++)
        is_waiting |=
            wants_records(&self->subscriptions[i]) && backlog_of(&self->subscriptions[i].cursor);
    if (!is_waiting || self->base.dataflow->update->options->mode != MODE_TRIGGERED)
        self->progress_at_us = now_us;
    if (now_us - self->progress_at_us < TRIGGERED_PATIENCE_US)
        return;
    Error err;
    error_set(&err, "KAFKA_UNAVAILABLE", NO_POS, "%s has given no records for %d seconds",
              self->relation->name, (int)(TRIGGERED_PATIENCE_US / MICROS_PER_SECOND));
    error_hint(&err, "Run again when Kafka is back. The next run goes on from the last commit.");
    if (schema_wait_is_on(&self->schema_wait))
        err = self->schema_wait.outage;
    fail_all(self, NULL, &err);
}

static void publish_slowest(KafkaSource *self) {
    KafkaCursor slowest = {0};
    kafka_cursor_copy(&slowest, &self->subscriptions[0].cursor);
    for (size_t i = 1; i < self->count; i++) {
        for (size_t j = 0; j < slowest.count; j++) {
            const CursorEntry *other =
                kafka_cursor_match(&self->subscriptions[i].cursor, &slowest, j);
            if (other && other->next < slowest.entries[j].next)
                slowest.entries[j].next = other->next;
        }
    }
    topic_watch_follow(&self->watch, &slowest);
    kafka_cursor_free(&slowest);
}

static void settle(Source *source, Epoch *epoch) {
    KafkaSource *self = (KafkaSource *)source;
    for (size_t i = 0; i < self->count && source->is_reading; i++)
        if (led_reader(&self->subscriptions[i]))
            settle_reader(self, self->subscriptions[i].reader, epoch->started_us);
    check_progress(self, epoch->started_us);
    publish_slowest(self);
}

static const Subscription *subscription_of(const Source *source, const Input *input) {
    const Subscription *subscription = ((const KafkaSource *)source)->subscriptions;
    while (subscription->input != input)
        subscription++;
    return subscription;
}

static void note_backlog(Source *source, Input *input, Arena *arena) {
    const Subscription *subscription = subscription_of(source, input);
    const KafkaCursor *cursor =
        subscription->reader ? &subscription->reader->cursor : &subscription->cursor;
    topic_watch_note_backlog(&((KafkaSource *)source)->watch, input, cursor, arena);
}

static void measure(Source *source, const Input *input, Unread *unread) {
    KafkaSource *self = (KafkaSource *)source;
    uint64_t records = topic_watch_unread(&self->watch, &subscription_of(source, input)->cursor);
    int64_t unheard_us = atomic_load(&self->watch.unheard_since_us);
    unread->has_records = true;
    unread->records += records;
    unread->bytes += self->record_count ? records * (self->byte_count / self->record_count) : 0;
    unread->unheard_since_us = unheard_us ? unheard_us : unread->unheard_since_us;
    if (schema_wait_is_on(&self->schema_wait))
        unread->registry_outage = &self->schema_wait.outage;
}

static bool write_marks(const Source *source, const Input *input, Coverage *coverage) {
    const KafkaCursor *cursor = &subscription_of(source, input)->cursor;
    for (size_t i = 0; i < cursor->count; i++) {
        const CursorEntry *entry = &cursor->entries[i];
        if (entry->next == OFFSET_GONE)
            continue;
        coverage_add(&coverage->offsets,
                     place_of_partition(&coverage->arena, entry->topic, entry->partition),
                     entry->next);
        if (i == 0 || strcmp(entry->topic, entry[-1].topic) != 0)
            coverage_add(&coverage->marks, place_of_topic(&coverage->arena, entry->topic),
                         mark_of_topic_id(entry->topic_id));
    }
    return true;
}

static void watch(Source *source, bool is_last) {
    KafkaSource *self = (KafkaSource *)source;
    topic_watch_round(&self->watch, is_last);
    if (!is_last)
        schema_wait_retry(&self->schema_wait, source->dataflow->update->host);
}

static void free_source(Source *source) {
    KafkaSource *self = (KafkaSource *)source;
    for (size_t i = 0; i < self->count; i++) {
        close_reader(self, self->subscriptions[i].reader);
        kafka_cursor_free(&self->subscriptions[i].cursor);
    }
    topic_watch_free(&self->watch);
}

static const SourceVtable vtable = {.adopt = adopt,
                                    .start = start,
                                    .status = status,
                                    .prepare = prepare,
                                    .read = read_records,
                                    .note_backlog = note_backlog,
                                    .measure = measure,
                                    .settle = settle,
                                    .write_marks = write_marks,
                                    .watch = watch,
                                    .free = free_source};

Source *kafka_source_new(Dataflow *dataflow, Input *input, Error *err) {
    const Relation *relation = input->leaf->relation;
    KafkaSource *self = ARENA_NEW(dataflow->arena, KafkaSource);
    Broker *broker = brokers_get(&dataflow->update->brokers, &relation->kafka.connection, err);
    if (!broker)
        return NULL;
    *self = (KafkaSource){
        .base = {&vtable, dataflow, false},
        .relation = relation,
        .broker = broker,
        .watch = {dataflow->update, broker, &relation->kafka, .mutex = PTHREAD_MUTEX_INITIALIZER}};
    const TopicSettings *topic = relation->topic;
    if (topic && topic->on_error == ON_ERROR_DEAD_LETTER) {
        TopicSpec spec = {topic->dead_letter_topic, -1, topic->replication_factor, {0}};
        self->dead_letter_sink = sinks_open_for_letters(dataflow->update, &spec, err);
        if (!self->dead_letter_sink)
            return NULL;
    }
    adopt(&self->base, input);
    return &self->base;
}
