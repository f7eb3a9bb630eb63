#include "processor/plan/graph.h"

#include "processor/plan/pipeline/cdc/topic_events.h"
#include "processor/plan/pipeline/cluster_limits.h"
#include "processor/plan/pipeline/declare.h"
#include "processor/plan/pipeline/dependencies.h"
#include "processor/plan/pipeline/flow_binding.h"
#include "processor/plan/pipeline/flow_state.h"
#include "processor/plan/pipeline/functions.h"
#include "processor/plan/pipeline/properties.h"
#include "processor/plan/pipeline/stand_ins.h"
#include "processor/plan/pipeline/targets/table_target.h"
#include "processor/plan/pipeline/targets/topic_target.h"
#include "processor/plan/pipeline/targets/webhook_target.h"
#include "processor/plan/pipeline/topic_slips.h"
#include "processor/plan/pipeline/webhook_slips.h"

void analyse_dataset(Analysis *analysis, Dataset *dataset) {
    for (size_t i = 0; i < dataset->input_count; i++)
        dataset->is_broken |= dataset->inputs[i]->is_broken;
    if (!dataset->is_broken)
        check_called_functions(analysis, dataset);
    if (!dataset->is_broken)
        bind_flows(analysis, dataset);
    if (!dataset->is_broken && dataset->kind == DATASET_TABLE)
        build_table(analysis, dataset);
    if (!dataset->is_broken && dataset->table)
        apply_retention(analysis, dataset);
    if (!dataset->is_broken && dataset->kind == DATASET_TOPIC)
        build_topic(analysis, dataset);
    if (!dataset->is_broken && dataset->kind == DATASET_WEBHOOK)
        build_webhook(analysis, dataset);
    for (size_t i = 0; i < dataset->flow_count && !dataset->is_broken; i++)
        if (dataset->kind != DATASET_VIEW)
            finish_flow(analysis, dataset, &dataset->flows[i]);
}

/* The pipelines.reset.sinks of the first table that the plan reads and that sets its own. */
static SinkChoice sink_choice_of_sources(const Graph *graph, const Plan *plan, SinkChoice usual) {
    for (size_t i = 0; plan->kind == PLAN_SCAN && i < graph->flow_count; i++) {
        const FlowDef *feeder = graph->flows[i];
        if (feeder->table && feeder->operation.sinks != usual &&
            strcmp(feeder->table->name, plan->relation->name) == 0)
            return feeder->operation.sinks;
    }
    SinkChoice choice = usual;
    for (size_t i = 0; i < plan->input_count && choice == usual; i++)
        choice = sink_choice_of_sources(graph, plan->inputs[i], usual);
    return choice;
}

static void add_to_graph(const Analysis *analysis, const Dataset *dataset, Graph *graph) {
    Arena *arena = analysis->arena;
    if (dataset->table)
        ARENA_PUSH(arena, graph->tables, graph->table_count, dataset->table);
    for (size_t i = 0; i < dataset->flow_count; i++) {
        const Flow *flow = &dataset->flows[i];
        FlowDef *definition = ARENA_NEW(arena, FlowDef);
        *definition = (FlowDef){.name = flow->name,
                                .pos = flow->pos,
                                .plan = flow->plan,
                                .table = dataset->table,
                                .topic = dataset->topic,
                                .avro = flow->avro,
                                .on_error = flow_error_policy(analysis, dataset, flow),
                                .recompute = flow->recompute,
                                .operation = flow_operation(analysis, dataset, flow),
                                .watermark = flow_watermark_settings(analysis, dataset, flow),
                                .late_table = flow->late_table ? flow->late_table->table : NULL};
        SinkChoice usual = analysis->settings->operation.flows.sinks;
        if (dataset->topic && definition->operation.sinks == usual)
            definition->operation.sinks = sink_choice_of_sources(graph, flow->plan, usual);
        const AstCdc *cdc = flow_cdc(flow);
        definition->event_judge = cdc ? cdc_event_judge(analysis, dataset->table, flow) : NULL;
        definition->reads_snapshots = cdc && cdc->snapshot;
        definition->needs_empty_target = definition->reads_snapshots && !cdc->snapshot_version;
        definition->is_once =
            definition->needs_empty_target || (flow->written && flow->written->once);
        ARENA_PUSH(arena, graph->flows, graph->flow_count, definition);
    }
}

const Graph *graph_build(Arena *arena, const Settings *settings, GraphHost *host,
                         Diagnostics *diagnostics) {
    /* Gathered apart, since a list drops an error that it already has. */
    Diagnostics found = {0};
    Analysis analysis = {.arena = arena, .settings = settings, .host = host, .diagnostics = &found};
    declare_datasets(&analysis);
    use_stand_ins(&analysis);
    order_datasets(&analysis);
    for (size_t i = 0; i < analysis.dataset_count; i++)
        analyse_dataset(&analysis, analysis.datasets[i]);
    check_other_functions(&analysis);
    order_datasets_by_plans(&analysis);

    bool is_valid = found.error_count == 0;
    if (is_valid) {
        warn_of_topic_slips(&analysis);
        warn_of_webhook_slips(&analysis);
    }
    for (size_t i = 0; i < found.count; i++)
        (found.items[i].is_warning ? diagnostics_warning
                                   : diagnostics_error)(diagnostics, &found.items[i].error);
    if (!is_valid && diagnostics->error_count < found.error_count)
        diagnostics->error_count = found.error_count;
    diagnostics_free(&found);
    if (!is_valid)
        return NULL;
    Graph *graph = ARENA_NEW(arena, Graph);
    for (size_t i = 0; i < analysis.dataset_count; i++)
        if (analysis.datasets[i]->kind != DATASET_VIEW)
            add_to_graph(&analysis, analysis.datasets[i], graph);
    return !settings->cluster.is_on || graph_suits_cluster(graph, diagnostics) ? graph : NULL;
}

bool graph_has_flow(const Graph *graph, const char *name) {
    for (size_t i = 0; i < graph->flow_count; i++)
        if (strcmp(graph->flows[i]->name, name) == 0)
            return true;
    return false;
}
