/* connectors/kafka/appender.h: adds values to chosen partitions of one topic, in order and with no
 * transaction. Any thread may call it. After a failure it goes on in a new era, and whatever was
 * on its way in the last one may or may not arrive. */
#pragma once

#include "connectors/kafka/broker.h"

/* Well within Kafka's default limit for a record. Callers cut larger values into pieces. */
enum { APPENDER_PIECE_BYTES = 512 << 10 };

typedef struct Appender Appender;

/* Borrows the broker and the name. */
Appender *appender_open(Broker *broker, const char *topic, int32_t partition_count, Error *err);
uint64_t appender_era(Appender *self);
/* Copies the value, and does not wait. */
void appender_post(Appender *self, int32_t partition, Bytes value);
/* Fails with the latest cause, unless it is still that era. */
MUST_CHECK bool appender_check(Appender *self, uint64_t era, Error *err);
/* Waits until all that was posted to the partition has arrived. Gives the offset after it. */
MUST_CHECK bool appender_await(Appender *self, uint64_t era, int32_t partition,
                               const atomic_bool *cancelled, int64_t *end, Error *err);
void appender_free(Appender *self); /* drops what has not arrived; accepts NULL */
