/* connectors/kafka/partition_scan.h: visits the committed records of one partition in order, on the
 * caller's thread. */
#pragma once

#include "connectors/kafka/broker.h"

#define SCAN_FOR_EVER INT64_MAX

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t start, end; /* `end` may be SCAN_FOR_EVER */
    /* The record is borrowed. */
    bool (*visit)(void *context, const KafkaRecord *record, Error *err);
    /* Optional: called between records, at least 20 times a second. */
    bool (*tick)(void *context, Error *err);
    void *context;
} PartitionScan;

/* Ends early when a callback fails or the broker is cancelled. One that has an end also fails if
 * it gets no further for 30 seconds. */
MUST_CHECK bool partition_scan(Broker *broker, const PartitionScan *scan, Error *err);
