#include "processor/runtime/summary.h"

#include "processor/config/keys.h"
#include "processor/runtime/views/recompute.h"

/* Leaves out the pipeline's own catalog and schema. */
static const char *short_name(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

static void write_flow(Buffer *out, const FlowTotals *flow, const char *prefix, int width) {
    buffer_printf(out, "  %-*s %10lu row%s", width, short_name(flow->name, prefix), flow->rows,
                  flow->rows == 1 ? "" : "s");
    if (flow->target_is_sink)
        buffer_printf(out, " to %s%s", key_after(flow->target, "webhooks.") ? "" : "topic ",
                      flow->target);
    else if (strcmp(flow->name, flow->target) != 0)
        buffer_printf(out, " to %s", short_name(flow->target, prefix));
    if (flow->deleted)
        buffer_printf(out, ", %lu deleted", flow->deleted);
    if (flow->suppressed)
        buffer_printf(out, ", %lu not sent again", flow->suppressed);
    if (flow->dropped)
        buffer_printf(out, ", %lu dropped", flow->dropped);
    if (flow->late)
        buffer_printf(out, ", %lu late", flow->late);
    if (flow->dead_letters)
        buffer_printf(out, ", %lu dead letter%s", flow->dead_letters,
                      flow->dead_letters == 1 ? "" : "s");
    if (flow->state == FLOW_RUNNING && flow->technique_cause > CAUSE_FIRST_RUN)
        buffer_printf(out, ", recomputed because %s", recompute_reason(flow->technique_cause));
    if (flow->state == FLOW_DONE)
        buffer_puts(out, ", has run ONCE");
    else if (flow->state == FLOW_EXCLUDED)
        buffer_puts(out, ", left out");
    else if (flow->state != FLOW_RUNNING)
        buffer_puts(out, flow->state == FLOW_FAILED ? ", FAILED" : ", SKIPPED");
}

void summary_print(Update *update) {
    const Settings *settings = update->settings;
    Arena *arena = &update->arena;
    const char *prefix =
        name_folded(arena, arena_printf(arena, "%s.%s.", settings->catalog, settings->schema));
    uint64_t records = update->progress.records_read + update->records_read_elsewhere;
    const char *outcome = atomic_load(&update->host->stop_requested) ? "stopped" : "completed";
    report_line(&update->reporter, "Update %s after %.1f s, having read %lu record%s.",
                update->has_failed ? "failed" : outcome,
                (double)(host_monotonic_us(update->host) - update->started_us) / 1e6, records,
                records == 1 ? "" : "s");
    size_t width = 0;
    for (size_t i = 0; i < update->total_count; i++) {
        size_t size = strlen(short_name(update->totals[i]->name, prefix));
        width = size > width ? size : width;
    }
    Buffer line = {0};
    for (size_t i = 0; i < update->total_count; i++) {
        line.size = 0;
        write_flow(&line, update->totals[i], prefix, (int)width);
        report_line(&update->reporter, "%s", buffer_string(&line));
    }
    buffer_free(&line);
}
