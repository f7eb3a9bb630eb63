#include "processor/runtime/cluster/lockstep/epochs.h"

#include "processor/runtime/cluster/error_wire.h"
#include "processor/runtime/cluster/lockstep/failures.h"
#include "processor/runtime/cluster/lockstep/plans.h"
#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/stages/flow_backlog.h"

#include <stdlib.h>

static const char lost_elsewhere[] = "LOST_ELSEWHERE";

/* Its epoch is lost on all shards if it is on one. */
static void agree_on_loss(Agreement *agreement, Flow *flow) {
    flow->agreed.is_lost |= flow_has_failure(flow) || (flow->agreed.takes_part && !flow->is_active);
    agree_any(agreement, &flow->agreed.is_lost);
}

static void follow_loss(Flow *flow, bool is_agreed) {
    flow->agreed.is_lost |= !is_agreed && flow->agreed.takes_part;
    if (flow->agreed.is_lost)
        flow_worker_fail(flow->workers[0], &(Error){.error_class = lost_elsewhere});
}

static void agree_for_flow(Dataflow *dataflow, Flow *flow, Agreement *agreement) {
    agree_on_loss(agreement, flow);
    follow_loss(flow, lockstep_agree(dataflow->update, agreement));
}

static bool agree_for_all_flows(Dataflow *dataflow, Agreement *agreement) {
    for (size_t i = 0; i < dataflow->flow_count; i++)
        agree_on_loss(agreement, &dataflow->flows[i]);
    bool is_agreed = lockstep_agree(dataflow->update, agreement);
    for (size_t i = 0; i < dataflow->flow_count; i++)
        follow_loss(&dataflow->flows[i], is_agreed);
    return is_agreed;
}

void lockstep_end_reading(Dataflow *dataflow) {
    if (!dataflow->update->shard)
        return;
    Agreement agreement = {.subject = "reading"};
    for (Flow *flow = dataflow->flows; flow < dataflow->flows + dataflow->flow_count; flow++) {
        flow->agreed.is_busy = flow->workers[0]->has_input || flow->is_unsettled ||
                               flow->def->watermark.idle_timeout_us;
        agree_any(&agreement, &flow->agreed.is_busy);
    }
    agree_for_all_flows(dataflow, &agreement);
}

/* Any other flow treats each row by itself, on whichever shard that is. */
static bool is_shared(const Flow *flow) {
    return flow->step_count || flow->clock.stored.input_count || flow->def->is_once;
}

bool lockstep_flow_is_due(const Flow *flow, bool has_run) {
    if (!flow->workers[0]->update->shard || flow->agreed.is_busy || !is_shared(flow))
        return true;
    for (size_t i = 0; i < flow->input_count && has_run; i++)
        if (flow->inputs[i].table)
            return true;
    return false;
}

static void agree_on_clock(Agreement *agreement, EventClock *clock) {
    agree_least(agreement, &clock->due_us);
    agree_least(agreement, &clock->held_us);
    agree_greatest(agreement, &clock->stored.watermark_us);
    for (size_t i = 0; i < clock->stored.input_count; i++) {
        ClockTap *tap = &clock->taps[i];
        agree_greatest(agreement, &clock->stored.inputs[i].watermark_us);
        agree_greatest(agreement, &tap->greatest_us);
        agree_least(agreement, &tap->slowest_us);
        agree_greatest(agreement, &tap->heard_us);
        agree_any(agreement, &tap->backlog.is_behind);
    }
}

void lockstep_begin_flow(Dataflow *dataflow, Flow *flow, bool *has_paused_stream) {
    if (!dataflow->update->shard || !is_shared(flow))
        return;
    flow->agreed.batch_is_behind = false; /* or the next line would give the earlier answer */
    flow->agreed.batch_is_behind = flow_batch_is_behind(flow);
    Agreement agreement = {.subject = flow->def->name};
    agree_any(&agreement, &flow->agreed.batch_is_behind);
    agree_any(&agreement, &flow->backlog.is_behind);
    agree_any(&agreement, has_paused_stream);
    agree_on_clock(&agreement, &flow->clock);
    const OperatorTree *tree = &flow->workers[0]->tree;
    for (size_t i = 0; i < tree->stage_count; i++) {
        agree_any(&agreement, &tree->stages[i]->has_input);
        agree_any(&agreement, &tree->stages[i]->worker.has_more_to_free);
    }
    agree_for_flow(dataflow, flow, &agreement);
}

