#include "processor/runtime/flows/reconcile.h"

#include "processor/runtime/clustering/auto_keys.h"
#include "processor/runtime/control/inactive.h"
#include "processor/runtime/control/rebuilds.h"
#include "processor/runtime/control/renames.h"
#include "processor/runtime/control/replays.h"
#include "processor/runtime/control/selection.h"
#include "processor/runtime/control/skips.h"
#include "processor/runtime/flows/flow_resume.h"
#include "processor/runtime/flows/target_state.h"

typedef struct {
    Dataflow *dataflow;
    Update *update;
    Arena *arena;
    RefreshSelection selection;
    StoredFlow *stored;
    size_t stored_count;
} Reconciler;

static bool reconcile_table(Reconciler *reconciler, Snapshot *snapshot, size_t index, Error *err) {
    Update *update = reconciler->update;
    const TableDef *def = reconciler->dataflow->graph->tables[index];
    Table *table = &reconciler->dataflow->tables[index];
    if (!table_load(reconciler->arena, snapshot, def->name, table, err))
        return false;
    table->def = def;
    reconciler->dataflow->refused_name = def->name;
    if (table->schema && reconciler->selection.table_is_refreshed[index]) {
        stored_table_clear(&update->changes, &table->stored);
        Dataflow *dataflow = reconciler->dataflow;
        ARENA_PUSH(reconciler->arena, dataflow->refreshed, dataflow->refreshed_count, def->name);
    }
    if (table->stored.extent.has_changes && !def->retracts) {
        error_set(err, "TABLE_KIND_CHANGED", def->pos,
                  "table \"%s\" holds rows that have changed, and is now only appended to",
                  def->name);
        return error_hint(err, "Rebuild it with --full-refresh=%s.", def->name);
    }
    /* A shard with none of a view's rows must start it over as the others do. */
    bool has_rows_elsewhere = update->settings->cluster.is_on && def->is_view && table->schema;
    bool fits =
        (!has_rows_elsewhere || table_check_rows_fit(reconciler->arena, table, def->schema, err)) &&
        table_set_schema(reconciler->arena, table, def->schema, &update->counters, err);
    if (!fits && def->is_view) { /* all its rows will differ */
        stored_table_clear(&update->changes, &table->stored);
        fits = table_set_schema(reconciler->arena, table, def->schema, &update->counters, err);
    }
    if (!fits) {
        err->pos = def->pos;
        return false;
    }
    table->stored.comment = def->comment ? def->comment : "";
    cluster_keys_resume(reconciler->arena, table);
    table->stored.extent.may_change = def->retracts;
    table->stored.extent.is_private = def->is_private;
    if (def->identities_drawn)
        *def->identities_drawn = table->stored.extent.identities_drawn;
    table->stored.properties = def->properties;
    table->stored.keys = def->keys;
    table->stored.key_count = def->key_count;
    stored_table_save(&update->changes, &table->stored);
    return target_state_resume(reconciler->dataflow, table, reconciler->stored,
                               reconciler->stored_count,
                               reconciler->selection.table_is_refreshed[index], err);
}

static bool is_refreshed(const Reconciler *reconciler, const char *table) {
    const Graph *graph = reconciler->dataflow->graph;
    for (size_t i = 0; i < graph->table_count; i++)
        if (reconciler->selection.table_is_refreshed[i] &&
            strcmp(graph->tables[i]->name, table) == 0)
            return true;
    return false;
}

/* A flow into a topic has no table to refresh, so it follows what it reads. */
static bool starts_over(const Reconciler *reconciler, size_t index) {
    const Flow *flow = &reconciler->dataflow->flows[index];
    if (flow->table)
        return is_refreshed(reconciler, flow->def->table->name);
    for (size_t i = 0; i < flow->input_count; i++) {
        const Input *input = &flow->inputs[i];
        if (input->leaf->streaming != flow->def->plan->streaming)
            continue;
        if (input->table && !input->relation->external
                ? is_refreshed(reconciler, input->relation->name)
                : reconciler->selection.refreshes_all)
            return true;
    }
    return reconciler->selection.flow_is_refreshed[index];
}

