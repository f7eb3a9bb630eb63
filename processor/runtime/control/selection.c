#include "processor/runtime/control/selection.h"

#include "core/suggest.h"
#include "processor/runtime/inspect/wording.h"
#include "state/stored_control.h"

/* Whether `written` names the qualified `name`, given the pipeline's catalog and schema. */
static bool is_name_of(const Dataflow *dataflow, const char *written, const char *name) {
    const Settings *settings = dataflow->update->settings;
    Arena *arena = dataflow->arena;
    return names_equal(written, name) ||
           names_equal(arena_printf(arena, "%s.%s", settings->catalog, written), name) ||
           names_equal(
               arena_printf(arena, "%s.%s.%s", settings->catalog, settings->schema, written), name);
}

static bool names_target(const Dataflow *dataflow, const char *written, const FlowDef *flow) {
    if (flow->table)
        return is_name_of(dataflow, written, flow->table->name);
    return flow->topic && names_equal(written, topic_sql_name(dataflow->arena, flow->topic));
}

static bool names_sink_flow(const Dataflow *dataflow, const char *written, const FlowDef *flow) {
    return !flow->table &&
           (is_name_of(dataflow, written, flow->name) || names_target(dataflow, written, flow));
}

static bool refuse_name(const Dataflow *dataflow, const char *flag, const char *written,
                        Error *err) {
    const Settings *settings = dataflow->update->settings;
    Suggestion suggestion = {.wanted = written};
    error_set(err, "INVALID_REFRESH", NO_POS,
              "%s names \"%s\", which is no table, and no flow into a topic", flag, written);
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const FlowDef *flow = dataflow->flows[i].def;
        const char *name = short_name(settings, flow->table ? flow->table->name : flow->name);
        if (is_name_of(dataflow, written, flow->name))
            return error_hint(err, "That flow feeds a table: name \"%s\".", name);
        suggestion_offer(&suggestion, name);
    }
    return suggestion.best ? error_hint(err, "Did you mean \"%s\"?", suggestion.best) : false;
}

static bool select_table(const Dataflow *dataflow, RefreshSelection *selection, size_t index,
                         Error *err) {
    const TableDef *table = dataflow->graph->tables[index];
    selection->table_is_refreshed[index] = true;
    if (table->reset_allowed)
        return true;
    error_set(err, "TABLE_NOT_RESETTABLE", table->pos, "table \"%s\" may not be fully refreshed",
              table->name);
    return error_hint(err, "Set its property " RESET_ALLOWED_KEY " to true first.");
}

static bool select_named(const Dataflow *dataflow, RefreshSelection *selection, const char *written,
                         Error *err) {
    const Graph *graph = dataflow->graph;
    bool found = false;
    for (size_t i = 0; i < graph->table_count; i++) {
        if (!is_name_of(dataflow, written, graph->tables[i]->name))
            continue;
        if (!select_table(dataflow, selection, i, err))
            return false;
        found = true;
    }
    for (size_t i = 0; i < graph->flow_count; i++)
        if (names_sink_flow(dataflow, written, graph->flows[i]))
            selection->flow_is_refreshed[i] = found = true;
    return found || refuse_name(dataflow, "--full-refresh", written, err);
}

/* A token is spent in the commit that applies its refresh, so a refused one is tried again. */
static bool spend_token(Dataflow *dataflow, Snapshot *snapshot, const char *scope,
                        const char *token, bool *is_new, Error *err) {
    bool is_used = true;
    if (token && !stored_token_is_used(snapshot, scope, token, &is_used, err))
        return false;
    *is_new = !is_used;
    if (*is_new)
        stored_token_save(&dataflow->update->changes, scope, token);
    return true;
}

static bool select_by_token(Dataflow *dataflow, Snapshot *snapshot, RefreshSelection *selection,
                            size_t index, Error *err) {
    const Flow *flow = &dataflow->flows[index];
    const FlowDef *def = flow->def;
    bool is_new = false;
    if (!spend_token(dataflow, snapshot, def->table ? def->table->name : def->name,
                     def->operation.reset_token, &is_new, err))
        return false;
    if (is_new && flow->table)
        return select_table(dataflow, selection, (size_t)(flow->table - dataflow->tables), err);
    selection->flow_is_refreshed[index] |= is_new;
    return true;
}

