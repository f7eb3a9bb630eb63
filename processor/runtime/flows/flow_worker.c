#include "processor/runtime/flows/flow_worker.h"

#include "connectors/kafka/record_columns.h"
#include "processor/plan/keyed_plan.h"
#include "processor/runtime/cluster/lockstep/epochs.h"
#include "processor/runtime/flows/cdc_expectations.h"
#include "processor/runtime/flows/set_aside.h"
#include "processor/runtime/views/faults.h"

#include <stdio.h>
#include <stdlib.h>

/* The place of rows that were derived from another batch's. */
typedef struct {
    Place base;
    Place *parent;
    const uint32_t *origins;
} DerivedPlace;

static const char *describe_derived(Place *place, Arena *arena, uint32_t row) {
    const DerivedPlace *derived = (DerivedPlace *)place;
    return derived->parent->describe(derived->parent, arena,
                                     derived->origins ? derived->origins[row] : row);
}

typedef struct {
    Place base;
    const Plan *plan;
} StepPlace;

static const char *describe_step(Place *place, Arena *arena, uint32_t row) {
    (void)row;
    return arena_printf(arena, "the step \"%s\"",
                        plan_describe_keyed(arena, ((StepPlace *)place)->plan).summary);
}

static bool collect(Operator *op, const Batch *batch, Error *err) {
    (void)err;
    FlowWorker *self = (FlowWorker *)op;
    Worker *worker = self->worker;
    FlowResult result = {0};
    const TableDef *judge = flow_is_cdc(self->flow) ? NULL : self->flow->def->table;
    if (!expectations_check(judge, &worker->eval, batch, &result.verdict) ||
        !check_violations(self, batch, &result.verdict))
        return false;
    if (self->flow->sink) {
        result.records = records_from_batch(&worker->arena, batch);
        if (!check_records(self, batch, result.records))
            return false;
    }
    ARENA_PUSH(&worker->arena, self->results, self->result_count, result);
    return true;
}

/* A row that enters is all or nothing, so after a failure the rest of the batch runs again. */
static bool run_plan(FlowWorker *self, Operator *entry, Error *err) {
    EvalContext *eval = &self->worker->eval;
    Batch running = *self->entering->batch;
    const Vector **columns = ARENA_ARRAY(eval->arena, const Vector *, running.column_count);
    const Plan *step = self->entering->step;
    bool has_filter = plan_is_keyed(step) && step->keyed->filter; /* which reads more, and prunes */
    for (size_t i = 0; i < running.column_count; i++)
        columns[i] = has_filter || step->needed[i] ? running.columns[i] : NULL;
    running.columns = columns;
    running.origins = NULL;
    for (;;) {
        self->results = NULL;
        self->held = NULL;
        self->result_count = self->held_count = 0;
        eval->errors = NULL;
        eval->error_count = 0;
        if (operator_push(entry, &running, err))
            return true;
        if (eval->error_count == 0 || !set_aside_failures(self, &running, err))
            return false;
    }
}

static void count_result(FlowWorker *self, const Verdict *verdict) {
    FlowCounts *counts = &self->counts;
    if (!verdict->checked)
        return;
    counts->checked += verdict->checked;
    counts->dropped += verdict->checked - verdict->inserted;
    counts->warned += verdict->warned;
    for (size_t i = 0; i < flow_expectation_count(self->flow); i++)
        counts->violations[i] += verdict->violations[i];
}

static bool write_result(FlowWorker *self, const FlowResult *result, Error *err) {
    Batch batch = result->verdict.kept;
    const Table *table = self->flow->table;
    count_result(self, &result->verdict);
    if (result->is_of_events)
        return true;
    self->counts.rows += result->verdict.inserted;
    if (!table) {
        const Sink *sink = self->flow->sink;
        if (sink->express)
            express_send(sink->express, result->records, batch.row_count, sink->outbox.end);
        if (!self->flow->is_silent)
            flow_output_add_records(&self->output, result->records, batch.row_count);
        return true;
    }
    if (batch.row_count == 0)
        return true;
    if (!flow_output_add_rows(&self->output, &batch, self->update->counters.version + 1, err))
        return false;
    DerivedPlace place = {{describe_derived}, self->entering->place, batch.origins};
    batch.origins = NULL;
    /* A view's readers wait until it is known to have no fault. */
    for (size_t i = 0; i < table->live_count && !table->def->is_view; i++)
        flow_push(self->worker, table->live[i], &batch, &place.base);
    return true;
}

