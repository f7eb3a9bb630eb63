#include "processor/plan/pipeline/targets/webhook_target.h"

#include "connectors/kafka/record_columns.h"
#include "core/suggest.h"
#include "processor/functions/cast/cast.h"
#include "processor/plan/changes.h"
#include "processor/plan/pipeline/event_hook.h"
#include "processor/plan/pipeline/flow_binding.h"
#include "processor/plan/pipeline/targets/columns.h"

void declare_webhooks(Analysis *analysis) {
    for (size_t i = 0; i < analysis->settings->webhook_count; i++) {
        const WebhookSettings *webhook = analysis->settings->webhooks[i];
        EventHook hook;
        Error err;
        if (!event_hook_bind(analysis->arena, analysis->settings, webhook, &hook, &err))
            analysis_report(analysis, NULL, &err);
        Dataset *dataset = ARENA_NEW(analysis->arena, Dataset);
        *dataset = (Dataset){.kind = DATASET_WEBHOOK,
                             .name = webhook->as_topic.name,
                             .pos = webhook->as_topic.pos,
                             .topic = &webhook->as_topic};
        ARENA_PUSH(analysis->arena, analysis->datasets, analysis->dataset_count, dataset);
    }
}

Dataset *webhook_dataset(Analysis *analysis, const char *name, SourcePos pos) {
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < analysis->dataset_count; i++) {
        Dataset *dataset = analysis->datasets[i];
        if (dataset->kind != DATASET_WEBHOOK)
            continue;
        if (names_equal(dataset->topic->webhook->name, name))
            return dataset;
        suggestion_offer(&suggestion, dataset->topic->webhook->name);
    }
    const char *hint =
        suggestion.best
            ? arena_printf(analysis->arena, "Did you mean \"webhooks.%s\"?", suggestion.best)
            : arena_printf(analysis->arena, "Set webhook.%s.url in pipeline.properties.", name);
    analysis_fail(analysis, NULL, "WEBHOOK_NOT_FOUND", pos, hint,
                  "the pipeline has no webhook \"%s\"", name);
    return NULL;
}

/* A webhook that fails must not be sent word of that, and fail again. */
static Plan *without_own_events(Arena *arena, Plan *plan, const Expr *is_foreign) {
    if (plan->kind == PLAN_SCAN && strcmp(plan->relation->name, EVENT_LOG_TABLE) == 0)
        return plan_filter_here(arena, plan, is_foreign);
    for (size_t i = 0; i < plan->input_count; i++)
        plan->inputs[i] = without_own_events(arena, plan->inputs[i], is_foreign);
    return plan;
}

typedef struct {
    size_t *indexes;
    size_t count;
} Columns;

static const Expr *json_of(const Analysis *analysis, const Flow *flow, Columns columns,
                           Error *err) {
    ExprBuilder builder = analysis_builder(analysis);
    Field *fields = ARENA_ARRAY(builder.arena, Field, columns.count);
    const Expr **values = ARENA_ARRAY(builder.arena, const Expr *, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        fields[i] = flow->plan->schema->fields[columns.indexes[i]];
        values[i] = expr_column(builder.arena, columns.indexes[i], fields[i].type, flow->pos);
    }
    const Expr *row =
        expr_struct(&builder, type_struct(builder.arena, fields, columns.count), values);
    const Expr *json = expr_call(&builder, "to_json", &row, 1, flow->pos, err);
    return json ? expr_cast(&builder, json, type_of(TYPE_BINARY), err) : NULL;
}

static bool read_key_setting(Arena *arena, const Option *setting, const Type *schema, Columns *key,
                             Error *err) {
    for (const char *at = setting->value; *(at += strspn(at, ", `"));) {
        Bytes written = {at, strcspn(at, ",`")};
        at += written.size;
        while (written.data[written.size - 1] == ' ')
            written.size--;
        const char *name = arena_string(arena, written);
        ptrdiff_t index = type_find_field(schema, name);
        if (index < 0) {
            error_set(err, "UNRESOLVED_COLUMN", setting->pos,
                      "%s names column \"%s\", which the webhook's rows do not have", setting->key,
                      name);
            hint_at_column(schema, name, "Select that column, or change the key.", err);
            return false;
        }
        ARENA_PUSH(arena, key->indexes, key->count, (size_t)index);
    }
    return true;
}

/* It is the setting's, or the row's dedup_key, or that of a published table. Or there is none. */
static bool find_key(const Analysis *analysis, const Dataset *target, const Flow *flow,
                     Columns *key, Error *err) {
    Arena *arena = analysis->arena;
    const Option *setting = target->topic->webhook->key;
    if (setting)
        return read_key_setting(arena, setting, flow->plan->schema, key, err);
    ptrdiff_t dedup_key = type_find_field(flow->plan->schema, "dedup_key");
    if (dedup_key >= 0) {
        ARENA_PUSH(arena, key->indexes, key->count, (size_t)dedup_key);
        return true;
    }
    const Plan *scan = flow->plan;
    while (scan->input_count)
        scan = scan->inputs[0];
    for (size_t i = 0; i < target->input_count && !flow->statement; i++) {
        const TableDef *table = target->inputs[i]->table;
        if (!table || strcmp(table->name, scan->relation->name) != 0)
            continue;
        for (size_t j = key->count; j < table->key_count; j++)
            ARENA_PUSH(arena, key->indexes, key->count, table->keys[j]);
    }
    return true;
}

static bool build_records(const Analysis *analysis, const Dataset *target, Flow *flow, Error *err) {
    Arena *arena = analysis->arena;
    bool rows_change = flow->plan->retracts || !flow->plan->streaming;
    Columns all = {0}, key = {0};
    for (size_t i = 0; i < flow->plan->schema->field_count; i++)
        ARENA_PUSH(arena, all.indexes, all.count, i);
    if (rows_change && !find_key(analysis, target, flow, &key, err))
        return false;
    const Expr **parts = ARENA_ARRAY(arena, const Expr *, RECORD_PART_COUNT);
    for (size_t i = 0; i < RECORD_PART_COUNT; i++)
        parts[i] = expr_null(arena, type_child(record_schema(), i));
    parts[RECORD_VALUE] = json_of(analysis, flow, all, err);
    if (rows_change)
        parts[RECORD_KEY] = key.count ? json_of(analysis, flow, key, err) : parts[RECORD_VALUE];
    if (!parts[RECORD_VALUE] || !parts[RECORD_KEY])
        return false;
    flow->plan = plan_project(arena, flow->plan, record_schema(), parts);
    if (rows_change)
        flow->plan =
            plan_upsert_webhook(arena, flow->plan, target->topic->webhook->name, !key.count);
    return true;
}

void build_webhook(Analysis *analysis, Dataset *target) {
    ExprBuilder builder = analysis_builder(analysis);
    EventHook hook;
    Error err;
    if (!event_hook_bind(builder.arena, analysis->settings, target->topic->webhook, &hook, &err)) {
        target->is_broken = true; /* and reported where it was declared */
        return;
    }
    const Expr *is_foreign = expr_call(&builder, "not", &hook.is_own, 1, NO_POS, &err);
    ASSERT(is_foreign);
    for (size_t i = 0; i < target->flow_count; i++) {
        Flow *flow = &target->flows[i];
        flow->plan = without_own_events(builder.arena, flow->plan, is_foreign);
        if (!build_records(analysis, target, flow, &err)) {
            hint_at_empty_topic(target, &err);
            analysis_report(analysis, target, &err);
        }
    }
}
