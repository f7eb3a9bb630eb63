#include "processor/runtime/control/sink_flows.h"

#include "processor/runtime/control/fence.h"

SinkFlows sink_flows_from(Dataflow *dataflow, const Flow *first) {
    Update *update = dataflow->update;
    SinkFlows sink = {.dataflow = dataflow, .update = update};
    for (size_t i = 0; i < dataflow->flow_count && !first->table; i++)
        if (strcmp(dataflow->flows[i].stored.target, first->stored.target) == 0)
            ARENA_PUSH(dataflow->arena, sink.flows, sink.count, &dataflow->flows[i]);
    if (sink.count && sink.flows[0] == first)
        sink.target = arena_string(&update->arena, bytes_of(first->stored.target));
    else
        sink.count = 0;
    return sink;
}

void rebuild_add_flow(Update *update, StoredRebuild *rebuild, const Flow *flow) {
    if (!rebuild_has_flow(rebuild, flow->def->name))
        ARENA_PUSH(&update->arena, rebuild->flows, rebuild->flow_count, flow->totals->name);
}

StoredRebuild rebuild_of_none(const SinkFlows *sink, RebuildKind kind) {
    return (StoredRebuild){
        .target = sink->target, .kind = kind, .time_us = sink->update->planned_us};
}

StoredRebuild rebuild_of_all(const SinkFlows *sink, RebuildKind kind) {
    StoredRebuild rebuild = rebuild_of_none(sink, kind);
    for (size_t i = 0; i < sink->count; i++)
        rebuild_add_flow(sink->update, &rebuild, sink->flows[i]);
    return rebuild;
}

void rebuilds_put_with_pending(Update *update, StoredRebuild fresh) {
    const StoredRebuild *pending = rebuilds_find(update, fresh.target);
    if (!pending || pending->kind > REBUILD_SILENTLY) {
        rebuilds_put(update, fresh);
        return;
    }
    StoredRebuild merged = *pending;
    merged.kind = fresh.kind;
    for (size_t i = 0; i < fresh.mark_count; i++)
        if (!marks_name_flow(pending, fresh.marks[i].flow))
            ARENA_PUSH(&update->arena, merged.marks, merged.mark_count, fresh.marks[i]);
    for (size_t i = 0; i < fresh.flow_count; i++)
        if (!rebuild_has_flow(&merged, fresh.flows[i]))
            ARENA_PUSH(&update->arena, merged.flows, merged.flow_count, fresh.flows[i]);
    rebuilds_put(update, merged);
}
