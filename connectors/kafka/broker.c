#include "connectors/kafka/broker.h"

#include "connectors/kafka/client/admin.h"
#include "connectors/kafka/client/consumer.h"
#include "connectors/kafka/client/direct_producer.h"
#include "connectors/kafka/client/embedded.h"
#include "connectors/kafka/client/group_member.h"
#include "connectors/kafka/client/producer.h"
#include "connectors/kafka/settings/key_stores.h"

#include <stdlib.h>

typedef struct {
    Broker base; /* must be first */
    Arena arena;
    ClientContext context;
    const char *group;
    EmbeddedBroker *embedded; /* NULL for a real cluster */
    pthread_mutex_t admin_lock;
    Client *admin; /* opened at first use */
    pthread_mutex_t committer_lock;
    Client *committer; /* of the group's offsets; replaced after each failure */
} KafkaBroker;

enum { FIRST_COMMIT_WAIT_MS = 300 };

static const ClientSpec admin_spec = {.type = RD_KAFKA_PRODUCER};

static Client *admin_of(Broker *base, Error *err) {
    KafkaBroker *broker = (KafkaBroker *)base;
    pthread_mutex_lock(&broker->admin_lock);
    if (!broker->admin)
        broker->admin = client_new(&broker->context, &admin_spec, err);
    Client *admin = broker->admin;
    pthread_mutex_unlock(&broker->admin_lock);
    return admin;
}

static bool check_topic_name(const char *topic, Error *err) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t size = strspn(topic, allowed);
    if (size && size <= TOPIC_NAME_MAX_BYTES && !topic[size])
        return true;
    Request request = {"use", "topic", topic, "Describe"};
    return kafka_request_failed(&request, RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION,
                                "Kafka does not allow this name", "KAFKA_INVALID_TOPIC", err);
}

static Client *admin_for(Broker *base, const char *topic, Error *err) {
    return check_topic_name(topic, err) ? admin_of(base, err) : NULL;
}

static bool broker_describe(Broker *base, const char *topic, TopicInfo *info, Error *err) {
    Client *admin = admin_for(base, topic, err);
    return admin && admin_describe(admin, topic, info, err);
}

static bool broker_list(Broker *base, Arena *arena, const char ***topics, size_t *count,
                        Error *err) {
    Client *admin = admin_of(base, err);
    return admin && admin_list(admin, arena, topics, count, err);
}

static bool broker_create(Broker *base, const TopicSpec *spec, Error *err) {
    KafkaBroker *broker = (KafkaBroker *)base;
    Client *admin = admin_for(base, spec->name, err);
    TopicInfo info;
    if (!admin || !admin_describe(admin, spec->name, &info, err))
        return false;
    if (info.exists)
        return true;
    return broker->embedded ? embedded_broker_create(broker->embedded, spec, err)
                            : admin_change(admin, TOPIC_CREATE, spec, false, err);
}

static bool broker_config(Broker *base, Arena *arena, const char *topic, TopicConfig *config,
                          Error *err) {
    Client *admin = admin_for(base, topic, err);
    return admin && admin_config(admin, arena, topic, config, err);
}

static bool broker_change(Broker *base, TopicChange change, const TopicSpec *spec, bool only_checks,
                          Error *err) {
    Client *admin = admin_for(base, spec->name, err);
    return admin && admin_change(admin, change, spec, only_checks, err);
}

static bool broker_record_limit(Broker *base, const char *topic, size_t *bytes, Error *err) {
    KafkaBroker *broker = (KafkaBroker *)base;
    size_t limit = DEFAULT_BATCH_MAX_BYTES;
    Client *admin = admin_for(base, topic, err);
    if (!admin || (!broker->embedded && !admin_batch_limit(admin, topic, &limit, err)))
        return false;
    size_t own_limit = broker->context.settings.request_max_bytes;
    if (own_limit && own_limit < limit)
        limit = own_limit;
    *bytes = limit > BATCH_FRAMING_BYTES ? limit - BATCH_FRAMING_BYTES : 0;
    return true;
}

static bool broker_offsets(Broker *base, const char *topic, int32_t partition_count, int64_t when,
                           int64_t *offsets, Error *err) {
    if (((KafkaBroker *)base)->embedded && when >= 0) {
        error_set(err, "UNSUPPORTED_FEATURE", NO_POS,
                  "finding a time in topic \"%s\" is not supported on the embedded broker", topic);
        return error_hint(err, "Start at earliest or latest, or use a real Kafka cluster.");
    }
    Client *admin = admin_for(base, topic, err);
    return admin && admin_offsets(admin, topic, partition_count, when, offsets, err);
}

/* Told that there is no coordinator yet, as on a new cluster, a client never asks again. So each
 * attempt has a new one, and twice the time. */
