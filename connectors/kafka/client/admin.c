#include "connectors/kafka/client/admin.h"

#include <stdlib.h>

enum { LONGEST_REQUEST_MS = 3600 * 1000 }; /* that librdkafka allows */
enum { SLICES_BETWEEN_LOOKS = 10 };

typedef struct AdminCall AdminCall;
struct AdminCall {
    Request request;
    void (*send)(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                 rd_kafka_queue_t *queue);
    /* Takes the answer from a reply, or returns the error inside it. */
    rd_kafka_resp_err_t (*read)(AdminCall *call, rd_kafka_event_t *reply);
    const void *input;
    void *output;
    int wait_ms;           /* 0 for CLIENT_REQUEST_MS. Otherwise the request outlives the wait */
    const char *detail;    /* `read` may point this into the reply */
    bool only_checks;      /* the cluster says whether it would do it */
    bool topic_is_new;     /* so a broker that does not know it soon will */
    bool topic_may_be_new; /* likewise, but only while wait_topic_may_appear */
    bool needs_metadata;   /* so leaders are looked up afresh before another attempt */
};

/* A cluster that is coming back names no broker at first, and librdkafka would not ask again. */
static void look_for_brokers(rd_kafka_t *handle) {
    const rd_kafka_metadata_t *metadata = NULL;
    if (!rd_kafka_metadata(handle, 0, NULL, &metadata, CLIENT_SLICE_MS))
        rd_kafka_metadata_destroy(metadata);
}

static rd_kafka_event_t *attempt(AdminCall *call, const Wait *wait, Error *err) {
    rd_kafka_t *handle = wait->client->handle;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_ANY);
    int timeout_ms = call->wait_ms ? LONGEST_REQUEST_MS : CLIENT_REQUEST_MS;
    rd_kafka_AdminOptions_set_request_timeout(options, timeout_ms, NULL, 0);
    if (call->only_checks)
        rd_kafka_AdminOptions_set_validate_only(options, 1, NULL, 0);
    call->send(call, handle, options, queue);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_event_t *reply = NULL;
    for (int slice = 1;
         !(reply = rd_kafka_queue_poll(queue, CLIENT_SLICE_MS)) && wait_goes_on(wait, err); slice++)
        if (slice % SLICES_BETWEEN_LOOKS == 0)
            look_for_brokers(handle);
    rd_kafka_queue_destroy(queue);
    return reply;
}

