/* Runs examples/demo or examples/shop from a temporary folder, on an embedded broker that outlives
 * the update. */
#include "core/folder.h"
#include "processor/cli/command.h"
#include "processor/cli/commands/bundled_files.h"
#include "processor/cli/commands/demo_traffic.h"
#include "processor/cli/result_printer.h"
#include "processor/console/console.h"
#include "processor/runtime/update.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_BACK_TIMEOUT_US = 10 * 1000 * 1000, READ_BACK_POLL_US = 5000 };

static const struct {
    const char *customer, *country, *amount;
} orders[] = {
    {"ada", "de", "12.5"},      {"grace", "us", "1830"}, {"edsger", "nl", "64.99"},
    {"barbara", "us", "-20"},   {"alan", "gb", "240"},   {"ada", "", "8.75"},
    {"edsger", "nl", "2499.9"},
};

static const struct {
    const char *title, *sql;
} views[] = {
    {"Bronze: orders_raw has every record", "SELECT * FROM orders_raw ORDER BY order_id"},
    {"Silver: orders_clean has those that met the expectations",
     "SELECT * FROM orders_clean ORDER BY order_id"},
    {"The event log counts what the expectations found",
     "SELECT inline(from_json(details:flow_progress.data_quality.expectations, "
     "'ARRAY<STRUCT<name STRING, passed_records BIGINT, failed_records BIGINT>>')) "
     "FROM event_log()"},
    {"Gold: revenue is a materialized view", "SELECT * FROM revenue ORDER BY revenue DESC"},
};

typedef struct {
    ProcessHost process; /* must be first */
    Broker *broker;
    const BrokerVtable *own_vtable;
    BrokerVtable lent_vtable;
} Demo;

static void keep_broker(Broker *broker) {
    (void)broker;
}

static Broker *lend_broker(Host *host, const BrokerConfig *config, Error *err) {
    (void)config, (void)err;
    return ((Demo *)host)->broker;
}

static bool cannot_write(const char *path, Error *err) {
    error_set(err, "DEMO_FAILED", NO_POS, "cannot write \"%s\": %s", path, strerror(errno));
    return error_hint(err, "Set TMPDIR to a folder that you can write.");
}

static bool write_files(Arena *arena, const BundledFile *files, const char *folder, Error *err) {
    for (const BundledFile *file = files; file->name; file++) {
        const char *path = arena_printf(arena, "%s/%s", folder, file->name);
        FILE *stream = fopen(path, "w");
        if (!stream)
            return cannot_write(path, err);
        bool is_written = fputs(file->text, stream) != EOF;
        if (fclose(stream) != 0 || !is_written)
            return cannot_write(path, err);
    }
    return true;
}

static bool send_orders(Arena *arena, Broker *broker, Error *err) {
    KafkaRecord records[COUNT_OF(orders)];
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        const char *json =
            arena_printf(arena,
                         "{\"order_id\":%zu,\"customer\":\"%s\",\"country\":\"%s\","
                         "\"amount\":%s,\"placed_at\":\"2025-01-01T10:%02zu:00Z\"}",
                         i + 1, orders[i].customer, orders[i].country, orders[i].amount, i * 7);
        records[i] = (KafkaRecord){.value = bytes_of(json)};
    }
    TopicSpec spec = {.name = "orders", .partition_count = 1, .replication_factor = 1};
    Producer *producer = broker->vtable->create(broker, &spec, err)
                             ? broker->vtable->producer(broker, "demo-orders", err)
                             : NULL;
    if (!producer)
        return false;
    bool ok = producer->vtable->send(producer, spec.name, records, COUNT_OF(records), err) &&
              producer->vtable->commit(producer, err);
    producer->vtable->free(producer);
    return ok;
}

static bool print_topic(Broker *broker, const char *topic, Error *err) {
    int64_t end = 0;
    Consumer *consumer =
        broker->vtable->offsets(broker, topic, 1, OFFSET_LATEST, &end, err)
            ? broker->vtable->consumer(broker, &(ConsumerSpec){.topic = topic}, err)
            : NULL;
    if (!consumer)
        return false;
    printf("\nKafka: what a consumer of topic %s reads\n", topic);
    bool ok = consumer->vtable->assign(consumer, 0, 0, err);
    for (int waited_us = 0; ok && consumer->vtable->position(consumer, 0) < end;) {
        KafkaRecord record;
        uint32_t count = 0;
        ok = consumer->vtable->poll(consumer, &record, 1, &count, err);
        if (count) {
            printf("%.*s  %.*s\n", BYTES_ARGS(record.key), BYTES_ARGS(record.value));
            continue;
        }
        usleep(READ_BACK_POLL_US);
        waited_us += READ_BACK_POLL_US;
        if (ok && waited_us > READ_BACK_TIMEOUT_US)
            ok = error_set(err, "DEMO_FAILED", NO_POS, "cannot read topic \"%s\" back", topic);
    }
    consumer->vtable->free(consumer);
    return ok;
}

