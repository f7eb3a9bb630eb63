#include "processor/runtime/inspect/status_text.h"

#include "connectors/formats/json_encoder.h"
#include "core/time_text.h"
#include "processor/runtime/inspect/wording.h"

static void write_line(Buffer *out, const char *label, const char *text) {
    buffer_printf(out, "  %-10s %s\n", label, text);
}

static void write_error(Buffer *out, const PipelineReport *report, const StoredStatus *status) {
    if (status->error)
        write_line(
            out, "error",
            arena_printf(report->arena, "[%s] at %s: %s", status->error_class,
                         time_words(report->arena, report->settings,
                                    status->error_us / MICROS_PER_SECOND * MICROS_PER_SECOND),
                         status->error));
}

static const char *lag_words(const PipelineReport *report, const InputReport *input) {
    Arena *arena = report->arena;
    const char *source = short_name(report->settings, input->stored.source);
    if (input->lag_unknown)
        return arena_printf(arena, "%s: unknown (%s)", source, input->lag_unknown);
    return arena_printf(arena, "%s: %s", source, count_words(arena, input->lag, input->unit));
}

static void write_flow(Buffer *out, const PipelineReport *report, const FlowReport *flow) {
    Arena *arena = report->arena;
    const Settings *settings = report->settings;
    buffer_printf(out, "\n%s", short_name(settings, flow->name));
    if (strcmp(flow->name, flow->target) != 0)
        buffer_printf(out, " -> %s", short_name(settings, flow->target));
    buffer_printf(out, ": %s\n", flow->state);
    write_error(out, report, &flow->status);
    for (size_t i = 0; i < flow->input_count; i++)
        write_line(out, i ? "" : "lag", lag_words(report, &flow->inputs[i]));
    if (flow->unsent_bytes)
        write_line(out, "unsent", size_words(arena, flow->unsent_bytes));
    if (flow->clock_count || flow->watermark_us)
        write_line(out, "watermark",
                   flow->watermark_us ? time_words(arena, settings, flow->watermark_us)
                                      : "none yet");
    for (size_t i = 0; i < flow->clock_count; i++) {
        const ClockReport *clock = &flow->clocks[i];
        write_line(out, i ? "" : "newest",
                   arena_printf(arena, "%s: %s", clock->source,
                                clock->greatest_us == NO_EVENT_TIME
                                    ? "no rows"
                                    : time_words(arena, settings, clock->greatest_us)));
    }
    if (flow->clock_count || flow->status.late_count)
        write_line(out, "late", count_words(arena, flow->status.late_count, "row"));
    if (flow->state_entries)
        write_line(out, "state",
                   arena_printf(arena, "%s, %s", count_words(arena, flow->state_entries, "key"),
                                size_words(arena, flow->state_bytes)));
    write_line(out, "waiting", flow->waits_for);
}

static const char *instance_words(Arena *arena, const Claim *claim) {
    const char *words = arena_printf(arena, "%s: %s", claim->host, phase_name(claim->phase));
    if (claim->shards.count)
        words = arena_printf(arena, "%s%s %s", words, claim->phase == PHASE_WAITING ? " with" : "",
                             shard_range_text(arena, claim->shards));
    return claim->phase == PHASE_RESTORING
               ? arena_printf(arena, "%s, %u%%", words, claim->restored_percent)
               : words;
}

void status_write_text(Buffer *out, const PipelineReport *report) {
    const char *id = report->settings->id;
    if (report->is_running)
        buffer_printf(out, "Pipeline \"%s\" is running.\n", id);
    else if (strcmp(report->state, "new") == 0)
        buffer_printf(out, "Pipeline \"%s\" has not run yet.\n", id);
    else
        buffer_printf(out, "Pipeline \"%s\" is not running. Its last update: %s.\n", id,
                      report->state);
    write_error(out, report, &report->status);
    for (size_t i = 0; i < report->instance_count; i++)
        write_line(out, i ? "" : "instances", instance_words(report->arena, &report->instances[i]));
    for (size_t i = 0; i < report->flow_count; i++)
        write_flow(out, report, &report->flows[i]);
}

