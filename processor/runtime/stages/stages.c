#include "processor/runtime/stages/stages.h"

#include "processor/runtime/cluster/lockstep/epochs.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/sources/source.h"
#include "processor/runtime/stages/flow_backlog.h"
#include "processor/runtime/views/recompute.h"
#include "processor/runtime/views/view_output.h"

static bool has_input(const Flow *flow, size_t stage) {
    for (uint32_t i = 0; i < flow->worker_count; i++)
        if (flow->workers[i]->tree.stages[stage]->has_input)
            return true;
    return false;
}

static bool has_more_to_free(const Flow *flow, size_t stage) {
    for (uint32_t i = 0; i < flow->worker_count; i++)
        if (flow->workers[i]->tree.stages[stage]->worker.has_more_to_free)
            return true;
    return false;
}

static void allow_frees(const Dataflow *dataflow, const Flow *flow, size_t stage) {
    enum { BYTES_PER_FREE = 32 };
    size_t count = epoch_budget(dataflow) / BYTES_PER_FREE / flow->steps[stage].op->shard_count + 1;
    for (uint32_t i = 0; i < flow->worker_count; i++)
        flow->workers[i]->tree.stages[stage]->worker.spare_frees = count;
}

static bool run_steps(Dataflow *dataflow, Flow *flow, bool has_news, bool has_moved) {
    bool has_run = false;
    for (size_t i = 0; i < flow->workers[0]->tree.stage_count && flow_goes_on(flow); i++) {
        const FlowStep *step = &flow->steps[i];
        bool has_rows = has_input(flow, i);
        /* On some shard, an earlier step may have given it rows. */
        bool may_have_rows = has_rows || (dataflow->update->shard && has_run);
        if (!may_have_rows && !has_news && !(has_moved && step->plan->streaming) &&
            !has_more_to_free(flow, i))
            continue;
        bool outlives_inputs =
            step->stored.role == STEP_OF_STREAM || step->stored.role == STEP_OF_TARGET;
        if (has_rows && outlives_inputs && !flow->stored.has_state)
            flow->stored.has_state = flow->has_progressed = true;
        bool is_level = step->plan->streaming ? !flow->backlog.is_behind : flow->batch_is_level;
        allow_frees(dataflow, flow, i);
        flow_run_step(dataflow, flow, i, is_level);
        flow->is_unsettled |= has_more_to_free(flow, i);
        has_run = true;
    }
    return has_run;
}

static bool has_paused_stream(const Flow *flow) {
    for (size_t i = 0; i < flow->input_count; i++)
        if (flow->inputs[i].leaf->streaming && flow->inputs[i].is_paused)
            return true;
    return false;
}

/* What such a flow gives is never put right by later input. */
static void fail_on_fault(Flow *flow) {
    for (uint32_t i = 0; i < flow->worker_count; i++)
        if (flow->workers[i]->fault)
            flow_worker_fail(flow->workers[i], flow->workers[i]->fault);
}

static bool run_flow(Dataflow *dataflow, Flow *flow, Epoch *epoch) {
    bool was_level = flow->batch_is_level, is_paused = has_paused_stream(flow);
    event_clock_read(flow, dataflow->arena, epoch->commit.time_us);
    lockstep_begin_flow(dataflow, flow, &is_paused);
    if (!flow_goes_on(flow))
        return false;
    flow->batch_is_level = flow->is_resting || !flow_batch_is_behind(flow);
    bool has_news = !flow->has_run || (flow->batch_is_level && !was_level);
    /* While a static side loads, a window that closed would meet only a part of it. */
    bool has_moved =
        (!is_paused || flow->batch_is_level) && event_clock_advance(flow, epoch->commit.time_us);
    flow->has_run = true;
    flow->is_unsettled = false;
    bool has_run = run_steps(dataflow, flow, has_news, has_moved);
    if (has_run && flow->clock.stored.input_count && !flow_has_failure(flow))
        flow->totals->status.stored.due_us = event_clock_next_due(flow);
    flow->fault_is_judged = has_run && flow->batch_is_level;
    if (flow->fault_is_judged && (flow->def->is_once || flow->def->reads_snapshots))
        fail_on_fault(flow);
    bool awaits_version = flow_awaits_last_version(flow);
    if (flow->def->reads_snapshots && flow_goes_on(flow))
        lockstep_share_flags(dataflow, flow, "snapshot", (bool *[]){&awaits_version}, 1);
    bool is_complete = flow->batch_is_level && !awaits_version;
    if (flow->def->is_once && is_complete && !flow->backlog.is_behind)
        flow->stored.is_done = flow->has_progressed = true;
    if (flow_is_view(flow) && flow_goes_on(flow))
        has_run |= view_output_finish(dataflow, flow, has_news, &is_complete);
    if (is_complete && !flow_has_failure(flow))
        recompute_end(flow);
    flow->is_unsettled |= flow->backlog.is_behind || !is_complete || event_clock_has_notes(flow) ||
                          flow->clock.idle_stride_us;
    return has_run;
}

bool stages_run(Dataflow *dataflow, Epoch *epoch) {
    bool has_run = false;
    tables_clear_backlog(dataflow);
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        flow_note_backlog(flow, &epoch->arena);
        if (flow->is_active && flow_is_running(flow) && flow_goes_on(flow) &&
            lockstep_flow_is_due(flow, has_run))
            has_run |= run_flow(dataflow, flow, epoch);
        if (flow->table && flow_is_running(flow) && !flow_has_failure(flow))
            event_clock_note_held(flow);
    }
    return has_run;
}

void stages_save_flow(Dataflow *dataflow, Flow *flow) {
    Changes *changes = &dataflow->update->changes;
    if (flow->clock.has_changed)
        stored_watermark_save(changes, flow->def->name, &flow->clock.stored);
    if (flow->has_progressed)
        stored_flow_save(changes, &flow->stored);
    flow->clock.has_changed = flow->has_progressed = false;
}
