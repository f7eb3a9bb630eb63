/* tests/bench/kafka_tool.h: what the benchmarks' small Kafka clients share. They use only the stock
 * API of librdkafka, and any failure ends the program. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdint.h>

enum { TOOL_PATIENCE_MS = 60000 };

_Noreturn void tool_fail(const char *reason);
/* Fails unless the error is NULL. */
void tool_check(rd_kafka_error_t *error);
/* An argument that must be a whole number, and not negative. */
long tool_number(const char *text);
int64_t tool_monotonic_us(void);
/* User and system time of the whole process. */
double tool_cpu_s(void);

/* `settings` are names and values in turn, then NULL. A producer fails when it is polled or flushed
 * after a record was not delivered. */
rd_kafka_t *tool_open_client(rd_kafka_type_t type, const char *servers,
                             const char *const *settings);
/* Queues the partitions first, first + step and so on below `end`, each from its beginning. */
rd_kafka_queue_t *tool_read_topic(rd_kafka_t *consumer, const char *name, int first, int step,
                                  int end);
/* Copies the value, and waits while the producer's queue is full. A timestamp of 0 means now. */
void tool_send(rd_kafka_t *producer, rd_kafka_topic_t *topic, int32_t partition,
               int64_t timestamp_ms, void *value, size_t size);
