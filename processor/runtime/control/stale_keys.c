#include "processor/runtime/control/stale_keys.h"

#include "processor/runtime/control/fence.h"
#include "processor/runtime/flows/flow_output.h"
#include "state/key_hash.h"

#include <search.h>

enum { POLL_RECORDS = 512, POLL_US = 100 * 1000 };

typedef struct {
    uint64_t hash;
    Bytes key;
    int32_t partition; /* of its latest old record */
    bool is_live;      /* by that record */
    bool is_renewed;
} TopicKey;

typedef struct {
    Update *update;
    Broker *broker;
    const char *topic;
    Arena arena;
    int32_t partition_count;
    int64_t *ends;
    void *keys; /* a tsearch tree of TopicKey */
} Scan;

static int64_t *offsets_at(Scan *scan, int64_t when, Error *err) {
    int64_t *offsets = ARENA_ARRAY(&scan->arena, int64_t, (size_t)scan->partition_count);
    return scan->broker->vtable->offsets(scan->broker, scan->topic, scan->partition_count, when,
                                         offsets, err)
               ? offsets
               : NULL;
}

/* The uncommitted ends, since another's open transaction would hide this sink's last records. */
static bool open_scan(Scan *scan, Update *update, Sink *sink, Error *err) {
    *scan = (Scan){.update = update, .topic = sink->outbox.name};
    TopicInfo info;
    scan->broker = brokers_get(&update->brokers, &update->settings->kafka, err);
    if (!scan->broker || !scan->broker->vtable->describe(scan->broker, scan->topic, &info, err))
        return false;
    scan->partition_count = info.partition_count;
    scan->ends = offsets_at(scan, OFFSET_LATEST_UNCOMMITTED, err);
    return scan->ends != NULL;
}

bool stale_keys_mark(Update *update, Sink *sink, StoredRebuild *rebuild, Error *err) {
    if (rebuild->mark_count)
        return true;
    Scan scan;
    bool ok = open_scan(&scan, update, sink, err);
    for (int32_t i = 0; ok && i < scan.partition_count; i++)
        ARENA_PUSH(&update->arena, rebuild->marks, rebuild->mark_count,
                   (Mark){place_of_partition(&update->arena, scan.topic, i), "", scan.ends[i]});
    marks_sort(rebuild);
    arena_free(&scan.arena);
    return ok;
}

static int compare_keys(const void *left, const void *right) {
    const TopicKey *a = left, *b = right;
    return a->hash != b->hash ? (a->hash < b->hash ? -1 : 1) : bytes_compare(a->key, b->key);
}

static void note_record(Scan *scan, const KafkaRecord *record, bool is_new) {
    TopicKey wanted = {.hash = key_hash(record->key), .key = record->key};
    TopicKey **found = tfind(&wanted, &scan->keys, compare_keys);
    TopicKey *key = found ? *found : ARENA_NEW(&scan->arena, TopicKey);
    if (!found) {
        *key = (TopicKey){.hash = wanted.hash, .key = arena_copy(&scan->arena, record->key)};
        ASSERT(tsearch(key, &scan->keys, compare_keys));
    }
    key->is_renewed |= is_new;
    if (record->value.data || record->partition == key->partition) {
        key->is_live = record->value.data != NULL;
        key->partition = record->partition;
    }
}

static void wake(void *wakeup) {
    wakeup_notify(wakeup);
}

static bool read_to_end(Scan *scan, Consumer *consumer, int32_t partition, int64_t first_new,
                        Error *err) {
    Host *host = scan->update->host;
    KafkaRecord records[POLL_RECORDS];
    int64_t moved_us = host_monotonic_us(host);
    while (consumer->vtable->position(consumer, partition) < scan->ends[partition]) {
        uint64_t seen = wakeup_count(&host->wakeup);
        uint32_t count = 0;
        if (!consumer->vtable->poll(consumer, records, POLL_RECORDS, &count, err))
            return false;
        for (uint32_t i = 0; i < count; i++)
            if (records[i].key.data)
                note_record(scan, &records[i], records[i].offset >= first_new);
        if (atomic_load(&host->stop_requested))
            return error_set(err, "KAFKA_CANCELLED", NO_POS, "the update was stopped");
        if (count)
            moved_us = host_monotonic_us(host);
        else if (host_monotonic_us(host) - moved_us > TRIGGERED_PATIENCE_US)
            return error_set(err, "KAFKA_UNAVAILABLE", NO_POS,
                             "reading topic \"%s\" to repair it timed out", scan->topic);
        else if (consumer->vtable->position(consumer, partition) < scan->ends[partition])
            wakeup_wait(&host->wakeup, seen, POLL_US);
    }
    return true;
}

static bool read_partition(Scan *scan, const StoredRebuild *rebuild, int32_t partition,
                           int64_t start, Error *err) {
    const Mark *mark =
        marks_find(rebuild, place_of_partition(&scan->arena, scan->topic, partition), "", false);
    ConsumerSpec spec = {
        .topic = scan->topic, .wake = wake, .wake_context = &scan->update->host->wakeup};
    Consumer *consumer = scan->broker->vtable->consumer(scan->broker, &spec, err);
    if (!consumer)
        return false;
    bool ok = consumer->vtable->assign(consumer, partition, start, err) &&
              read_to_end(scan, consumer, partition, mark ? mark->value : 0, err);
    consumer->vtable->free(consumer);
    return ok;
}

typedef struct {
    FlowOutput output;
    uint64_t count;
} Tombstones;

static void add_tombstone(const void *node, VISIT visit, void *context) {
    const TopicKey *key = *(const TopicKey *const *)node;
    Tombstones *tombstones = context;
    if ((visit != leaf && visit != postorder) || !key->is_live || key->is_renewed)
        return;
    KafkaRecord record = {.key = key->key.size ? key->key : bytes_of(""),
                          .partition = key->partition};
    flow_output_add_records(&tombstones->output, &record, 1);
    tombstones->count++;
}

static void keep_key(void *key) {
    (void)key; /* it is in the scan's arena */
}

bool stale_keys_delete(Update *update, Sink *sink, StoredRebuild *rebuild, Error *err) {
    Scan scan;
    const int64_t *starts =
        open_scan(&scan, update, sink, err) ? offsets_at(&scan, OFFSET_EARLIEST, err) : NULL;
    bool ok = starts != NULL;
    for (int32_t i = 0; ok && i < scan.partition_count; i++)
        ok = starts[i] >= scan.ends[i] || read_partition(&scan, rebuild, i, starts[i], err);
    Tombstones tombstones = {0};
    if (ok)
        twalk_r(scan.keys, add_tombstone, &tombstones);
    flow_output_seal(&tombstones.output, 0);
    for (size_t i = 0; i < tombstones.output.block_count; i++)
        sink_append(update, sink, &tombstones.output.blocks[i].data, (Bytes){0});
    if (tombstones.count)
        report_line(&update->reporter, "Deleting %lu key%s that topic %s should no longer have.",
                    tombstones.count, tombstones.count == 1 ? "" : "s", scan.topic);
    flow_output_clear(&tombstones.output);
    tdestroy(scan.keys, keep_key);
    arena_free(&scan.arena);
    return ok;
}