void lockstep_begin_round(Dataflow *dataflow, Flow *flow, KeyedOperator *op, uint32_t round) {
    Agreement agreement = {.subject = flow->def->name, .round = round};
    for (size_t i = 0; i < op->traded_count; i++) {
        if (op->traded[i]->round != round)
            continue;
        agree_trade(&agreement, op->traded[i]->buffers);
        exchange_turn(op->traded[i]);
    }
    if (agreement.parcel_count)
        agree_for_flow(dataflow, flow, &agreement);
}

void lockstep_end_round(KeyedOperator *op, uint32_t round) {
    for (size_t i = 0; i < op->traded_count; i++) {
        if (op->traded[i]->round != round)
            continue;
        exchange_clear(op->traded[i], 0);
        exchange_turn(op->traded[i]);
    }
}

void lockstep_share_flags(Dataflow *dataflow, Flow *flow, const char *subject, bool *const *flags,
                          size_t count) {
    if (!dataflow->update->shard)
        return;
    Agreement agreement = {.subject = subject};
    for (size_t i = 0; i < count; i++)
        agree_any(&agreement, flags[i]);
    agree_for_flow(dataflow, flow, &agreement);
}

/* Every shard then counts all that the cluster has done, so they hold the same facts of a flow. */
static void agree_on_counts(Agreement *agreement, Flow *flow) {
    FlowCounts *counts = &flow->workers[0]->counts;
    uint64_t *numbers[] = {&counts->rows, &counts->dropped, &counts->warned, &counts->dead_letters,
                           &counts->late, &counts->checked, &counts->deleted};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        agree_sum(agreement, numbers[i]);
    for (size_t i = 0; i < flow_expectation_count(flow); i++)
        agree_sum(agreement, &counts->violations[i]);
    agree_any(agreement, &flow->workers[0]->has_input);
    agree_any(agreement, &flow->stored.has_state);
    agree_any(agreement, &flow->has_progressed);
    agree_any(agreement, &flow->is_unsettled);
    agree_any(agreement, &flow->backlog.is_behind);
}

static void agree_on_trouble(Agreement *agreement, Dataflow *dataflow, Flow *flow, Buffer *fault) {
    const FlowWorker *share = flow->workers[0];
    if (share->failure && share->failure->error_class != lost_elsewhere && !share->needs_new_plan)
        flow_fail(dataflow, flow, share->failure);
    if (share->fault)
        error_write(fault, share->fault);
    agree_note(agreement, &flow->totals->failure);
    agree_note(agreement, fault);
}

static void take_trouble(Dataflow *dataflow, Flow *flow, Buffer *fault) {
    FlowWorker *share = flow->workers[0];
    share->needs_new_plan = flow->agreed.is_lost && flow_is_running(flow);
    if (!fault->size)
        return;
    Error first =
        error_read(&dataflow->workers[0].arena, &(WireReader){.rest = buffer_view(fault)});
    free(share->fault);
    share->fault = NULL;
    flow_worker_note_fault(share, &first);
    buffer_free(fault);
}

void lockstep_settle(Dataflow *dataflow, bool has_run, int64_t began_us) {
    Update *update = dataflow->update;
    if (!update->shard)
        return;
    worker_end_batch(&dataflow->workers[0]);
    Buffer *faults = ARENA_ARRAY(&dataflow->workers[0].arena, Buffer, dataflow->flow_count);
    Agreement agreement = {.subject = "epoch"};
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        agree_on_trouble(&agreement, dataflow, &dataflow->flows[i], &faults[i]);
        agree_on_counts(&agreement, &dataflow->flows[i]);
    }
    agree_for_all_flows(dataflow, &agreement);
    lockstep_take_failures(dataflow);

    bool is_joint = has_run, is_hurried = false;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        take_trouble(dataflow, flow, &faults[i]);
        is_joint |= flow->workers[0]->has_input || flow->workers[0]->counts.dead_letters ||
                    (flow->has_progressed && flow->agreed.takes_part);
        is_hurried |= flow->agreed.takes_part && (flow->is_unsettled || flow->backlog.is_behind);
    }
    update->changes.is_joint = is_joint;
    if (is_joint && !is_hurried)
        dataflow->next_epoch_us = began_us + update->settings->cluster.commit_interval_us;
}
