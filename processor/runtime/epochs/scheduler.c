#include "processor/runtime/epochs/scheduler.h"

#include "processor/runtime/cluster/lockstep/epochs.h"
#include "processor/runtime/compaction/compactor.h"
#include "processor/runtime/control/retries.h"
#include "processor/runtime/epochs/disk_limit.h"
#include "processor/runtime/epochs/epoch.h"
#include "processor/runtime/epochs/pace.h"
#include "processor/runtime/epochs/realtime.h"
#include "processor/runtime/epochs/triggers.h"
#include "processor/runtime/external/foreign_tables.h"
#include "processor/runtime/flows/event_watch.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/inspect/monitor.h"
#include "processor/runtime/registry/flow_schemas.h"
#include "processor/runtime/sources/source.h"

/* While a full sink is merely slower than its source, everything waits for it, which keeps all
 * flows on one fetch and in memory. Once it has stalled for this long, the others go on without it.
 */
#define STALL_US (2 * MICROS_PER_SECOND)
#define LONGEST_SLEEP_US MICROS_PER_SECOND
/* While a flow lags, one epoch in this many still takes new input. */
enum { CATCH_UP_RATIO = 4 };

static void check_sink(Dataflow *dataflow, Flow *flow, int64_t now_us) {
    Sink *sink = flow->sink;
    Error err;
    if (sink->status.state == SENDER_FAILED) {
        flow->totals->state = FLOW_FAILED;
        flow_note_status(dataflow->update, flow->totals, "FAILED");
    } else if (dataflow->update->options->mode == MODE_TRIGGERED &&
               !sink_check_stall(sink, now_us, &err)) {
        sink->failure_is_reported = true;
        flow_fail(dataflow, flow, &err);
    }
}

static int64_t earlier(int64_t time_us, int64_t optional_us) {
    return optional_us && optional_us < time_us ? optional_us : time_us;
}

static Outlook choose_flows(Dataflow *dataflow, int64_t now_us) {
    Update *update = dataflow->update;
    Outlook outlook = {.all_active = true};
    sinks_refresh(update);
    realtime_resume_sinks(update);
    outlook.wake_us = earlier(now_us + LONGEST_SLEEP_US, triggers_choose(dataflow, now_us));
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        if (flow->sink && flow_is_running(flow))
            check_sink(dataflow, flow, now_us);
        flow->is_active = flow_is_running(flow) && !flow->awaits_trigger &&
                          !(flow->sink && sink_is_full(flow->sink));
        flow->is_active =
            flow->is_active && flow_schemas_are_ready(dataflow, flow, now_us, &outlook.must_wait);
        outlook.all_active &= flow->is_active || !flow_is_running(flow);
        outlook.any_running |= flow_is_running(flow);
        outlook.any_unsettled |= flow_is_running(flow) && flow->is_unsettled;
    }
    for (size_t i = 0; i < update->sinks.count; i++) {
        const Sink *sink = update->sinks.items[i];
        outlook.must_wait |= sink->status.state == SENDER_RUNNING && sink_is_full(sink) &&
                             sink_stalled_us(sink, now_us) < STALL_US;
    }
    for (size_t i = 0; i < dataflow->source_count; i++)
        dataflow->sources[i]->vtable->status(dataflow->sources[i], &outlook.sources);
    return outlook;
}

static void show_progress(Update *update, const Outlook *outlook, int64_t now_us) {
    update->progress.backlog = outlook->sources.backlog;
    update->progress.elapsed_us = now_us - update->started_us;
    if (update->host->progress)
        update->host->progress(update->host, &update->progress);
}

static bool look_ahead(Dataflow *dataflow, Outlook *outlook, Error *err) {
    Host *host = dataflow->update->host;
    if (!event_watch_poll(dataflow, err))
        return false;
    int64_t now_us = host_monotonic_us(host), look_us = 0;
    if (!disk_limit_poll(dataflow, err) || !foreign_tables_poll(dataflow, now_us, &look_us, err))
        return false;
    int64_t retry_us = retries_poll_flows(dataflow, now_us);
    if (dataflow->needs_new_plan)
        return true;
    *outlook = choose_flows(dataflow, now_us);
    outlook->awaits_retry = retry_us != 0;
    outlook->wake_us = earlier(earlier(outlook->wake_us, retry_us), look_us);
    outlook->is_stopping = atomic_load(&host->stop_requested);
    return true;
}

