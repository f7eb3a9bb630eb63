#include "processor/runtime/control/replays.h"

#include "processor/runtime/control/past_marks.h"
#include "processor/runtime/control/repeats.h"
#include "processor/runtime/control/sink_flows.h"

bool replays_settle(Dataflow *dataflow, Error *err) {
    Update *update = dataflow->update;
    for (size_t i = 0; i < dataflow->flow_count && !update->options->is_reset; i++) {
        const Flow *flow = &dataflow->flows[i];
        StoredRebuild *rebuild = rebuilds_find(update, flow->stored.target);
        SinkChoice choice = flow_sink_choice(update, flow);
        if (!rebuild || rebuild->kind != REBUILD_UNCHOSEN)
            continue;
        if (choice == SINKS_UNCHOSEN) {
            error_set(err, "OUTPUT_ALREADY_SENT", NO_POS,
                      "the replay that \"weir reset\" set up would send %s rows that it has had",
                      rebuild->target);
            return error_hint(err, SINK_CHOICE_HINT);
        }
        rebuild->kind = REBUILD_SILENTLY;
        if (choice == SINKS_SUPPRESS)
            stored_rebuild_save(&update->changes, rebuild);
        else
            rebuilds_remove(update, rebuild->target);
    }
    return true;
}

static bool plan_replay(const SinkFlows *sink, Snapshot *snapshot, Error *err) {
    Update *update = sink->update;
    /* A standing choice in the settings is for the run to apply. */
    SinkChoice choice = update->options->sinks;
    StoredRebuild rebuild = rebuild_of_none(sink, choice ? REBUILD_SILENTLY : REBUILD_UNCHOSEN);
    for (size_t i = 0; i < sink->count; i++)
        if (sink->flows[i]->is_replayed && sink->flows[i]->stored.has_output)
            rebuild_add_flow(update, &rebuild, sink->flows[i]);
    if (rebuild.flow_count == 0 || flow_has_keyed_sink(sink->flows[0]))
        return true;
    if (choice == SINKS_RESEND) {
        rebuilds_remove(update, sink->target);
        return true;
    }
    const Flow *lagging = NULL;
    if (!past_marks(sink->dataflow, snapshot, &rebuild, &lagging, err))
        return false;
    if (lagging) {
        error_set(
            err, "OUTPUT_ALREADY_SENT", NO_POS,
            "flow \"%s\" has rows left to read, and %s could not tell them from replayed ones",
            lagging->def->name, sink->target);
        return error_hint(err, "Run the pipeline until it has caught up, or add --sinks resend.");
    }
    rebuilds_put_with_pending(update, rebuild);
    return true;
}

bool replays_plan(Dataflow *dataflow, Snapshot *snapshot, Error *err) {
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        for (size_t j = 0; j < flow->input_count; j++)
            flow->is_replayed |= flow->inputs[j].leaf->streaming &&
                                 table_is_replayed(dataflow, flow->inputs[j].table);
    }
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        SinkFlows sink = sink_flows_from(dataflow, &dataflow->flows[i]);
        if (!plan_replay(&sink, snapshot, err))
            return false;
    }
    return true;
}
