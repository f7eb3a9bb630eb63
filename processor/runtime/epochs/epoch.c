#include "processor/runtime/epochs/epoch.h"

#include "processor/runtime/cluster/lockstep/epochs.h"
#include "processor/runtime/cluster/lockstep/head_start.h"
#include "processor/runtime/control/skips.h"
#include "processor/runtime/epochs/disk_limit.h"
#include "processor/runtime/epochs/pace.h"
#include "processor/runtime/epochs/realtime.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/flows/target_state.h"
#include "processor/runtime/sinks/coverage.h"
#include "processor/runtime/stages/flow_backlog.h"
#include "processor/runtime/stages/flow_steps.h"
#include "processor/runtime/stages/stages.h"
#include "processor/runtime/views/recompute.h"

/* The longest that a worker sleeps before it looks again. */
#define WAIT_US (5 * INT64_C(1000))

enum { FOLD_BYTES_PER_INPUT_BYTE = 2 };

typedef struct {
    Dataflow *dataflow;
    const Epoch *epoch;
} Work;

/* A different source goes first in each epoch, so that none takes the whole budget every time. */
static Source *source_in_turn(const Dataflow *dataflow, size_t turn) {
    return dataflow->sources[(turn + dataflow->epoch_count) % dataflow->source_count];
}

static void read_sources(Dataflow *dataflow, const Epoch *epoch, Worker *worker) {
    Host *host = dataflow->update->host;
    bool is_done[dataflow->source_count];
    for (size_t i = 0; i < dataflow->source_count; i++)
        is_done[i] = !source_in_turn(dataflow, i)->is_reading;
    for (ReadResult most = READ_MORE; most != READ_DONE;) {
        uint64_t seen = wakeup_count(&host->wakeup);
        most = READ_DONE;
        for (size_t i = 0; i < dataflow->source_count; i++) {
            Source *source = source_in_turn(dataflow, i);
            ReadResult result =
                is_done[i] ? READ_DONE : source->vtable->read(source, epoch, worker);
            is_done[i] = result == READ_DONE;
            most = result > most ? result : most;
        }
        if (most == READ_WAITING)
            wakeup_wait(&host->wakeup, seen, WAIT_US);
    }
}

static void seal_share(void *context, uint32_t index) {
    const Work *work = context;
    for (size_t i = 0; i < work->dataflow->flow_count; i++) {
        FlowWorker *share = work->dataflow->flows[i].workers[index];
        if (!share->failure) {
            flow_output_seal(&share->output, work->epoch->commit.version);
            flow_output_seal(&share->late_rows, work->epoch->commit.version);
        }
    }
}

static void read_share(void *context, uint32_t index) {
    const Work *work = context;
    read_sources(work->dataflow, work->epoch, &work->dataflow->workers[index]);
    seal_share(context, index);
}

/* Whether it has taken rows from memory that will not be committed. */
static bool follows_rollback(const Dataflow *dataflow, size_t index) {
    const Flow *flow = &dataflow->flows[index];
    /* A shard does not know how the others have read. */
    bool may_be_live = dataflow->update->shard && flow->is_active;
    for (size_t i = 0; i < index; i++)
        for (size_t j = 0; j < flow->input_count && dataflow->flows[i].is_rolled_back; j++)
            if ((may_be_live || flow->inputs[j].is_live) && flow->inputs[j].table &&
                flow->inputs[j].table == dataflow->flows[i].table)
                return true;
    return false;
}

/* Their state is about to be dropped from memory, so they go on only under a new plan. The flows
 * into one table lie side by side, before all that read it. */
static void roll_back_siblings(Dataflow *dataflow, const Flow *flow) {
    for (Flow *other = dataflow->flows; other < dataflow->flows + dataflow->flow_count; other++)
        if (other != flow && flows_share_state(flow, other) && flow_is_running(other))
            other->is_rolled_back = dataflow->needs_new_plan = true;
}

