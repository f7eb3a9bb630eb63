#include "processor/runtime/inspect/status_json.h"

#include "connectors/formats/json_encoder.h"
#include "core/time_text.h"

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
