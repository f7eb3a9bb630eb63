#include "processor/runtime/inspect/status.h"

#include "processor/runtime/inspect/lag.h"
#include "processor/runtime/inspect/waiting.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/sources/kafka/topic_schemas.h"
#include "processor/runtime/state_view.h"
#include "state/keyed/keyed_pool.h"
#include "state/outbox.h"

typedef struct {
    PipelineReport *report;
    Arena *arena;
    Snapshot *snapshot;
    StoredFlow *flows;
    size_t flow_count;
    Outbox *outboxes;
    size_t outbox_count;
    int64_t now_us;
} Gathering;

typedef struct {
    const Plan **items;
    size_t count;
} Steps;

/* In the order of a flow's operators, which is that of its saved inputs and watermarks. */
static void find_steps(Arena *arena, const Plan *plan, PlanKind kind, Steps *steps) {
    for (size_t i = 0; i < plan->input_count; i++)
        find_steps(arena, plan->inputs[i], kind, steps);
    if (plan->kind == kind)
        ARENA_PUSH(arena, steps->items, steps->count, plan);
}

/* An update that was killed could not say so. */
static const char *state_word(const Gathering *self, const char *saved) {
    bool is_running = self->report->is_running;
    if (!saved)
        return "new";
    if (!strcmp(saved, "STARTING") || !strcmp(saved, "RUNNING") || !strcmp(saved, "INITIALIZING"))
        return is_running ? "running" : "interrupted";
    if (!strcmp(saved, "HELD"))
        return is_running ? "held" : "failed";
    return !strcmp(saved, "CANCELED") ? "stopped" : name_folded(self->arena, saved);
}

static bool load_inputs(const Gathering *self, const StoredFlow *stored, FlowReport *flow,
                        Error *err) {
    flow->is_done = stored->is_done;
    if (flow->is_done)
        return true;
    Steps scans = {0};
    if (flow->def)
        find_steps(self->arena, flow->def->plan, PLAN_SCAN, &scans);
    flow->input_count = flow->def ? scans.count : stored->input_count;
    flow->inputs = ARENA_ARRAY(self->arena, InputReport, flow->input_count);
    bool *is_taken = ARENA_ARRAY(self->arena, bool, stored->input_count);
    for (size_t i = 0; i < flow->input_count; i++) {
        InputReport *input = &flow->inputs[i];
        if (i < scans.count) {
            const Plan *leaf = input->leaf = scans.items[i];
            input->stored = (StoredInput){leaf->relation->name, 0, !leaf->streaming};
        } else if (i < stored->input_count) {
            input->stored = stored->inputs[i];
        }
        for (size_t j = 0; j < stored->input_count && !input->stored.id; j++) {
            const StoredInput *saved = &stored->inputs[j];
            if (!is_taken[j] && saved->is_batch == input->stored.is_batch &&
                strcmp(saved->source, input->stored.source) == 0) {
                input->stored.id = saved->id;
                is_taken[j] = true;
            }
        }
        if (!lag_load(self->arena, self->snapshot, input, err))
            return false;
    }
    return true;
}

static const char *source_under(const Gathering *self, const Plan *plan) {
    Steps scans = {0};
    find_steps(self->arena, plan, PLAN_SCAN, &scans);
    const char *names = NULL;
    for (size_t i = 0; i < scans.count; i++) {
        const char *name = short_name(self->report->settings, scans.items[i]->relation->name);
        if (scans.items[i]->streaming)
            names = names ? arena_printf(self->arena, "%s or %s", names, name) : name;
    }
    return names;
}

static bool load_clocks(const Gathering *self, FlowReport *flow, Error *err) {
    StoredWatermark saved;
    if (!stored_watermark_load(self->arena, self->snapshot, flow->name, &saved, err))
        return false;
    Steps taps = {0};
    if (flow->def)
        find_steps(self->arena, flow->def->plan, PLAN_WATERMARK, &taps);
    flow->watermark_us = saved.watermark_us;
    for (size_t i = 0; i < taps.count; i++) {
        const char *source = source_under(self, taps.items[i]);
        InputWatermark input =
            saved.input_count == taps.count ? saved.inputs[i] : (InputWatermark){0};
        int64_t timeout_us = flow->def->watermark.idle_timeout_us;
        bool is_idle =
            timeout_us && input.last_row_us && self->now_us - input.last_row_us >= timeout_us;
        if (source)
            ARENA_PUSH(self->arena, flow->clocks, flow->clock_count,
                       (ClockReport){source, taps.items[i]->delay_us,
                                     input_watermark_greatest(&input), input.watermark_us,
                                     is_idle});
    }
    return true;
}

static bool load_state_size(const Gathering *self, const StoredFlow *stored, FlowReport *flow,
                            Error *err) {
    for (size_t i = 0; i < stored->step_count; i++) {
        for (size_t j = 0; j < stored->steps[i].state_count; j++) {
            KeyedUsage usage = {0};
            if (!keyed_state_stored_usage(self->snapshot, stored->steps[i].state_ids[j], &usage,
                                          err))
                return false;
            flow->state_entries += usage.entry_count;
            flow->state_bytes += usage.stored_bytes;
        }
    }
    return true;
}

static bool load_unsent(const Gathering *self, FlowReport *flow, Error *err) {
    for (size_t i = 0; i < self->outbox_count; i++) {
        const Outbox *outbox = &self->outboxes[i];
        if (strcmp(flow->target, outbox->name) == 0 || /* a webhook's */
            strcmp(flow->target, arena_printf(self->arena, "topic %s", outbox->name)) == 0)
            return outbox_kept_bytes(self->snapshot, outbox, &flow->unsent_bytes, err);
    }
    return true;
}

