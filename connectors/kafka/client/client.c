#include "connectors/kafka/client/client.h"

#include "core/clock.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>
#include <xxhash.h>

enum { WARNING_REPEAT_MS = 60000, RETRY_PAUSE_MAX_MS = 200, METADATA_SLICE_MAX_MS = 2000 };

// clang-format off
static const char *const shared_defaults[] = {
    "client.id", "weir",
    "allow.auto.create.topics", "false",
    "enable.metrics.push", "false",
    "log.thread.name", "false",
    "socket.keepalive.enable", "true",
    "socket.connection.setup.timeout.ms", "8000",
    /* Half of this is the least time between two connections, of which each start makes two. */
    "reconnect.backoff.ms", "20",
    "reconnect.backoff.max.ms", "1000",
    "retry.backoff.ms", "5",
    "topic.metadata.refresh.interval.ms", "30000",
    "metadata.max.age.ms", "900000",
    NULL,
};
// clang-format on

int64_t client_now_ms(void) {
    return system_clock.monotonic_us(&system_clock) / 1000;
}

/* Leaves out the broker's name before the first ": ", and all numbers. */
static uint64_t hash_of_kind(const char *text) {
    const char *name_end = strstr(text, ": ");
    char letters[CLIENT_TEXT_SIZE] = "";
    size_t size = 0;
    for (const char *at = name_end ? name_end : text; *at && size < sizeof letters; at++) {
        if (isalpha((unsigned char)*at))
            letters[size++] = *at;
    }
    return XXH3_64bits(letters, size);
}

static bool is_news(ClientContext *context, const char *text) {
    uint64_t hash = hash_of_kind(text);
    int64_t now_ms = client_now_ms();
    pthread_mutex_lock(&context->warnings_lock);
    size_t slot = 0;
    for (size_t i = 0; i < CLIENT_RECENT_WARNINGS && context->warnings[slot].hash != hash; i++) {
        if (context->warnings[i].hash == hash ||
            context->warnings[i].at_ms < context->warnings[slot].at_ms)
            slot = i;
    }
    bool news = context->warnings[slot].hash != hash ||
                now_ms - context->warnings[slot].at_ms >= WARNING_REPEAT_MS;
    if (news) {
        context->warnings[slot].hash = hash;
        context->warnings[slot].at_ms = now_ms;
    }
    pthread_mutex_unlock(&context->warnings_lock);
    return news;
}

/* Drops secrets, and the "(after 3ms in state CONNECT)" that ends a connection's failure. */
static void tidy(const ClientContext *context, const char *text, char out[CLIENT_TEXT_SIZE]) {
    (void)snprintf(out, CLIENT_TEXT_SIZE, "%s", text);
    client_settings_redact(&context->settings, out);
    char *timing = strstr(out, " (after ");
    if (timing)
        *timing = '\0';
}

static void tell_user(const ClientContext *context, const char *text) {
    if (context->config.warn)
        context->config.warn(context->config.warn_context, text);
}

void client_warn(ClientContext *context, const char *text) {
    char line[CLIENT_TEXT_SIZE];
    tidy(context, text, line);
    if (is_news(context, line))
        tell_user(context, line);
}

static void remember_fault(Client *client, const char *text) {
    pthread_mutex_lock(&client->fault_lock);
    if (connection_fault(text).is_refusal || !connection_fault(client->fault).is_refusal)
        tidy(client->context, text, client->fault);
    pthread_mutex_unlock(&client->fault_lock);
}

/* Only the log says which of a transaction's topics the broker would not add to it. */
static void remember_denied_topic(Client *client, const char *text) {
    const char *quote = strchr(text, '"');
    if (!quote)
        return;
    pthread_mutex_lock(&client->fault_lock);
    (void)snprintf(client->denied_topic, sizeof client->denied_topic, "%.*s",
                   (int)strcspn(quote + 1, "\""), quote + 1);
    pthread_mutex_unlock(&client->fault_lock);
}

void client_denied_topic(Client *client, char topic[TOPIC_NAME_MAX_BYTES + 1]) {
    pthread_mutex_lock(&client->fault_lock);
    if (*client->denied_topic)
        memcpy(topic, client->denied_topic, sizeof client->denied_topic);
    pthread_mutex_unlock(&client->fault_lock);
}

/* Either routine, or sure to come back as the error of a call. */
static bool is_quiet_facility(const char *facility) {
    static const char *const quiet[] = {"ADDPARTS", "CONFWARN", "FATAL", "GETPID", "TXNERR"};
    for (size_t i = 0; i < COUNT_OF(quiet); i++) {
        if (strcmp(facility, quiet[i]) == 0)
            return true;
    }
    return false;
}

