#include "processor/plan/pipeline/declare.h"

#include "processor/config/webhook_settings.h"
#include "processor/plan/cdc/event_query.h"
#include "processor/plan/pipeline/cdc/cdc_rules.h"
#include "processor/plan/pipeline/functions.h"
#include "processor/plan/pipeline/names.h"
#include "processor/plan/pipeline/properties.h"
#include "processor/plan/pipeline/refusals.h"
#include "processor/plan/pipeline/targets/webhook_target.h"
#include "processor/sql/parser.h"

enum { MAX_STATEMENTS = 5000 };

static Dataset *add_dataset(Analysis *analysis, Dataset dataset) {
    Dataset *added = ARENA_NEW(analysis->arena, Dataset);
    *added = dataset;
    ARENA_PUSH(analysis->arena, analysis->datasets, analysis->dataset_count, added);
    return added;
}

static void report_duplicate(Analysis *analysis, Dataset *dataset, const char *what,
                             const char *name, SourcePos pos, SourcePos first) {
    const char *hint = arena_printf(analysis->arena, "Rename one. The other is at %s:%u.",
                                    first.file ? first.file : "", first.line);
    analysis_fail(analysis, dataset, "PIPELINE_DUPLICATE_IDENTIFIERS", pos, hint,
                  "there are two %s named \"%s\"", what, analysis_short_name(analysis, name));
}

static void add_flow(Analysis *analysis, Dataset *target, Flow flow) {
    for (size_t i = 0; i < analysis->dataset_count && target->kind != DATASET_VIEW; i++) {
        const Dataset *dataset = analysis->datasets[i];
        for (size_t j = 0; j < dataset->flow_count && dataset->kind != DATASET_VIEW; j++)
            if (strcmp(dataset->flows[j].name, flow.name) == 0)
                report_duplicate(analysis, NULL, "flows", flow.name, flow.pos,
                                 dataset->flows[j].pos);
    }
    check_cdc_siblings(analysis, target, &flow);
    ARENA_PUSH(analysis->arena, target->flows, target->flow_count, flow);
}

static void add_written_flow(Analysis *analysis, Dataset *target, const char *name,
                             const AstStatement *statement) {
    const AstFlow *written = statement->flow;
    refuse_flow_features(analysis, target, written);
    const AstQuery *query = written->query;
    if (written->kind == FLOW_AUTO_CDC) {
        check_cdc_clauses(analysis, target, written);
        query = written->cdc.snapshot ? written->cdc.snapshot
                                      : cdc_event_query(analysis->arena, written);
    }
    add_flow(analysis, target,
             (Flow){name, statement->name.pos, statement, .query = query, .written = written});
}

/* NULL after an error. */
static const char *defined_name(Analysis *analysis, const AstStatement *statement) {
    RelationName name = relation_name_of(&statement->name);
    if (name_of_topic(analysis->arena, &name)) {
        analysis_fail(analysis, NULL, "INVALID_NAME", name.pos,
                      "To write to a topic, use CREATE FLOW name AS INSERT INTO topics.NAME BY "
                      "NAME, or NAME.publish in topics.properties.",
                      "a name that starts with \"topics.\" stands for a Kafka topic");
        return NULL;
    }
    bool is_view = statement->kind == STATEMENT_TEMPORARY_VIEW;
    if (is_view && name.part_count > 1 && !names_equal(name.parts[0], "live"))
        analysis_fail(analysis, NULL, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", name.pos,
                      "Give it a name of one part.", "a temporary view is in no schema");
    Error err;
    const char *qualified = name_qualified(analysis->arena, analysis->settings,
                                           is_view ? NULL : statement, &name, &err);
    if (!qualified)
        analysis_report(analysis, NULL, &err);
    return qualified;
}

/* Expectations judge and count rows as they are stored. Binding finds out whether it is a stream.
 */
static const AstStatement *as_private_table(Arena *arena, const AstStatement *view) {
    AstStatement *table = ARENA_NEW(arena, AstStatement);
    *table = *view;
    table->kind = STATEMENT_MATERIALIZED_VIEW;
    table->is_private = true;
    return table;
}

