#include "processor/runtime/control/repeats.h"

#include "processor/runtime/control/fence.h"
#include "processor/runtime/control/past_marks.h"
#include "processor/runtime/control/sink_flows.h"
#include "processor/runtime/control/webhook_marks.h"
#include "processor/runtime/sinks/coverage.h"

static void warn_of_files(const SinkFlows *sink, const StoredRebuild *rebuild) {
    for (size_t i = 0; i < rebuild->mark_count; i++)
        if (strncmp(rebuild->marks[i].place, "files:", strlen("files:")) == 0)
            warn_of_uncertain_output(
                sink->update,
                "files have no offsets, so for %s, those of flow \"%s\" count as sent unless they "
                "were changed later than the last that it had read",
                sink->target, rebuild->marks[i].flow);
}

/* Takes the marks from what the sink's own cursor says that it covers. */
static bool mark_by_covers(const SinkFlows *sink, StoredRebuild *rebuild) {
    Update *update = sink->update;
    const Sink *own = sink->flows[0]->sink;
    const StoredWebhook *webhook = own->is_webhook ? webhook_stored(own) : NULL;
    Bytes covers = webhook       ? webhook->covers
                   : own->sender ? sender_covers(own->sender, sink->dataflow->arena)
                                 : (Bytes){0};
    bool is_exact = false;
    rebuild->marks = NULL;
    rebuild->mark_count = 0;
    if (!coverage_read(&update->arena, covers, rebuild, &is_exact))
        return false;
    if (!is_exact || (webhook && webhook->is_past_covers))
        warn_of_uncertain_output(update,
                                 "%s was catching up when it was last written, so it may get again "
                                 "the rows that it had since it was last level",
                                 sink->target);
    warn_of_files(sink, rebuild);
    return true;
}

static bool plan_silent_refresh(const SinkFlows *sink, Snapshot *snapshot, Error *err) {
    Update *update = sink->update;
    StoredRebuild rebuild = rebuild_of_none(sink, REBUILD_SILENTLY);
    for (size_t i = 0; i < sink->count; i++) {
        const Flow *flow = sink->flows[i];
        if (flow->repeats_output && flow_sink_choice(update, flow) == SINKS_SUPPRESS)
            rebuild_add_flow(update, &rebuild, flow);
        else if (flow->repeats_output)
            rebuilds_remove(update, sink->target);
    }
    if (rebuild.flow_count == 0)
        return true;
    const Flow *lagging = NULL;
    if (!past_marks(sink->dataflow, snapshot, &rebuild, &lagging, err))
        return false;
    bool needs_covers = lagging && !rebuilds_find(update, sink->target);
    const Sink *topic = sink->flows[0]->sink;
    if (needs_covers && !topic->is_webhook && !sink_drain(update, topic, err))
        return false;
    if (needs_covers && !mark_by_covers(sink, &rebuild)) {
        ARENA_PUSH(&update->arena, rebuild.marks, rebuild.mark_count,
                   (Mark){PLACE_EVERYTHING, "", 0});
        warn_of_uncertain_output(
            update,
            "flow \"%s\" was behind or read another table, and no offsets say what %s has had, "
            "so all that its sources hold now counts as sent, though some of it may not be",
            lagging->def->name, sink->target);
    }
    rebuilds_put_with_pending(update, rebuild);
    return true;
}

/* A flow of a table's changes knows what it has sent, and sends the difference. A stream does not.
 */
static void plan_keyed_refresh(const SinkFlows *sink) {
    size_t repeating = 0, going_on = 0;
    for (size_t i = 0; i < sink->count; i++) {
        repeating += sink->flows[i]->repeats_output;
        going_on += sink->flows[i]->stored.has_output || !sink->flows[i]->def->plan->streaming;
    }
    if (repeating && !going_on)
        rebuilds_put(sink->update, rebuild_of_all(sink, REBUILD_KEYS));
    else if (repeating)
        warn_of_uncertain_output(sink->update,
                                 "only some of the flows into %s start over, so keys that they no "
                                 "longer give stay in it",
                                 sink->target);
}