static int64_t now_for(const FlowWorker *self, const Plan *step) {
    const Flow *flow = self->flow;
    bool is_fixed = !step->streaming && flow->def->recompute == RECOMPUTE_ALWAYS;
    return is_fixed ? flow->totals->pass_began_us : self->worker->epoch_us;
}

static bool enter(FlowWorker *self, Operator *entry, const Entering *entering, Error *err) {
    EvalContext *eval = &self->worker->eval;
    int64_t outer_now_us = eval->now_us;
    eval->now_us = now_for(self, entering->step);
    self->entering = entering;
    bool ok = run_plan(self, entry, err);
    for (size_t i = 0; ok && i < self->held_count; i++) {
        self->absorbed_rows += self->held[i].batch.row_count;
        ok = stage_absorb(&self->held[i], err);
    }
    for (size_t i = 0; ok && i < self->result_count; i++)
        ok = write_result(self, &self->results[i], err);
    self->entering = NULL;
    eval->now_us = outer_now_us;
    eval->errors = NULL;
    eval->error_count = 0;
    return ok;
}

void flow_push(Worker *worker, const Input *input, const Batch *batch, Place *place) {
    FlowWorker *self = input->flow->workers[worker->index];
    if (self->failure || !input->flow->is_active)
        return;
    Error err;
    const Relation *relation = input->relation;
    Entering entering = {batch, input->leaf, input->index, relation->name, relation->visible_count,
                         place};
    self->has_input = true;
    if (!enter(self, self->tree.inputs[input->index].entry, &entering, &err))
        flow_worker_fail(self, &err);
}

static FlowWorker *owner_of(StageHost *host) {
    return (FlowWorker *)((char *)host - offsetof(FlowWorker, host));
}

static size_t step_number(const Flow *flow, const Plan *plan) {
    size_t number = 0;
    while (flow->steps[number].plan != plan)
        ASSERT(++number < flow->step_count);
    return number;
}

static KeyedOperator *find_operator(StageHost *host, const Plan *plan) {
    const Flow *flow = owner_of(host)->flow;
    return flow->steps[step_number(flow, plan)].op;
}

static bool hold(StageHost *host, StageInput input, Error *err) {
    (void)err;
    FlowWorker *self = owner_of(host);
    if (input.stage->keyed->plan->kind == PLAN_CDC && flow_expectation_count(self->flow))
        return hold_judged_events(self, input);
    ARENA_PUSH(&self->worker->arena, self->held, self->held_count, input);
    return true;
}

static bool emit(StageHost *host, Stage *stage, const Batch *batch, Error *err) {
    FlowWorker *self = owner_of(host);
    const Plan *plan = stage->keyed->plan;
    if (batch->row_count == 0)
        return true;
    if (stage == self->view_net) {
        self->counts.rows += batch_inserted_rows(batch);
        return flow_output_add_rows(&self->output, batch, self->update->counters.version + 1, err);
    }
    StepPlace place = {{describe_step}, plan};
    Entering entering = {batch,
                         plan,
                         self->flow->input_count + step_number(self->flow, plan),
                         self->flow->def->name,
                         plan->schema->field_count,
                         &place.base};
    return enter(self, stage->base.next, &entering, err);
}

static void drop_late(StageHost *host, const Stage *stage, const Batch *batch, const uint32_t *rows,
                      uint32_t count) {
    set_aside_late(owner_of(host), stage->worker.watermark.late_us, batch, rows, count);
}

static void report_fault(StageHost *host, const Error *fault) {
    flow_worker_note_fault(owner_of(host), fault);
}

/* These are told apart only by step and class, under numbers that no entering row has. */
static void weigh_fault(StageHost *host, const Stage *stage, const Error *fault, int64_t weight) {
    FlowWorker *self = owner_of(host);
    const Flow *flow = self->flow;
    size_t number = flow->input_count + flow->step_count + step_number(flow, stage->keyed->plan);
    Buffer message = {0};
    settings_redact(self->update->settings, &message, bytes_of(fault->message));
    if (fault->pos.line)
        buffer_printf(&message, "; at line %u, column %u", fault->pos.line, fault->pos.column);
    fault_list_add(&self->faults, number, bytes_of(fault->error_class), weight, fault->error_class,
                   buffer_string(&message));
    buffer_free(&message);
}

