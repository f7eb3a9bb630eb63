#include "connectors/kafka/client/errors.h"

#include <string.h>

bool kafka_code_is_transient(rd_kafka_resp_err_t code) {
    switch (code) {
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__DESTROY_BROKER:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__WAIT_CACHE:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
        return true;
    default:
        return false;
    }
}

typedef struct {
    rd_kafka_resp_err_t code;
    ErrorClass error_class;
    const char *hint;
} PermanentCode;

static const char too_large_hint[] =
    "Raise the topic's max.message.bytes, or make the record smaller.";
static const char not_found_hint[] = "Check the topic's name, or create it.";
static const char corrupt_hint[] = "Check the broker's copy of this partition.";

static const PermanentCode permanent_codes[] = {
    {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "KAFKA_AUTHORIZATION", NULL},
    {RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED, "KAFKA_AUTHORIZATION", NULL},
    {RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED, "KAFKA_AUTHORIZATION", NULL},
    {RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED, "KAFKA_AUTHORIZATION",
     "Grant this user IdempotentWrite and Describe on the cluster."},
    {RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, "KAFKA_RECORD_TOO_LARGE", too_large_hint},
    {RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE, "KAFKA_RECORD_TOO_LARGE", too_large_hint},
    {RD_KAFKA_RESP_ERR__QUEUE_FULL, "KAFKA_RECORD_TOO_LARGE",
     "Raise kafka.buffer.memory above the size of the largest record."},
    {RD_KAFKA_RESP_ERR_INVALID_RECORD, "KAFKA_INVALID_RECORD",
     "A compacted topic needs a key in every record."},
    {RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD, "KAFKA_INVALID_RECORD",
     "A compacted topic needs a key in every record."},
    {RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP, "KAFKA_INVALID_RECORD",
     "See the topic's message.timestamp.before.max.ms and message.timestamp.after.max.ms."},
    {RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, "KAFKA_TOPIC_NOT_FOUND", not_found_hint},
    {RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID, "KAFKA_TOPIC_NOT_FOUND", not_found_hint},
    {RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, "KAFKA_TOPIC_NOT_FOUND", not_found_hint},
    {RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION, "KAFKA_PARTITION_NOT_FOUND",
     "Check that the topic still exists, with all its partitions."},
    {RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION, "KAFKA_INVALID_TOPIC",
     "A topic's name has up to 249 letters, digits, dots, underscores and hyphens."},
    {RD_KAFKA_RESP_ERR_INVALID_PARTITIONS, "KAFKA_INVALID_TOPIC",
     "Change the topic's partitions in topics.properties."},
    {RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR, "KAFKA_INVALID_TOPIC",
     "Lower the topic's replication.factor to the number of brokers or less."},
    {RD_KAFKA_RESP_ERR_INVALID_CONFIG, "KAFKA_INVALID_TOPIC",
     "Change the topic's config.* keys in topics.properties."},
    {RD_KAFKA_RESP_ERR_POLICY_VIOLATION, "KAFKA_INVALID_TOPIC",
     "Give the topic settings that the cluster's policy allows, or create it beforehand."},
    {RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT, "KAFKA_INVALID_SETTING",
     "Lower kafka.transaction.timeout.ms to the broker's transaction.max.timeout.ms."},
    {RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE, "KAFKA_INVALID_SETTING",
     "Choose another kafka.compression.type."},
    {RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID, "KAFKA_GROUP_IN_USE",
     "Other consumers are in this group. Give the pipeline a kafka.group.id of its own."},
    {RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT, "KAFKA_INVALID_SETTING",
     "Set kafka.session.timeout.ms within the brokers' group.min.session.timeout.ms and "
     "group.max.session.timeout.ms."},
    {RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL, "KAFKA_GROUP_IN_USE",
     "Other consumers are in this group. Give the pipeline another name or prefix."},
    {RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID, "KAFKA_GROUP_IN_USE",
     "Another instance runs on a copy of this state folder. Start this one on an empty folder."},
    {RD_KAFKA_RESP_ERR__BAD_MSG, "KAFKA_CORRUPT_RECORD", corrupt_hint},
    {RD_KAFKA_RESP_ERR__BAD_COMPRESSION, "KAFKA_CORRUPT_RECORD", corrupt_hint},
    {RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED, "KAFKA_CORRUPT_RECORD", corrupt_hint},
    {RD_KAFKA_RESP_ERR_INVALID_MSG, "KAFKA_CORRUPT_RECORD", corrupt_hint},
    {RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE, "UNSUPPORTED_FEATURE",
     "Weir needs a broker with Kafka's transactions and admin requests."},
};

