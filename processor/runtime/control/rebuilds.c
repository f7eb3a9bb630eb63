#include "processor/runtime/control/rebuilds.h"

#include "processor/runtime/cluster/lockstep/plans.h"
#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/control/fence.h"
#include "processor/runtime/control/stale_keys.h"

#include <stdlib.h>

bool rebuild_has_flow(const StoredRebuild *rebuild, const char *flow) {
    for (size_t i = 0; i < rebuild->flow_count; i++)
        if (strcmp(rebuild->flows[i], flow) == 0)
            return true;
    return false;
}

static bool is_own_flow(const StoredRebuild *rebuild, const Flow *flow) {
    return rebuild_has_flow(rebuild, flow->def->name) &&
           strcmp(flow->stored.target, rebuild->target) == 0;
}

static bool repairs_keys(const StoredRebuild *rebuild) {
    return rebuild->kind == REBUILD_RESTART_KEYS || rebuild->kind == REBUILD_KEYS;
}

/* Sources only go forward, so earlier marks come first, and keyed topics, which take all, last. */
static int compare_turns(const void *left, const void *right) {
    const StoredRebuild *a = left, *b = right;
    if (repairs_keys(a) != repairs_keys(b))
        return repairs_keys(a) ? 1 : -1;
    return a->time_us != b->time_us ? (a->time_us < b->time_us ? -1 : 1)
                                    : strcmp(a->target, b->target);
}

static void add(Update *update, StoredRebuild rebuild) {
    marks_sort(&rebuild);
    StoredRebuild *place = rebuilds_find(update, rebuild.target);
    if (place)
        *place = rebuild;
    else
        ARENA_PUSH(&update->arena, update->rebuilds, update->rebuild_count, rebuild);
    qsort(update->rebuilds, update->rebuild_count, sizeof rebuild, compare_turns);
}

bool rebuilds_load(Dataflow *dataflow, Snapshot *snapshot, Error *err) {
    StoredRebuild *stored = NULL;
    size_t count = 0;
    if (!stored_rebuilds_load(&dataflow->update->arena, snapshot, &stored, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < dataflow->flow_count; j++)
            if (is_own_flow(&stored[i], &dataflow->flows[j]))
                add(dataflow->update, stored[i]);
    return true;
}

StoredRebuild *rebuilds_find(const Update *update, const char *target) {
    for (size_t i = 0; i < update->rebuild_count; i++)
        if (strcmp(update->rebuilds[i].target, target) == 0)
            return &update->rebuilds[i];
    return NULL;
}

void rebuilds_put(Update *update, StoredRebuild rebuild) {
    stored_rebuild_save(&update->changes, &rebuild);
    add(update, rebuild);
}

void rebuilds_remove(Update *update, const char *target) {
    StoredRebuild *place = rebuilds_find(update, target);
    if (!place)
        return;
    stored_rebuild_delete(&update->changes, target);
    StoredRebuild *last = &update->rebuilds[--update->rebuild_count];
    memmove(place, place + 1, (size_t)(last - place) * sizeof *place);
}

StoredRebuild *rebuilds_current(const Update *update) {
    return update->has_begun && update->rebuild_count ? update->rebuilds : NULL;
}

bool rebuilds_restart_flow(const Update *update, const Flow *flow) {
    const StoredRebuild *rebuild = rebuilds_current(update);
    return rebuild && rebuild->kind == REBUILD_RESTART_KEYS &&
           rebuild_has_flow(rebuild, flow->def->name);
}

void rebuilds_release_flows(Update *update) {
    for (size_t i = 0; i < update->total_count; i++)
        if (update->totals[i]->state == FLOW_EXCLUDED)
            update->totals[i]->state = FLOW_RUNNING;
}

static void set_fence(Dataflow *dataflow, Flow *flow, const StoredRebuild *rebuild) {
    if (flow->def->is_once) {
        if (marks_find(rebuild, PLACE_DONE, flow->def->name, false) ||
            marks_find(rebuild, PLACE_EVERYTHING, "", true))
            flow->visit = dataflow->visit_count;
        return;
    }
    flow->fence = rebuild;
    flow->borrows_marks = !marks_name_flow(rebuild, flow->def->name);
    const Mark *watermark = marks_find(rebuild, PLACE_WATERMARK, flow->def->name, false);
    flow->clock.has_ceiling = watermark != NULL;
    flow->clock.ceiling_us = watermark ? watermark->value : 0;
    flow->visit = dataflow->visit_count;
}

/* What feeds only a static side is read to its end, unless a later phase needs it to stop. */
static void include_static_feeder(Dataflow *dataflow, Flow *flow) {
    const Update *update = dataflow->update;
    flow->visit = dataflow->visit_count;
    for (size_t i = 0; i < update->rebuild_count && !flow->fence; i++)
        if (!repairs_keys(&update->rebuilds[i]) &&
            marks_name_flow(&update->rebuilds[i], flow->def->name))
            set_fence(dataflow, flow, &update->rebuilds[i]);
}

/* Readers come after their feeders, so going backwards meets all readers of a table first. */
static void include_flows(Dataflow *dataflow, const StoredRebuild *rebuild) {
    bool *is_needed = ARENA_ARRAY(dataflow->arena, bool, dataflow->graph->table_count);
    bool *is_streamed = ARENA_ARRAY(dataflow->arena, bool, dataflow->graph->table_count);
    for (size_t i = dataflow->flow_count; i-- > 0;) {
        Flow *flow = &dataflow->flows[i];
        bool leads_to_sink =
            flow->table ? is_streamed[flow->table - dataflow->tables] : is_own_flow(rebuild, flow);
        if (leads_to_sink && !repairs_keys(rebuild))
            set_fence(dataflow, flow, rebuild);
        else if (leads_to_sink || (flow->table && is_needed[flow->table - dataflow->tables]))
            include_static_feeder(dataflow, flow);
        else
            continue;
        flow->is_silent = !flow->table && !repairs_keys(rebuild);
        for (size_t j = 0; j < flow->input_count; j++) {
            const Input *input = &flow->inputs[j];
            if (!input->table || !input->table->def ||
                fence_segment(dataflow->arena, input) != UINT64_MAX)
                continue;
            is_needed[input->table - dataflow->tables] = true;
            is_streamed[input->table - dataflow->tables] |= leads_to_sink && input->leaf->streaming;
        }
    }
}

void rebuilds_arrange(Dataflow *dataflow) {
    StoredRebuild *rebuild = rebuilds_current(dataflow->update);
    dataflow->visit_count++;
    if (rebuild)
        include_flows(dataflow, rebuild);
    if (rebuild && rebuild->kind == REBUILD_RESTART_KEYS) {
        rebuild->kind = REBUILD_KEYS;
        stored_rebuild_save(&dataflow->update->changes, rebuild);
    }
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const Flow *flow = &dataflow->flows[i];
        if (flow_is_running(flow) &&
            (rebuild ? flow->visit != dataflow->visit_count : flow->totals->is_unselected))
            flow->totals->state = FLOW_EXCLUDED;
    }
}

