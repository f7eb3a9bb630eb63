#include "processor/runtime/sinks/express.h"

#include <stdlib.h>

/* Blocks that share a slot only make each other wait. */
enum { SLOT_COUNT = 1024, POLL_MS = 20 };

struct Express {
    Broker *broker;
    DirectSpec spec;
    DirectProducer *producer;
    atomic_bool is_open;
    bool was_used;
    atomic_ulong unsettled[SLOT_COUNT]; /* records, by block */
};

static void settle(void *context, void *ticket, int64_t offset, const Error *failure) {
    (void)offset;
    if (failure)
        atomic_store(&((Express *)context)->is_open, false);
    atomic_fetch_sub((atomic_ulong *)ticket, 1);
}

Express *express_new(Broker *broker, const char *topic, Error *err) {
    Express *express = heap_zeroed(1, sizeof *express);
    express->broker = broker;
    express->spec = (DirectSpec){topic, settle, express};
    express->producer = broker->vtable->direct_producer(broker, &express->spec, err);
    if (express->producer)
        return express;
    free(express);
    return NULL;
}

void express_open(Express *express) {
    if (atomic_load(&express->is_open))
        return;
    /* Some failures are final for a producer. If there is no new one, the old fails again. */
    Error unused;
    DirectProducer *fresh =
        express->was_used
            ? express->broker->vtable->direct_producer(express->broker, &express->spec, &unused)
            : NULL;
    if (fresh) {
        express->producer->vtable->free(express->producer);
        express->producer = fresh;
        for (size_t i = 0; i < SLOT_COUNT; i++)
            atomic_store(&express->unsettled[i], 0);
    }
    express->was_used = true;
    atomic_store(&express->is_open, true);
}

bool express_is_open(const Express *express) {
    return atomic_load(&express->is_open);
}

void express_send(Express *express, const KafkaRecord *records, uint32_t count, uint64_t block) {
    if (!express_is_open(express))
        return;
    atomic_ulong *slot = &express->unsettled[block % SLOT_COUNT];
    atomic_fetch_add(slot, count);
    express->producer->vtable->send(express->producer, records, count, slot);
}

bool express_await(Express *express, uint64_t block, const atomic_bool *ending) {
    while (atomic_load(&express->unsettled[block % SLOT_COUNT])) {
        if (atomic_load(ending))
            return false;
        express->producer->vtable->poll(express->producer, POLL_MS);
    }
    return express_is_open(express);
}

void express_free(Express *express) {
    if (express)
        express->producer->vtable->free(express->producer);
    free(express);
}