static void declare_dataset(Analysis *analysis, const AstStatement *statement) {
    const char *name = defined_name(analysis, statement);
    if (!name)
        return;
    SourcePos pos = statement->name.pos;
    for (size_t i = 0; i < analysis->dataset_count; i++) {
        Dataset *earlier = analysis->datasets[i];
        if (strcmp(earlier->name, name) == 0) {
            report_duplicate(analysis, earlier, "tables or views", name, pos, earlier->pos);
            return;
        }
    }
    bool is_temporary = statement->kind == STATEMENT_TEMPORARY_VIEW;
    if (is_temporary && statement->expectation_count && !statement->is_broken)
        statement = as_private_table(analysis->arena, statement);
    bool is_view = statement->kind == STATEMENT_TEMPORARY_VIEW || statement->kind == STATEMENT_VIEW;
    Dataset *dataset =
        add_dataset(analysis, (Dataset){.kind = is_view ? DATASET_VIEW : DATASET_TABLE,
                                        .name = name,
                                        .pos = pos,
                                        .statement = statement,
                                        .is_temporary = is_temporary,
                                        .is_broken = statement->is_broken});
    if (statement->is_broken)
        return;
    refuse_dataset_features(analysis, dataset);
    check_table_properties(analysis, statement);
    if (statement->flow)
        add_written_flow(analysis, dataset, name, statement);
    else if (statement->query)
        add_flow(analysis, dataset, (Flow){name, pos, statement, .query = statement->query});
}

static Dataset *topic_dataset(Analysis *analysis, const char *topic_name, SourcePos pos) {
    Dataset *dataset = find_written_topic(analysis, topic_name);
    if (dataset)
        return dataset;
    const TopicSettings *topic = settings_topic(analysis->arena, analysis->settings, topic_name);
    return add_dataset(analysis,
                       (Dataset){.kind = DATASET_TOPIC,
                                 .name = arena_printf(analysis->arena, "topics.%s", topic->name),
                                 .pos = pos,
                                 .topic = topic});
}

/* NULL after an error. */
static Dataset *flow_target(Analysis *analysis, const AstStatement *statement) {
    RelationName name = relation_name_of(&statement->flow->target);
    const char *topic_name = name_of_topic(analysis->arena, &name);
    if (topic_name)
        return topic_dataset(analysis, topic_name, name.pos);
    if (name.part_count == 2 && names_equal(name.parts[0], "webhooks"))
        return webhook_dataset(analysis, name.parts[1], name.pos);
    Error err;
    Dataset *target = find_dataset(analysis, statement, &name, &err);
    if (!target) {
        report_unknown_dataset(analysis, NULL, &err);
        return NULL;
    }
    if (target->statement->kind == STATEMENT_STREAMING_TABLE)
        return target;
    analysis_fail(analysis, NULL, "INVALID_FLOW_TARGET", name.pos,
                  "Write to a streaming table, or to topics.NAME.",
                  "\"%s\" is a view, so no flow can write to it",
                  analysis_short_name(analysis, target->name));
    return NULL;
}

static void declare_flow(Analysis *analysis, const AstStatement *statement) {
    bool has_target = statement->flow && statement->flow->target.count;
    Dataset *target = has_target ? flow_target(analysis, statement) : NULL;
    const char *name = target && !statement->is_broken ? defined_name(analysis, statement) : NULL;
    analysis->has_lost_flow |= !target;
    if (!target)
        return;
    if (!name) {
        target->is_broken = true;
        return;
    }
    add_written_flow(analysis, target, name, statement);
}

/* SELECT * FROM STREAM source, all at the place of the setting. NULL if it names no source. */
static const AstQuery *publisher_query(Arena *arena, const Option *publish) {
    Error ignored;
    const AstExpr *source = sql_parse_expr(arena, &(SqlSource){.text = publish->value}, &ignored);
    bool is_call =
        source && source->kind == AST_CALL && source->args.count == 0 &&
        (names_equal(source->name, "event_log") || names_equal(source->name, "dead_letters"));
    if (!source || (source->kind != AST_NAME && !is_call))
        return NULL;
    AstExpr *call = ARENA_NEW(arena, AstExpr), *star = ARENA_NEW(arena, AstExpr);
    *call = *source;
    call->pos = call->names.pos = publish->pos;
    *star = (AstExpr){.kind = AST_STAR, .pos = publish->pos, .text = bytes_of("*"), .depth = 1};
    AstRelation *from = ARENA_NEW(arena, AstRelation);
    *from = (AstRelation){.kind = is_call ? FROM_FUNCTION : FROM_TABLE,
                          .pos = publish->pos,
                          .name = call->names,
                          .call = is_call ? call : NULL,
                          .streaming = true,
                          .depth = 2};
    AstQuery *query = ARENA_NEW(arena, AstQuery);
    *query = (AstQuery){.kind = QUERY_SELECT, .pos = publish->pos, .select.from = from, .depth = 3};
    ARENA_PUSH(arena, query->select.items.items, query->select.items.count, star);
    return query;
}

