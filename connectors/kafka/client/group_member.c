#include "connectors/kafka/client/group_member.h"

#include "core/thread.h"

#include <stdio.h>
#include <stdlib.h>

enum { POLL_MS = 50, LEAVE_MS = 2000 };

typedef struct {
    GroupMember base; /* must be first */
    const GroupSpec *spec;
    Client *client;
    pthread_t thread;
    atomic_bool is_leaving;
    bool has_assignment;
} KafkaGroupMember;

/* The range assignor gives each member one run of partitions. None of them is fetched. */
static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *partitions, void *client) {
    KafkaGroupMember *self = ((Client *)client)->owner;
    self->has_assignment = code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    int32_t count = self->has_assignment ? partitions->cnt : 0;
    int32_t first = count ? INT32_MAX : 0;
    for (int32_t i = 0; i < count; i++)
        if (partitions->elems[i].partition < first)
            first = partitions->elems[i].partition;
    self->spec->assigned(self->spec->context, first, count);
    rd_kafka_topic_partition_list_t *none = rd_kafka_topic_partition_list_new(0);
    rd_kafka_assign(handle, self->has_assignment ? none : NULL);
    rd_kafka_topic_partition_list_destroy(none);
}

static void tell_of_failure(const KafkaGroupMember *self, rd_kafka_resp_err_t code) {
    const GroupSpec *spec = self->spec;
    Error err;
    if (code == RD_KAFKA_RESP_ERR__FATAL)
        code = rd_kafka_fatal_error(self->client->handle, NULL, 0);
    else if (code != RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED &&
             code != RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT &&
             code != RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL)
        return; /* librdkafka tries again */
    kafka_request_failed(&(Request){"join", "group", spec->group, "Read"}, code, NULL,
                         "KAFKA_ERROR", &err);
    spec->failed(spec->context, &err);
}

static void poll_group(KafkaGroupMember *self, int timeout_ms) {
    rd_kafka_message_t *event = rd_kafka_consumer_poll(self->client->handle, timeout_ms);
    if (!event)
        return;
    tell_of_failure(self, event->err);
    rd_kafka_message_destroy(event);
}

/* A member with an instance id leaves only by unsubscribing. Closing would keep its place. */
static void leave(KafkaGroupMember *self) {
    rd_kafka_t *handle = self->client->handle;
    int64_t deadline_ms = client_now_ms() + LEAVE_MS;
    self->client->closing = true;
    rd_kafka_unsubscribe(handle);
    do
        poll_group(self, POLL_MS);
    while (self->has_assignment && client_now_ms() < deadline_ms);
    rd_kafka_queue_t *queue = rd_kafka_queue_get_consumer(handle);
    rd_kafka_error_t *error = rd_kafka_consumer_close_queue(handle, queue);
    while (!error && !rd_kafka_consumer_closed(handle) && client_now_ms() < deadline_ms)
        poll_group(self, POLL_MS / 10);
    rd_kafka_error_destroy(error);
    rd_kafka_queue_destroy(queue);
    rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    self->client->handle = NULL;
}

static void *serve(void *argument) {
    KafkaGroupMember *self = argument;
    while (!atomic_load(&self->is_leaving))
        poll_group(self, POLL_MS);
    leave(self);
    return NULL;
}

static void member_free(GroupMember *base) {
    KafkaGroupMember *self = (KafkaGroupMember *)base;
    atomic_store(&self->is_leaving, true);
    pthread_join(self->thread, NULL);
    client_free(self->client);
    free(self);
}

GroupMember *kafka_group_member_new(ClientContext *context, const GroupSpec *spec, Error *err) {
    KafkaGroupMember *self = heap_zeroed(1, sizeof *self);
    *self = (KafkaGroupMember){.base = {member_free}, .spec = spec};
    char timeout[16];
    (void)snprintf(timeout, sizeof timeout, "%d", spec->timeout_ms);
    // clang-format off
    const char *const defaults[] = {
        "group.id", spec->group,
        "group.instance.id", spec->instance_id,
        "group.protocol", "classic",
        "partition.assignment.strategy", "range",
        "session.timeout.ms", timeout,
        "heartbeat.interval.ms", "250",
        "enable.auto.commit", "false",
        NULL,
    };
    // clang-format on
    ClientSpec client = {RD_KAFKA_CONSUMER, defaults, .owner = self, .rebalanced = on_rebalance};
    if (!(self->client = client_new(context, &client, err))) {
        free(self);
        return NULL;
    }
    rd_kafka_poll_set_consumer(self->client->handle);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, spec->topic, RD_KAFKA_PARTITION_UA);
    ASSERT(rd_kafka_subscribe(self->client->handle, topics) == RD_KAFKA_RESP_ERR_NO_ERROR);
    rd_kafka_topic_partition_list_destroy(topics);
    self->thread = thread_start("weir-group", serve, self);
    return &self->base;
}