typedef struct {
    Flow *flow;
    size_t step;
    uint32_t round;
    bool is_level;
} Round;

static void run_round(void *context, uint32_t index) {
    const Round *round = context;
    FlowWorker *self = round->flow->workers[index];
    Stage *stage =
        round->step < self->tree.stage_count ? self->tree.stages[round->step] : self->view_net;
    stage->worker.is_level = round->is_level;
    stage->worker.pass = round->flow->stored.batch.pass;
    self->worker->eval.now_us = now_for(self, stage->keyed->plan);
    Error err;
    if (!stage_process(stage, round->round, &err))
        flow_worker_fail(self, &err);
    self->counts.deleted += stage->worker.deleted_count;
    stage->worker.deleted_count = 0;
    self->worker->eval.errors = NULL;
    self->worker->eval.error_count = 0;
    worker_end_batch(self->worker);
}

void flow_run_step(Dataflow *dataflow, Flow *flow, size_t step, bool is_level) {
    KeyedOperator *op = flow->steps[step].op;
    for (uint32_t i = 0; i < op->round_count && flow_goes_on(flow); i++) {
        lockstep_begin_round(dataflow, flow, op, i);
        if (!flow_has_failure(flow))
            worker_pool_run(dataflow->update->pool, run_round, &(Round){flow, step, i, is_level});
        lockstep_end_round(op, i);
    }
}

FlowWorker *flow_worker_new(Arena *arena, Update *update, Flow *flow, Worker *worker) {
    static const OperatorVtable vtable = {.push = collect};
    FlowWorker *self = ARENA_NEW(arena, FlowWorker);
    *self = (FlowWorker){.collector = {.vtable = &vtable},
                         .host = {worker->index, find_operator, hold, emit, drop_late, report_fault,
                                  flow_is_view(flow) ? weigh_fault : NULL},
                         .update = update,
                         .flow = flow,
                         .worker = worker,
                         .plan_arena = arena};
    self->tree =
        operator_tree_new(arena, flow->def->plan, &worker->eval, &self->collector, &self->host);
    if (flow_is_view(flow))
        self->view_net = stage_new(arena, flow->steps[self->tree.stage_count].plan, &worker->eval,
                                   NULL, &self->host);
    self->counts.violations = ARENA_ARRAY(arena, uint64_t, flow_expectation_count(flow));
    return self;
}

void flow_worker_begin(FlowWorker *self) {
    const Flow *flow = self->flow;
    if (flow->table && !self->output.segment)
        self->output.segment =
            segment_writer_new(self->plan_arena, table_segment_schema(flow->table));
    if (flow->late_table && !self->late_rows.segment)
        self->late_rows.segment =
            segment_writer_new(self->plan_arena, table_segment_schema(flow->late_table));
}

void flow_worker_clear(FlowWorker *self) {
    flow_output_clear(&self->output);
    flow_output_clear(&self->late_rows);
    buffer_free(&self->dead_letters);
    buffer_free(&self->faults);
    memset(self->counts.violations, 0, flow_expectation_count(self->flow) * sizeof(uint64_t));
    self->counts = (FlowCounts){.violations = self->counts.violations};
    self->absorbed_rows = 0;
    self->has_input = self->needs_new_plan = false;
    free(self->failure);
    free(self->fault);
    self->failure = self->fault = NULL;
}

static Error *error_copy(const Error *err) {
    return memcpy(heap_zeroed(1, sizeof *err), err, sizeof *err);
}

void flow_worker_fail(FlowWorker *self, const Error *err) {
    if (!self->failure)
        self->failure = error_copy(err);
}

void flow_worker_note_fault(FlowWorker *self, const Error *fault) {
    if (self->fault)
        return;
    self->fault = error_copy(fault);
    snprintf(self->fault_class, sizeof self->fault_class, "%s", fault->error_class);
    self->fault->error_class = self->fault_class;
}

bool flow_has_failure(const Flow *flow) {
    for (uint32_t i = 0; i < flow->worker_count; i++)
        if (flow->workers[i]->failure)
            return true;
    return false;
}

bool flow_goes_on(const Flow *flow) {
    return flow->workers[0]->update->shard ? !flow->agreed.is_lost : !flow_has_failure(flow);
}

void flow_abort(Worker *worker, const Input *input, const Error *err) {
    flow_worker_fail(input->flow->workers[worker->index], err);
}

void worker_end_batch(Worker *worker) {
    arena_reset(&worker->arena);
}
