#include "connectors/kafka/partition_scan.h"

#include "core/clock.h"
#include "core/wakeup.h"

enum { POLL_RECORDS = 64, TICK_US = 50 * 1000, PATIENCE_US = 30 * 1000 * 1000 };

static void wake(void *wakeup) {
    wakeup_notify(wakeup);
}

static bool read_to_end(Broker *broker, const PartitionScan *scan, Consumer *consumer,
                        Wakeup *wakeup, Error *err) {
    KafkaRecord records[POLL_RECORDS];
    int64_t moved_us = system_clock.monotonic_us(&system_clock);
    for (int64_t position = scan->start; position < scan->end;) {
        uint64_t seen = wakeup_count(wakeup);
        uint32_t count = 0;
        if (broker->cancelled && *broker->cancelled)
            return error_set(err, "KAFKA_CANCELLED", NO_POS, "stopped while reading topic \"%s\"",
                             scan->topic);
        if ((scan->tick && !scan->tick(scan->context, err)) ||
            !consumer->vtable->poll(consumer, records, POLL_RECORDS, &count, err))
            return false;
        for (uint32_t i = 0; i < count && records[i].offset < scan->end; i++)
            if (!scan->visit(scan->context, &records[i], err))
                return false;
        int64_t reached = consumer->vtable->position(consumer, scan->partition);
        int64_t now_us = system_clock.monotonic_us(&system_clock);
        if (reached > position)
            moved_us = now_us;
        else if (scan->end != SCAN_FOR_EVER && now_us - moved_us > PATIENCE_US)
            return error_set(err, "KAFKA_UNAVAILABLE", NO_POS,
                             "reading topic \"%s\" timed out at offset %ld of partition %d",
                             scan->topic, position, scan->partition);
        else
            wakeup_wait(wakeup, seen, TICK_US);
        position = reached;
    }
    return true;
}

bool partition_scan(Broker *broker, const PartitionScan *scan, Error *err) {
    if (scan->start >= scan->end)
        return true;
    Wakeup wakeup = WAKEUP_INIT;
    ConsumerSpec spec = {.topic = scan->topic, .wake = wake, .wake_context = &wakeup};
    Consumer *consumer = broker->vtable->consumer(broker, &spec, err);
    if (!consumer)
        return false;
    bool ok = consumer->vtable->assign(consumer, scan->partition, scan->start, err) &&
              read_to_end(broker, scan, consumer, &wakeup, err);
    consumer->vtable->free(consumer);
    return ok;
}
