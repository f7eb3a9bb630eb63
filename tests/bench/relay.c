/* The least that a Kafka client can do: copy each record of one topic to another, as it arrives.
 * With a transactional id, each record has a transaction of its own. It runs until it is killed. */
#include "tests/bench/kafka_tool.h"

#include <stdbool.h>

int main(int count, char **arguments) {
    if (count != 5 && count != 6)
        tool_fail("usage: relay SERVERS FROM TO PARTITIONS [TRANSACTIONAL_ID]");
    bool is_transactional = count == 6;
    // clang-format off
    rd_kafka_t *consumer = tool_open_client(RD_KAFKA_CONSUMER, arguments[1], (const char *[]){
        "group.id", "relay",
        "enable.auto.commit", "false",
        "socket.nagle.disable", "true",
        NULL});
    rd_kafka_t *producer = tool_open_client(RD_KAFKA_PRODUCER, arguments[1], (const char *[]){
        "linger.ms", "0",
        "socket.nagle.disable", "true",
        "retry.backoff.ms", "5",
        /* A commit that no report wakes sleeps for 10 ms. Nothing else would take the reports. */
        "delivery.report.only.error", is_transactional ? "false" : "true",
        is_transactional ? "transactional.id" : NULL, arguments[5],
        NULL});
    // clang-format on
    rd_kafka_topic_t *target = rd_kafka_topic_new(producer, arguments[3], NULL);
    if (is_transactional)
        tool_check(rd_kafka_init_transactions(producer, TOOL_PATIENCE_MS));
    rd_kafka_topic_partition_list_t *partitions = rd_kafka_topic_partition_list_new(0);
    for (int32_t i = 0; i < tool_number(arguments[4]); i++)
        rd_kafka_topic_partition_list_add(partitions, arguments[2], i)->offset =
            RD_KAFKA_OFFSET_BEGINNING;
    if (!target || rd_kafka_assign(consumer, partitions))
        tool_fail("cannot open the topics");
    for (;;) {
        rd_kafka_message_t *record = rd_kafka_consumer_poll(consumer, -1);
        if (!record)
            continue;
        if (record->err)
            tool_fail(rd_kafka_message_errstr(record));
        if (is_transactional)
            tool_check(rd_kafka_begin_transaction(producer));
        if (rd_kafka_produce(target, record->partition, RD_KAFKA_MSG_F_COPY, record->payload,
                             record->len, record->key, record->key_len, NULL))
            tool_fail(rd_kafka_err2str(rd_kafka_last_error()));
        if (is_transactional)
            tool_check(rd_kafka_commit_transaction(producer, TOOL_PATIENCE_MS));
        rd_kafka_message_destroy(record);
    }
}