void client_write_topic_id(const char *base64, char out[TOPIC_ID_SIZE]) {
    (void)snprintf(out, TOPIC_ID_SIZE, "%s", base64);
    for (char *at = out; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
}

/* librdkafka goes on at the same offset in a re-created topic. Only its debug log says so. */
static void notice_topic_id(Client *client, const char *text) {
    const char *change = *client->topic_id ? strstr(text, " changed id from ") : NULL;
    if (!change)
        return;
    char id[TOPIC_ID_SIZE];
    client_write_topic_id(strrchr(change, ' ') + 1, id);
    if (strcmp(id, client->topic_id) != 0)
        client->topic_is_replaced = true;
}

/* Runs on librdkafka's threads. Until a request has succeeded, the failing call tells the story. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text) {
    Client *client = rd_kafka_opaque(handle);
    if (level == LOG_DEBUG) {
        notice_topic_id(client, text);
        if (options_find(&client->context->settings.native, "debug")) {
            char line[CLIENT_TEXT_SIZE];
            tidy(client->context, text, line);
            tell_user(client->context, line);
        }
        return;
    }
    if (client->closing)
        return;
    if (strcmp(facility, "FAIL") == 0)
        remember_fault(client, text);
    if (strcmp(facility, "ADDPARTS") == 0 && strstr(text, "Topic authorization failed"))
        remember_denied_topic(client, text);
    if (level <= LOG_WARNING && client->context->reached && !is_quiet_facility(facility))
        client_warn(client->context, text);
}

/* These are the errors that librdkafka does not also log. */
static void on_error(rd_kafka_t *handle, int code, const char *text, void *opaque) {
    (void)handle;
    Client *client = opaque;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        client->all_down = true;
    } else if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
               code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
               code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        client->topic_code = code;
    } else if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && strstr(text, "OAUTHBEARER token")) {
        remember_fault(client, text);
        if (client->context->reached)
            client_warn(client->context, text);
    }
}

static bool set_pairs(rd_kafka_conf_t *conf, const char *const *pairs, char *reason) {
    for (; pairs && *pairs; pairs += 2) {
        if (rd_kafka_conf_set(conf, pairs[0], pairs[1], reason, CLIENT_TEXT_SIZE))
            return false;
    }
    return true;
}

static rd_kafka_t *open_handle(Client *client, const ClientSpec *spec, char *reason) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    if (spec->delivered)
        rd_kafka_conf_set_dr_msg_cb(conf, spec->delivered);
    if (spec->rebalanced)
        rd_kafka_conf_set_rebalance_cb(conf, spec->rebalanced);
    bool ok = set_pairs(conf, shared_defaults, reason) && set_pairs(conf, spec->defaults, reason);
    const Options *native = &client->context->settings.native;
    for (size_t i = 0; ok && i < native->count; i++)
        ok = set_pairs(conf, (const char *[]){native->items[i].key, native->items[i].value, NULL},
                       reason);
    if (ok && *client->topic_id)
        ok = set_pairs(conf, (const char *[]){"debug", "+metadata", NULL}, reason);
    rd_kafka_t *handle = ok ? rd_kafka_new(spec->type, conf, reason, CLIENT_TEXT_SIZE) : NULL;
    if (!handle)
        rd_kafka_conf_destroy(conf);
    return handle;
}

Client *client_new(ClientContext *context, const ClientSpec *spec, Error *err) {
    Client *client = heap_zeroed(1, sizeof *client);
    client->context = context;
    client->owner = spec->owner;
    if (spec->topic_id)
        client_write_topic_id(spec->topic_id, client->topic_id);
    pthread_mutex_init(&client->fault_lock, NULL);
    char reason[CLIENT_TEXT_SIZE] = "";
    client->handle = open_handle(client, spec, reason);
    if (client->handle)
        return client;
    client_settings_redact(&context->settings, reason);
    error_set(err, "KAFKA_INVALID_SETTING", NO_POS, "the kafka.* settings cannot be used: %s",
              reason);
    if (strstr(reason, "ssl."))
        error_hint(err,
                   "Check that the file exists, is PEM or PKCS12, and has the right password.");
    client_free(client);
    return NULL;
}

void client_free(Client *client) {
    if (!client)
        return;
    client->closing = true;
    if (client->handle)
        rd_kafka_destroy(client->handle);
    pthread_mutex_destroy(&client->fault_lock);
    free(client);
}

