/* connectors/kafka/client/admin.h: the requests about topics and groups. Each does what its
 * namesake in BrokerVtable promises, and any number of threads may share the client. */
#pragma once

#include "connectors/kafka/client/client.h"

enum {
    DEFAULT_BATCH_MAX_BYTES = 1048588, /* Kafka's max.message.bytes */
    BATCH_FRAMING_BYTES = 128,         /* at most this surrounds a batch's only record */
};

MUST_CHECK bool admin_describe(Client *client, const char *topic, TopicInfo *info, Error *err);
MUST_CHECK bool admin_list(Client *client, Arena *arena, const char ***topics, size_t *count,
                           Error *err);
MUST_CHECK bool admin_config(Client *client, Arena *arena, const char *topic, TopicConfig *config,
                             Error *err);
/* Creating needs the Create ACL even if the topic exists. */
MUST_CHECK bool admin_change(Client *client, TopicChange change, const TopicSpec *spec,
                             bool only_checks, Error *err);
/* The topic's max.message.bytes, or Kafka's default if this user may not see it. */
MUST_CHECK bool admin_batch_limit(Client *client, const char *topic, size_t *bytes, Error *err);
MUST_CHECK bool admin_offsets(Client *client, const char *topic, int32_t partition_count,
                              int64_t when, int64_t *offsets, Error *err);
MUST_CHECK bool admin_delete_before(Client *client, const char *topic, int32_t partition,
                                    int64_t offset, Error *err);
/* The client must be freed after a failure. The request is still pending, because librdkafka
 * frees it twice if it times out and the group's coordinator is found later. */
MUST_CHECK bool admin_commit_group(Client *client, const char *group, const char *topic,
                                   int32_t partition_count, const int64_t *offsets, int wait_ms,
                                   Error *err);
/* The same holds here. A partition with no offset gets a negative one. */
MUST_CHECK bool admin_fetch_group(Client *client, const char *group, const char *topic,
                                  int32_t partition_count, int64_t *offsets, int wait_ms,
                                  Error *err);