static void plan_resumption(const SinkFlows *sink) {
    const Flow *first = sink->flows[0];
    size_t tables = 0, changing = 0;
    for (size_t i = 0; i < sink->count; i++) {
        tables += !sink->flows[i]->def->plan->streaming;
        changing += sink->flows[i]->def->plan->kind == PLAN_UPSERT;
    }
    if (flow_has_keyed_sink(first) && tables == sink->count) {
        rebuilds_put(sink->update, rebuild_of_all(sink, REBUILD_RESTART_KEYS));
    } else if (changing) {
        warn_of_uncertain_output(
            sink->update,
            "%s has no table to be compared with. Its keys get their rows again as the stream is "
            "read, but a change that has been undone since it was sent may stay",
            sink->target);
    } else if (flow_sink_choice(sink->update, first) == SINKS_SUPPRESS) {
        StoredRebuild rebuild = rebuild_of_all(sink, REBUILD_SILENTLY);
        if (mark_by_covers(sink, &rebuild))
            rebuilds_put(sink->update, rebuild);
        else
            warn_of_uncertain_output(sink->update,
                                     "no offsets say what %s has had, so it gets again the rows "
                                     "that this state does not know of",
                                     sink->target);
    } else {
        rebuilds_remove(sink->update, sink->target);
    }
}

/* Why the state may not know all that a webhook has had. */
typedef struct {
    bool is_new, is_restored, is_behind_topic;
} Doubt;

static bool find_doubt(const Dataflow *dataflow, Snapshot *snapshot, Doubt *doubt, Error *err) {
    Update *update = dataflow->update;
    StoredFlow *flows = NULL;
    size_t flow_count = 0;
    if (!stored_flows_load(dataflow->arena, snapshot, &flows, &flow_count, err) ||
        !stored_restore_is_pending(snapshot, &doubt->is_restored, err))
        return false;
    doubt->is_new = flow_count == 0;
    for (size_t i = 0; i < update->sinks.count; i++)
        doubt->is_behind_topic |= update->sinks.items[i]->status.is_behind_topic;
    return true;
}

static bool refuse_lost_alerts(const SinkFlows *sink, const GroupEvidence *evidence, Error *err) {
    error_set(err, "OUTPUT_ALREADY_SENT", NO_POS, "going on could send %s rows that it has had: %s",
              sink->target,
              evidence->is_ahead
                  ? "the pipeline's consumer group has read further than this state, so the state "
                    "folder was lost or is an old copy"
                  : "this state may be older than its last message");
    return error_hint(err, SINK_CHOICE_HINT);
}

static void suppress_lost_alerts(const SinkFlows *sink, StoredRebuild rebuild, bool has_offsets) {
    Update *update = sink->update;
    rebuild.flow_count = 0;
    for (size_t i = 0; i < sink->count; i++) {
        if (sink->flows[i]->def->plan->streaming)
            rebuild_add_flow(update, &rebuild, sink->flows[i]);
        else
            warn_of_uncertain_output(update,
                                     "so that it ends level with its table, %s gets again the "
                                     "changes that this state does not know of",
                                     sink->target);
    }
    if (rebuild.flow_count == 0)
        return;
    if (!has_offsets)
        ARENA_PUSH(&update->arena, rebuild.marks, rebuild.mark_count,
                   (Mark){PLACE_EVERYTHING, "", 0});
    warn_of_uncertain_output(
        update,
        has_offsets ? "for %s, what the consumer group had read counts as sent: messages that were "
                      "still waiting are lost, and those of the last seconds may come again"
                    : "no offsets say what %s has had, so all that its sources hold now counts as "
                      "sent, though some of it may not be",
        sink->target);
    rebuilds_put(update, rebuild);
}

/* The state that a restore replaced knew exactly what had been queued. */
static bool plan_witnessed_webhook(const SinkFlows *sink, Error *err) {
    if (flow_sink_choice(sink->update, sink->flows[0]) == SINKS_UNCHOSEN) {
        error_set(err, "OUTPUT_ALREADY_SENT", NO_POS,
                  "going on would send %s rows that it has had since the backup", sink->target);
        return error_hint(err, SINK_CHOICE_HINT);
    }
    plan_resumption(sink);
    return true;
}

