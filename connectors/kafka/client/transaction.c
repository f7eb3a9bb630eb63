#include "connectors/kafka/client/transaction.h"

#include <stdio.h>
#include <stdlib.h>

enum { TRANSACTION_WAIT_MS = 60000, TRANSACTION_SLICE_MS = 250, ABORT_WAIT_MS = 1000 };

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque) {
    (void)handle;
    if (!message->err)
        return;
    /* One refusal purges every other record, so the first with a cause of its own is kept. */
    Transactor *transactor = ((Client *)opaque)->owner;
    if (kafka_code_class(transactor->delivery_code) ||
        (transactor->delivery_code && !kafka_code_class(message->err)))
        return;
    transactor->delivery_code = message->err;
    (void)snprintf(transactor->topic, sizeof transactor->topic, "%s",
                   rd_kafka_topic_name(message->rkt));
}

static Request id_request(const Transactor *transactor, const char *verb) {
    return (Request){verb, "transactional id", transactor->id, "Write"};
}

static bool explain(const Transactor *transactor, rd_kafka_resp_err_t code, const char *detail,
                    Error *err) {
    Request request = {"write to", "topic", transactor->topic, "Write"};
    if (!*transactor->topic || code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
        request = id_request(transactor, "write with");
    return kafka_request_failed(&request, code, kafka_code_class(code) ? NULL : detail,
                                "KAFKA_RETRY", err);
}

/* Takes the error, which may be NULL. Once a transaction is doomed, librdkafka gives the cause only
 * to transactional calls. Beginning another is the one that cannot change the outcome. */
static rd_kafka_error_t *underlying_error(const Transactor *transactor, rd_kafka_error_t *error) {
    rd_kafka_error_t *cause =
        transactor->is_open ? rd_kafka_begin_transaction(transactor->client->handle) : NULL;
    bool is_doomed = rd_kafka_error_txn_requires_abort(cause);
    rd_kafka_error_destroy(is_doomed ? error : cause);
    return is_doomed ? cause : error;
}

/* Takes the error. A delivery's own cause says more than what it did to the transaction. */
static bool fail(Transactor *transactor, rd_kafka_error_t *error, Error *err) {
    rd_kafka_poll(transactor->client->handle, 0);
    error = underlying_error(transactor, error);
    client_denied_topic(transactor->client, transactor->topic);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    char fatal_detail[CLIENT_TEXT_SIZE];
    rd_kafka_resp_err_t fatal_code =
        rd_kafka_fatal_error(transactor->client->handle, fatal_detail, sizeof fatal_detail);
    if (fatal_code)
        explain(transactor, fatal_code, fatal_detail, err);
    else if (kafka_code_class(transactor->delivery_code) || !code)
        explain(transactor, transactor->delivery_code, NULL, err);
    else
        explain(transactor, code, rd_kafka_error_string(error), err);
    if (fatal_code == RD_KAFKA_RESP_ERR__FENCED)
        error_hint(err, "The transaction expired, or another run has this pipeline's name.");
    rd_kafka_error_destroy(error);
    return false;
}

bool transactor_refused(Transactor *transactor, const char *topic, rd_kafka_resp_err_t code,
                        Error *err) {
    if (!transactor->delivery_code)
        (void)snprintf(transactor->topic, sizeof transactor->topic, "%s", topic);
    return fail(transactor, rd_kafka_error_new(code, "%s", rd_kafka_err2str(code)), err);
}

bool transactor_gave_up(Transactor *transactor, Error *err) {
    if (error_is(err, "KAFKA_UNAVAILABLE")) {
        err->error_class = "KAFKA_RETRY";
        transactor->saw_outage = true;
    }
    return false;
}

/* librdkafka lets a call that timed out be resumed, which keeps deadlines in our hands. */
static bool resume_until_done(Transactor *transactor, const Wait *wait,
                              rd_kafka_error_t *(*call)(rd_kafka_t *handle, int timeout_ms),
                              Error *err) {
    for (;;) {
        rd_kafka_error_t *error = call(transactor->client->handle, TRANSACTION_SLICE_MS);
        if (!error) {
            wait_succeeded(wait);
            return true;
        }
        if (!rd_kafka_error_is_retriable(error))
            return fail(transactor, error, err);
        bool timed_out = rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR__TIMED_OUT;
        rd_kafka_error_destroy(error);
        if (!(timed_out ? wait_goes_on(wait, err) : wait_to_retry(wait, err)))
            return false;
    }
}

/* Without a connection, librdkafka would wait 500 ms before it looked for the coordinator again.
 * The first reply names the brokers and closes the bootstrap connection; the second opens one. */
static bool connect_first(const Wait *wait, Error *err) {
    for (int i = 0; i < 2; i++) {
        const rd_kafka_metadata_t *metadata = client_metadata(wait, NULL, err);
        if (!metadata)
            return false;
        rd_kafka_metadata_destroy(metadata);
    }
    return true;
}

bool transactor_open(Transactor *transactor, ClientContext *context, const char *id, Error *err) {
    transactor->id = heap_zeroed(strlen(id) + 1, 1);
    bytes_write(transactor->id, bytes_of(id));
    /* The producer makes whole batches, so it decides when they go and how large they are. */
    // clang-format off
    const char *const defaults[] = {
        "transactional.id", id,
        "linger.ms", "0",
        "batch.num.messages", "100000",
        "message.max.bytes", "1000000000",
        NULL,
    };
    // clang-format on
    ClientSpec spec = {RD_KAFKA_PRODUCER, defaults, on_delivery, .owner = transactor};
    if (!(transactor->client = client_new(context, &spec, err)))
        return false;
    Request request = id_request(transactor, "hand over");
    Wait wait = wait_start(transactor->client, &request, CLIENT_REQUEST_MS);
    return connect_first(&wait, err) &&
           resume_until_done(transactor, &wait, rd_kafka_init_transactions, err);
}

bool transactor_begin(Transactor *transactor, Error *err) {
    rd_kafka_error_t *error = rd_kafka_begin_transaction(transactor->client->handle);
    transactor->is_open = !error;
    return !error || fail(transactor, error, err);
}

bool transactor_flush(Transactor *transactor, Error *err) {
    rd_kafka_t *handle = transactor->client->handle;
    Request request = {"take the records for", "topic", transactor->topic, "Write"};
    Wait wait = wait_start(transactor->client, &request, TRANSACTION_WAIT_MS);
    while (rd_kafka_flush(handle, CLIENT_SLICE_MS) && !transactor->delivery_code) {
        if (rd_kafka_fatal_error(handle, NULL, 0))
            return fail(transactor, NULL, err);
        if (!wait_goes_on(&wait, err))
            return transactor_gave_up(transactor, err);
    }
    if (transactor->delivery_code)
        return fail(transactor, NULL, err);
    wait_succeeded(&wait);
    return true;
}

bool transactor_commit(Transactor *transactor, Error *err) {
    if (!transactor_flush(transactor, err))
        return false;
    Request request = id_request(transactor, "commit with");
    Wait wait = wait_start(transactor->client, &request, TRANSACTION_WAIT_MS);
    transactor->is_open = false;
    return resume_until_done(transactor, &wait, rd_kafka_commit_transaction, err) ||
           transactor_gave_up(transactor, err);
}

void transactor_abandon(Transactor *transactor) {
    if (!transactor->client)
        return;
    transactor->client->closing = true;
    if (transactor->is_open && !transactor->saw_outage && !transactor->client->all_down)
        rd_kafka_error_destroy(
            rd_kafka_abort_transaction(transactor->client->handle, ABORT_WAIT_MS));
}

void transactor_close(Transactor *transactor) {
    client_free(transactor->client);
    free(transactor->id);
}