/* Secrets go before quoting, which could change their spelling. */
static void put_text(Buffer *out, const PipelineReport *report, const char *key, const char *text) {
    if (!text)
        return;
    Buffer shown = {0};
    settings_redact(report->settings, &shown, bytes_of(text));
    buffer_printf(out, "%s\"%s\":", out->data[out->size - 1] == '{' ? "" : ",", key);
    json_write_string(out, buffer_view(&shown));
    buffer_free(&shown);
}

static void put_time(Buffer *out, const PipelineReport *report, const char *key, int64_t time_us) {
    char text[TIME_TEXT_MAX + 1];
    *timestamp_write_json(text, time_us, report->settings->zone) = '\0';
    put_text(out, report, key, text);
}

static void put_state(Buffer *out, const PipelineReport *report, const char *state,
                      const StoredStatus *status) {
    put_text(out, report, "state", state);
    put_text(out, report, "error_class", status->error_class);
    put_text(out, report, "error", status->error);
    if (status->error)
        put_time(out, report, "error_time", status->error_us);
}

static void put_inputs(Buffer *out, const PipelineReport *report, const FlowReport *flow) {
    buffer_puts(out, ",\"inputs\":[");
    for (size_t i = 0; i < flow->input_count; i++) {
        const InputReport *input = &flow->inputs[i];
        buffer_puts(out, i ? ",{" : "{");
        put_text(out, report, "source", input->stored.source);
        put_text(out, report, "unit", input->unit);
        put_text(out, report, "lag_unknown", input->lag_unknown);
        if (!input->lag_unknown)
            buffer_printf(out, ",\"lag\":%lu", input->lag);
        buffer_put(out, '}');
    }
    buffer_puts(out, "],\"event_times\":[");
    for (size_t i = 0; i < flow->clock_count; i++) {
        buffer_puts(out, i ? ",{" : "{");
        put_text(out, report, "source", flow->clocks[i].source);
        if (flow->clocks[i].greatest_us != NO_EVENT_TIME)
            put_time(out, report, "newest", flow->clocks[i].greatest_us);
        buffer_put(out, '}');
    }
    buffer_put(out, ']');
}

static void put_instances(Buffer *out, const PipelineReport *report) {
    buffer_puts(out, ",\"instances\":[");
    for (size_t i = 0; i < report->instance_count; i++) {
        const Claim *claim = &report->instances[i];
        buffer_puts(out, i ? ",{" : "{");
        put_text(out, report, "id", claim->instance);
        put_text(out, report, "host", claim->host);
        put_text(out, report, "state", phase_name(claim->phase));
        buffer_printf(out, ",\"first_shard\":%u,\"shards\":%u", claim->shards.first,
                      claim->shards.count);
        if (claim->phase == PHASE_RESTORING)
            buffer_printf(out, ",\"restored_percent\":%u", claim->restored_percent);
        buffer_put(out, '}');
    }
    buffer_put(out, ']');
}

void status_write_json(Buffer *out, const PipelineReport *report) {
    buffer_put(out, '{');
    put_text(out, report, "pipeline", report->settings->id);
    put_state(out, report, report->state, &report->status);
    if (report->settings->cluster.is_on)
        put_instances(out, report);
    buffer_puts(out, "}\n");
    for (size_t i = 0; i < report->flow_count; i++) {
        const FlowReport *flow = &report->flows[i];
        buffer_put(out, '{');
        put_text(out, report, "flow", flow->name);
        put_text(out, report, "target", flow->target);
        put_state(out, report, flow->state, &flow->status);
        put_inputs(out, report, flow);
        if (flow->watermark_us)
            put_time(out, report, "watermark", flow->watermark_us);
        buffer_printf(
            out, ",\"late_rows\":%lu,\"state_keys\":%lu,\"state_bytes\":%lu,\"unsent_bytes\":%lu",
            flow->status.late_count, flow->state_entries, flow->state_bytes, flow->unsent_bytes);
        put_text(out, report, "waiting", flow->waits_for);
        buffer_puts(out, "}\n");
    }
}