bool selection_of_refresh(Dataflow *dataflow, Snapshot *snapshot, RefreshSelection *selection,
                          Error *err) {
    const Update *update = dataflow->update;
    const UpdateOptions *options = update->options;
    const Graph *graph = dataflow->graph;
    *selection = (RefreshSelection){
        .table_is_refreshed = ARENA_ARRAY(dataflow->arena, bool, graph->table_count),
        .flow_is_refreshed = ARENA_ARRAY(dataflow->arena, bool, graph->flow_count)};
    if (update->has_begun || options->is_reset || options->is_refreshed)
        return true;
    if (!spend_token(dataflow, snapshot, "", update->settings->operation.flows.reset_token,
                     &selection->refreshes_all, err))
        return false;
    selection->refreshes_all |= options->refresh_all;
    for (size_t i = 0; i < graph->table_count; i++)
        selection->table_is_refreshed[i] =
            selection->refreshes_all && graph->tables[i]->reset_allowed;
    for (size_t i = 0; i < options->refresh_name_count; i++)
        if (!select_named(dataflow, selection, options->refresh_names[i], err))
            return false;
    for (size_t i = 0; i < graph->flow_count; i++)
        if (!select_by_token(dataflow, snapshot, selection, i, err))
            return false;
    return true;
}

static bool include_named(Dataflow *dataflow, const char *written, Error *err) {
    bool found = false;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const Flow *flow = &dataflow->flows[i];
        if (names_target(dataflow, written, flow->def) ||
            names_sink_flow(dataflow, written, flow->def)) {
            flow->totals->is_unselected = false;
            found = true;
        }
    }
    return found || refuse_name(dataflow, "--refresh", written, err);
}

static bool publishes_selected_table(const Dataflow *dataflow, const Flow *flow) {
    if (flow->table || strncmp(flow->def->name, "publish(", strlen("publish(")) != 0)
        return false;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (dataflow->flows[i].table && dataflow->flows[i].table == flow->inputs[0].table &&
            !dataflow->flows[i].totals->is_unselected)
            return true;
    return false;
}

bool selection_mark_flows(Dataflow *dataflow, const RefreshSelection *selection, Error *err) {
    const UpdateOptions *options = dataflow->update->options;
    if (dataflow->update->has_begun || options->selected_count == 0 || options->refresh_all)
        return true;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const Flow *flow = &dataflow->flows[i];
        flow->totals->is_unselected =
            flow->table ? !selection->table_is_refreshed[flow->table - dataflow->tables]
                        : !selection->flow_is_refreshed[i] && !selection->refreshes_all;
    }
    for (size_t i = 0; i < options->refresh_name_count; i++)
        if (!include_named(dataflow, options->refresh_names[i], err))
            return false;
    for (size_t i = 0; i < options->selected_count; i++)
        if (!include_named(dataflow, options->selected[i], err))
            return false;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (publishes_selected_table(dataflow, &dataflow->flows[i]))
            dataflow->flows[i].totals->is_unselected = false;
    return true;
}

Flow *selection_find_flow(Dataflow *dataflow, const char *written, Error *err) {
    Suggestion suggestion = {.wanted = written};
    Flow *feeder = NULL;
    size_t feeder_count = 0;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        Flow *flow = &dataflow->flows[i];
        if (is_name_of(dataflow, written, flow->def->name))
            return flow;
        suggestion_offer(&suggestion, short_name(dataflow->update->settings, flow->def->name));
        if (names_target(dataflow, written, flow->def)) {
            feeder = flow;
            feeder_count++;
        }
    }
    if (feeder_count == 1)
        return feeder;
    error_set(err, "INVALID_USAGE", NO_POS, "the pipeline has no flow \"%s\"", written);
    if (feeder)
        error_hint(err, "Several flows feed it. Name one, such as \"%s\".", feeder->def->name);
    else if (suggestion.best)
        error_hint(err, "Did you mean \"%s\"?", suggestion.best);
    else
        error_hint(err, "\"weir status\" lists the flows.");
    return NULL;
}
