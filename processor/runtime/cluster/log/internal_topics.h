/* processor/runtime/cluster/log/internal_topics.h: the three topics that a cluster is made of. */
#pragma once

#include "connectors/kafka/broker.h"
#include "core/wire.h"
#include "processor/config/settings.h"

/* Of all that they hold. */
enum { CLUSTER_FORMAT = 1 };

enum { LEDGER_PARTITION, SENT_PARTITION };

typedef struct {
    TopicSpec ledger;      /* the commit, and how much output has been sent */
    TopicSpec changelog;   /* a partition for each shard */
    TopicSpec exchange;    /* a partition for each shard, and a last for the roster */
    const char *group;     /* that shares out the shards */
    const char *ledger_id; /* transactional */
    const char *pipeline;
    uint32_t shard_count;
} InternalTopics;

/* In the arena. */
InternalTopics internal_topics_of(Arena *arena, const Settings *settings);
/* The transactional id with which a member sends output. */
const char *publisher_id(Arena *arena, const InternalTopics *topics, uint64_t term,
                         uint32_t member);

/* Without the size of its segments, which some hosted clusters do not allow to be so small. */
TopicSpec internal_topic_at_least(const TopicSpec *topic);
MUST_CHECK bool internal_topic_create(Broker *broker, const TopicSpec *topic, Error *err);
/* Fails unless it has the partitions of its spec, and keeps its records as that says. */
MUST_CHECK bool internal_topic_check(Broker *broker, const TopicSpec *topic, TopicInfo *info,
                                     Error *err);
/* Sets CLUSTER_TOPIC_DAMAGED with the way out. `trouble` follows the topic's name. */
PRINTF_LIKE(3) bool internal_topic_damaged(Error *err, const char *topic, const char *trouble, ...);

/* Each record begins with this. */
void cluster_stamp_write(Buffer *out);
MUST_CHECK bool cluster_stamp_read(WireReader *reader, const char *topic, Error *err);