static void declare_publisher(Analysis *analysis, const TopicSettings *topic) {
    Arena *arena = analysis->arena;
    SourcePos pos = topic->publish->pos;
    Dataset *target = topic->webhook ? webhook_dataset(analysis, topic->webhook->name, pos)
                                     : topic_dataset(analysis, topic->name, pos);
    const AstQuery *query = publisher_query(arena, topic->publish);
    const char *name = name_folded(arena, arena_printf(arena, "publish(%s)", target->name));
    if (query)
        add_flow(analysis, target, (Flow){name, pos, .query = query});
    else
        analysis_fail(analysis, target, "INVALID_OPTION_VALUE", pos,
                      "Name one table, event_log() or dead_letters(). To publish a query, write "
                      "CREATE FLOW name AS INSERT INTO topics.NAME BY NAME.",
                      "%s does not name a table",
                      topic->webhook ? topic->publish->key
                                     : arena_printf(arena, "%s.publish", topic->name));
}

/* Flows that name one table share it. */
static Dataset *late_table(Analysis *analysis, const Flow *flow, const Option *option) {
    Error err;
    const AstExpr *written =
        sql_parse_expr(analysis->arena, &(SqlSource){.text = option->value}, &err);
    RelationName parts = written ? relation_name_of(&written->names) : (RelationName){0};
    const char *name =
        written && written->kind == AST_NAME && !name_of_topic(analysis->arena, &parts)
            ? name_qualified(analysis->arena, analysis->settings, flow->statement, &parts, &err)
            : NULL;
    Dataset *found = NULL;
    for (size_t i = 0; i < analysis->dataset_count && name; i++)
        if (strcmp(analysis->datasets[i]->name, name) == 0)
            found = analysis->datasets[i];
    if (!name || (found && !found->holds_late_rows)) {
        analysis_fail(analysis, NULL, "INVALID_OPTION_VALUE", option->pos,
                      "Give the name of a table that the SQL does not define: Weir creates it.",
                      "%s cannot be \"%s\"", option->key, option->value);
        return NULL;
    }
    Dataset table = {DATASET_TABLE, name, option->pos, .holds_late_rows = true};
    return found ? found : add_dataset(analysis, table);
}

static void declare_late_tables(Analysis *analysis) {
    for (size_t i = 0; i < analysis->dataset_count; i++) {
        Dataset *target = analysis->datasets[i];
        for (size_t j = 0; j < target->flow_count && target->kind != DATASET_VIEW; j++) {
            Flow *flow = &target->flows[j];
            const Option *option = flow_watermark_settings(analysis, target, flow).late_table;
            if (option && option->value[0])
                flow->late_table = late_table(analysis, flow, option);
        }
    }
}

static AstStatements parse_files(Analysis *analysis) {
    const Settings *settings = analysis->settings;
    AstStatements statements = {0};
    for (size_t i = 0; i < settings->sql_file_count; i++) {
        const SqlFile *file = &settings->sql_files[i];
        SqlSource source = {file->path, file->text, &settings->parameters};
        sql_parse_file(analysis->arena, &source, &statements, analysis->diagnostics);
    }
    if (statements.count <= MAX_STATEMENTS)
        return statements;
    analysis_fail(analysis, NULL, "LIMIT_EXCEEDED", statements.items[MAX_STATEMENTS]->pos,
                  "Split it into several pipelines.", "the pipeline has more than %d statements",
                  MAX_STATEMENTS);
    analysis->has_nameless_statement = true;
    return (AstStatements){0};
}

void declare_datasets(Analysis *analysis) {
    AstStatements statements = parse_files(analysis);
    analysis->routines = (Routines){.arena = analysis->arena, .settings = analysis->settings};
    for (size_t i = 0; i < statements.count; i++) {
        const AstStatement *statement = statements.items[i];
        if (statement->kind == STATEMENT_SET)
            check_set_statement(analysis, statement);
        else if (statement->kind == STATEMENT_FUNCTION && statement->name.count)
            declare_function(analysis, statement);
        else if (statement->kind != STATEMENT_FLOW && statement->name.count)
            declare_dataset(analysis, statement);
        else if (statement->kind != STATEMENT_FLOW)
            analysis->has_nameless_statement = analysis->has_lost_flow = true;
    }
    routines_link(&analysis->routines);
    declare_webhooks(analysis);
    for (size_t i = 0; i < statements.count; i++)
        if (statements.items[i]->kind == STATEMENT_FLOW)
            declare_flow(analysis, statements.items[i]);
    for (size_t i = 0; i < analysis->settings->topic_count; i++)
        if (analysis->settings->topics[i].publish)
            declare_publisher(analysis, &analysis->settings->topics[i]);
    for (size_t i = 0; i < analysis->settings->webhook_count; i++)
        if (analysis->settings->webhooks[i]->as_topic.publish)
            declare_publisher(analysis, &analysis->settings->webhooks[i]->as_topic);
    declare_late_tables(analysis);
}
