#include "processor/runtime/query.h"

#include "processor/plan/catalog.h"
#include "processor/runtime/query/descriptions.h"
#include "processor/runtime/query/scan.h"
#include "processor/runtime/sources/kafka/topic_schemas.h"
#include "processor/runtime/state_view.h"

/* The store and the brokers are opened on first use, so a query needs only what it reads. */
typedef struct {
    GraphHost graph_host; /* must be first */
    Arena *arena;
    const Settings *settings;
    Reporter reporter;
    Brokers brokers;
    TopicSchemas schemas;
    StateView opened;
    const StateView *state; /* that, or a guest's */
    StoredTables tables;
    QueryBudget budget;
    Error state_error; /* what kept a table from being found */
} Query;

static bool load_tables(Query *query, Error *err) {
    if (!query->settings->folder) {
        error_set(err, "TABLE_OR_VIEW_NOT_FOUND", NO_POS,
                  "there is no pipeline to read tables from");
        return error_hint(
            err,
            "Run this in a folder that has pipeline.properties, or name one with --pipeline DIR.");
    }
    const StateView *state = query->state;
    return (state->count ||
            state_view_open(&query->opened, &query->reporter, MIRROR_ALL_SHARDS, err)) &&
           (query->tables.store ||
            stored_tables_load(&query->tables, query->arena, state->stores, state->count, err));
}

static const Type *stored_schema(GraphHost *host, Arena *arena, const char *name,
                                 bool *has_changes) {
    (void)arena;
    Query *query = (Query *)host;
    const Table *table =
        load_tables(query, &query->state_error) ? stored_tables_find(&query->tables, name) : NULL;
    *has_changes = table && table->stored.extent.has_changes;
    return table ? table->schema : NULL;
}

/* The columns that the pipeline has saved, if it has run, or else those of a sample. */
static const Type *topic_schema(GraphHost *host, Arena *arena, const TopicSettings *topic,
                                const char *kafka_topic, const Type *declared, Error *err) {
    Query *query = (Query *)host;
    if (query->settings->folder && !load_tables(query, err) && !error_is(err, "STATE_NOT_FOUND"))
        return NULL;
    query->schemas.store = query->tables.store;
    GraphHost *schemas = &query->schemas.graph_host;
    const Type *type = schemas->topic_schema(schemas, arena, topic, kafka_topic, declared, err);
    return type ? type_copy(arena, type) : NULL;
}

static bool topic_schema_is_exact(GraphHost *host, const TopicSettings *topic) {
    GraphHost *schemas = &((Query *)host)->schemas.graph_host;
    return schemas->topic_schema_is_exact(schemas, topic);
}

static bool read_one_row(Scan *scan, Error *err) {
    return scan_push(scan, &(Batch){.row_count = 1}, err);
}

/* Leaves *table NULL for an event log that is yet to be made. */
static bool find_table(Query *query, const Relation *relation, const Table **table, Error *err) {
    if (!relation->external) {
        *table =
            load_tables(query, err) ? stored_tables_find(&query->tables, relation->name) : NULL;
        return query->tables.store != NULL;
    }
    Table *foreign = ARENA_NEW(query->arena, Table);
    *table = foreign;
    return other_pipelines_load(&query->schemas.pipelines, query->arena, relation->external,
                                relation->name, foreign, err) &&
           (type_equal(foreign->schema, relation->payload) ||
            error_set(err, "TABLE_REFRESHED", NO_POS, "table \"%s\" has just changed its columns",
                      relation->name));
}

/* A line for each table that the plan reads. */
static bool count_segments(Query *query, const Plan *root, const Plan *plan, Buffer *out,
                           Error *err) {
    const Table *table = NULL;
    if (plan->kind == PLAN_SCAN && plan->relation->kind == RELATION_TABLE &&
        !plan->relation->changes && !find_table(query, plan->relation, &table, err))
        return false;
    if (table)
        buffer_printf(
            out, "%s: reads %lu of %lu segments\n", plan->relation->name,
            table_scan_count_segments(query->arena, query->tables.store, table, root, plan),
            table->stored.extent.segment_count - stored_table_first(&table->stored));
    for (size_t i = 0; i < plan->input_count; i++)
        if (!count_segments(query, root, plan->inputs[i], out, err))
            return false;
    return true;
}

static bool explain(Query *query, const Plan *plan, QueryOutput *output, Error *err) {
    Buffer counts = {0};
    bool ok = count_segments(query, plan, plan, &counts, err) &&
              describe_plan(query->arena, query->settings, plan, buffer_view(&counts), output, err);
    buffer_free(&counts);
    return ok;
}

static Scan *open_scan(Query *query, Execution *execution, const Plan *root,
                       const OperatorInput *input, Error *err) {
    bool is_range = input->leaf->kind == PLAN_SCAN && input->leaf->relation->kind == RELATION_RANGE;
    Scan base = {is_range ? range_scan_read : read_one_row, execution, input, &query->reporter,
                 root};
    if (is_range || input->leaf->kind != PLAN_SCAN)
        return memcpy(ARENA_NEW(query->arena, Scan), &base, sizeof base);
    const Relation *relation = input->leaf->relation;
    if (relation->kind != RELATION_TABLE &&
        !source_check_allowed(query->settings, relation->name, input->leaf->pos, err))
        return NULL;
    const Table *table = NULL;
    switch (relation->kind) {
    case RELATION_TABLE:
        return find_table(query, relation, &table, err)
                   ? table_scan_open(base, &query->tables, table)
                   : NULL;
    case RELATION_FILES:
        return file_scan_open(base, err);
    default:
        return topic_scan_open(base, &query->brokers, err);
    }
}