static bool is_unknown_topic(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

/* NOENT says that librdkafka's cached metadata has no leader for the topic, whatever the cause. */
static bool may_succeed_later(const AdminCall *call, const Wait *wait, rd_kafka_resp_err_t code,
                              bool is_first) {
    if (is_unknown_topic(code))
        return call->topic_is_new || (call->needs_metadata && is_first) ||
               (call->topic_may_be_new && wait_topic_may_appear(wait, code));
    return kafka_code_is_transient(code) ||
           (call->needs_metadata && code == RD_KAFKA_RESP_ERR__NOENT);
}

/* The reply to a description also renews librdkafka's cache. */
static bool renew_leaders(Client *client, const AdminCall *call, Error *err) {
    TopicInfo info = {0};
    return admin_describe(client, call->request.name, &info, err) &&
           (info.exists || call->topic_is_new ||
            kafka_request_failed(&call->request, RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC,
                                 "it does not exist", "KAFKA_ERROR", err));
}

static bool run(Client *client, AdminCall *call, Error *err) {
    Wait wait =
        wait_start(client, &call->request, call->wait_ms ? call->wait_ms : CLIENT_REQUEST_MS);
    for (bool is_first = true;; is_first = false) {
        rd_kafka_event_t *reply = attempt(call, &wait, err);
        if (!reply)
            return false;
        rd_kafka_resp_err_t code = rd_kafka_event_error(reply);
        call->detail = code ? rd_kafka_event_error_string(reply) : NULL;
        if (!code) {
            wait_succeeded(&wait);
            code = call->read(call, reply);
        }
        bool retries = may_succeed_later(call, &wait, code, is_first);
        if (code && !retries)
            kafka_request_failed(&call->request, code, call->detail, "KAFKA_ERROR", err);
        rd_kafka_event_destroy(reply);
        if (!retries)
            return !code;
        if (!wait_to_retry(&wait, err) ||
            (call->needs_metadata && !renew_leaders(client, call, err)))
            return false;
    }
}

static void send_describe(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                          rd_kafka_queue_t *queue) {
    rd_kafka_TopicCollection_t *topics =
        rd_kafka_TopicCollection_of_topic_names(&call->request.name, 1);
    rd_kafka_DescribeTopics(handle, topics, options, queue);
    rd_kafka_TopicCollection_destroy(topics);
}

static void write_topic_id(const rd_kafka_Uuid_t *id, char out[TOPIC_ID_SIZE]) {
    if (rd_kafka_Uuid_most_significant_bits(id) || rd_kafka_Uuid_least_significant_bits(id))
        client_write_topic_id(rd_kafka_Uuid_base64str(id), out);
}

static rd_kafka_resp_err_t read_describe(AdminCall *call, rd_kafka_event_t *reply) {
    TopicInfo *info = call->output;
    *info = (TopicInfo){0};
    size_t count = 0;
    const rd_kafka_TopicDescription_t **topics =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(topics[0]));
    if (code)
        return is_unknown_topic(code) && !call->topic_is_new ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
    const rd_kafka_TopicPartitionInfo_t **partitions =
        rd_kafka_TopicDescription_partitions(topics[0], &count);
    size_t replica_count = 0;
    if (count)
        rd_kafka_TopicPartitionInfo_replicas(partitions[0], &replica_count);
    info->replication_factor = (int32_t)replica_count;
    info->exists = true;
    info->partition_count = (int32_t)count;
    write_topic_id(rd_kafka_TopicDescription_topic_id(topics[0]), info->id);
    return count ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

static AdminCall describe_call(const char *topic, TopicInfo *info) {
    return (AdminCall){.request = {"describe", "topic", topic, "Describe"},
                       .send = send_describe,
                       .read = read_describe,
                       .output = info};
}

bool admin_describe(Client *client, const char *topic, TopicInfo *info, Error *err) {
    AdminCall call = describe_call(topic, info);
    return run(client, &call, err);
}

static bool is_internal_topic(const char *name) {
    return strcmp(name, "__consumer_offsets") == 0 || strcmp(name, "__transaction_state") == 0 ||
           strcmp(name, "__share_group_state") == 0;
}

bool admin_list(Client *client, Arena *arena, const char ***topics, size_t *count, Error *err) {
    Request request = {"list the topics of", "cluster", client->context->settings.servers,
                       "Describe"};
    Wait wait = wait_start(client, &request, CLIENT_REQUEST_MS);
    const rd_kafka_metadata_t *metadata = NULL;
    for (rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TRANSPORT; code;) {
        /* The small request first, since the large one cannot be waited for in slices. */
        if (!(metadata = client_metadata(&wait, NULL, err)))
            return false;
        rd_kafka_metadata_destroy(metadata);
        code = rd_kafka_metadata(client->handle, 1, NULL, &metadata, CLIENT_OUTAGE_MS);
        if (code && !wait_to_retry(&wait, err))
            return false;
    }
    *topics = NULL;
    *count = 0;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const char *name = metadata->topics[i].topic;
        if (!is_internal_topic(name))
            ARENA_PUSH(arena, *topics, *count, arena_string(arena, bytes_of(name)));
    }
    rd_kafka_metadata_destroy(metadata);
    return true;
}

static void send_config(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *queue) {
    rd_kafka_ConfigResource_t *topic =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, call->request.name);
    rd_kafka_DescribeConfigs(handle, &topic, 1, options, queue);
    rd_kafka_ConfigResource_destroy(topic);
}

typedef struct {
    Arena *arena;
    TopicConfig *config;
} ConfigAnswer;

static rd_kafka_resp_err_t read_config(AdminCall *call, rd_kafka_event_t *reply) {
    const ConfigAnswer *answer = call->output;
    size_t count = 0;
    const rd_kafka_ConfigResource_t **topics = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(topics[0], &count);
    for (size_t i = 0; i < count; i++) {
        const char *key = rd_kafka_ConfigEntry_name(entries[i]);
        const char *value = rd_kafka_ConfigEntry_value(entries[i]);
        bool is_own =
            rd_kafka_ConfigEntry_source(entries[i]) == RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG;
        if (value)
            options_set(answer->arena, is_own ? &answer->config->own : &answer->config->inherited,
                        (Option){.key = arena_string(answer->arena, bytes_of(key)),
                                 .value = arena_string(answer->arena, bytes_of(value))});
    }
    return rd_kafka_ConfigResource_error(topics[0]);
}

