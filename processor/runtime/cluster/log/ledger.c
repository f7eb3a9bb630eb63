#include "processor/runtime/cluster/log/ledger.h"

#include "connectors/kafka/partition_scan.h"
#include "processor/runtime/cluster/in_parallel.h"

#include <stdio.h>

enum { FIRST_STEP_OFFSETS = 8, STEP_GROWTH = 16, FENCERS_AT_ONCE = 16 };

typedef struct {
    Broker *broker;
    const InternalTopics *topics;
    Arena *arena;
    Ledger *ledger;
} Reading;

static bool find_offsets(Broker *broker, const TopicSpec *topic, int64_t when, int64_t *offsets,
                         Error *err) {
    return broker->vtable->offsets(broker, topic->name, topic->partition_count, when, offsets, err);
}

static bool take_record(void *context, const KafkaRecord *record, Error *err) {
    const Reading *self = context;
    const char *topic = self->topics->ledger.name;
    WireReader reader = {.rest = record->value};
    if (!cluster_stamp_read(&reader, topic, err))
        return false;
    if (record->partition == LEDGER_PARTITION)
        ledger_read(self->arena, &reader, self->ledger);
    else
        sent_marks_read(self->arena, &reader, self->ledger);
    return !reader.failed || internal_topic_damaged(err, topic, "holds a damaged record");
}

static bool scan(Reading *self, int32_t partition, int64_t start, int64_t end, Error *err) {
    PartitionScan records = {
        self->topics->ledger.name, partition, start, end, take_record, .context = self};
    return partition_scan(self->broker, &records, err);
}

static bool read_latest(Reading *self, int64_t end_kind, Error *err) {
    const InternalTopics *topics = self->topics;
    Ledger *ledger = self->ledger;
    int64_t ends[SENT_PARTITION + 1], firsts[SENT_PARTITION + 1];
    if (!find_offsets(self->broker, &topics->ledger, end_kind, ends, err) ||
        !find_offsets(self->broker, &topics->ledger, OFFSET_EARLIEST, firsts, err))
        return false;
    int64_t end = ends[LEDGER_PARTITION], first = firsts[LEDGER_PARTITION];
    for (int64_t step = FIRST_STEP_OFFSETS; !ledger->cluster[0] && end > first;
         end -= step, step *= STEP_GROWTH)
        if (!scan(self, LEDGER_PARTITION, end - step > first ? end - step : first, end, err))
            return false;
    if (!ledger->cluster[0] || ledger->shard_count == topics->shard_count)
        return true;
    error_set(err, "SHARD_COUNT_CHANGED", NO_POS, "cluster.shards is %u, but the cluster has %u",
              topics->shard_count, ledger->shard_count);
    return error_hint(err, "The number is fixed at the first run: set it back.");
}

bool ledger_peek(Broker *broker, const InternalTopics *topics, Arena *arena, Ledger *ledger,
                 Error *err) {
    *ledger = (Ledger){0};
    TopicInfo info;
    if (!broker->vtable->describe(broker, topics->ledger.name, &info, err))
        return false;
    if (info.exists && info.partition_count != topics->ledger.partition_count)
        return internal_topic_check(broker, &topics->ledger, &info, err);
    return !info.exists ||
           read_latest(&(Reading){broker, topics, arena, ledger}, OFFSET_LATEST, err);
}

bool ledger_check_topic(Broker *broker, const InternalTopics *topics, const Ledger *ledger,
                        Error *err) {
    TopicInfo info;
    return internal_topic_check(broker, &topics->ledger, &info, err) &&
           internal_topic_check(broker, &topics->changelog, &info, err) &&
           (strcmp(info.id, ledger->changelog_id) == 0 ||
            internal_topic_damaged(err, topics->changelog.name,
                                   "has been deleted and re-created, and the state is lost"));
}

bool ledger_check_places(Broker *broker, const InternalTopics *topics, const Ledger *ledger,
                         Error *err) {
    const TopicSpec *changelog = &topics->changelog;
    int64_t firsts[SETTINGS_MAX_SHARDS], ends[SETTINGS_MAX_SHARDS];
    if (!ledger_check_topic(broker, topics, ledger, err) ||
        !find_offsets(broker, changelog, OFFSET_EARLIEST, firsts, err) ||
        !find_offsets(broker, changelog, OFFSET_LATEST_UNCOMMITTED, ends, err))
        return false;
    for (uint32_t i = 0; i < ledger->shard_count; i++) {
        const LogPlace *place = &ledger->places[i];
        if (firsts[i] > place->start || ends[i] < place->end)
            return internal_topic_damaged(err, changelog->name,
                                          "is truncated: partition %u holds offsets %ld to %ld, "
                                          "and the state needs %ld to %ld",
                                          i, firsts[i], ends[i], place->start, place->end);
    }
    return true;
}

