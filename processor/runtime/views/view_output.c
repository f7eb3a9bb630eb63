#include "processor/runtime/views/view_output.h"

#include "processor/runtime/cluster/lockstep/epochs.h"
#include "processor/runtime/control/skips.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/sources/source.h"
#include "processor/runtime/tables/table_reading.h"
#include "processor/runtime/views/faults.h"

typedef struct {
    Dataflow *dataflow;
    Flow *flow;
    uint64_t undo_first, undo_end; /* the stored segments to take back in this epoch */
} ViewWork;

typedef struct {
    Place base;
    const Flow *flow;
} ViewPlace;

static const char *describe(Place *place, Arena *arena, uint32_t row) {
    (void)row;
    return arena_printf(arena, "view \"%s\"", ((ViewPlace *)place)->flow->def->table->name);
}

static size_t net_step(const Flow *flow) {
    return flow->step_count - 2;
}

static KeyedMap *fault_map(const Flow *flow) {
    return keyed_state_shard(flow->steps[flow->step_count - 1].states[0], 0);
}

static void take_back(Arena *arena, Batch *batch) {
    int64_t *weights = arena_raw(arena, batch->row_count, sizeof *weights);
    for (uint32_t row = 0; row < batch->row_count; row++)
        weights[row] = batch->weights ? -batch->weights[row] : -1;
    batch->weights = weights;
}

static bool net_rows(const ViewWork *work, FlowWorker *share, Error *err) {
    Worker *worker = share->worker;
    const Table *table = work->flow->table;
    const bool *needed = work->flow->steps[net_step(work->flow)].plan->needed;
    Segment segment;
    for (size_t i = 0; i < share->output.block_count; i++) {
        if (!segment_decode(&worker->arena, buffer_view(&share->output.blocks[i].data),
                            table_segment_schema(table), needed, &segment, err) ||
            !stage_absorb(&(StageInput){share->view_net, 0, segment.batch}, err))
            return false;
        worker_end_batch(worker);
    }
    for (uint64_t i = work->undo_first + worker->index; i < work->undo_end;
         i += work->flow->worker_count) {
        if (!table_read_segment(share->update->store, table, i, needed, &worker->arena,
                                &worker->stored, &segment, err))
            return false;
        take_back(&worker->arena, &segment.batch);
        if (!stage_absorb(&(StageInput){share->view_net, 0, segment.batch}, err))
            return false;
        worker_end_batch(worker);
    }
    return true;
}

static void divert(void *context, uint32_t index) {
    const ViewWork *work = context;
    FlowWorker *share = work->flow->workers[index];
    Error err;
    flow_output_seal(&share->output, 0);
    if (!net_rows(work, share, &err))
        flow_worker_fail(share, &err);
    flow_output_clear(&share->output);
    share->counts.rows = 0;
}

static void pass_on(void *context, uint32_t index) {
    const ViewWork *work = context;
    FlowWorker *share = work->flow->workers[index];
    Worker *worker = share->worker;
    const Table *table = work->flow->table;
    ViewPlace place = {{describe}, work->flow};
    flow_output_seal(&share->output, share->update->counters.version + 1);
    for (size_t i = 0; i < share->output.block_count; i++) {
        bool *needed = ARENA_ARRAY(&worker->arena, bool, table->schema->field_count);
        for (size_t j = 0; j < table->live_count; j++)
            for (size_t column = 0; column < table->schema->field_count; column++)
                needed[column] |= table->live[j]->needed[column];
        Segment segment;
        Error err;
        bool ok = segment_decode(&worker->arena, buffer_view(&share->output.blocks[i].data),
                                 table_segment_schema(table), needed, &segment, &err);
        ASSERT(ok);
        for (size_t j = 0; j < table->live_count; j++)
            flow_push(worker, table->live[j], &segment.batch, &place.base);
        worker_end_batch(worker);
    }
}

static bool has_output(const Flow *flow) {
    for (uint32_t i = 0; i < flow->worker_count; i++)
        if (!flow_output_is_empty(&flow->workers[i]->output))
            return true;
    return false;
}

/* Returns whether any were added or taken back. */
static bool merge_faults(const Flow *flow) {
    bool has_changed = false;
    for (uint32_t i = 0; i < flow->worker_count; i++) {
        has_changed |= flow->workers[i]->faults.size > 0;
        faults_merge(fault_map(flow), &flow->workers[i]->faults);
    }
    return has_changed;
}

static bool plan_undoing(ViewWork *work, Error *err) {
    Update *update = work->dataflow->update;
    BatchProgress *progress = &work->flow->stored.batch;
    work->undo_first = work->undo_end = progress->undone_segments;
    if (!progress->is_recomputing ||
        work->undo_first == work->flow->table->stored.extent.segment_count)
        return true;
    size_t bytes_left = epoch_budget(work->dataflow);
    if (!table_plan_read(update, work->flow->table, &work->undo_end, &bytes_left, NULL, err))
        return false;
    progress->undone_segments = work->undo_end;
    work->flow->has_progressed = true;
    return true;
}

static void judge_faults(Flow *flow) {
    Arena scratch = {0};
    Error fault;
    size_t step = 0;
    Bytes row = {0};
    if (faults_first(fault_map(flow), &scratch, &fault, &step, &row)) {
        /* Later numbers are those of whole steps. */
        if (step < flow->input_count + flow->step_count)
            skip_offer(flow->workers[0]->update, flow, skip_name_of_row(&scratch, flow, step, row),
                       &fault);
        fault.pos = flow->def->pos;
        flow_worker_note_fault(flow->workers[0], &fault);
    }
    arena_free(&scratch);
    flow->fault_is_judged = true;
}

bool view_output_finish(Dataflow *dataflow, Flow *flow, bool has_news, bool *is_complete) {
    BatchProgress *progress = &flow->stored.batch;
    ViewWork work = {.dataflow = dataflow, .flow = flow};
    Error err;
    bool has_work = merge_faults(flow) || has_output(flow) || has_news;
    if (!flow_has_failure(flow) && !plan_undoing(&work, &err))
        flow_worker_fail(flow->workers[0], &err);
    bool is_undoing = work.undo_first < work.undo_end;
    bool is_incomplete =
        !*is_complete ||
        (progress->is_recomputing && work.undo_end != flow->table->stored.extent.segment_count);
    bool has_faults = keyed_map_next_due(fault_map(flow)) != NEVER_DUE;
    bool holds_rows = progress->is_recomputing || progress->is_withholding;
    has_work |= is_undoing;
    bool *const flags[] = {&has_work, &is_incomplete, &has_faults, &holds_rows};
    lockstep_share_flags(dataflow, flow, "view", flags, COUNT_OF(flags));
    *is_complete = !is_incomplete;
    if (!has_work || flow_has_failure(flow))
        return has_work;

    bool must_wait = has_faults || (is_incomplete && holds_rows);
    if (must_wait || progress->is_withholding || is_undoing) {
        worker_pool_run(dataflow->update->pool, divert, &work);
        flow_run_step(dataflow, flow, net_step(flow), !must_wait);
        flow->has_progressed |= progress->is_withholding != must_wait;
        progress->is_withholding = must_wait;
    }
    flow->fault_is_judged = false;
    if (*is_complete)
        judge_faults(flow);
    if (!keyed_map_check(fault_map(flow), &err))
        flow_worker_fail(flow->workers[0], &err);
    if (flow->table->live_count && has_output(flow) && !flow_has_failure(flow))
        worker_pool_run(dataflow->update->pool, pass_on, &work);
    return true;
}
