#include "processor/runtime/inspect/explain.h"

#include "processor/config/webhook_settings.h"
#include "processor/plan/expr_text.h"
#include "processor/plan/plan_tree.h"
#include "processor/runtime/control/rehearsal.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/views/recompute.h"

typedef struct {
    Arena *arena;
    const Settings *settings;
    const Graph *graph;
    Buffer *out;
    RecomputeCause *causes; /* for each flow: why the next run recomputes it */
    Error refusal;          /* of the next run, if it has a class */
} Explanation;

static bool rehearse(Explanation *self, DryRun *run, Error *err) {
    UpdateOptions options = {.mode = self->settings->mode};
    Rehearsal rehearsal;
    bool ok = rehearsal_open(&rehearsal, run, 0, &options, err);
    self->refusal = rehearsal.refusal;
    for (size_t i = 0; i < rehearsal.dataflow.flow_count; i++)
        self->causes[i] = rehearsal.dataflow.flows[i].totals->technique_cause;
    rehearsal_close(&rehearsal);
    return ok;
}

typedef struct {
    const char **names;
    size_t count;
} Names;

static void find_sources(const Explanation *self, const Plan *plan, Names *sources) {
    for (size_t i = 0; i < plan->input_count; i++)
        find_sources(self, plan->inputs[i], sources);
    if (plan->kind != PLAN_SCAN)
        return;
    const char *name = short_name(self->settings, plan->relation->name);
    for (size_t i = 0; i < sources->count; i++)
        if (strcmp(sources->names[i], name) == 0)
            return;
    ARENA_PUSH(self->arena, sources->names, sources->count, name);
}

static const char *target_name(const Explanation *self, const FlowDef *flow) {
    return flow->table ? short_name(self->settings, flow->table->name)
                       : topic_sql_name(self->arena, flow->topic);
}

static void write_graph(const Explanation *self) {
    const Graph *graph = self->graph;
    buffer_printf(self->out, "Pipeline \"%s\" has %s and %s.\n\n", self->settings->id,
                  count_words(self->arena, graph->table_count, "table"),
                  count_words(self->arena, graph->flow_count, "flow"));
    for (size_t i = 0; i < graph->flow_count; i++) {
        Names sources = {0};
        find_sources(self, graph->flows[i]->plan, &sources);
        for (size_t j = 0; j < sources.count; j++)
            buffer_printf(self->out, "%s%s", j ? ", " : "  ", sources.names[j]);
        buffer_printf(self->out, "%s -> %s\n", sources.count ? "" : "  constants",
                      target_name(self, graph->flows[i]));
    }
}

static const char *refresh_words(const Explanation *self, const FlowDef *flow) {
    switch (flow->recompute) {
    case RECOMPUTE_ALWAYS:
        return arena_printf(self->arena, "recomputed in each run, because %s",
                            recompute_reason(CAUSE_VOLATILE));
    case RECOMPUTE_ON_CHANGE:
        return arena_printf(self->arena, "recomputed when an input changes, because %s",
                            recompute_reason(CAUSE_POLICY));
    case RECOMPUTE_NEVER:
        return "incremental, and as it is STRICT it fails where it would have to be recomputed";
    default:
        return "incremental, because it is deterministic and so can follow its inputs' changes";
    }
}

static void write_expectations(const Explanation *self, const TableDef *table) {
    static const char *const actions[] = {[VIOLATION_WARN] = "count the row",
                                          [VIOLATION_DROP] = "drop the row",
                                          [VIOLATION_FAIL] = "fail"};
    for (size_t i = 0; table && i < table->expectation_count; i++) {
        const Expectation *rule = &table->expectations[i];
        buffer_printf(self->out, "  expect %s: %s, or else %s\n", rule->name,
                      expr_text(self->arena, rule->condition, table->schema),
                      actions[rule->action]);
    }
}

static void write_flow(const Explanation *self, const FlowDef *flow, RecomputeCause cause) {
    const char *name = short_name(self->settings, flow->name), *target = target_name(self, flow);
    bool is_view = flow->table && flow->table->is_view;
    const char *kind = is_view                ? "materialized view"
                       : flow->table          ? "streaming table"
                       : flow->topic->webhook ? "webhook"
                                              : "topic";
    buffer_printf(self->out, "\n%s %s", kind, target);
    if (strcmp(name, target) != 0)
        buffer_printf(self->out, ", flow %s", name);
    buffer_put(self->out, '\n');
    if (!flow->plan->streaming)
        buffer_printf(self->out, "  refresh: %s\n", refresh_words(self, flow));
    else if (flow->recompute == RECOMPUTE_ALWAYS)
        buffer_printf(self->out, "  static side: %s\n", refresh_words(self, flow));
    if (cause == CAUSE_DEFINITION)
        buffer_printf(self->out, "  next run: recomputed, because %s\n", recompute_reason(cause));
    write_expectations(self, flow->table);
    plan_write_tree(self->out, flow->plan, "    ", true);
}

static void write_hook(const Explanation *self, const WebhookSettings *webhook) {
    buffer_printf(self->out, "\nevent hook webhooks.%s%s\n  when: %s\n", webhook->name,
                  webhook->is_enabled ? "" : ", not enabled", webhook->when->value);
    if (webhook->resolve_when)
        buffer_printf(self->out, "  resolve when: %s\n", webhook->resolve_when->value);
}

static void write_all(const Explanation *self) {
    write_graph(self);
    for (size_t i = 0; i < self->graph->flow_count; i++)
        write_flow(self, self->graph->flows[i], self->causes[i]);
    for (size_t i = 0; i < self->settings->webhook_count; i++)
        if (self->settings->webhooks[i]->when)
            write_hook(self, self->settings->webhooks[i]);
    const Error *refusal = &self->refusal;
    if (refusal->error_class)
        buffer_printf(self->out, "\nThe next run will be refused [%s]: %s\n%s%s",
                      refusal->error_class, refusal->message, refusal->hint,
                      refusal->hint[0] ? "\n" : "");
}

UpdateResult explain_pipeline(const Settings *settings, bool offline, Host *host, Buffer *out) {
    DryRun run;
    Error err;
    bool ok = dry_run_open(&run, settings, offline, host, &err);
    if (ok && run.graph) {
        RecomputeCause *causes = ARENA_ARRAY(&run.arena, RecomputeCause, run.graph->flow_count);
        Explanation explanation = {&run.arena, settings, run.graph, out, .causes = causes};
        ok = !run.store || rehearse(&explanation, &run, &err);
        write_all(&explanation);
    }
    UpdateResult result = dry_run_report(&run, ok ? NULL : &err);
    dry_run_free(&run);
    return result;
}
