#include "processor/runtime/flows/dataflow.h"

#include "processor/runtime/cluster/lockstep/plans.h"
#include "processor/runtime/compaction/retention.h"
#include "processor/runtime/control/rebuilds.h"
#include "processor/runtime/control/refresh_loss.h"
#include "processor/runtime/control/repeats.h"
#include "processor/runtime/external/foreign_tables.h"
#include "processor/runtime/flows/definition_events.h"
#include "processor/runtime/flows/flow_events.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/flows/reconcile.h"
#include "processor/runtime/sources/source.h"
#include "processor/runtime/stages/flow_steps.h"
#include "processor/runtime/update_events.h"

static void open_workers(Dataflow *dataflow) {
    const Settings *settings = dataflow->update->settings;
    dataflow->worker_count = settings->threads;
    dataflow->workers = ARENA_ARRAY(dataflow->arena, Worker, dataflow->worker_count);
    for (uint32_t i = 0; i < dataflow->worker_count; i++) {
        Worker *worker = &dataflow->workers[i];
        worker->index = i;
        worker->random = random_from_system();
        worker->eval = (EvalContext){.arena = &worker->arena,
                                     .zone = settings->zone,
                                     .random = &worker->random,
                                     .scratch = &worker->scratch};
    }
}

static Table *find_table(const Dataflow *dataflow, const char *name) {
    if (strcmp(name, EVENT_LOG_TABLE) == 0)
        return &dataflow->update->events.system.table;
    if (strcmp(name, DEAD_LETTERS_TABLE) == 0)
        return &dataflow->update->dead_letters.table;
    size_t i = 0;
    while (strcmp(dataflow->graph->tables[i]->name, name) != 0)
        ASSERT(++i < dataflow->graph->table_count);
    return &dataflow->tables[i];
}

const bool *leaf_whole_row(Arena *arena, const Plan *leaf) {
    bool *needed = ARENA_ARRAY(arena, bool, leaf->schema->field_count);
    for (size_t i = 0; i < leaf->schema->field_count; i++)
        needed[i] = leaf->needed[i] || (leaf->relation && i < leaf->relation->visible_count);
    return needed;
}

/* A dead letter or a late row holds the whole source row, whatever the query reads of it. */
static const bool *columns_to_read(Arena *arena, const Flow *flow, const Plan *leaf) {
    bool keeps_late_rows = flow->late_table && flow->workers[0]->tree.tap_count;
    return flow->def->on_error == ON_ERROR_FAIL && !keeps_late_rows ? leaf->needed
                                                                    : leaf_whole_row(arena, leaf);
}

static const Relation *one_row_relation(Arena *arena, const Plan *leaf) {
    Relation *relation = ARENA_NEW(arena, Relation);
    *relation =
        (Relation){.kind = RELATION_ONE_ROW, .name = "constant rows", .schema = leaf->schema};
    return relation;
}

static void note_source(Update *update, FlowTotals *view, const char *name) {
    for (size_t i = 0; i < view->source_count; i++)
        if (strcmp(view->sources[i], name) == 0)
            return;
    const char *copy = arena_string(&update->arena, bytes_of(name));
    ARENA_PUSH(&update->arena, view->sources, view->source_count, copy);
}

static void open_flow(Dataflow *dataflow, Flow *flow, const FlowDef *def) {
    Arena *arena = dataflow->arena;
    Update *update = dataflow->update;
    flow->def = def;
    flow->table = def->table ? find_table(dataflow, def->table->name) : NULL;
    flow->late_table = def->late_table ? find_table(dataflow, def->late_table->name) : NULL;
    flow->is_unsettled = true;
    flow->worker_count = dataflow->worker_count;
    flow->totals = update_flow_totals(update, def->name);
    flow->totals->is_view = flow_is_view(flow);
    flow->totals->target_is_sink = !def->table;
    flow->totals->target = arena_string(
        &update->arena, bytes_of(def->table ? def->table->name : def->topic->written_topic));
    flow->unsealed.violations = ARENA_ARRAY(arena, uint64_t, flow_expectation_count(flow));
    flow_steps_plan(dataflow, flow);
    flow->workers = ARENA_ARRAY(arena, FlowWorker *, dataflow->worker_count);
    for (uint32_t i = 0; i < dataflow->worker_count; i++)
        flow->workers[i] = flow_worker_new(arena, update, flow, &dataflow->workers[i]);

    const OperatorTree *tree = &flow->workers[0]->tree;
    flow->input_count = tree->input_count;
    flow->inputs = ARENA_ARRAY(arena, Input, flow->input_count);
    for (size_t i = 0; i < flow->input_count; i++) {
        const Plan *leaf = tree->inputs[i].leaf;
        Input *input = &flow->inputs[i];
        *input = (Input){.flow = flow, .index = i, .leaf = leaf};
        input->relation = leaf->kind == PLAN_SCAN ? leaf->relation : one_row_relation(arena, leaf);
        input->needed = columns_to_read(arena, flow, leaf);
        if (input->relation->kind == RELATION_TABLE && !input->relation->external)
            input->table = find_table(dataflow, input->relation->name);
        if (flow_is_view(flow) && leaf->kind == PLAN_SCAN)
            note_source(update, flow->totals, input->relation->name);
    }
}