static bool run_epochs(Dataflow *dataflow, Compactor *compactor, bool *is_held_by_disk,
                       Error *err) {
    Update *update = dataflow->update;
    Host *host = update->host;
    bool is_triggered = update->options->mode == MODE_TRIGGERED;
    bool has_run = false; /* an epoch, since the disk was found full */
    while (!commit_writer_has_failed(update->writer)) {
        lockstep_keep_pace(dataflow);
        uint64_t seen = wakeup_count(&host->wakeup);
        Outlook outlook = {0};
        if (!dataflow->needs_new_plan && !look_ahead(dataflow, &outlook, err))
            return false;
        /* A shard must not commit between the turn and the epoch, whose version that agrees. */
        if (update->shard && !dataflow->needs_new_plan && !compactor_poll(compactor, err))
            return false;
        lockstep_take_turn(dataflow, &outlook);
        if (dataflow->needs_new_plan)
            break;
        int64_t now_us = host_monotonic_us(host);
        show_progress(update, &outlook, now_us);
        monitor_poll(host->monitor, dataflow, now_us);
        bool is_over = !outlook.any_running ||
                       (is_triggered && outlook.sources.backlog == 0 && !outlook.any_unsettled);
        if (outlook.is_stopping || (is_over && !outlook.awaits_retry))
            break;
        *is_held_by_disk = is_triggered && update->is_disk_full && !outlook.sources.is_lagging &&
                           outlook.sources.backlog && has_run;
        if (*is_held_by_disk)
            break;
        if (!update->shard && !compactor_poll(compactor, err))
            return false;
        int64_t wake_us = outlook.wake_us;
        if (!outlook.must_wait && !is_over) {
            if (!is_triggered && !outlook.sources.backlog && !outlook.sources.is_lagging)
                pace_leave_gap(dataflow);
            bool did_work = false;
            bool catches_up = outlook.sources.is_lagging && dataflow->epoch_count % CATCH_UP_RATIO;
            if (!epoch_run(dataflow, catches_up, &did_work, err))
                return false;
            has_run = update->is_disk_full;
            triggers_note_epoch(dataflow, now_us, did_work);
            if (did_work || dataflow->needs_new_plan ||
                (is_triggered && outlook.sources.backlog == 0 && outlook.all_active))
                continue;
            wake_us = earlier(earlier(wake_us, outlook.sources.next_poll_us), dataflow->seal_at_us);
        }
        lockstep_rest(update, seen, wake_us - now_us);
    }
    return true;
}

bool scheduler_run(Dataflow *dataflow, Error *err) {
    Update *update = dataflow->update;
    flows_skip_dependants(dataflow);
    triggers_attach(dataflow);
    if (!realtime_attach(dataflow, err))
        return false;
    Compactor *compactor = compactor_new(dataflow);
    bool is_held_by_disk = false;
    bool ok = run_epochs(dataflow, compactor, &is_held_by_disk, err);
    /* First, since rows that wait to be exported cannot be compacted. */
    if (ok && !dataflow->needs_new_plan && update->asked->mode == MODE_TRIGGERED)
        exporter_catch_up(update->exporter);
    ok = ok && compactor_finish(compactor, err);
    compactor_free(compactor);
    ok = ok && flows_commit(dataflow, true, err) && commit_writer_flush(update->writer, err) &&
         foreign_tables_save_leases(dataflow, err);
    if (!ok || !is_held_by_disk)
        return ok;
    /* Compaction and retention may have made room. */
    dataflow->needs_new_plan = true;
    return disk_limit_poll(dataflow, err) &&
           (!update->is_disk_full || disk_limit_refuse(update, err));
}