bool admin_config(Client *client, Arena *arena, const char *topic, TopicConfig *config,
                  Error *err) {
    *config = (TopicConfig){0};
    AdminCall call = {.request = {"read the settings of", "topic", topic, "DescribeConfigs"},
                      .send = send_config,
                      .read = read_config,
                      .output = &(ConfigAnswer){arena, config},
                      .topic_may_be_new = true};
    return run(client, &call, err);
}

bool admin_batch_limit(Client *client, const char *topic, size_t *bytes, Error *err) {
    static const char key[] = "max.message.bytes";
    Arena arena = {0};
    TopicConfig config;
    bool ok = admin_config(client, &arena, topic, &config, err);
    const char *value = options_get(&config.own, key, options_get(&config.inherited, key, NULL));
    *bytes = value ? strtoul(value, NULL, 10) : DEFAULT_BATCH_MAX_BYTES;
    arena_free(&arena);
    return ok || error_is(err, "KAFKA_AUTHORIZATION") || error_is(err, "UNSUPPORTED_FEATURE");
}

typedef struct {
    int32_t partition_count;
    int64_t when;
} OffsetsQuery;

static void send_offsets(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                         rd_kafka_queue_t *queue) {
    const OffsetsQuery *query = call->input;
    bool uncommitted = query->when == OFFSET_LATEST_UNCOMMITTED;
    rd_kafka_error_destroy(rd_kafka_AdminOptions_set_isolation_level(
        options, uncommitted ? RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED
                             : RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED));
    rd_kafka_topic_partition_list_t *list =
        rd_kafka_topic_partition_list_new(query->partition_count);
    for (int32_t i = 0; i < query->partition_count; i++)
        rd_kafka_topic_partition_list_add(list, call->request.name, i)->offset =
            uncommitted ? OFFSET_LATEST : query->when;
    rd_kafka_ListOffsets(handle, list, options, queue);
    rd_kafka_topic_partition_list_destroy(list);
}

/* A time that no record has reached leaves the partition's offset as it was. */
static rd_kafka_resp_err_t read_offsets(AdminCall *call, rd_kafka_event_t *reply) {
    const OffsetsQuery *query = call->input;
    int64_t *offsets = call->output;
    size_t count = 0;
    const rd_kafka_ListOffsetsResultInfo_t **results =
        rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(reply), &count);
    if (count != (size_t)query->partition_count)
        return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_topic_partition_t *result =
            rd_kafka_ListOffsetsResultInfo_topic_partition(results[i]);
        if (result->err)
            return result->err;
        if (result->offset < 0 && query->when < 0)
            return RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
        if (result->offset >= 0 && (size_t)result->partition < count)
            offsets[result->partition] = result->offset;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static bool list_offsets(Client *client, const char *topic, OffsetsQuery query, bool topic_is_new,
                         int64_t *offsets, Error *err) {
    AdminCall call = {.request = {"find the offsets of", "topic", topic, "Describe"},
                      .send = send_offsets,
                      .read = read_offsets,
                      .input = &query,
                      .output = offsets,
                      .topic_is_new = topic_is_new,
                      .needs_metadata = true};
    return run(client, &call, err);
}

bool admin_offsets(Client *client, const char *topic, int32_t partition_count, int64_t when,
                   int64_t *offsets, Error *err) {
    ASSERT(when >= OFFSET_LATEST_UNCOMMITTED);
    if (partition_count <= 0)
        return true;
    /* The ends come first, so that a record that arrives between the requests is not skipped. */
    OffsetsQuery ends = {partition_count, OFFSET_LATEST};
    return (when < 0 || list_offsets(client, topic, ends, false, offsets, err)) &&
           list_offsets(client, topic, (OffsetsQuery){partition_count, when}, false, offsets, err);
}

static void send_create(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *queue) {
    rd_kafka_NewTopic_t *topic = call->output;
    rd_kafka_AdminOptions_set_operation_timeout(options, CLIENT_REQUEST_MS, NULL, 0);
    rd_kafka_CreateTopics(handle, &topic, 1, options, queue);
}