Wait wait_start(Client *client, const Request *request, int64_t limit_ms) {
    return (Wait){client, request, client_now_ms(), limit_ms};
}

void wait_succeeded(const Wait *wait) {
    Client *client = wait->client;
    rd_kafka_poll(client->handle, 0);
    client->context->reached = true;
    client->all_down = false;
    pthread_mutex_lock(&client->fault_lock);
    client->fault[0] = '\0';
    pthread_mutex_unlock(&client->fault_lock);
}

bool wait_topic_may_appear(const Wait *wait, rd_kafka_resp_err_t code) {
    enum { NEW_TOPIC_WAIT_MS = 3000 };
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
           client_now_ms() - wait->started_ms < NEW_TOPIC_WAIT_MS;
}

static bool give_up(const Wait *wait, const char *fault_text, Error *err) {
    const Request *request = wait->request;
    const char *servers = wait->client->context->settings.servers;
    ConnectionFault fault = connection_fault(fault_text);
    const char *own_address = strstr(fault_text, "/bootstrap: ");
    if (own_address)
        fault_text = own_address + strlen("/bootstrap: ");
    if (fault.is_refusal) {
        error_set(err, "KAFKA_AUTHENTICATION", NO_POS, "cannot log in to Kafka at %s: %s", servers,
                  fault_text);
    } else if (*fault_text) {
        error_set(err, "KAFKA_UNAVAILABLE", NO_POS, "cannot reach Kafka at %s: %s", servers,
                  fault_text);
    } else {
        error_set(err, "KAFKA_UNAVAILABLE", NO_POS, "Kafka at %s did not %s %s \"%s\" within %d s",
                  servers, request->verb, request->kind, request->name,
                  (int)((client_now_ms() - wait->started_ms) / 1000));
        return error_hint(err, "Check that the cluster is healthy, and that it has enough brokers "
                               "for the replicas of its topics, the internal ones included.");
    }
    return error_hint(err, "%s", fault.hint);
}

bool wait_goes_on(const Wait *wait, Error *err) {
    Client *client = wait->client;
    const ClientContext *context = client->context;
    if (context->config.cancelled && *context->config.cancelled)
        return error_set(err, "KAFKA_CANCELLED", NO_POS, "stopped while waiting to %s %s \"%s\"",
                         wait->request->verb, wait->request->kind, wait->request->name);
    rd_kafka_poll(client->handle, 0);
    char fault[CLIENT_TEXT_SIZE];
    pthread_mutex_lock(&client->fault_lock);
    memcpy(fault, client->fault, sizeof fault);
    pthread_mutex_unlock(&client->fault_lock);

    /* A login that has worked may be refused for a moment by a broker that is starting. */
    bool is_refused = connection_fault(fault).is_refusal;
    int64_t limit_ms = wait->limit_ms;
    if (is_refused && !context->reached)
        limit_ms = 0;
    else if ((is_refused || client->all_down) && limit_ms > CLIENT_OUTAGE_MS)
        limit_ms = CLIENT_OUTAGE_MS;
    return client_now_ms() - wait->started_ms < limit_ms || give_up(wait, fault, err);
}

bool wait_to_retry(const Wait *wait, Error *err) {
    int64_t pause_ms = 1 + ((client_now_ms() - wait->started_ms) / 8);
    usleep((useconds_t)(pause_ms < RETRY_PAUSE_MAX_MS ? pause_ms : RETRY_PAUSE_MAX_MS) * 1000);
    return wait_goes_on(wait, err);
}

const rd_kafka_metadata_t *client_metadata(const Wait *wait, rd_kafka_topic_t *topic, Error *err) {
    for (int slice_ms = CLIENT_SLICE_MS;;) {
        const rd_kafka_metadata_t *metadata = NULL;
        rd_kafka_resp_err_t code =
            rd_kafka_metadata(wait->client->handle, 0, topic, &metadata, slice_ms);
        if (!code) {
            wait_succeeded(wait);
            return metadata;
        }
        if (!kafka_code_is_transient(code)) {
            kafka_request_failed(wait->request, code, NULL, "KAFKA_ERROR", err);
            return NULL;
        }
        if (!wait_to_retry(wait, err))
            return NULL;
        /* This request cannot be resumed, so a distant broker needs longer slices. */
        if (code == RD_KAFKA_RESP_ERR__TIMED_OUT && slice_ms < METADATA_SLICE_MAX_MS)
            slice_ms *= 2;
    }
}