static bool reconcile_flow(Reconciler *reconciler, Snapshot *snapshot, size_t index, Error *err) {
    Flow *flow = &reconciler->dataflow->flows[index];
    const StoredFlow *stored = NULL;
    for (size_t i = 0; i < reconciler->stored_count; i++)
        if (strcmp(reconciler->stored[i].name, flow->def->name) == 0)
            stored = &reconciler->stored[i];
    if (flow->table)
        flow->table->feeder_count++;
    Dataflow *dataflow = reconciler->dataflow;
    if (stored && rebuilds_restart_flow(dataflow->update, flow)) {
        flow_forget(dataflow->update, stored);
        stored = NULL;
    }
    dataflow->refused_name = flow_refresh_target(flow);
    return skips_open(dataflow, flow, snapshot, err) &&
           flow_resume(dataflow, flow, snapshot, stored, starts_over(reconciler, index), err) &&
           (stored || renames_check_sink(dataflow, flow, reconciler->stored,
                                         reconciler->stored_count, err)) &&
           skips_load_uses(flow, snapshot, err);
}

/* Any instance may bring new SQL, so a stranger of the same name must not pass for that. */
static bool check_is_same_pipeline(const Reconciler *reconciler, Error *err) {
    const Settings *settings = reconciler->update->settings;
    bool is_known = !settings->cluster.is_on || !reconciler->stored_count ||
                    reconciler->update->options->refresh_all;
    for (size_t i = 0; i < reconciler->stored_count && !is_known; i++)
        is_known = graph_has_flow(reconciler->dataflow->graph, reconciler->stored[i].name);
    if (is_known)
        return true;
    error_set(
        err, "STATE_OF_ANOTHER_PIPELINE", NO_POS,
        "the cluster \"%s\" is another pipeline's: it has flow \"%s\", and none of this one's",
        settings->id, reconciler->stored[0].name);
    return error_hint(err, "Give this pipeline another name or prefix. If it is meant to replace "
                           "that one, run it once with --full-refresh.");
}

bool reconcile_with_store(Dataflow *dataflow, Snapshot *snapshot, Error *err) {
    const Graph *graph = dataflow->graph;
    Reconciler reconciler = {
        .dataflow = dataflow,
        .update = dataflow->update,
        .arena = dataflow->arena,
    };
    if (!selection_of_refresh(dataflow, snapshot, &reconciler.selection, err) ||
        !stored_flows_load(dataflow->arena, snapshot, &reconciler.stored, &reconciler.stored_count,
                           err))
        return false;
    if (!check_is_same_pipeline(&reconciler, err) ||
        !selection_mark_flows(dataflow, &reconciler.selection, err))
        return false;
    /* A removed flow that came back must not go on from a cursor whose rows are gone. */
    for (size_t i = 0; i < reconciler.stored_count; i++) {
        if (!is_refreshed(&reconciler, reconciler.stored[i].target))
            continue;
        if (!renames_check_backfill(dataflow, &reconciler.stored[i], err))
            return false;
        flow_forget(dataflow->update, &reconciler.stored[i]);
    }
    for (size_t i = 0; i < graph->table_count; i++)
        if (!reconcile_table(&reconciler, snapshot, i, err))
            return false;
    for (size_t i = 0; i < graph->flow_count; i++)
        if (!reconcile_flow(&reconciler, snapshot, i, err))
            return false;
    dataflow->refused_name = NULL;
    if (!dataflow->update->has_begun &&
        !(inactive_tables_review(dataflow, snapshot, reconciler.stored, reconciler.stored_count,
                                 err) &&
          rebuilds_load(dataflow, snapshot, err) && replays_settle(dataflow, err)))
        return false;
    rebuilds_arrange(dataflow);
    return true;
}