static void find_rollbacks(Dataflow *dataflow) {
    bool any = false;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        dataflow->flows[i].is_rolled_back = false;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        flow->is_rolled_back |= any && follows_rollback(dataflow, i);
        for (uint32_t j = 0; j < dataflow->worker_count && !flow->is_rolled_back; j++) {
            const FlowWorker *share = flow->workers[j];
            if (!share->failure)
                continue;
            flow->is_rolled_back = any = true;
            if (share->needs_new_plan)
                dataflow->needs_new_plan = true;
            else
                flow_fail(dataflow, flow, share->failure);
        }
        if (flow->is_rolled_back)
            roll_back_siblings(dataflow, flow);
    }
}

static void add_counts(Update *update, Flow *flow, const FlowCounts *counts) {
    FlowCounts *sum = &flow->unsealed;
    sum->rows += counts->rows;
    sum->deleted += counts->deleted;
    sum->dropped += counts->dropped;
    sum->warned += counts->warned;
    sum->checked += counts->checked;
    sum->dead_letters += counts->dead_letters;
    sum->late += counts->late;
    flow->totals->late += counts->late;
    flow->totals->status.stored.late_count += counts->late;
    if (!flow->totals->violations)
        flow->totals->violations =
            ARENA_ARRAY(&update->arena, uint64_t, flow_expectation_count(flow));
    for (size_t i = 0; i < flow_expectation_count(flow); i++) {
        sum->violations[i] += counts->violations[i];
        flow->totals->violations[i] += counts->violations[i];
    }
    flow->totals->checked += counts->checked;
    flow->totals->rows += counts->rows;
    flow->totals->deleted += counts->deleted;
    flow->totals->dropped += counts->dropped;
    flow->totals->dead_letters += counts->dead_letters;
    update->progress.rows_written += counts->rows;
}

static void store_segments(Update *update, Epoch *epoch, Table *table, FlowOutput *output) {
    if (!table || output->block_count == 0)
        return;
    CommitNote note = {epoch->commit.time_us, table->backlog.lanes, table->backlog.lane_count};
    for (size_t i = 0; i < output->block_count; i++)
        stored_table_append(&update->changes, &table->stored, &output->blocks[i].data,
                            output->blocks[i].weight, &note);
    table->stored.extent.has_changes |= output->has_changes;
    if (table->def->identities_drawn)
        table->stored.extent.identities_drawn = *table->def->identities_drawn;
    if (table->written_version == epoch->commit.version)
        return;
    table->written_version = epoch->commit.version;
    ARENA_PUSH(&epoch->arena, epoch->written, epoch->written_count, table);
}

/* Workers go in order, which keeps the order of each partition, file and table. */
static void store_flow(Dataflow *dataflow, Epoch *epoch, Flow *flow) {
    Update *update = dataflow->update;
    const Error *fault = NULL;
    for (uint32_t i = 0; i < dataflow->worker_count; i++) {
        FlowWorker *share = flow->workers[i];
        flow->took_input |= share->has_input;
        if (share->counts.rows && !flow->stored.has_output)
            flow->stored.has_output = flow->has_progressed = true;
        if (flow->is_silent) {
            flow->totals->suppressed += share->counts.rows;
            share->counts.rows = 0;
        }
        add_counts(update, flow, &share->counts);
        flow->unsealed.has_input |= share->has_input;
        buffer_append(&update->dead_letters.rows, buffer_view(&share->dead_letters));
        store_segments(update, epoch, flow->table, &share->output);
        store_segments(update, epoch, flow->late_table, &share->late_rows);
        if (share->has_input && flow_is_view(flow))
            view_log_technique(update, flow->totals, TECHNIQUE_INCREMENTAL, CAUSE_NONE);
        fault = fault ? fault : share->fault;
    }
    stages_save_flow(dataflow, flow);
    skips_save_uses(update, flow);
    if (flow->fault_is_judged)
        flow_judge_fault(dataflow, flow, fault);
    flow->fault_is_judged = false;
}

