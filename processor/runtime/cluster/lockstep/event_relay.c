#include "processor/runtime/cluster/lockstep/event_relay.h"

#include "processor/runtime/cluster/error_wire.h"

static bool is_relayed(const Event *event) {
    if (strcmp(event->type, "flow_progress") == 0)
        return event->error || strcmp(event->details, "{\"status\":\"RUNNING\"}") == 0;
    return strcmp(event->type, "operation_progress") == 0 ||
           strcmp(event->type, "hook_progress") == 0;
}

static void put_text(Buffer *out, const char *text) {
    wire_put_bytes(out, bytes_of(text ? text : ""));
}

static void write_kind(Buffer *out, const Event *event) {
    put_text(out, event->level);
    put_text(out, event->type);
    put_text(out, event->flow);
    put_text(out, event->target);
}

static bool is_echo(EventRelay *relay, int64_t time_us, const Event *event) {
    Buffer gist = {0};
    write_kind(&gist, event);
    put_text(&gist, event->error ? event->error->error_class : event->message);
    bool has_been_said = echoes_hear(&relay->echoes, relay->speaker, buffer_view(&gist), time_us);
    buffer_free(&gist);
    return has_been_said;
}

bool event_relay_admits(EventRelay *relay, int64_t time_us, const Event *event) {
    if (relay->shard == 0)
        return !is_relayed(event) || !is_echo(relay, time_us, event);
    if (!is_relayed(event))
        return false;
    Buffer *out = &relay->outgoing;
    write_kind(out, event);
    put_text(out, event->message);
    put_text(out, event->details);
    wire_put_unsigned(out, event->target_is_sink);
    wire_put_unsigned(out, event->is_survived);
    wire_put_unsigned(out, event->is_echo);
    wire_put_unsigned(out, event->error != NULL);
    if (event->error)
        error_write(out, event->error);
    return false;
}

void event_relay_receive(EventLog *log, uint32_t shard, Bytes events, int64_t time_us) {
    Arena arena = {0};
    log->relay->speaker = shard;
    for (WireReader reader = {.rest = events}; reader.rest.size;) {
        Event event = {0};
        const char **texts[] = {&event.level,  &event.type,    &event.flow,
                                &event.target, &event.message, &event.details};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = arena_string(&arena, wire_bytes(&reader));
        event.flow = event.flow[0] ? event.flow : NULL;
        event.target = event.target[0] ? event.target : NULL;
        event.target_is_sink = wire_unsigned(&reader);
        event.is_survived = wire_unsigned(&reader);
        event.is_echo = wire_unsigned(&reader);
        Error error;
        if (wire_unsigned(&reader)) {
            error = error_read(&arena, &reader);
            event.error = &error;
        }
        event_log_add(log, time_us, &event);
    }
    log->relay->speaker = 0;
    arena_free(&arena);
}