static bool plan_webhook(const SinkFlows *sink, const Doubt *doubt, Snapshot *snapshot,
                         Error *err) {
    Witness witness =
        doubt->is_restored ? webhook_stored(sink->flows[0]->sink)->witness : WITNESS_NONE;
    if (witness == WITNESS_AHEAD)
        return plan_witnessed_webhook(sink, err);
    if (witness == WITNESS_LEVEL)
        return plan_silent_refresh(sink, snapshot, err);
    StoredRebuild rebuild = rebuild_of_all(sink, REBUILD_SILENTLY);
    GroupEvidence evidence = {0};
    if ((doubt->is_new || doubt->is_restored || doubt->is_behind_topic) &&
        !webhook_marks(sink->dataflow, snapshot, &rebuild, &evidence, err))
        return false;
    /* Without offsets, only the user can tell a lost state from a first run. */
    bool is_old = doubt->is_restored || doubt->is_behind_topic || sink->update->options->sinks;
    if (!evidence.is_ahead && !(evidence.is_unknown && is_old))
        return plan_silent_refresh(sink, snapshot, err);
    SinkChoice choice = flow_sink_choice(sink->update, sink->flows[0]);
    if (choice == SINKS_SUPPRESS)
        suppress_lost_alerts(sink, rebuild, !evidence.is_unknown);
    else if (choice == SINKS_RESEND)
        rebuilds_remove(sink->update, sink->target);
    return choice != SINKS_UNCHOSEN || refuse_lost_alerts(sink, &evidence, err);
}

/* Only of a flow's output does Kafka say how far it had come. */
static void warn_of_dead_letters(const Dataflow *dataflow) {
    Update *update = dataflow->update;
    for (size_t i = 0; i < update->sinks.count; i++) {
        const Sink *sink = update->sinks.items[i];
        bool has_flow = false;
        for (size_t j = 0; j < dataflow->flow_count; j++)
            has_flow |= dataflow->flows[j].sink == sink;
        if (sink->status.is_behind_topic && !has_flow)
            warn_of_uncertain_output(update,
                                     "topic %s gets again the dead letters that this state does "
                                     "not know of, with the same headers",
                                     sink->outbox.name);
    }
}

static void warn_of_lost_cursors(Update *update) {
    for (size_t i = 0; i < update->sinks.count; i++)
        if (update->sinks.items[i]->status.lacked_cursor)
            warn_of_uncertain_output(
                update,
                "the commits topic does not say what topic %s has had since the backup, so it may "
                "get rows again, and keys that it got since are not repaired",
                update->sinks.items[i]->outbox.name);
}

bool repeats_plan(Dataflow *dataflow, Snapshot *snapshot, Error *err) {
    Doubt doubt = {0};
    bool ok = find_doubt(dataflow, snapshot, &doubt, err);
    if (doubt.is_restored) {
        stored_restore_set_pending(&dataflow->update->changes, false);
        warn_of_lost_cursors(dataflow->update);
    }
    for (size_t i = 0; ok && i < dataflow->flow_count; i++) {
        const Flow *flow = &dataflow->flows[i];
        SinkFlows sink = sink_flows_from(dataflow, flow);
        if (sink.count == 0)
            continue;
        if (flow->sink->is_webhook)
            ok = plan_webhook(&sink, &doubt, snapshot, err);
        else if (flow->sink->status.is_behind_topic)
            plan_resumption(&sink);
        else if (flow_has_keyed_sink(flow))
            plan_keyed_refresh(&sink);
        else
            ok = plan_silent_refresh(&sink, snapshot, err);
    }
    for (size_t i = 0; ok && i < dataflow->update->webhooks.count; i++)
        webhook_forget_witness(dataflow->update->webhooks.sinks[i]);
    if (ok)
        warn_of_dead_letters(dataflow);
    return ok;
}