/* The sink's last block says which source offsets all of its output so far covers. */
static void store_records(Dataflow *dataflow, Sink *sink) {
    Buffer *last = NULL;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        if (flow->sink != sink || !flow_commits(flow))
            continue;
        for (uint32_t j = 0; j < dataflow->worker_count; j++) {
            FlowOutput *output = &flow->workers[j]->output;
            for (size_t block = 0; block < output->block_count; block++) {
                if (last)
                    sink_append(dataflow->update, sink, last, (Bytes){0});
                last = &output->blocks[block].data;
            }
        }
    }
    if (last) {
        Buffer covers = coverage_of_sink(dataflow, sink);
        if (sink->is_webhook)
            webhook_note_covers(sink, buffer_view(&covers));
        sink_append(dataflow->update, sink, last, buffer_view(&covers));
        buffer_free(&covers);
    }
}

/* The next plan lets go of their sources. */
static void end_once_flows(Dataflow *dataflow) {
    for (Flow *flow = dataflow->flows; flow < dataflow->flows + dataflow->flow_count; flow++) {
        if (!flow->stored.is_done || !flow_commits(flow) || !flow_is_running(flow))
            continue;
        flow->totals->state = FLOW_DONE;
        flow_note_status(dataflow->update, flow->totals, "COMPLETED");
        dataflow->needs_new_plan |= dataflow->update->options->mode != MODE_TRIGGERED;
    }
}

static void settle(Dataflow *dataflow, Epoch *epoch) {
    Update *update = dataflow->update;
    find_rollbacks(dataflow);
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (flow_commits(&dataflow->flows[i]))
            store_flow(dataflow, epoch, &dataflow->flows[i]);
    for (size_t i = 0; i < dataflow->source_count; i++)
        dataflow->sources[i]->vtable->settle(dataflow->sources[i], epoch);
    for (size_t i = 0; i < dataflow->source_count; i++)
        dataflow->sources[i]->is_reading = false;
    for (size_t i = 0; i < update->sinks.count; i++)
        store_records(dataflow, update->sinks.items[i]);
    for (size_t i = 0; i < update->webhooks.count; i++)
        store_records(dataflow, update->webhooks.sinks[i]);
    for (size_t i = 0; i < epoch->written_count; i++)
        stored_table_save_extent(&update->changes, &epoch->written[i]->stored);
    end_once_flows(dataflow);
    flows_skip_dependants(dataflow);
    for (size_t i = 0; i < dataflow->flow_count; i++)
        dataflow->needs_new_plan |=
            dataflow->flows[i].is_rolled_back && flow_is_running(&dataflow->flows[i]);

    for (uint32_t i = 0; i < dataflow->worker_count; i++) {
        update->progress.records_read += dataflow->workers[i].records_read;
        dataflow->workers[i].records_read = 0;
        for (size_t j = 0; j < dataflow->flow_count; j++)
            if (dataflow->flows[j].is_active || dataflow->flows[j].is_rolled_back)
                flow_worker_clear(dataflow->flows[j].workers[i]);
    }
}

/* A flow that is rolled back has stopped, so its state in memory just goes. A retry reloads it. */
static bool save_states(Dataflow *dataflow, bool *must_wait, Error *err) {
    Update *update = dataflow->update;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (dataflow->flows[i].is_rolled_back)
            flow_steps_close(dataflow, &dataflow->flows[i]);
    *must_wait = keyed_pool_plan(update->states.pool, update->counters.version + 1,
                                 update->submitted_version - commit_writer_pending(update->writer),
                                 FOLD_BYTES_PER_INPUT_BYTE * epoch_budget(dataflow));
    if (open_states_save(&update->states, update->pool, &update->changes, err))
        return true;
    /* The epoch's rows and cursors are already among the changes, and must not outrun its state. */
    commit_writer_give_up(update->writer, err);
    return false;
}

/* A commit lies in memory twice while it is made, so large folds are spread over several. */
static bool commit_epoch(Dataflow *dataflow, bool seals, bool must_wait, Error *err) {
    Update *update = dataflow->update;
    do {
        if (!flows_commit(dataflow, seals, err))
            return false;
        if (!keyed_pool_has_folds_left(update->states.pool))
            return !must_wait || commit_writer_flush(update->writer, err);
    } while (save_states(dataflow, &must_wait, err));
    return false;
}

