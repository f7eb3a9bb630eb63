#include "connectors/kafka/appender.h"

#include "core/thread.h"
#include "core/wakeup.h"

#include <stdlib.h>

enum { POLL_MS = 50 };

typedef struct {
    uint64_t unsettled;
    int64_t end;
    Wakeup settled;
} Tail;

struct Appender {
    Broker *broker;
    DirectSpec spec;
    pthread_t thread;
    atomic_bool is_ending;
    pthread_mutex_t producer_lock; /* taken first; only the thread replaces the producer */
    DirectProducer *producer;

    pthread_mutex_t mutex;
    uint64_t era;
    bool needs_producer;
    Error failure;
    int32_t partition_count;
    Tail tails[];
};

static void settled(void *context, void *ticket, int64_t offset, const Error *failure) {
    Appender *self = context;
    Tail *tail = ticket;
    pthread_mutex_lock(&self->mutex);
    if (failure && !self->needs_producer) {
        self->failure = *failure;
        self->needs_producer = true;
    }
    tail->end = offset + 1;
    bool is_last = --tail->unsettled == 0;
    pthread_mutex_unlock(&self->mutex);
    if (is_last)
        wakeup_notify(&tail->settled);
}

static void replace_producer(Appender *self) {
    Error tried_again;
    DirectProducer *fresh =
        self->broker->vtable->direct_producer(self->broker, &self->spec, &tried_again);
    if (!fresh)
        return;
    pthread_mutex_lock(&self->producer_lock);
    self->producer->vtable->free(self->producer);
    self->producer = fresh;
    pthread_mutex_lock(&self->mutex);
    for (int32_t i = 0; i < self->partition_count; i++)
        self->tails[i].unsettled = 0;
    self->needs_producer = false;
    self->era++;
    pthread_mutex_unlock(&self->mutex);
    pthread_mutex_unlock(&self->producer_lock);
}

static void *serve(void *argument) {
    Appender *self = argument;
    while (!atomic_load(&self->is_ending)) {
        self->producer->vtable->poll(self->producer, POLL_MS);
        pthread_mutex_lock(&self->mutex);
        bool needs_producer = self->needs_producer;
        pthread_mutex_unlock(&self->mutex);
        if (needs_producer)
            replace_producer(self);
    }
    return NULL;
}

Appender *appender_open(Broker *broker, const char *topic, int32_t partition_count, Error *err) {
    Appender *self = heap_zeroed(1, sizeof *self + (size_t)partition_count * sizeof(Tail));
    *self = (Appender){.broker = broker,
                       .spec = {topic, settled, self},
                       .producer_lock = PTHREAD_MUTEX_INITIALIZER,
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .partition_count = partition_count};
    for (int32_t i = 0; i < partition_count; i++)
        self->tails[i].settled = (Wakeup)WAKEUP_INIT;
    self->producer = broker->vtable->direct_producer(broker, &self->spec, err);
    if (!self->producer) {
        free(self);
        return NULL;
    }
    self->thread = thread_start("weir-appender", serve, self);
    return self;
}

uint64_t appender_era(Appender *self) {
    pthread_mutex_lock(&self->mutex);
    uint64_t era = self->era;
    pthread_mutex_unlock(&self->mutex);
    return era;
}

void appender_post(Appender *self, int32_t partition, Bytes value) {
    ASSERT(partition >= 0 && partition < self->partition_count);
    Tail *tail = &self->tails[partition];
    pthread_mutex_lock(&self->producer_lock);
    pthread_mutex_lock(&self->mutex);
    tail->unsettled++;
    pthread_mutex_unlock(&self->mutex);
    KafkaRecord record = {.value = value, .partition = partition};
    self->producer->vtable->send(self->producer, &record, 1, tail);
    pthread_mutex_unlock(&self->producer_lock);
}

static bool check_era(const Appender *self, uint64_t era, Error *err) {
    if (self->era == era && !self->needs_producer)
        return true;
    *err = self->failure;
    return false;
}

bool appender_check(Appender *self, uint64_t era, Error *err) {
    pthread_mutex_lock(&self->mutex);
    bool ok = check_era(self, era, err);
    pthread_mutex_unlock(&self->mutex);
    return ok;
}

bool appender_await(Appender *self, uint64_t era, int32_t partition, const atomic_bool *cancelled,
                    int64_t *end, Error *err) {
    Tail *tail = &self->tails[partition];
    for (;;) {
        uint64_t seen = wakeup_count(&tail->settled);
        pthread_mutex_lock(&self->mutex);
        bool ok = check_era(self, era, err), has_arrived = tail->unsettled == 0;
        *end = tail->end;
        pthread_mutex_unlock(&self->mutex);
        if (!ok || has_arrived)
            return ok;
        if (atomic_load(cancelled))
            return error_set(err, "KAFKA_CANCELLED", NO_POS, "stopped while writing topic \"%s\"",
                             self->spec.topic);
        wakeup_wait(&tail->settled, seen, POLL_MS * INT64_C(1000));
    }
}

void appender_free(Appender *self) {
    if (!self)
        return;
    atomic_store(&self->is_ending, true);
    pthread_join(self->thread, NULL);
    self->producer->vtable->free(self->producer);
    free(self);
}
