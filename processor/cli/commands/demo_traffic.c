#include "processor/cli/commands/demo_traffic.h"

#include "core/calendar.h"
#include "core/random.h"
#include "core/thread.h"
#include "core/time_text.h"

#include <math.h>
#include <stdlib.h>

enum { ROUND_US = 200 * 1000, VISITS_PER_ROUND = 60, VISITS_PER_ORDER = 5, VISITORS = 20000 };

struct DemoTraffic {
    const Reporter *reporter;
    Producer *producer;
    pthread_t thread;
    Wakeup stop;
    Random random;
    Arena arena; /* for one round */
    uint64_t order_count;
    int64_t now_us;
};

static uint64_t draw(DemoTraffic *traffic, uint64_t count) {
    return random_next(&traffic->random) % count;
}

/* From 0 to 1 and back. */
static double tide(const DemoTraffic *traffic, double period_s) {
    return (1 + sin((double)traffic->now_us / MICROS_PER_SECOND * 2 * M_PI / period_s)) / 2;
}

static bool happens(DemoTraffic *traffic, double chance) {
    return (double)draw(traffic, 10000) < chance * 10000;
}

/* The members that both kinds of record have. */
static const char *shared_members(DemoTraffic *traffic, const char *time_name) {
    static const char *const products[] = {"kettle", "lamp", "rug", "chair", "clock", "vase"};
    char time[TIME_TEXT_MAX];
    char *end = timestamp_write(time, traffic->now_us, time_zone_utc());
    uint64_t visitor = draw(traffic, VISITORS);
    return arena_printf(&traffic->arena, "\"visitor\":%lu,\"product\":\"%s\",\"%s\":\"%.*s\"",
                        visitor, products[draw(traffic, 1 + draw(traffic, COUNT_OF(products)))],
                        time_name, (int)(end - time), time);
}

static const char *make_visit(DemoTraffic *traffic) {
    const char *shared = shared_members(traffic, "seen_at");
    bool is_slow = happens(traffic, 0.12 * pow(tide(traffic, 130), 4));
    return arena_printf(&traffic->arena, "{%s,\"load_ms\":%lu}", shared,
                        80 + draw(traffic, 400) + (is_slow ? 1000 : 0));
}

static const char *make_order(DemoTraffic *traffic) {
    static const char *const countries[] = {"us", "de", "gb", "fr", "nl", "jp", "br"};
    const char *shared = shared_members(traffic, "placed_at");
    const char *country =
        happens(traffic, 0.03) ? "" : countries[draw(traffic, COUNT_OF(countries))];
    double amount = 5 + (double)draw(traffic, 1 + draw(traffic, 50000)) / 100;
    return arena_printf(&traffic->arena, "{\"order_id\":%lu,%s,\"country\":\"%s\",\"amount\":%.2f}",
                        ++traffic->order_count, shared, country,
                        happens(traffic, 0.004) ? -amount : amount);
}

static bool send_made_up(DemoTraffic *traffic, const char *topic, uint32_t count,
                         const char *(*make)(DemoTraffic *traffic), Error *err) {
    KafkaRecord *records = ARENA_ARRAY(&traffic->arena, KafkaRecord, count);
    for (uint32_t i = 0; i < count; i++)
        records[i].value = bytes_of(make(traffic));
    return traffic->producer->vtable->send(traffic->producer, topic, records, count, err);
}

static bool send_round(DemoTraffic *traffic, Error *err) {
    arena_reset(&traffic->arena);
    traffic->now_us = host_wall_us(traffic->reporter->host);
    uint32_t visits =
        (uint32_t)(VISITS_PER_ROUND * (0.6 + tide(traffic, 90) + tide(traffic, 23) / 3));
    return send_made_up(traffic, "visits", visits, make_visit, err) &&
           send_made_up(traffic, "orders", visits / VISITS_PER_ORDER, make_order, err) &&
           traffic->producer->vtable->commit(traffic->producer, err);
}

static void *send_rounds(void *context) {
    DemoTraffic *traffic = context;
    Error err;
    for (; wakeup_count(&traffic->stop) == 0; wakeup_wait(&traffic->stop, 0, ROUND_US)) {
        if (send_round(traffic, &err))
            continue;
        report_error(traffic->reporter, &err);
        host_request_stop(traffic->reporter->host);
        break;
    }
    return NULL;
}

DemoTraffic *demo_traffic_start(Broker *broker, const Reporter *reporter, Error *err) {
    static const TopicSpec topics[] = {{"visits", 1, 1, {0}}, {"orders", 1, 1, {0}}};
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (!broker->vtable->create(broker, &topics[i], err))
            return NULL;
    Producer *producer = broker->vtable->producer(broker, "demo-traffic", err);
    if (!producer)
        return NULL;
    DemoTraffic *traffic = heap_zeroed(1, sizeof *traffic);
    *traffic = (DemoTraffic){.reporter = reporter,
                             .producer = producer,
                             .stop = WAKEUP_INIT,
                             .random = random_from_system()};
    traffic->thread = thread_start("weir-traffic", send_rounds, traffic);
    return traffic;
}

void demo_traffic_stop(DemoTraffic *traffic) {
    if (!traffic)
        return;
    wakeup_notify(&traffic->stop);
    pthread_join(traffic->thread, NULL);
    traffic->producer->vtable->free(traffic->producer);
    arena_free(&traffic->arena);
    free(traffic);
}