/* A stream waits while its static side loads, and a resting flow leaves its batch inputs be. */
static void pause_inputs(Dataflow *dataflow, Epoch *epoch) {
    tables_clear_backlog(dataflow);
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        flow_note_backlog(flow, &epoch->arena);
        if (flow_is_running(flow))
            recompute_if_due(dataflow, flow, epoch->started_us);
        bool is_loading = !flow->is_resting && flow_batch_is_behind(flow);
        for (size_t j = 0; j < flow->input_count; j++)
            flow->inputs[j].is_paused =
                disk_limit_pauses(dataflow->update, &flow->inputs[j]) ||
                head_start_pauses(dataflow->update, &flow->inputs[j]) ||
                (flow->inputs[j].leaf->streaming ? is_loading : flow->is_resting);
    }
}

static void begin(Dataflow *dataflow, const Epoch *epoch) {
    for (uint32_t i = 0; i < dataflow->worker_count; i++) {
        dataflow->workers[i].epoch_us = epoch->commit.time_us;
        dataflow->workers[i].bytes_read = 0;
        dataflow->workers[i].kept_rows = 0;
    }
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        event_clock_begin(&dataflow->flows[i], epoch->commit.time_us);
        for (uint32_t j = 0; j < dataflow->worker_count; j++)
            flow_worker_begin(dataflow->flows[i].workers[j]);
    }
}

/* Returns whether keyed state may have changed. */
static bool compute(Dataflow *dataflow, Epoch *epoch) {
    Update *update = dataflow->update;
    Work work = {dataflow, epoch};
    bool has_input = false;
    for (size_t i = 0; i < dataflow->source_count; i++) {
        Source *source = source_in_turn(dataflow, i);
        source->is_reading = source->vtable->prepare(source, epoch);
        has_input |= source->is_reading;
    }
    /* A flow that one source has just failed must not move its other cursors. */
    for (size_t i = 0; i < dataflow->flow_count; i++)
        dataflow->flows[i].is_active &= flow_is_running(&dataflow->flows[i]);
    epoch->lingering = realtime_lingering(dataflow, epoch);
    begin(dataflow, epoch);
    epoch->deadline_us = host_monotonic_us(update->host) +
                         epoch_size_time_us(epoch_budget(dataflow), dataflow->epoch_size);
    if (has_input)
        worker_pool_run(update->pool, read_share, &work);
    lockstep_end_reading(dataflow);
    bool has_run = stages_run(dataflow, epoch);
    if (has_run)
        worker_pool_run(update->pool, seal_share, &work);
    return has_run;
}

bool epoch_run(Dataflow *dataflow, bool catches_up, bool *did_work, Error *err) {
    Update *update = dataflow->update;
    int64_t now_us = host_monotonic_us(update->host);
    Epoch epoch = {
        .started_us = now_us,
        .bytes_left = epoch_budget(dataflow),
        .catches_up = catches_up,
        .commit = {.version = update->counters.version + 1,
                   .time_us = update->shard ? dataflow->turn_us : host_wall_us(update->host)},
    };
    dataflow->epoch_count++;
    pause_inputs(dataflow, &epoch);
    bool has_state = compute(dataflow, &epoch), must_wait = false;
    lockstep_settle(dataflow, has_state, now_us);
    settle(dataflow, &epoch);
    arena_free(&epoch.arena);
    for (size_t i = 0; i < dataflow->flow_count; i++)
        has_state |= dataflow->flows[i].is_rolled_back;
    if (has_state && !save_states(dataflow, &must_wait, err))
        return false;

    pace_note_epoch(dataflow, now_us);
    bool seals = dataflow->seal_at_us && now_us >= dataflow->seal_at_us;
    /* Otherwise an outbox would look unsent until the next row came. */
    bool trims = !dataflow->seal_at_us && sinks_can_trim(&update->sinks);
    *did_work = update->changes.count || update->changes.is_joint ||
                update->events.system.rows.size || seals || trims;
    return !*did_work || commit_epoch(dataflow, seals, must_wait, err);
}
