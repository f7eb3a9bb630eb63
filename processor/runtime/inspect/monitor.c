#include "processor/runtime/inspect/monitor.h"

#include "processor/runtime/flows/dataflow.h"
#include "processor/runtime/inspect/outline.h"

#include <stdlib.h>

enum { READING_INTERVAL_US = 250 * 1000 };

typedef struct {
    Reading reading; /* must be first */
    atomic_int holders;
} SharedReading;

struct Monitor {
    pthread_mutex_t mutex; /* the update's thread alone writes, so it reads without this */
    SharedReading *latest;
    Buffer outlines[2]; /* without details, and with */
    uint64_t plan_count;
    _Atomic(Store *) store;
    _Atomic(const char *) phase;
};

static SharedReading *shared_reading_new(void) {
    SharedReading *shared = heap_zeroed(1, sizeof *shared);
    shared->reading.state = "initializing";
    atomic_init(&shared->holders, 1);
    return shared;
}

Monitor *monitor_new(void) {
    Monitor *monitor = heap_zeroed(1, sizeof *monitor);
    *monitor = (Monitor){.mutex = PTHREAD_MUTEX_INITIALIZER, .latest = shared_reading_new()};
    return monitor;
}

void monitor_free(Monitor *monitor) {
    if (!monitor)
        return;
    monitor_return_reading(&monitor->latest->reading);
    for (size_t i = 0; i < COUNT_OF(monitor->outlines); i++)
        buffer_free(&monitor->outlines[i]);
    store_close(atomic_load(&monitor->store));
    free(monitor);
}

Store *monitor_open_store(Monitor *monitor, const char *folder, uint32_t shard_count, Error *err) {
    Store *store = monitor ? atomic_load(&monitor->store) : NULL;
    store = store ? store : store_open_to_write(folder, shard_count, err);
    if (monitor)
        atomic_store(&monitor->store, store);
    return store;
}

void monitor_close_store(Monitor *monitor, Store *store) {
    if (!monitor)
        store_close(store);
}

void monitor_note_plan(Monitor *monitor, const Dataflow *dataflow) {
    if (!monitor)
        return;
    pthread_mutex_lock(&monitor->mutex);
    for (size_t i = 0; i < COUNT_OF(monitor->outlines); i++) {
        monitor->outlines[i].size = 0;
        outline_write(&monitor->outlines[i], dataflow->update->settings, dataflow->graph, i);
    }
    monitor->plan_count++;
    pthread_mutex_unlock(&monitor->mutex);
    monitor_observe(monitor, dataflow->update, dataflow);
}

void monitor_poll(Monitor *monitor, const Dataflow *dataflow, int64_t now_us) {
    if (monitor && now_us - monitor->latest->reading.taken_us >= READING_INTERVAL_US)
        monitor_observe(monitor, dataflow->update, dataflow);
}

void monitor_observe(Monitor *monitor, const Update *update, const Dataflow *dataflow) {
    if (!monitor)
        return;
    SharedReading *earlier = monitor->latest, *next = shared_reading_new();
    reading_take(&next->reading, update, dataflow, &earlier->reading);
    pthread_mutex_lock(&monitor->mutex);
    monitor->latest = next;
    pthread_mutex_unlock(&monitor->mutex);
    monitor_return_reading(&earlier->reading);
}

void monitor_note_phase(Monitor *monitor, const char *phase) {
    if (monitor)
        atomic_store(&monitor->phase, phase);
}

const char *monitor_phase(Monitor *monitor) {
    return atomic_load(&monitor->phase);
}

const Reading *monitor_borrow_reading(Monitor *monitor) {
    pthread_mutex_lock(&monitor->mutex);
    SharedReading *shared = monitor->latest;
    atomic_fetch_add(&shared->holders, 1);
    pthread_mutex_unlock(&monitor->mutex);
    return &shared->reading;
}

void monitor_return_reading(const Reading *reading) {
    SharedReading *shared = (SharedReading *)reading;
    if (atomic_fetch_sub(&shared->holders, 1) > 1)
        return;
    arena_free(&shared->reading.arena);
    free(shared);
}

Store *monitor_borrow_store(Monitor *monitor) {
    Store *store = atomic_load(&monitor->store);
    if (store)
        store_begin_reading(store);
    return store;
}

uint64_t monitor_outline(Monitor *monitor, bool with_details, Buffer *out) {
    pthread_mutex_lock(&monitor->mutex);
    uint64_t plan_count = monitor->plan_count;
    if (out && plan_count)
        buffer_append(out, buffer_view(&monitor->outlines[with_details]));
    else if (out)
        buffer_puts(out, "{\"tables\":[],\"flows\":[],\"hooks\":[]}");
    pthread_mutex_unlock(&monitor->mutex);
    return plan_count;
}