static bool add_flow(const Gathering *self, const char *name, const FlowDef *def, Error *err) {
    StoredFlow stored = {0};
    for (size_t i = 0; i < self->flow_count; i++)
        if (strcmp(self->flows[i].name, name) == 0)
            stored = self->flows[i];
    FlowReport flow = {.name = name, .def = def, .is_recomputing = stored.batch.is_recomputing};
    flow.target = !def         ? stored.target
                  : def->table ? def->table->name
                               : topic_target_name(self->arena, def->topic);
    if (!stored_status_load(self->arena, self->snapshot, name, &flow.status, err) ||
        !load_inputs(self, &stored, &flow, err) || !load_clocks(self, &flow, err) ||
        !load_state_size(self, &stored, &flow, err) || !load_unsent(self, &flow, err))
        return false;
    flow.state = state_word(self, flow.status.state);
    ARENA_PUSH(self->arena, self->report->flows, self->report->flow_count, flow);
    return true;
}

static bool load(Gathering *self, const Graph *graph, Error *err) {
    PipelineReport *report = self->report;
    if (!stored_flows_load(self->arena, self->snapshot, &self->flows, &self->flow_count, err) ||
        !outboxes_load(self->arena, self->snapshot, &self->outboxes, &self->outbox_count, err) ||
        !stored_status_load(self->arena, self->snapshot, UPDATE_STATUS_NAME, &report->status, err))
        return false;
    report->state = report->is_running ? "running" : state_word(self, report->status.state);
    for (size_t i = 0; i < (graph ? graph->flow_count : self->flow_count); i++)
        if (!add_flow(self, graph ? graph->flows[i]->name : self->flows[i].name,
                      graph ? graph->flows[i] : NULL, err))
            return false;
    return true;
}

static void free_schemas(void *schemas) {
    topic_schemas_free(schemas);
}

/* Each partition is furthest on the shard that reads it. */
static void add_input_part(InputReport *whole, const InputReport *part) {
    whole->lag += part->lag;
    for (size_t i = 0; i < part->kafka.count; i++) {
        const CursorEntry *entry = &part->kafka.entries[i];
        CursorEntry *known = kafka_cursor_find(&whole->kafka, entry->topic, entry->partition);
        if (!known)
            kafka_cursor_add(&whole->kafka, *entry);
        else if (entry->next > known->next)
            *known = *entry;
    }
}

static void add_flow_part(FlowReport *whole, const FlowReport *part) {
    whole->is_recomputing |= part->is_recomputing;
    whole->state_entries += part->state_entries;
    whole->state_bytes += part->state_bytes;
    whole->unsent_bytes += part->unsent_bytes;
    if (part->status.due_us < whole->status.due_us)
        whole->status.due_us = part->status.due_us;
    for (size_t i = 0; i < whole->input_count && i < part->input_count; i++)
        add_input_part(&whole->inputs[i], &part->inputs[i]);
    for (size_t i = 0; i < whole->clock_count && i < part->clock_count; i++) {
        whole->clocks[i].is_idle &= part->clocks[i].is_idle;
        if (part->clocks[i].greatest_us > whole->clocks[i].greatest_us)
            whole->clocks[i].greatest_us = part->clocks[i].greatest_us;
    }
}

static bool load_stores(PipelineReport *report, const StateView *state, const Graph *graph,
                        int64_t now_us, Error *err) {
    PipelineReport blank = *report;
    bool ok = true;
    for (uint32_t i = 0; ok && i < state->count; i++) {
        PipelineReport part = blank;
        Gathering self = {i ? &part : report, report->arena,
                          .snapshot = snapshot_open(state->stores[i], err), .now_us = now_us};
        ok = self.snapshot && load(&self, graph, err);
        snapshot_close(self.snapshot);
        for (size_t j = 0; ok && j < part.flow_count && j < report->flow_count; j++)
            add_flow_part(&report->flows[j], &part.flows[j]);
    }
    return ok;
}

static void note_instances(PipelineReport *report, const Mirror *mirror) {
    for (size_t i = 0; i < mirror->claim_count; i++) {
        Claim claim = mirror->claims[i];
        claim.request = claim.failure = (Bytes){0};
        if (claim.phase != PHASE_GONE)
            ARENA_PUSH(report->arena, report->instances, report->instance_count, claim);
    }
    report->is_running = report->instance_count > 0;
}

bool status_gather(Arena *arena, const Settings *settings, bool offline, Host *host,
                   PipelineReport *report, Error *err) {
    *report = (PipelineReport){.arena = arena, .settings = settings, .state = "new"};
    Reporter reporter = {host, settings};
    StateView state = {0};
    if (!state_view_open(&state, &reporter, MIRROR_WITH_CLAIMS, err))
        return error_is(err, "STATE_NOT_FOUND");
    TopicSchemas *schemas = ARENA_NEW(arena, TopicSchemas);
    topic_schemas_init(schemas, settings, state.stores[0], NULL);
    arena_defer(arena, free_schemas, schemas);
    Diagnostics diagnostics = {0};
    const Graph *graph = graph_build(arena, settings, &schemas->graph_host, &diagnostics);
    if (!graph)
        report_diagnostics(&reporter, &diagnostics);
    diagnostics_free(&diagnostics);
    /* Before the snapshot, which then has the last commit of a run that has ended. */
    if (state.own)
        report->is_running = store_has_writer(state.own);
    else
        note_instances(report, &state.mirror);
    bool ok = load_stores(report, &state, graph, host_wall_us(host), err);
    state_view_close(&state);
    if (!ok)
        return false;
    lag_measure(report, &reporter, offline);
    for (size_t i = 0; i < report->flow_count; i++)
        report->flows[i].waits_for = flow_waits_for(report, &report->flows[i]);
    return true;
}