static rd_kafka_resp_err_t read_create(AdminCall *call, rd_kafka_event_t *reply) {
    size_t count = 0;
    const rd_kafka_topic_result_t **topics =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_NOT_CONTROLLER;
    rd_kafka_resp_err_t code = rd_kafka_topic_result_error(topics[0]);
    call->detail = rd_kafka_topic_result_error_string(topics[0]);
    return code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

/* Each partition's leader has its log once it can give an offset. */
static bool await_leaders(Client *client, const char *topic, Error *err) {
    TopicInfo info = {0};
    AdminCall describe = describe_call(topic, &info);
    describe.topic_is_new = true;
    if (!run(client, &describe, err))
        return false;
    int64_t *offsets = heap_zeroed((size_t)info.partition_count, sizeof *offsets);
    OffsetsQuery query = {info.partition_count, OFFSET_EARLIEST};
    bool ok = list_offsets(client, topic, query, true, offsets, err);
    free(offsets);
    return ok;
}

static bool create_topic(Client *client, const TopicSpec *spec, bool only_checks, Error *err) {
    char reason[CLIENT_TEXT_SIZE];
    AdminCall call = {.request = {"create", "topic", spec->name, "Create"},
                      .send = send_create,
                      .read = read_create,
                      .only_checks = only_checks};
    rd_kafka_NewTopic_t *topic = rd_kafka_NewTopic_new(
        spec->name, spec->partition_count, spec->replication_factor, reason, sizeof reason);
    if (!topic)
        return kafka_request_failed(&call.request, RD_KAFKA_RESP_ERR__INVALID_ARG, reason,
                                    "KAFKA_INVALID_TOPIC", err);
    for (size_t i = 0; i < spec->config.count; i++)
        rd_kafka_NewTopic_set_config(topic, spec->config.items[i].key, spec->config.items[i].value);
    call.output = topic;
    bool ok = run(client, &call, err) && (only_checks || await_leaders(client, spec->name, err));
    rd_kafka_NewTopic_destroy(topic);
    return ok;
}

static void send_partitions(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                            rd_kafka_queue_t *queue) {
    const TopicSpec *spec = call->input;
    rd_kafka_NewPartitions_t *topic =
        rd_kafka_NewPartitions_new(spec->name, (size_t)spec->partition_count, NULL, 0);
    ASSERT(topic); /* the settings allow no more partitions than librdkafka does */
    rd_kafka_AdminOptions_set_operation_timeout(options, CLIENT_REQUEST_MS, NULL, 0);
    rd_kafka_CreatePartitions(handle, &topic, 1, options, queue);
    rd_kafka_NewPartitions_destroy(topic);
}

static rd_kafka_resp_err_t read_partitions(AdminCall *call, rd_kafka_event_t *reply) {
    size_t count = 0;
    const rd_kafka_topic_result_t **topics = rd_kafka_CreatePartitions_result_topics(
        rd_kafka_event_CreatePartitions_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_NOT_CONTROLLER;
    call->detail = rd_kafka_topic_result_error_string(topics[0]);
    return rd_kafka_topic_result_error(topics[0]);
}

static void send_alter(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                       rd_kafka_queue_t *queue) {
    const TopicSpec *spec = call->input;
    rd_kafka_ConfigResource_t *topic =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, spec->name);
    for (size_t i = 0; i < spec->config.count; i++)
        rd_kafka_error_destroy(rd_kafka_ConfigResource_add_incremental_config(
            topic, spec->config.items[i].key, RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET,
            spec->config.items[i].value));
    rd_kafka_IncrementalAlterConfigs(handle, &topic, 1, options, queue);
    rd_kafka_ConfigResource_destroy(topic);
}

static rd_kafka_resp_err_t read_alter(AdminCall *call, rd_kafka_event_t *reply) {
    size_t count = 0;
    const rd_kafka_ConfigResource_t **topics = rd_kafka_IncrementalAlterConfigs_result_resources(
        rd_kafka_event_IncrementalAlterConfigs_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_NOT_CONTROLLER;
    call->detail = rd_kafka_ConfigResource_error_string(topics[0]);
    return rd_kafka_ConfigResource_error(topics[0]);
}

bool admin_change(Client *client, TopicChange change, const TopicSpec *spec, bool only_checks,
                  Error *err) {
    if (change == TOPIC_CREATE)
        return create_topic(client, spec, only_checks, err);
    AdminCall grow = {.request = {"add partitions to", "topic", spec->name, "Alter"},
                      .send = send_partitions,
                      .read = read_partitions};
    AdminCall alter = {.request = {"change the settings of", "topic", spec->name, "AlterConfigs"},
                       .send = send_alter,
                       .read = read_alter};
    AdminCall *call = change == TOPIC_ADD_PARTITIONS ? &grow : &alter;
    call->input = spec;
    call->only_checks = only_checks;
    return run(client, call, err);
}

static void send_commit(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *queue) {
    rd_kafka_AlterConsumerGroupOffsets_t *commit =
        rd_kafka_AlterConsumerGroupOffsets_new(call->request.name, call->input);
    rd_kafka_AlterConsumerGroupOffsets(handle, &commit, 1, options, queue);
    rd_kafka_AlterConsumerGroupOffsets_destroy(commit);
}

static rd_kafka_resp_err_t read_commit(AdminCall *call, rd_kafka_event_t *reply) {
    const rd_kafka_topic_partition_list_t *sent = call->input;
    size_t count = 0;
    const rd_kafka_group_result_t **groups = rd_kafka_AlterConsumerGroupOffsets_result_groups(
        rd_kafka_event_AlterConsumerGroupOffsets_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_NOT_COORDINATOR;
    rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_group_result_error(groups[0]));
    const rd_kafka_topic_partition_list_t *results = rd_kafka_group_result_partitions(groups[0]);
    for (int i = 0; !code && results && i < results->cnt; i++)
        code = results->elems[i].err;
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || is_unknown_topic(code))
        call->request = (Request){"commit offsets of", "topic", sent->elems[0].topic, "Read"};
    return code;
}

bool admin_commit_group(Client *client, const char *group, const char *topic,
                        int32_t partition_count, const int64_t *offsets, int wait_ms, Error *err) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(partition_count);
    for (int32_t i = 0; i < partition_count; i++) {
        if (offsets[i] >= 0)
            rd_kafka_topic_partition_list_add(list, topic, i)->offset = offsets[i];
    }
    AdminCall call = {.request = {"commit offsets to", "group", group, "Read"},
                      .send = send_commit,
                      .read = read_commit,
                      .input = list,
                      .wait_ms = wait_ms};
    bool ok = list->cnt == 0 || run(client, &call, err);
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

static void send_fetch(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                       rd_kafka_queue_t *queue) {
    rd_kafka_ListConsumerGroupOffsets_t *fetch =
        rd_kafka_ListConsumerGroupOffsets_new(call->request.name, call->input);
    rd_kafka_ListConsumerGroupOffsets(handle, &fetch, 1, options, queue);
    rd_kafka_ListConsumerGroupOffsets_destroy(fetch);
}

static rd_kafka_resp_err_t read_fetch(AdminCall *call, rd_kafka_event_t *reply) {
    const rd_kafka_topic_partition_list_t *asked = call->input;
    int64_t *offsets = call->output;
    size_t count = 0;
    const rd_kafka_group_result_t **groups = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(reply), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR_NOT_COORDINATOR;
    rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_group_result_error(groups[0]));
    const rd_kafka_topic_partition_list_t *results = rd_kafka_group_result_partitions(groups[0]);
    for (int i = 0; !code && results && i < results->cnt; i++) {
        const rd_kafka_topic_partition_t *result = &results->elems[i];
        code = result->err;
        if (result->partition >= 0 && result->partition < asked->cnt)
            offsets[result->partition] = result->offset;
    }
    return code;
}

