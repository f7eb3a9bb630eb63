#include "processor/plan/pipeline/flow_binding.h"

#include "processor/config/keys.h"
#include "processor/plan/bind.h"
#include "processor/plan/pipeline/cdc/cdc_columns.h"
#include "processor/plan/pipeline/cdc/snapshot_binding.h"
#include "processor/plan/pipeline/dependencies.h"
#include "processor/plan/pipeline/names.h"
#include "processor/plan/pipeline/once.h"
#include "processor/plan/pipeline/refusals.h"
#include "processor/plan/pipeline/targets/columns.h"
#include "processor/plan/sources/scan.h"
#include "processor/plan/sources/topic_plan.h"
#include "processor/plan/sources/topic_source.h"

#include <stdio.h>

/* For one flow: how often views may be bound, and how deep their queries may nest in all. */
enum { MAX_VIEW_USES = 1000, MAX_VIEW_DEPTH = 2 * AST_MAX_DEPTH };

typedef struct {
    Catalog base; /* must be first */
    Analysis *analysis;
    Dataset *reader;
    size_t view_uses, view_depth;
    SnapshotBinder snapshots;
} FlowCatalog;

const Relation *read_topic(Analysis *analysis, const char *topic_name, SourcePos pos, Error *err) {
    for (size_t i = 0; i < analysis->topics_read_count; i++)
        if (names_equal(analysis->topics_read[i]->topic->name, topic_name))
            return analysis->topics_read[i];
    const Dataset *written = find_written_topic(analysis, topic_name);
    TopicRead read = {.topic = topic_to_read(analysis, topic_name),
                      .written = written ? written->schema : NULL,
                      .pos = pos};
    read.kafka_topic = kafka_topic_to_read(analysis, read.topic);
    const Relation *relation =
        topic_relation(analysis->arena, analysis->settings, analysis->host, &read, err);
    if (relation)
        ARENA_PUSH(analysis->arena, analysis->topics_read, analysis->topics_read_count, relation);
    return relation;
}

static Plan *bind_with(FlowCatalog *catalog, const Flow *flow, Error *err) {
    const Analysis *analysis = catalog->analysis;
    const AstStatement *outer = catalog->base.statement;
    catalog->base.statement = flow->statement;
    BindContext context = {analysis->arena, analysis->settings, &catalog->base};
    Plan *plan = bind_query(&context, flow->query, err);
    catalog->base.statement = outer;
    return plan;
}

Plan *with_view_columns(const Analysis *analysis, const Dataset *view, Plan *plan, Error *err) {
    const AstStatement *statement = view->statement;
    size_t count = statement->column_count;
    if (count == 0)
        return plan;
    if (count != plan->schema->field_count) {
        error_set(err, "CREATE_VIEW_COLUMN_ARITY_MISMATCH", view->pos,
                  "view \"%s\" lists %zu columns, but its query gives %zu",
                  analysis_short_name(analysis, view->name), count, plan->schema->field_count);
        error_hint(err, "List one name for each column of the query, or none.");
        return NULL;
    }
    ExprBuilder builder = analysis_builder(analysis);
    Field *fields = ARENA_ARRAY(builder.arena, Field, count);
    const Expr **values = ARENA_ARRAY(builder.arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        const AstColumn *column = &statement->columns[i];
        const Type *type = type_child(plan->schema, i);
        fields[i] = (Field){column->name, column->type ? column->type : type};
        values[i] = column_assigned(&builder, expr_column(builder.arena, i, type, column->pos),
                                    fields[i].type, column->name, column->pos, err);
        if (!values[i])
            return NULL;
    }
    return plan_project(builder.arena, plan, type_struct(builder.arena, fields, count), values);
}

