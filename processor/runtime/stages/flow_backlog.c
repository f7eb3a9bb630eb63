#include "processor/runtime/stages/flow_backlog.h"

#include "processor/plan/changes.h"
#include "processor/runtime/sources/source.h"

/* Meets inputs and watermarks in the order of the operator tree. */
typedef struct {
    Flow *flow;
    Arena *arena;
    size_t next_input, next_tap;
} Walk;

static Backlog of_input(Walk *walk) {
    Input *input = &walk->flow->inputs[walk->next_input++];
    input->backlog = (Backlog){0};
    input->source->vtable->note_backlog(input->source, input, walk->arena);
    return input_is_resting(input) ? (Backlog){0} : input->backlog;
}

static Backlog of_step(Walk *walk, const Plan *plan) {
    if (plan->input_count == 0)
        return of_input(walk);
    bool is_static_join = plan_is_static_join(plan);
    Backlog backlog = {0};
    for (size_t i = 0; i < plan->input_count; i++) {
        Backlog input = of_step(walk, plan->inputs[i]);
        if (plan->input_count == 1)
            backlog = input;
        else if (!is_static_join || plan->inputs[i]->streaming)
            backlog_mix(walk->arena, &backlog, &input);
    }
    if (plan->kind == PLAN_WATERMARK)
        walk->flow->clock.taps[walk->next_tap++].backlog = backlog;
    /* Rows that have been through state have no lanes, and come in no order of time. */
    if (backlog.is_behind && plan_is_keyed(plan) && !is_static_join) {
        backlog = (Backlog){.outage_end_us = backlog.outage_end_us};
        backlog_add_lane(walk->arena, &backlog, LANE_FROZEN);
    }
    return backlog;
}

void flow_note_backlog(Flow *flow, Arena *arena) {
    flow->backlog = (Backlog){0};
    if (!flow_is_running(flow))
        return;
    flow->backlog = of_step(&(Walk){.flow = flow, .arena = arena}, flow->def->plan);
    Table *table = flow->table;
    if (table && flow->stored.batch.is_recomputing &&
        flow->stored.batch.undone_segments < table->stored.extent.segment_count &&
        table->def->is_view)
        table->backlog.is_behind = true;
    if (table && table->feeder_count > 1)
        backlog_mix(arena, &table->backlog, &flow->backlog);
    else if (table && flow->backlog.is_behind)
        table->backlog = flow->backlog;
    else if (table)
        table->backlog.outage_end_us = flow->backlog.outage_end_us;
}

void tables_clear_backlog(Dataflow *dataflow) {
    for (size_t i = 0; i < dataflow->graph->table_count; i++) {
        dataflow->tables[i].backlog = (Backlog){0};
        dataflow->tables[i].held_from_us = NEVER_DUE;
    }
}

bool flow_batch_is_behind(const Flow *flow) {
    for (size_t i = 0; i < flow->input_count; i++)
        if (!flow->inputs[i].leaf->streaming && flow->inputs[i].backlog.is_behind)
            return true;
    return flow->agreed.batch_is_behind;
}
