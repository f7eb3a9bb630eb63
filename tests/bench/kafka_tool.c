#include "tests/bench/kafka_tool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

void tool_fail(const char *reason) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason);
    _Exit(1);
}

void tool_check(rd_kafka_error_t *error) {
    if (error)
        tool_fail(rd_kafka_error_string(error));
}

long tool_number(const char *text) {
    char *end = NULL;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno || end == text || *end || number < 0)
        tool_fail("an argument is not a whole number of 0 or more");
    return number;
}

int64_t tool_monotonic_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

double tool_cpu_s(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void check_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *opaque) {
    (void)producer, (void)opaque;
    if (message->err)
        tool_fail(rd_kafka_err2str(message->err));
}

static void set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char reason[512];
    if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason))
        tool_fail(reason);
}

rd_kafka_t *tool_open_client(rd_kafka_type_t type, const char *servers,
                             const char *const *settings) {
    if (!*servers)
        tool_fail("no broker is named");
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "bootstrap.servers", servers);
    for (; *settings; settings += 2)
        set(conf, settings[0], settings[1]);
    if (type == RD_KAFKA_PRODUCER)
        rd_kafka_conf_set_dr_msg_cb(conf, check_delivery);
    char reason[512];
    rd_kafka_t *client = rd_kafka_new(type, conf, reason, sizeof reason);
    if (!client)
        tool_fail(reason);
    return client;
}

rd_kafka_queue_t *tool_read_topic(rd_kafka_t *consumer, const char *name, int first, int step,
                                  int end) {
    rd_kafka_topic_t *topic = rd_kafka_topic_new(consumer, name, NULL);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer);
    for (int partition = first; partition < end; partition += step)
        if (!topic ||
            rd_kafka_consume_start_queue(topic, partition, RD_KAFKA_OFFSET_BEGINNING, queue))
            tool_fail(rd_kafka_err2str(rd_kafka_last_error()));
    return queue;
}

void tool_send(rd_kafka_t *producer, rd_kafka_topic_t *topic, int32_t partition,
               int64_t timestamp_ms, void *value, size_t size) {
    for (;;) {
        rd_kafka_resp_err_t error = rd_kafka_producev(
            producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_PARTITION(partition),
            RD_KAFKA_V_TIMESTAMP(timestamp_ms), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_VALUE(value, size), RD_KAFKA_V_END);
        if (!error)
            return;
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            tool_fail(rd_kafka_err2str(error));
        rd_kafka_poll(producer, 10);
    }
}