static Plan *read_view(FlowCatalog *catalog, const Dataset *view, const RelationName *name,
                       Error *err) {
    const Flow *definition = &view->flows[0];
    const char *view_name = analysis_short_name(catalog->analysis, view->name);
    if (name->streaming != definition->plan->streaming) {
        error_set(err,
                  name->streaming ? "INCOMPATIBLE_BATCH_VIEW_READ"
                                  : "INCOMPATIBLE_STREAMING_VIEW_READ",
                  name->pos, "view \"%s\" is %s, but is read %s STREAM", view_name,
                  name->streaming ? "no stream" : "a stream", name->streaming ? "with" : "without");
        error_hint(err,
                   name->streaming ? "Put STREAM before the source inside view %s."
                                   : "Write STREAM(%s).",
                   view_name);
        return NULL;
    }
    if (++catalog->view_uses > MAX_VIEW_USES ||
        catalog->view_depth + catalog->base.inlined_depth + definition->query->depth >
            MAX_VIEW_DEPTH) {
        error_set(err, "LIMIT_EXCEEDED", catalog->reader->pos,
                  "the views that this query reads nest too deeply, or are used more than %d times",
                  MAX_VIEW_USES);
        error_hint(err, "Make one of them a streaming table.");
        return NULL;
    }
    catalog->view_depth += definition->query->depth;
    Plan *plan = bind_with(catalog, definition, err);
    catalog->view_depth -= definition->query->depth;
    return plan ? with_view_columns(catalog->analysis, view, plan, err) : NULL;
}

static Plan *read_table(const FlowCatalog *catalog, const Dataset *table, const RelationName *name,
                        Error *err) {
    const Analysis *analysis = catalog->analysis;
    const TableDef *def = table->table;
    TableShape shape = {table->name, table->schema, def->retracts, def->key_count > 0};
    RelationName read = *name;
    bool is_publisher = !catalog->base.statement;
    read.streaming &= !(is_publisher && def->retracts);
    shape.has_keys &= !is_publisher;
    const char *shown = analysis_short_name(analysis, table->name);
    Plan *plan = table_shape_plan(analysis->arena, &shape, shown, &read, err);
    if (!plan && error_is(err, "STREAMING_FROM_CHANGING_TABLE")) {
        size_t size = strlen(err->message);
        snprintf(err->message + size, sizeof err->message - size, ": it %s",
                 def->is_view ? "is a materialized view" : "aggregates with no watermark");
        err->error_class = def->is_view ? "STREAMING_FROM_MATERIALIZED_VIEW" : err->error_class;
    }
    return plan;
}

static Plan *find(Catalog *base, const RelationName *name, size_t *visible_count, Error *err) {
    FlowCatalog *catalog = (FlowCatalog *)base;
    Analysis *analysis = catalog->analysis;
    ExternalRead outside = find_external(analysis, base->statement, name);
    const char *topic_name =
        outside.external ? outside.external->topic : name_of_topic(analysis->arena, name);
    if (outside.external && !topic_name)
        return external_plan(&outside, name, visible_count, err);
    if (topic_name) {
        const Relation *relation = read_topic(analysis, topic_name, name->pos, err);
        if (!relation)
            return NULL;
        if (relation->payload->field_count == 0)
            catalog->reader->empty_topic = relation->topic;
        ExprBuilder builder = analysis_builder(analysis);
        return topic_plan(&builder, relation, name, visible_count);
    }
    const Dataset *dataset = find_dataset(analysis, catalog->base.statement, name, err);
    if (!dataset)
        return NULL;
    if (dataset->empty_topic)
        catalog->reader->empty_topic = dataset->empty_topic;
    Plan *plan = dataset->kind == DATASET_VIEW ? read_view(catalog, dataset, name, err)
                                               : read_table(catalog, dataset, name, err);
    if (plan)
        *visible_count = plan->schema->field_count;
    return plan;
}

static bool check_distinct_columns(const Analysis *analysis, const Flow *flow, Error *err) {
    const Field *repeated = repeated_field(analysis->arena, flow_columns(analysis->arena, flow));
    if (!repeated)
        return true;
    error_set(err, "COLUMN_ALREADY_EXISTS", flow->pos,
              "the query of \"%s\" gives two columns named \"%s\"",
              analysis_short_name(analysis, flow->name), repeated->name);
    return error_hint(err, "Rename one with AS, or leave it out with * EXCEPT (%s).",
                      repeated->name);
}

