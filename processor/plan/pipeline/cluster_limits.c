#include "processor/plan/pipeline/cluster_limits.h"

static void refuse(Diagnostics *diagnostics, SourcePos pos, const char *what, const char *hint) {
    Error err;
    error_set(&err, "UNSUPPORTED_FEATURE", pos, "%s is not supported with cluster=true", what);
    error_hint(&err, "%s", hint);
    diagnostics_error(diagnostics, &err);
}

static void check_reads(const Plan *plan, Diagnostics *diagnostics) {
    if (plan->kind == PLAN_SCAN && plan->relation->kind == RELATION_TABLE &&
        plan->relation->external)
        refuse(diagnostics, plan->pos, "reading another pipeline's table",
               "Publish that table to a topic, and read the topic.");
    for (size_t i = 0; i < plan->input_count; i++)
        check_reads(plan->inputs[i], diagnostics);
}

bool graph_suits_cluster(const Graph *graph, Diagnostics *diagnostics) {
    size_t earlier_errors = diagnostics->error_count;
    for (size_t i = 0; i < graph->table_count; i++) {
        const TableDef *table = graph->tables[i];
        if (table->identities_drawn)
            refuse(diagnostics, table->pos, "an identity column", "Use uuid() instead.");
        if (table->export.folder)
            refuse(diagnostics, table->pos, "pipelines.export.path",
                   "Publish the table to a topic, and export it from a pipeline on one machine.");
    }
    for (size_t i = 0; i < graph->flow_count; i++)
        check_reads(graph->flows[i]->plan, diagnostics);
    return diagnostics->error_count == earlier_errors;
}