static bool show_results(Arena *arena, const Settings *settings, Demo *demo, Error *err) {
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        bool is_gold = i + 1 == COUNT_OF(views);
        if (is_gold && !print_topic(demo->broker, "large_orders", err))
            return false;
        printf("\n%s\n", views[i].title);
        if (!result_print(arena, settings, &demo->process.host, views[i].sql, RESULT_TABLE, err))
            return false;
    }
    return true;
}

/* Also opens the broker. */
static const Settings *set_up(Arena *arena, const BundledFile *files, SettingsRequest request,
                              Demo *demo, Error *err) {
    if (!write_files(arena, files, request.folder, err))
        return NULL;
    /* No environment: the user's WEIR_* variables must not point the demo at a real cluster. */
    request.environment = (const char *const[]){NULL};
    Diagnostics diagnostics = {0};
    const Settings *settings = settings_load(arena, &request, &diagnostics);
    report_diagnostics(&(Reporter){&demo->process.host, settings}, &diagnostics);
    diagnostics_free(&diagnostics);
    if (!settings) {
        error_set(err, "DEMO_FAILED", NO_POS, "the example's settings did not load");
        return NULL;
    }
    demo->broker =
        kafka_broker_open(&(BrokerConfig){.settings = settings->kafka, .group = settings->id}, err);
    if (!demo->broker)
        return NULL;
    demo->own_vtable = demo->broker->vtable;
    demo->lent_vtable = *demo->own_vtable;
    demo->lent_vtable.free = keep_broker;
    demo->broker->vtable = &demo->lent_vtable;
    return settings;
}

static bool run_update(const Settings *settings, Demo *demo, Error *err) {
    UpdateOptions options = {.mode = settings->mode};
    return update_run(settings, &options, &demo->process.host) == UPDATE_DONE ||
           error_set(err, "DEMO_FAILED", NO_POS, "the example's update failed");
}

static bool run_once(Arena *arena, const char *folder, Demo *demo, Error *err) {
    const Settings *settings =
        set_up(arena, demo_files, (SettingsRequest){.folder = folder}, demo, err);
    if (!settings)
        return false;
    for (size_t i = 0; i < settings->sql_file_count; i++)
        printf("%s\n", settings->sql_files[i].text);
    printf("Sending %zu orders to a trial broker, and running that SQL.\n", COUNT_OF(orders));
    fflush(stdout);
    if (!send_orders(arena, demo->broker, err) || !run_update(settings, demo, err) ||
        !show_results(arena, settings, demo, err))
        return false;
    printf("\nTo watch a pipeline live in a browser, run: weir demo --console\n");
    return true;
}

/* An empty `address` leaves the example's own. */
static bool run_with_console(Arena *arena, const char *folder, const char *address, Demo *demo,
                             Error *err) {
    Host *host = &demo->process.host;
    process_host_catch_stop(&demo->process);
    Option listen = {.key = "http.listen", .value = address};
    SettingsRequest request = {.folder = folder, .overrides = {&listen, address[0] != '\0'}};
    const Settings *settings = set_up(arena, shop_files, request, demo, err);
    if (!settings)
        return false;
    Console *console = console_start(settings, host, err);
    if (!console)
        return error_hint(err, "Choose another address, as in --console=127.0.0.1:7581.");
    Reporter reporter = {host, settings};
    DemoTraffic *traffic = demo_traffic_start(demo->broker, &reporter, err);
    bool ok = traffic && run_update(settings, demo, err);
    demo_traffic_stop(traffic);
    console_stop(console);
    return ok;
}

ExitStatus command_demo(Invocation *invocation) {
    Error err;
    const char *folder = folder_make_temporary(invocation->arena, "weir-demo");
    if (!folder) {
        cannot_write("a temporary folder", &err);
        return command_fail(invocation, &err, STATUS_FAILED);
    }
    static Demo demo; /* the thread that waits for signals outlives this call */
    process_host_init(&demo.process);
    demo.process.host.open_broker = lend_broker;
    const char *address = invocation->arguments.flags[FLAG_CONSOLE];
    bool ok = address ? run_with_console(invocation->arena, folder, address, &demo, &err)
                      : run_once(invocation->arena, folder, &demo, &err);
    if (demo.broker)
        demo.own_vtable->free(demo.broker);
    folder_remove(folder);
    return ok ? STATUS_DONE : command_fail(invocation, &err, STATUS_FAILED);
}