bool admin_fetch_group(Client *client, const char *group, const char *topic,
                       int32_t partition_count, int64_t *offsets, int wait_ms, Error *err) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(partition_count);
    for (int32_t i = 0; i < partition_count; i++) {
        rd_kafka_topic_partition_list_add(list, topic, i);
        offsets[i] = -1;
    }
    AdminCall call = {.request = {"read the offsets of", "group", group, "Describe"},
                      .send = send_fetch,
                      .read = read_fetch,
                      .input = list,
                      .output = offsets,
                      .wait_ms = wait_ms};
    bool ok = list->cnt == 0 || run(client, &call, err);
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

static void send_deletion(AdminCall *call, rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                          rd_kafka_queue_t *queue) {
    rd_kafka_DeleteRecords_t *deletion = rd_kafka_DeleteRecords_new(call->input);
    rd_kafka_DeleteRecords(handle, &deletion, 1, options, queue);
    rd_kafka_DeleteRecords_destroy(deletion);
}

static rd_kafka_resp_err_t read_deletion(AdminCall *call, rd_kafka_event_t *reply) {
    (void)call;
    const rd_kafka_topic_partition_list_t *results =
        rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(reply));
    return results->cnt ? results->elems[0].err : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

bool admin_delete_before(Client *client, const char *topic, int32_t partition, int64_t offset,
                         Error *err) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, partition)->offset = offset;
    AdminCall call = {.request = {"delete old records of", "topic", topic, "Delete"},
                      .send = send_deletion,
                      .read = read_deletion,
                      .input = list,
                      .needs_metadata = true};
    bool ok = run(client, &call, err);
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}