static const Flow *first_flow_of(const Dataflow *dataflow, const StoredRebuild *rebuild) {
    size_t i = 0;
    while (!is_own_flow(rebuild, &dataflow->flows[i]))
        ASSERT(++i < dataflow->flow_count);
    return &dataflow->flows[i];
}

static Sink *sink_of(const Dataflow *dataflow, const StoredRebuild *rebuild) {
    return first_flow_of(dataflow, rebuild)->sink;
}

/* It names a flow, since an event of the whole update could resolve every alert. */
static void log_phase(Dataflow *dataflow, const StoredRebuild *rebuild, const char *status,
                      const char *message) {
    const FlowTotals *flow = first_flow_of(dataflow, rebuild)->totals;
    Event event = {.level = "INFO",
                   .type = "operation_progress",
                   .message = message,
                   .details =
                       arena_printf(dataflow->arena, "{\"type\":\"%s\",\"status\":\"%s\"}",
                                    repairs_keys(rebuild) ? "SINK_REPAIR" : "SINK_REBUILD", status),
                   .flow = flow->name,
                   .target = flow->target,
                   .target_is_sink = true};
    event_log_add(&dataflow->update->events, host_wall_us(dataflow->update->host), &event);
}

static bool commit_now(Update *update, Error *err) {
    update->changes.is_joint = true;
    return update_commit(update, err) && commit_writer_flush(update->writer, err);
}

typedef bool TopicRepair(Update *update, Sink *sink, StoredRebuild *rebuild, Error *err);

/* In a cluster, shard 0 does it for all, once all have sent their output. */
static bool repair_topic(Dataflow *dataflow, StoredRebuild *rebuild, TopicRepair *repair,
                         Error *err) {
    Update *update = dataflow->update;
    Sink *sink = sink_of(dataflow, rebuild);
    if (!lockstep_agree_on_outcome(update, sink_drain(update, sink, err), err))
        return false;
    bool ok = (update->shard && update->shard->index) || repair(update, sink, rebuild, err);
    return lockstep_agree_on_outcome(update, ok, err);
}

/* Shard 0 sends all tombstones, so no other may send a key again until they are out. */
static bool delete_stale_keys(Dataflow *dataflow, StoredRebuild *rebuild, Error *err) {
    Update *update = dataflow->update;
    if (!repair_topic(dataflow, rebuild, stale_keys_delete, err))
        return false;
    return !update->shard ||
           (commit_now(update, err) &&
            lockstep_agree_on_outcome(update, sink_drain(update, sink_of(dataflow, rebuild), err),
                                      err));
}

bool rebuilds_begin_phase(Dataflow *dataflow, Error *err) {
    Update *update = dataflow->update;
    StoredRebuild *rebuild = rebuilds_current(update);
    if (!rebuild)
        return true;
    const char *message = arena_printf(
        dataflow->arena,
        repairs_keys(rebuild) ? "Repairing %s, so that it holds the rows of its table."
                              : "Rebuilding what %s has had, without sending it again.",
        rebuild->target);
    report_line(&update->reporter, "%s", message);
    log_phase(dataflow, rebuild, "STARTED", message);
    if (!repairs_keys(rebuild))
        return true;
    if (!repair_topic(dataflow, rebuild, stale_keys_mark, err))
        return false;
    stored_rebuild_save(&update->changes, rebuild);
    return commit_now(update, err);
}

bool rebuilds_end_phase(Dataflow *dataflow, Error *err) {
    Update *update = dataflow->update;
    StoredRebuild *rebuild = rebuilds_current(update);
    if (!rebuild || dataflow->needs_new_plan || atomic_load(&update->host->stop_requested))
        return true;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        if (!is_own_flow(rebuild, &dataflow->flows[i]) || !flow_has_stopped(&dataflow->flows[i]))
            continue;
        report_line(&update->reporter, "The next run goes on with %s.", rebuild->target);
        return true;
    }
    if (repairs_keys(rebuild) && !delete_stale_keys(dataflow, rebuild, err))
        return false;
    log_phase(dataflow, rebuild, "COMPLETED",
              arena_printf(dataflow->arena, "Output to %s goes on.", rebuild->target));
    rebuilds_remove(update, rebuild->target);
    dataflow->needs_new_plan = true;
    return commit_now(update, err);
}