static bool ask_group(Broker *base, const char *topic, int32_t partition_count,
                      const int64_t *to_commit, int64_t *to_fetch, Error *err) {
    KafkaBroker *broker = (KafkaBroker *)base;
    if (!check_topic_name(topic, err))
        return false;
    bool ok = false;
    pthread_mutex_lock(&broker->committer_lock);
    for (int wait_ms = FIRST_COMMIT_WAIT_MS; wait_ms <= CLIENT_OUTAGE_MS; wait_ms *= 2) {
        if (!broker->committer)
            broker->committer = client_new(&broker->context, &admin_spec, err);
        ok = broker->committer &&
             (to_commit ? admin_commit_group(broker->committer, broker->group, topic,
                                             partition_count, to_commit, wait_ms, err)
                        : admin_fetch_group(broker->committer, broker->group, topic,
                                            partition_count, to_fetch, wait_ms, err));
        if (ok)
            break;
        client_free(broker->committer);
        broker->committer = NULL;
        if (!error_is(err, "KAFKA_UNAVAILABLE"))
            break;
    }
    pthread_mutex_unlock(&broker->committer_lock);
    return ok;
}

static bool broker_commit_group(Broker *base, const char *topic, int32_t partition_count,
                                const int64_t *offsets, Error *err) {
    return ask_group(base, topic, partition_count, offsets, NULL, err);
}

static bool broker_group_offsets(Broker *base, const char *topic, int32_t partition_count,
                                 int64_t *offsets, Error *err) {
    return ask_group(base, topic, partition_count, NULL, offsets, err);
}

static Consumer *broker_consumer(Broker *base, const ConsumerSpec *spec, Error *err) {
    if (!check_topic_name(spec->topic, err))
        return NULL;
    return kafka_consumer_new(&((KafkaBroker *)base)->context, spec, err);
}

static DirectProducer *broker_direct_producer(Broker *base, const DirectSpec *spec, Error *err) {
    return kafka_direct_producer_new(&((KafkaBroker *)base)->context, spec, err);
}

static Producer *broker_producer(Broker *base, const char *transactional_id, Error *err) {
    return kafka_producer_new(base, &((KafkaBroker *)base)->context, transactional_id, err);
}

static GroupMember *broker_join_group(Broker *base, const GroupSpec *spec, Error *err) {
    return kafka_group_member_new(&((KafkaBroker *)base)->context, spec, err);
}

static bool broker_delete_before(Broker *base, const char *topic, int32_t partition, int64_t offset,
                                 Error *err) {
    Client *admin = admin_for(base, topic, err);
    return admin && admin_delete_before(admin, topic, partition, offset, err);
}

static void broker_free(Broker *base) {
    KafkaBroker *broker = (KafkaBroker *)base;
    client_free(broker->admin);
    client_free(broker->committer);
    embedded_broker_stop(broker->embedded);
    pthread_mutex_destroy(&broker->admin_lock);
    pthread_mutex_destroy(&broker->committer_lock);
    pthread_mutex_destroy(&broker->context.warnings_lock);
    arena_free(&broker->arena);
    free(broker);
}

static const BrokerVtable broker_vtable = {.describe = broker_describe,
                                           .list = broker_list,
                                           .create = broker_create,
                                           .config = broker_config,
                                           .change = broker_change,
                                           .record_limit = broker_record_limit,
                                           .offsets = broker_offsets,
                                           .commit_group = broker_commit_group,
                                           .group_offsets = broker_group_offsets,
                                           .consumer = broker_consumer,
                                           .producer = broker_producer,
                                           .direct_producer = broker_direct_producer,
                                           .join_group = broker_join_group,
                                           .delete_before = broker_delete_before,
                                           .free = broker_free};

static bool configure(KafkaBroker *broker, const BrokerConfig *config, Error *err) {
    Arena *arena = &broker->arena;
    ClientSettings *settings = &broker->context.settings;
    if (!client_settings_translate(arena, &config->settings, settings, err))
        return false;
    const char *group = settings->group ? settings->group : config->group;
    broker->group = arena_string(arena, bytes_of(group ? group : "weir"));
    if (strcmp(settings->servers, "embedded") != 0)
        return key_stores_load(arena, "kafka.", &settings->given, &settings->native, err);
    broker->base.is_embedded = true;
    broker->embedded = embedded_broker_start(arena, &broker->context, err);
    return broker->embedded != NULL;
}

Broker *kafka_broker_open(const BrokerConfig *config, Error *err) {
    KafkaBroker *broker = heap_zeroed(1, sizeof *broker);
    broker->base = (Broker){.vtable = &broker_vtable, .cancelled = config->cancelled};
    broker->context.config = (BrokerConfig){
        .cancelled = config->cancelled, .warn = config->warn, .warn_context = config->warn_context};
    pthread_mutex_init(&broker->admin_lock, NULL);
    pthread_mutex_init(&broker->committer_lock, NULL);
    pthread_mutex_init(&broker->context.warnings_lock, NULL);
    if (configure(broker, config, err))
        return &broker->base;
    broker_free(&broker->base);
    return NULL;
}

bool broker_lacks_topic(const Broker *broker, const char *topic, SourcePos pos, Error *err) {
    error_set(err, "KAFKA_TOPIC_NOT_FOUND", pos, "Kafka has no topic \"%s\"", topic);
    if (broker->is_embedded)
        return error_hint(err, "The embedded broker holds only what this run writes. Set "
                               "kafka.bootstrap.servers to your own Kafka, or try weir demo.");
    return error_hint(
        err, "Create it, or correct its name. Weir creates only the topics that it writes.");
}