static bool run_plan(Query *query, const Plan *plan, QueryOutput *output, Error *err) {
    Execution execution;
    execution_open(&execution, query->arena, query->settings, &query->budget, plan, output);
    const OperatorTree *tree = &execution.tree;
    Scan **scans = ARENA_ARRAY(query->arena, Scan *, tree->input_count);
    bool ok = true;
    for (size_t i = 0; ok && i < tree->input_count; i++) {
        scans[i] = open_scan(query, &execution, plan, &tree->inputs[i], err);
        ok = scans[i] != NULL;
    }
    if (ok)
        output->begin(output, plan->schema);
    for (size_t i = 0; ok && i < tree->input_count; i++)
        ok = scans[i]->read(scans[i], err);
    ok = ok && execution_finish(&execution, err);
    execution_close(&execution);
    return ok;
}

/* A table that was not found may lie in a store that could not be read. Returns false. */
static bool blame_state(Query *query, Error *err) {
    if (query->state_error.error_class) {
        query->state_error.pos = err->pos;
        *err = query->state_error;
    }
    return false;
}

static bool define(Query *query, const char *definitions, Error *err) {
    query->settings = query_settings_with(query->arena, query->settings, "query", definitions);
    return graph_check_definitions(query->arena, query->settings, &query->graph_host, err) ||
           blame_state(query, err);
}

static bool answer(Query *query, const Statement *statement, QueryOutput *output, Error *err) {
    Arena *arena = query->arena;
    if (statement->definitions && !define(query, statement->definitions, err))
        return false;
    if (statement->ask == ASK_NOTHING)
        return true;
    if (statement->ask == ASK_TABLES)
        return load_tables(query, err) &&
               describe_tables(arena, query->settings, &query->tables, statement, output, err);
    if (statement->ask == ASK_FUNCTIONS)
        return describe_lines(arena, "function", function_names(arena, query->settings, statement),
                              output, err);
    TextLines lines = {0};
    if (statement->ask == ASK_FUNCTION)
        return (function_details(arena, query->settings, &query->graph_host, statement, &lines,
                                 err) ||
                blame_state(query, err)) &&
               describe_lines(arena, "function_desc", lines, output, err);
    const Plan *plan =
        graph_plan_query(arena, query->settings, &query->graph_host, statement->query, err);
    if (!plan) {
        blame_state(query, err);
        statement_place_error(statement, err);
        return false;
    }
    if (statement->ask == ASK_ROWS)
        return run_plan(query, plan, output, err);
    if (statement->ask == ASK_PLAN)
        return explain(query, plan, output, err);
    return describe_columns(arena, plan, statement->ask == ASK_DETAILS ? &query->tables : NULL,
                            output, err);
}

static bool run(Arena *arena, const Settings *settings, Host *host, const QueryGuest *guest,
                const char *sql, QueryOutput *output, Error *err) {
    Query query = {.graph_host = {.topic_schema = topic_schema,
                                  .topic_schema_is_exact = topic_schema_is_exact,
                                  .files = &query.schemas.files.host,
                                  .pipelines = &query.schemas.pipelines.host,
                                  .stored_schema = stored_schema},
                   .arena = arena,
                   .settings = settings,
                   .reporter = {host, settings},
                   .state = guest ? guest->state : &query.opened,
                   .budget = query_budget_of(settings, host, guest)};
    eval_set_guard(guest ? &query.budget.guard : NULL);
    query.brokers.reporter = &query.reporter;
    topic_schemas_init(&query.schemas, settings, NULL, &query.brokers);
    Statement statement;
    bool ok =
        statement_read(arena, sql, &statement, err) && answer(&query, &statement, output, err);
    eval_set_guard(NULL);
    if (query.budget.refusal.error_class)
        ok = query_budget_check(&query.budget, err);
    atomic_store(&query.brokers.cancelled, true);
    brokers_close(&query.brokers);
    topic_schemas_free(&query.schemas);
    state_view_close(&query.opened);
    return ok;
}

const Settings *query_settings_with(Arena *arena, const Settings *settings, const char *path,
                                    const char *definitions) {
    Settings *copy = ARENA_NEW(arena, Settings);
    *copy = *settings;
    copy->definitions = ARENA_ARRAY(arena, SqlFile, ++copy->definition_count);
    for (size_t i = 0; i < settings->definition_count; i++)
        copy->definitions[i] = settings->definitions[i];
    copy->definitions[settings->definition_count] =
        (SqlFile){arena_string(arena, bytes_of(path)), arena_string(arena, bytes_of(definitions))};
    return copy;
}

bool query_run(Arena *arena, const Settings *settings, Host *host, const char *sql,
               QueryOutput *output, Error *err) {
    return run(arena, settings, host, NULL, sql, output, err);
}

bool query_run_as_guest(Arena *arena, const Settings *settings, Host *host, const QueryGuest *guest,
                        const char *sql, QueryOutput *output, Error *err) {
    /* Built up from nothing, so that a setting added later stays hidden. */
    Settings *bare = ARENA_NEW(arena, Settings);
    *bare = (Settings){.folder = settings->folder,
                       .name = settings->name,
                       .prefix = settings->prefix,
                       .id = settings->id,
                       .catalog = settings->catalog,
                       .schema = settings->schema,
                       .zone = settings->zone,
                       .log_name = settings->log_name,
                       .reads_only_tables = true};
    return run(arena, bare, host, guest, sql, output, err);
}
