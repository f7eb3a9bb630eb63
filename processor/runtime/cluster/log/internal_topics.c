#include "processor/runtime/cluster/log/internal_topics.h"

#include <stdarg.h>
#include <stdio.h>

#define STAMP "weir"

/* `config` has keys and values, then NULL. */
static TopicSpec topic_of(Arena *arena, const Settings *settings, const char *suffix,
                          uint32_t partition_count, const char *const *config) {
    TopicSpec topic = {arena_printf(arena, "%s.%s", settings->id, suffix),
                       (int32_t)partition_count,
                       settings->cluster.replication_factor,
                       {0}};
    for (; *config; config += 2)
        options_set(arena, &topic.config, (Option){.key = config[0], .value = config[1]});
    return topic;
}

InternalTopics internal_topics_of(Arena *arena, const Settings *settings) {
    /* Kafka frees only whole segments, so they are small. Their size comes last, to be left out. */
    // clang-format off
    static const char *const ledger[] = {
        "cleanup.policy", "compact", "segment.bytes", "4194304", NULL};
    static const char *const changelog[] = {
        "cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1",
        "max.message.bytes", "1048588", "segment.bytes", "67108864", NULL};
    static const char *const exchange[] = {
        "cleanup.policy", "delete", "retention.ms", "600000",
        "max.message.bytes", "1048588", "segment.bytes", "67108864", NULL};
    // clang-format on
    return (InternalTopics){
        .ledger = topic_of(arena, settings, "weir-ledger", SENT_PARTITION + 1, ledger),
        .changelog = topic_of(arena, settings, "weir-changelog", settings->shards, changelog),
        .exchange = topic_of(arena, settings, "weir-exchange", settings->shards + 1, exchange),
        .group = arena_printf(arena, "%s.weir-shards", settings->id),
        .ledger_id = arena_printf(arena, "%s.weir.cluster", settings->id),
        .pipeline = settings->id,
        .shard_count = settings->shards};
}

const char *publisher_id(Arena *arena, const InternalTopics *topics, uint64_t term,
                         uint32_t member) {
    return arena_printf(arena, "%s.%lu.%u", topics->ledger_id, term, member);
}

TopicSpec internal_topic_at_least(const TopicSpec *topic) {
    TopicSpec plainer = *topic;
    plainer.config.count--;
    return plainer;
}

bool internal_topic_create(Broker *broker, const TopicSpec *topic, Error *err) {
    TopicSpec plainer = internal_topic_at_least(topic);
    return broker->vtable->create(broker, topic, err) ||
           (error_is(err, "KAFKA_INVALID_TOPIC") && broker->vtable->create(broker, &plainer, err));
}

bool internal_topic_damaged(Error *err, const char *topic, const char *trouble, ...) {
    char text[sizeof err->message];
    va_list arguments;
    va_start(arguments, trouble);
    (void)vsnprintf(text, sizeof text, trouble, arguments);
    va_end(arguments);
    error_set(err, "CLUSTER_TOPIC_DAMAGED", NO_POS, "the internal topic \"%s\" %s", topic, text);
    return error_hint(err, "Check kafka.bootstrap.servers, name and prefix. To start over from the "
                           "sources, stop all instances, and delete their state folders and the "
                           "topics that end in .weir-ledger, .weir-changelog and .weir-exchange.");
}

static bool check_config(Broker *broker, const TopicSpec *topic, Error *err) {
    Arena arena = {0};
    TopicConfig config;
    bool ok = broker->vtable->config(broker, &arena, topic->name, &config, err);
    for (size_t i = 0; ok && i < topic->config.count; i++) {
        const Option *wanted = &topic->config.items[i];
        const char *value = options_get(&config.own, wanted->key,
                                        options_get(&config.inherited, wanted->key, wanted->value));
        bool keeps_records =
            strcmp(wanted->key, "cleanup.policy") == 0 || strcmp(wanted->value, "-1") == 0;
        if (!keeps_records || strcmp(value, wanted->value) == 0)
            continue;
        error_set(err, "CLUSTER_TOPIC_DAMAGED", NO_POS,
                  "the internal topic \"%s\" has %s=%s, so Kafka would lose its records",
                  topic->name, wanted->key, value);
        ok = error_hint(err, "Set %s=%s on it.", wanted->key, wanted->value);
    }
    arena_free(&arena);
    return ok;
}

bool internal_topic_check(Broker *broker, const TopicSpec *topic, TopicInfo *info, Error *err) {
    if (!broker->vtable->describe(broker, topic->name, info, err))
        return false;
    if (!info->exists)
        return internal_topic_damaged(err, topic->name, "is missing");
    if (info->partition_count != topic->partition_count)
        return internal_topic_damaged(err, topic->name, "has %d partitions, and not %d",
                                      info->partition_count, topic->partition_count);
    return check_config(broker, topic, err);
}

void cluster_stamp_write(Buffer *out) {
    buffer_puts(out, STAMP);
    wire_put_unsigned(out, CLUSTER_FORMAT);
}

bool cluster_stamp_read(WireReader *reader, const char *topic, Error *err) {
    bool is_stamped = bytes_equal(wire_raw(reader, strlen(STAMP)), bytes_of(STAMP));
    uint64_t format = wire_unsigned(reader);
    if (!is_stamped || format == 0)
        return internal_topic_damaged(err, topic, "holds a record that Weir did not write");
    if (format <= CLUSTER_FORMAT)
        return true;
    error_set(err, "STATE_TOO_NEW", NO_POS,
              "topic \"%s\" has format %lu, and this Weir reads formats up to %d", topic, format,
              CLUSTER_FORMAT);
    return error_hint(err, "Use the release of Weir that wrote it, or a later one.");
}
