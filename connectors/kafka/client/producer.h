/* connectors/kafka/client/producer.h: a Producer on librdkafka. It chooses partitions itself, and
 * hands over whole batches that fit the topic. */
#pragma once

#include "connectors/kafka/client/client.h"

/* Borrows the broker, which it asks for topics' limits, and the context. */
Producer *kafka_producer_new(Broker *broker, ClientContext *context, const char *transactional_id,
                             Error *err);
