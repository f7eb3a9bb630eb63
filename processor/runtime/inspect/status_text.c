#include "processor/runtime/inspect/status_text.h"

#include "core/calendar.h"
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
