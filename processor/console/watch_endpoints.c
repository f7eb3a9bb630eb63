/* The endpoints that show the latest reading. Declared in console_state.h. */
#include "connectors/formats/json_encoder.h"
#include "processor/console/console_state.h"
#include "processor/console/metrics.h"
#include "processor/runtime/cluster/members/claim.h"
#include "processor/runtime/inspect/outline.h"

typedef struct {
    const Reading *reading; /* borrowed until the request ends */
    Health health;
} Look;

static void return_reading(void *reading) {
    monitor_return_reading(reading);
}

static Look look(const Visit *visit) {
    const Console *console = visit->console;
    const Reading *reading = monitor_borrow_reading(console->host->monitor);
    arena_defer(visit->arena, return_reading, (void *)reading);
    Health health = health_of(visit->arena, reading, host_monotonic_us(console->host),
                              console->settings->http.stall_timeout_us);
    const char *phase = monitor_phase(console->host->monitor);
    if (phase)
        health = (Health){.status = phase, .is_ready = phase == phase_name(PHASE_STANDING_BY)};
    health.is_ready &= !atomic_load(&console->host->stop_requested);
    return (Look){reading, health};
}

static void put(const Visit *visit, const char *name, const char *text) {
    outline_member(&visit->reply->body, visit->console->settings, name, text);
}

static void begin_with_health(const Visit *visit, const Health *health) {
    buffer_printf(&visit->reply->body, "{\"status\":\"%s\"", health->status);
    put(visit, "reason", health->reason);
}

static void answer_probe(const Visit *visit, const Health *health, bool passes) {
    visit->reply->status = passes ? 200 : 503;
    begin_with_health(visit, health);
    buffer_puts(&visit->reply->body, "}\n");
}

void serve_health(const Visit *visit) {
    Health health = look(visit).health;
    answer_probe(visit, &health, !health.is_stalled);
}

void serve_readiness(const Visit *visit) {
    Health health = look(visit).health;
    answer_probe(visit, &health, health.is_ready);
}

void serve_metrics(const Visit *visit) {
    Console *console = visit->console;
    Host *host = console->host;
    Look now = look(visit);
    ProcessFigures process = {
        console->started_us, host->memory_bytes ? host->memory_bytes(host) : 0,
        atomic_load(&console->query_count), atomic_load(&console->failed_query_count)};
    visit->reply->content_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write(&visit->reply->body, console->settings, now.reading, &now.health, &process);
}

/* An error's text may quote a row. */
static void put_error(const Visit *visit, const char *error_class, const char *error) {
    put(visit, "error_class", error_class);
    put(visit, "error", visit->access == ACCESS_FULL ? error : NULL);
}

static size_t begin_list(Buffer *out, const char *name) {
    buffer_printf(out, ",\"%s\":", name);
    return out->size;
}

static void write_flow(const Visit *visit, const FlowReading *flow) {
    Buffer *out = &visit->reply->body;
    buffer_printf(out, ",{\"rows\":%lu,\"dropped\":%lu,\"dead_letters\":%lu,\"late\":%lu",
                  flow->rows, flow->dropped, flow->dead_letters, flow->late);
    buffer_printf(out, ",\"deleted\":%lu,\"suppressed\":%lu,\"retries\":%lu,\"retry_in_ms\":%ld",
                  flow->deleted, flow->suppressed, flow->retries, flow->retry_in_us / 1000);
    put(visit, "name", flow->name);
    put(visit, "state", flow->state);
    put_error(visit, flow->error_class, flow->error);
    put(visit, "hint", visit->access == ACCESS_FULL ? flow->hint : NULL);
    if (flow->watermark_us)
        buffer_printf(out, ",\"watermark_ms\":%ld", flow->watermark_us / 1000);
    if (flow->has_state)
        buffer_printf(out, ",\"state_entries\":%lu,\"state_bytes\":%lu", flow->state_entries,
                      flow->state_memory_bytes);
    size_t list = begin_list(out, "inputs");
    for (const InputReading *input = flow->inputs; input != flow->inputs + flow->input_count;
         input++) {
        buffer_printf(out, ",{\"lag\":%lu,\"silent_ms\":%ld", input->unread,
                      input->silent_us / 1000);
        put(visit, "name", input->source);
        buffer_put(out, '}');
    }
    json_enclose(out, list, "[]");
    list = begin_list(out, "rules");
    for (const RuleReading *rule = flow->rules; rule != flow->rules + flow->rule_count; rule++) {
        buffer_printf(out, ",{\"passed\":%lu,\"failed\":%lu", rule->passed, rule->failed);
        put(visit, "name", rule->name);
        buffer_put(out, '}');
    }
    json_enclose(out, list, "[]");
    buffer_put(out, '}');
}

static void write_lists(const Visit *visit, const Reading *reading) {
    Buffer *out = &visit->reply->body;
    size_t list = begin_list(out, "flows");
    for (size_t i = 0; i < reading->flow_count; i++)
        write_flow(visit, &reading->flows[i]);
    json_enclose(out, list, "[]");
    list = begin_list(out, "tables");
    for (size_t i = 0; i < reading->table_count; i++) {
        buffer_printf(out, ",{\"rows\":%lu", reading->tables[i].row_count);
        put(visit, "name", reading->tables[i].name);
        buffer_put(out, '}');
    }
    json_enclose(out, list, "[]");
    list = begin_list(out, "sinks");
    for (const SinkReading *sink = reading->sinks; sink != reading->sinks + reading->sink_count;
         sink++) {
        buffer_printf(out, ",{\"unsent_bytes\":%lu,\"stalled_ms\":%ld,\"failed\":%s",
                      sink->unsent_bytes, sink->stalled_us / 1000,
                      sink->has_failed ? "true" : "false");
        if (!sink->is_topic)
            buffer_printf(out, ",\"delivered\":%lu,\"given_up\":%lu", sink->delivered,
                          sink->given_up);
        put(visit, "name", sink->name);
        buffer_put(out, '}');
    }
    json_enclose(out, list, "[]");
}

void serve_status(const Visit *visit) {
    const Console *console = visit->console;
    Buffer *out = &visit->reply->body;
    Look now = look(visit);
    begin_with_health(visit, &now.health);
    put(visit, "name", console->settings->name);
    put(visit, "mode", now.reading->mode);
    put(visit, "target", console->settings->target);
    put_error(visit, now.reading->error_class, now.reading->error);
    buffer_printf(out, ",\"shows_rows\":%s,\"plan\":%lu,\"started_ms\":%ld,\"now_ms\":%ld",
                  visit->access == ACCESS_FULL ? "true" : "false",
                  monitor_outline(console->host->monitor, false, NULL), console->started_us / 1000,
                  host_wall_us(console->host) / 1000);
    write_lists(visit, now.reading);
    buffer_put(out, '}');
}

void serve_graph(const Visit *visit) {
    monitor_outline(visit->console->host->monitor, visit->access == ACCESS_FULL,
                    &visit->reply->body);
}

void serve_history(const Visit *visit) {
    history_write(visit->console->history, visit->console->settings,
                  request_number(visit->request, "window"), request_number(visit->request, "since"),
                  &visit->reply->body);
}
