#include "processor/runtime/stages/flow_steps.h"

#include "processor/plan/changes.h"
#include "processor/plan/event_time.h"
#include "processor/plan/expr_text.h"
#include "processor/plan/plan_text.h"
#include "processor/plan/sources/scan.h"
#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/control/skips.h"
#include "state/key_hash.h"

static FlowStep *add_step(Arena *arena, Flow *flow, StepRole role, const char *signature,
                          size_t state_count) {
    FlowStep step = {
        .stored = {role, signature, ARENA_ARRAY(arena, uint64_t, state_count), state_count},
        .states = ARENA_ARRAY(arena, KeyedState *, state_count)};
    ARENA_PUSH(arena, flow->steps, flow->step_count, step);
    return &flow->steps[flow->step_count - 1];
}

static void add_operators(Dataflow *dataflow, Flow *flow, const Plan *plan, const Shard *shard) {
    for (size_t i = 0; i < plan->input_count; i++)
        add_operators(dataflow, flow, plan->inputs[i], shard);
    if (!plan_is_keyed(plan))
        return;
    Arena *arena = dataflow->arena;
    KeyedSetup setup = {arena, dataflow->worker_count, dataflow->update->states.shard_count,
                        shard ? shard->index : 0, shard ? shard->count : 0};
    KeyedOperator *op = keyed_operator_new(&setup, plan);
    StepRole role = plan->kind == PLAN_UPSERT    ? STEP_OF_OUTPUT
                    : plan->kind == PLAN_CDC     ? STEP_OF_TARGET
                    : plan_has_batch_state(plan) ? STEP_OF_BATCH
                                                 : STEP_OF_STREAM;
    FlowStep *step =
        add_step(arena, flow, role, plan_describe_keyed(arena, plan).signature, op->state_count);
    step->plan = plan;
    step->op = op;
    step->states = op->states;
    step->holdback_us = plan_holdback_us(plan);
}

/* Those that decide which rows are stored, or with `all`, also those that only fail. */
static void write_expectations(Buffer *out, Arena *arena, const TableDef *table, bool all) {
    for (size_t i = 0; table && i < table->expectation_count; i++) {
        const Expectation *rule = &table->expectations[i];
        if (rule->action == VIOLATION_DROP || (all && rule->action == VIOLATION_FAIL))
            buffer_printf(out, "%s unless %s\n", rule->action == VIOLATION_DROP ? "drop" : "fail",
                          expr_text(arena, rule->condition, table->schema));
    }
}

/* A stored row can be taken back only by computing it again, as it was computed then. */
static void add_changing_output(Dataflow *dataflow, Flow *flow) {
    Arena *arena = dataflow->arena;
    Buffer text = {0};
    plan_write_definition(&text, flow->def->plan, plan_changes_a_stream);
    write_expectations(&text, arena, flow->def->table, false);
    buffer_printf(&text, "time zone %s\n", time_zone_name(dataflow->update->settings->zone));
    add_step(arena, flow, STEP_OF_STREAM, arena_string(arena, buffer_view(&text)), 0);
    buffer_free(&text);
}

static void add_view_steps(Dataflow *dataflow, Flow *flow) {
    Arena *arena = dataflow->arena;
    const TableDef *view = flow->def->table;
    Plan *net = plan_net(
        arena, scan_new(arena, table_relation(arena, view->name, view->schema), false, view->pos));
    plan_prune(arena, net);
    /* Each shard nets its own rows, so that a row is taken back where it was stored. */
    add_operators(dataflow, flow, net, NULL);
    add_step(arena, flow, STEP_OF_BATCH, "faults", 1);
}

void flow_steps_plan(Dataflow *dataflow, Flow *flow) {
    add_operators(dataflow, flow, flow->def->plan, dataflow->update->shard);
    if (flow_is_view(flow))
        add_view_steps(dataflow, flow);
    else if (flow->table && flow->def->plan->retracts && !flow_is_cdc(flow))
        add_changing_output(dataflow, flow);
}

bool flow_steps_open(Dataflow *dataflow, Flow *flow, Error *err) {
    for (size_t i = 0; i < flow->step_count; i++) {
        FlowStep *step = &flow->steps[i];
        for (size_t j = 0; j < step->stored.state_count; j++) {
            step->states[j] =
                open_states_get(&dataflow->update->states, step->stored.state_ids[j], err);
            if (!step->states[j])
                return false;
        }
    }
    return true;
}

void flow_steps_close(Dataflow *dataflow, const Flow *flow) {
    for (size_t i = 0; i < flow->step_count; i++)
        for (size_t j = 0; j < flow->steps[i].stored.state_count; j++)
            open_states_close(&dataflow->update->states, flow->steps[i].stored.state_ids[j]);
}

KeyedUsage flow_steps_usage(const Update *update, const Flow *flow) {
    KeyedUsage total = {0};
    for (const FlowStep *step = flow->steps; step != flow->steps + flow->step_count; step++) {
        for (size_t i = 0; i < step->stored.state_count; i++) {
            KeyedUsage usage = open_states_usage(&update->states, step->stored.state_ids[i]);
            total.entry_count += usage.entry_count;
            total.memory_bytes += usage.memory_bytes;
            total.stored_bytes += usage.stored_bytes;
        }
    }
    return total;
}

uint64_t flow_batch_fingerprint(const Dataflow *dataflow, const Flow *flow) {
    Arena scratch = {0};
    Buffer text = {0};
    plan_write_definition(&text, flow->def->plan, plan_has_batch_state);
    bool has_batch_steps = text.size > 0;
    if (flow_is_view(flow))
        write_expectations(&text, &scratch, flow->def->table, true);
    buffer_printf(&text, "%d %s", flow->def->on_error,
                  time_zone_name(dataflow->update->settings->zone));
    uint64_t fingerprint =
        has_batch_steps ? key_hash(buffer_view(&text)) + skips_fingerprint(flow) : 0;
    buffer_free(&text);
    arena_free(&scratch);
    return fingerprint;
}
