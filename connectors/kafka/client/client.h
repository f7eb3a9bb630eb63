/* connectors/kafka/client/client.h: one librdkafka handle, what has gone wrong with its
 * connections, and how long a call waits for it. Any thread may use it. */
#pragma once

#include "connectors/kafka/broker.h"
#include "connectors/kafka/client/errors.h"
#include "connectors/kafka/settings/client_settings.h"

#include <pthread.h>

enum {
    CLIENT_OUTAGE_MS = 5000,   /* how long a call waits when no broker can be reached */
    CLIENT_REQUEST_MS = 30000, /* and when one can */
    CLIENT_SLICE_MS = 100,     /* how often a waiting call looks for reasons to give up */
    CLIENT_RECENT_WARNINGS = 32,
    CLIENT_TEXT_SIZE = 640,
    TOPIC_NAME_MAX_BYTES = 249,
};

/* What the clients of one Broker share. */
typedef struct {
    ClientSettings settings;
    BrokerConfig config;
    atomic_bool reached; /* a request has succeeded, so the address and login were right once */
    pthread_mutex_t warnings_lock;
    struct {
        uint64_t hash;
        int64_t at_ms;
    } warnings[CLIENT_RECENT_WARNINGS];
} ClientContext;

typedef struct {
    ClientContext *context;
    rd_kafka_t *handle;
    void *owner; /* for the delivery callback */
    atomic_bool all_down, closing;
    atomic_int topic_code;         /* why a topic being read is gone or barred, or 0 */
    char topic_id[TOPIC_ID_SIZE];  /* as in ClientSpec, or empty */
    atomic_bool topic_is_replaced; /* set before the first fetch from the new topic */
    pthread_mutex_t fault_lock;
    char fault[CLIENT_TEXT_SIZE]; /* why a connection failed, since the last success */
    char denied_topic[TOPIC_NAME_MAX_BYTES + 1];
} Client;

typedef struct {
    rd_kafka_type_t type;
    const char *const *defaults; /* keys and values, then NULL; the user's settings outrank them */
    void (*delivered)(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client);
    void *owner;
    const char *topic_id; /* optional: of the one topic that it reads */
    void (*rebalanced)(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                       rd_kafka_topic_partition_list_t *partitions, void *client);
} ClientSpec;

/* Starts connecting. Borrows the context. */
Client *client_new(ClientContext *context, const ClientSpec *spec, Error *err);
void client_free(Client *client); /* accepts NULL */

/* Writes librdkafka's text for a topic id as Kafka's tools do, in the URL-safe alphabet. */
void client_write_topic_id(const char *base64, char out[TOPIC_ID_SIZE]);

/* Overwrites `topic` if a transaction has been denied one for want of an ACL. */
void client_denied_topic(Client *client, char topic[TOPIC_NAME_MAX_BYTES + 1]);

/* Passes trouble on to the user, unless the same was said within the last minute. */
void client_warn(ClientContext *context, const char *text);

/* One call's waiting. */
typedef struct {
    Client *client;
    const Request *request;
    int64_t started_ms, limit_ms;
} Wait;

int64_t client_now_ms(void);
Wait wait_start(Client *client, const Request *request, int64_t limit_ms);
/* After a slice in which nothing came. False when the call should give up, with the class
 * KAFKA_CANCELLED, KAFKA_AUTHENTICATION or KAFKA_UNAVAILABLE. */
MUST_CHECK bool wait_goes_on(const Wait *wait, Error *err);
/* The same after an attempt that failed at once, with a pause that grows. */
MUST_CHECK bool wait_to_retry(const Wait *wait, Error *err);
/* The broker answered. */
void wait_succeeded(const Wait *wait);
/* Whether `code` may only mean that this broker has yet to hear of a topic that another made. */
bool wait_topic_may_appear(const Wait *wait, rd_kafka_resp_err_t code);

/* Asks for the metadata of a topic, or with NULL of none. The caller destroys the result. */
const rd_kafka_metadata_t *client_metadata(const Wait *wait, rd_kafka_topic_t *topic, Error *err);