static bool open_sinks(Dataflow *dataflow, Error *err) {
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        const TopicSettings *topic = flow->def->topic;
        bool is_webhook = topic && topic->webhook && !dataflow->update->settings->is_test;
        if (is_webhook)
            flow->sink = webhooks_sink(dataflow->update, topic->webhook, flow->totals->is_echo);
        if (!topic || is_webhook)
            continue;
        TopicSpec spec = {topic->written_topic, topic->partition_count, topic->replication_factor,
                          topic->config};
        flow->sink =
            sinks_open(dataflow->update, &spec, flow_sink_choice(dataflow->update, flow), err);
        if (!flow->sink)
            return false;
    }
    return true;
}

static bool attach_inputs(Dataflow *dataflow, Error *err) {
    for (size_t i = 0; i < dataflow->flow_count; i++)
        for (size_t j = 0; j < dataflow->flows[i].input_count; j++)
            if (!source_attach(dataflow, &dataflow->flows[i].inputs[j], err))
                return false;
    return true;
}

static bool start_sources(Dataflow *dataflow, Snapshot *snapshot, Error *err) {
    for (size_t i = 0; i < dataflow->source_count; i++)
        if (!dataflow->sources[i]->vtable->start(dataflow->sources[i], snapshot, err))
            return false;
    return true;
}

static void lay_out(Dataflow *dataflow, Update *update, Arena *arena, const Graph *graph) {
    *dataflow = (Dataflow){.update = update, .arena = arena, .graph = graph};
    dataflow->tables = ARENA_ARRAY(arena, Table, graph->table_count);
    dataflow->flows = ARENA_ARRAY(arena, Flow, graph->flow_count);
    dataflow->flow_count = graph->flow_count;
    open_workers(dataflow);
    for (size_t i = 0; i < graph->flow_count; i++)
        open_flow(dataflow, &dataflow->flows[i], graph->flows[i]);
    flows_find_echoes(dataflow);
}

bool dataflow_rehearse(Dataflow *dataflow, Update *update, Arena *arena, const Graph *graph,
                       Snapshot *snapshot, Error *err) {
    lay_out(dataflow, update, arena, graph);
    return foreign_tables_open(dataflow, true, err) &&
           reconcile_with_store(dataflow, snapshot, err) &&
           retention_check_readers(dataflow, snapshot, err);
}

bool dataflow_open(Dataflow *dataflow, Update *update, Arena *arena, const Graph *graph,
                   Error *err) {
    rebuilds_release_flows(update);
    lay_out(dataflow, update, arena, graph);

    if (!foreign_tables_open(dataflow, false, err))
        return false;
    /* Sinks start before sources, since a pipeline may read a topic that it creates. */
    Snapshot *snapshot = snapshot_open(update->store, err);
    bool ok = snapshot && reconcile_with_store(dataflow, snapshot, err) &&
              refresh_check_stored(dataflow, snapshot, err) &&
              retention_check_readers(dataflow, snapshot, err) && open_sinks(dataflow, err) &&
              attach_inputs(dataflow, err) && sinks_wait_started(update, err) &&
              start_sources(dataflow, snapshot, err) &&
              (update->has_begun || repeats_plan(dataflow, snapshot, err));
    snapshot_close(snapshot);
    for (size_t i = 0; ok && i < dataflow->flow_count; i++)
        ok = !flow_is_running(&dataflow->flows[i]) ||
             flow_steps_open(dataflow, &dataflow->flows[i], err);
    if (!lockstep_agree_on_plan(dataflow, ok, err))
        return false;
    topic_schemas_save(&update->schemas, &update->changes);
    if (dataflow->refreshed_count)
        update_log_refresh(update, dataflow->refreshed, dataflow->refreshed_count);
    if (!update->has_begun)
        definitions_log(dataflow);
    for (size_t i = 0; i < dataflow->flow_count && !update->has_begun; i++)
        flow_note_status(update, dataflow->flows[i].totals,
                         dataflow->flows[i].stored.is_done          ? "COMPLETED"
                         : dataflow->flows[i].totals->is_unselected ? "EXCLUDED"
                                                                    : "STARTING");
    dataflow->needs_phase = !update->has_begun && update->rebuild_count;
    return sinks_commit_takeovers(update, err);
}

void dataflow_close(Dataflow *dataflow) {
    for (size_t i = 0; i < dataflow->source_count; i++)
        if (dataflow->sources[i]->vtable->free)
            dataflow->sources[i]->vtable->free(dataflow->sources[i]);
    for (size_t i = 0; i < dataflow->flow_count; i++)
        for (uint32_t j = 0; j < dataflow->worker_count; j++)
            flow_worker_clear(dataflow->flows[i].workers[j]);
    for (uint32_t i = 0; i < dataflow->worker_count; i++) {
        arena_free(&dataflow->workers[i].arena);
        buffer_free(&dataflow->workers[i].scratch);
        buffer_free(&dataflow->workers[i].stored);
    }
}