static const PermanentCode *find_permanent(rd_kafka_resp_err_t code) {
    for (size_t i = 0; i < COUNT_OF(permanent_codes); i++) {
        if (permanent_codes[i].code == code)
            return &permanent_codes[i];
    }
    return NULL;
}

ErrorClass kafka_code_class(rd_kafka_resp_err_t code) {
    const PermanentCode *permanent = find_permanent(code);
    return permanent ? permanent->error_class : NULL;
}

bool kafka_request_failed(const Request *request, rd_kafka_resp_err_t code, const char *detail,
                          ErrorClass fallback, Error *err) {
    const PermanentCode *permanent = find_permanent(code);
    bool lacks_acl = permanent && !permanent->hint;
    const char *reason = detail && *detail && !lacks_acl ? detail : rd_kafka_err2str(code);
    const char *source_end = strstr(reason, ": ");
    if (source_end && (strncmp(reason, "Broker:", 7) == 0 || strncmp(reason, "Local:", 6) == 0))
        reason = source_end + 2;
    error_set(err, permanent ? permanent->error_class : fallback, NO_POS, "cannot %s %s \"%s\": %s",
              request->verb, request->kind, request->name, reason);
    if (!permanent)
        return false;
    if (!lacks_acl)
        return error_hint(err, "%s", permanent->hint);
    return error_hint(err, "Grant this user %s on %s \"%s\".", request->acl, request->kind,
                      request->name);
}

static const char protocol_hint[] = "Check that kafka.security.protocol matches the listener on "
                                    "this port: PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.";
static const char address_hint[] = "Check kafka.bootstrap.servers, that the broker is running, and "
                                   "that its advertised.listeners can be reached from here.";
static const char client_certificate_hint[] =
    "The broker wants a client certificate that it trusts. Check kafka.ssl.keystore.location, or "
    "kafka.ssl.certificate.location and kafka.ssl.key.location.";

ConnectionFault connection_fault(const char *text) {
    /* The first that fits counts. "Local:" marks a login that a lost connection cut short. */
    static const struct {
        const char *needle;
        ConnectionFault fault;
    } faults[] = {
        {"OAUTHBEARER token",
         {true,
          "Check kafka.sasl.oauthbearer.token.endpoint.url, the client's id and its secret."}},
        {"Local: ", {false, address_hint}},
        {"not valid in current SASL state", {true, protocol_hint}},
        {"mechanism handshake failed",
         {true, "Set kafka.sasl.mechanism to one that the broker supports."}},
        {"SASL authentication error", {true, "Check the credentials and kafka.sasl.mechanism."}},
        {"SASL authentication failure", {true, "Check the credentials and kafka.sasl.mechanism."}},
        {"certificate verify failed",
         {true, "Name the broker's certificate authority in kafka.ssl.ca.location or "
                "kafka.ssl.truststore.location, and use a host name that its certificate lists."}},
        {"alert bad certificate", {true, client_certificate_hint}},
        {"alert certificate", {true, client_certificate_hint}},
        {"alert unknown ca", {true, client_certificate_hint}},
        {"alert handshake failure", {true, client_certificate_hint}},
        {"SSL handshake failed", {false, protocol_hint}},
        {"security.protocol", {false, protocol_hint}},
        {"Invalid response size", {false, protocol_hint}},
        {"Disconnected", {false, protocol_hint}},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (strstr(text, faults[i].needle))
            return faults[i].fault;
    }
    return (ConnectionFault){false, address_hint};
}