static bool found_cluster(const Reading *self, Error *err) {
    const InternalTopics *topics = self->topics;
    Ledger *ledger = self->ledger;
    TopicInfo info;
    int64_t ends[SETTINGS_MAX_SHARDS];
    if (!internal_topic_check(self->broker, &topics->changelog, &info, err) ||
        !find_offsets(self->broker, &topics->changelog, OFFSET_LATEST_UNCOMMITTED, ends, err))
        return false;
    for (uint32_t i = 0; i < topics->shard_count; i++)
        if (ends[i])
            return internal_topic_damaged(err, topics->ledger.name,
                                          "has lost the commit that \"%s\" belongs to, or that "
                                          "topic is not Weir's",
                                          topics->changelog.name);
    Random random = random_from_system();
    random_uuid(&random, ledger->cluster);
    memcpy(ledger->changelog_id, info.id, sizeof info.id);
    ledger->shard_count = topics->shard_count;
    ledger->places = ARENA_ARRAY(self->arena, LogPlace, topics->shard_count);
    return true;
}

static bool fence_member(void *context, uint32_t member, Error *err) {
    const Reading *self = context;
    Arena arena = {0};
    Producer *producer = self->broker->vtable->producer(
        self->broker, publisher_id(&arena, self->topics, self->ledger->term, member), err);
    if (producer)
        producer->vtable->free(producer);
    arena_free(&arena);
    return producer != NULL;
}

/* Fencing also aborts what a dead member left open, which would hold up all readers. */
static bool end_last_term(Reading *self, Error *err) {
    Ledger *ledger = self->ledger;
    const TopicSpec *topic = &self->topics->ledger;
    int64_t ends[SENT_PARTITION + 1], firsts[SENT_PARTITION + 1];
    if (!in_parallel(ledger->member_count, FENCERS_AT_ONCE, fence_member, self, err) ||
        !find_offsets(self->broker, topic, OFFSET_LATEST_UNCOMMITTED, ends, err) ||
        !find_offsets(self->broker, topic, OFFSET_EARLIEST, firsts, err))
        return false;
    if (firsts[SENT_PARTITION] > ledger->sent_from || ends[SENT_PARTITION] < ledger->sent_from)
        return internal_topic_damaged(err, topic->name,
                                      "is truncated, and no longer says what output was sent");
    if (!scan(self, SENT_PARTITION, ledger->sent_from, ends[SENT_PARTITION], err))
        return false;
    ledger->sent_from = ends[SENT_PARTITION];
    ledger->member_count = 0;
    ledger->term++;
    return true;
}

Producer *ledger_take(Broker *broker, const InternalTopics *topics, Arena *arena, Ledger *ledger,
                      Error *err) {
    *ledger = (Ledger){0};
    Reading self = {broker, topics, arena, ledger};
    TopicInfo info;
    Producer *holder = internal_topic_check(broker, &topics->ledger, &info, err)
                           ? broker->vtable->producer(broker, topics->ledger_id, err)
                           : NULL;
    if (!holder)
        return NULL;
    if (read_latest(&self, OFFSET_LATEST_UNCOMMITTED, err) &&
        (ledger->cluster[0] || found_cluster(&self, err)) &&
        ledger_check_places(broker, topics, ledger, err) && end_last_term(&self, err))
        return holder;
    holder->vtable->free(holder);
    return NULL;
}

/* Takes the value. */
static bool send(Producer *producer, const InternalTopics *topics, int32_t partition,
                 const char *key, Buffer *value, Error *err) {
    KafkaRecord record = {bytes_of(key), buffer_view(value), .partition = partition};
    bool ok = producer->vtable->send(producer, topics->ledger.name, &record, 1, err);
    buffer_free(value);
    return ok;
}

bool ledger_commit(Producer *holder, const InternalTopics *topics, const Ledger *ledger,
                   Error *err) {
    Buffer value = {0};
    cluster_stamp_write(&value);
    ledger_write(&value, ledger);
    return send(holder, topics, LEDGER_PARTITION, "commit", &value, err) &&
           holder->vtable->commit(holder, err);
}

bool sent_marks_send(Producer *publisher, const InternalTopics *topics, uint32_t member,
                     const SentMark *marks, size_t count, Error *err) {
    char key[32];
    (void)snprintf(key, sizeof key, "member %u", member);
    Buffer value = {0};
    cluster_stamp_write(&value);
    sent_marks_write(&value, marks, count);
    return send(publisher, topics, SENT_PARTITION, key, &value, err);
}