void hint_at_empty_topic(const Dataset *dataset, Error *err) {
    const TopicSettings *topic = dataset->empty_topic;
    bool is_about_columns =
        key_after(err->error_class, "UNRESOLVED_COLUMN") || error_is(err, "EMPTY_SCHEMA");
    if (topic && is_about_columns)
        error_hint(err,
                   "topics.%s has no records to infer its columns from. Declare them as %s.schema "
                   "in topics.properties, or send a record first.",
                   topic->name, topic->name);
}

static Plan *snapshot_version(Catalog *base, bool is_last, SourcePos pos, Error *err) {
    return snapshot_version_plan(&((FlowCatalog *)base)->snapshots, is_last, pos, err);
}

static Plan *bind_snapshot_query(SnapshotBinder *binder, const AstQuery *query, Error *err) {
    FlowCatalog *catalog = (FlowCatalog *)((char *)binder - offsetof(FlowCatalog, snapshots));
    return bind_with(catalog, &(Flow){.statement = binder->flow->statement, .query = query}, err);
}

static Plan *bind_rows(FlowCatalog *catalog, const Flow *flow, Error *err) {
    if (flow_cdc(flow) && flow_cdc(flow)->snapshot) {
        catalog->snapshots = (SnapshotBinder){catalog->analysis, flow, .bind = bind_snapshot_query};
        return bind_snapshot_flow(&catalog->snapshots, err);
    }
    Plan *plan = bind_with(catalog, flow, err);
    bool is_once = flow->written && flow->written->once;
    return plan && is_once ? plan_once(catalog->analysis->arena, plan) : plan;
}

static const Routines *routines(Catalog *base) {
    return &((FlowCatalog *)base)->analysis->routines;
}

static FlowCatalog catalog_for(Analysis *analysis, Dataset *reader) {
    return (FlowCatalog){.base = {.find = find,
                                  .routines = routines,
                                  .host = analysis->host,
                                  .snapshot_version = snapshot_version},
                         .analysis = analysis,
                         .reader = reader};
}

bool bind_function_definition(Analysis *analysis, const Routine *routine) {
    Dataset reader = {.pos = routine->statement->name.pos};
    FlowCatalog catalog = catalog_for(analysis, &reader);
    Error err;
    if (bind_routine(&(BindContext){analysis->arena, analysis->settings, &catalog.base}, routine,
                     &err))
        return true;
    hint_at_empty_topic(&reader, &err);
    analysis_report(analysis, NULL, &err);
    return false;
}

const Expr *bind_over_columns(Analysis *analysis, Dataset *table, const AstExpr *expr, Error *err) {
    FlowCatalog catalog = catalog_for(analysis, table);
    catalog.base.statement = table->statement;
    BindContext context = {analysis->arena, analysis->settings, &catalog.base};
    return bind_row_expr(&context, expr, strrchr(table->name, '.') + 1, table->schema, err);
}

static bool bind_flow(Analysis *analysis, Dataset *dataset, Flow *flow, Error *err) {
    FlowCatalog catalog = catalog_for(analysis, dataset);
    bool is_view = dataset->kind == DATASET_VIEW;
    flow->plan = bind_rows(&catalog, flow, err);
    if (flow->plan && is_view)
        flow->plan = with_view_columns(analysis, dataset, flow->plan, err);
    if (flow->plan && dataset->is_temporary && !is_view && flow->plan->streaming)
        ((AstStatement *)dataset->statement)->kind = STATEMENT_STREAMING_TABLE;
    if (flow->plan && is_view && !dataset->is_temporary &&
        !check_published_view(analysis, dataset, err))
        return false;
    return flow->plan && (is_view || check_reads_fit_target(analysis, dataset, flow, err)) &&
           check_distinct_columns(analysis, flow, err);
}

void bind_flows(Analysis *analysis, Dataset *dataset) {
    for (size_t i = 0; i < dataset->flow_count; i++) {
        Error err;
        if (!bind_flow(analysis, dataset, &dataset->flows[i], &err)) {
            hint_at_empty_topic(dataset, &err);
            analysis_report(analysis, dataset, &err);
        }
    }
}
