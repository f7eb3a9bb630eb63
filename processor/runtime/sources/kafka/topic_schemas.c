#include "processor/runtime/sources/kafka/topic_schemas.h"

#include "core/calendar.h"
#include "core/wire.h"
#include "processor/runtime/sources/kafka/topic_sample.h"
#include "processor/runtime/sources/records/topic_writers.h"
#include "processor/sql/type_parser.h"

/* Before the saved text of columns that came from writers' schemas. */
#define EXACT_MARK "exact 1:"
#define REGISTRY_RETRY_US MICROS_PER_SECOND

static Key schema_key(const char *name) {
    return key_with_name(key_of(SPACE_SCHEMAS), name);
}

static KnownSchema *find_known(const TopicSchemas *schemas, const TopicSettings *topic) {
    for (size_t i = 0; i < schemas->known_count; i++)
        if (names_equal(schemas->known[i].name, topic->name))
            return &schemas->known[i];
    return NULL;
}

/* Leaves the type NULL when none is saved. */
static bool load_saved(TopicSchemas *schemas, const char *name, TopicColumns *saved, Error *err) {
    if (!schemas->store || schemas->ignores_saved)
        return true;
    Snapshot *snapshot = snapshot_open(schemas->store, err);
    Bytes text = {0};
    bool ok = snapshot && snapshot_get(snapshot, schema_key(name), &text, err);
    if (ok && text.data) {
        size_t mark = strlen(EXACT_MARK);
        saved->is_exact = text.size > mark && memcmp(text.data, EXACT_MARK, mark) == 0;
        if (saved->is_exact)
            text = (Bytes){text.data + mark, text.size - mark};
        saved->type =
            sql_parse_type(&schemas->arena, arena_copy(&schemas->arena, text), NO_POS, err);
        ok = saved->type || store_damaged(err, "a topic's schema");
    }
    snapshot_close(snapshot);
    return ok;
}

/* Pauses before another try. Returns false if there is to be none. */
static bool outwait(const TopicSchemas *schemas, int64_t since_us, bool is_first,
                    const Error *err) {
    const Reporter *reporter = schemas->brokers->reporter;
    Host *host = reporter->host;
    uint64_t seen = wakeup_count(&host->wakeup);
    if (!registry_is_down(err) || host_monotonic_us(host) - since_us >= schemas->patience_us ||
        atomic_load(&host->stop_requested))
        return false;
    if (is_first) {
        Error warning = *err;
        error_hint(&warning, "The pipeline starts when the registry is back.");
        report_warning(reporter, &warning);
    }
    wakeup_wait(&host->wakeup, seen, REGISTRY_RETRY_US);
    return true;
}

static TopicColumns infer(TopicSchemas *schemas, const TopicSettings *topic,
                          const char *kafka_topic, Error *err) {
    if (!schemas->brokers) {
        error_set(err, "TOPIC_SCHEMA_UNKNOWN", topic->pos,
                  "the columns of topics.%s cannot be inferred offline", topic->name);
        error_hint(err, "Declare %s.schema in topics.properties, or leave out --offline.",
                   topic->name);
        return (TopicColumns){0};
    }
    int64_t since_us = host_monotonic_us(schemas->brokers->reporter->host);
    for (bool is_first = true;; is_first = false) {
        TopicColumns columns =
            topic_sample_columns(&schemas->arena, schemas->brokers, topic, kafka_topic, err);
        if (columns.type || !outwait(schemas, since_us, is_first, err)) {
            schemas->has_failed |= !columns.type;
            return columns;
        }
    }
}

static const Type *topic_schema(GraphHost *host, Arena *plan_arena, const TopicSettings *topic,
                                const char *kafka_topic, const Type *declared, Error *err) {
    (void)plan_arena;
    TopicSchemas *schemas = (TopicSchemas *)host;
    Arena *arena = &schemas->arena;
    const KnownSchema *known = find_known(schemas, topic);
    if (known)
        return known->type;

    const char *name = name_folded(arena, topic->name);
    TopicColumns columns = {0};
    if (!load_saved(schemas, name, &columns, err)) {
        schemas->has_failed = true;
        return NULL;
    }
    if (declared)
        columns.type = type_copy(
            arena, columns.type ? topic_columns_evolve(arena, topic, declared, columns) : declared);
    else if (!columns.type || columns.type->field_count == 0)
        columns = infer(schemas, topic, kafka_topic, err);
    if (columns.type)
        ARENA_PUSH(
            arena, schemas->known, schemas->known_count,
            (KnownSchema){name, columns.type, columns.is_exact || topic->format == FORMAT_AVRO});
    return columns.type;
}

static bool topic_schema_is_exact(GraphHost *host, const TopicSettings *topic) {
    const KnownSchema *known = find_known((TopicSchemas *)host, topic);
    return known && known->is_exact;
}

void topic_schemas_init(TopicSchemas *schemas, const Settings *settings, Store *store,
                        Brokers *brokers) {
    *schemas = (TopicSchemas){.graph_host = {.topic_schema = topic_schema,
                                             .topic_schema_is_exact = topic_schema_is_exact,
                                             .files = &schemas->files.host,
                                             .pipelines = &schemas->pipelines.host},
                              .store = store,
                              .brokers = brokers};
    other_pipelines_init(&schemas->pipelines, settings);
    /* The files that a test gives are not yet known, so it looks at the real ones. */
    const Reporter *reporter = brokers ? brokers->reporter : NULL;
    file_schemas_init(&schemas->files,
                      reporter && !reporter->settings->is_test ? reporter->host->files
                                                               : &local_file_system,
                      store);
}

void topic_schemas_free(TopicSchemas *schemas) {
    other_pipelines_close(&schemas->pipelines);
    file_schemas_free(&schemas->files);
    arena_free(&schemas->arena);
    schemas->known = NULL;
    schemas->known_count = 0;
}

void topic_schemas_evolve(TopicSchemas *schemas, const TopicSettings *topic,
                          TopicColumns inferred) {
    KnownSchema *known = find_known(schemas, topic);
    ASSERT(known);
    schemas->has_evolved = true;
    if (known->type->field_count == 0)
        known->is_exact = inferred.is_exact;
    inferred.type = type_copy(&schemas->arena, inferred.type);
    known->type = topic_columns_evolve(&schemas->arena, topic, known->type, inferred);
}

void topic_schemas_save(const TopicSchemas *schemas, Changes *changes) {
    file_schemas_save(&schemas->files, changes);
    for (size_t i = 0; i < schemas->known_count; i++) {
        const KnownSchema *known = &schemas->known[i];
        if (known->type->field_count)
            changes_put(
                changes, schema_key(known->name),
                bytes_of(arena_printf(&changes->arena, "%s%s", known->is_exact ? EXACT_MARK : "",
                                      type_sql(&changes->arena, known->type))));
    }
}

void topic_schemas_write(const TopicSchemas *schemas, Buffer *out) {
    Arena arena = {0};
    wire_put_unsigned(out, schemas->known_count);
    for (size_t i = 0; i < schemas->known_count; i++) {
        wire_put_bytes(out, bytes_of(schemas->known[i].name));
        wire_put_bytes(out, bytes_of(type_sql(&arena, schemas->known[i].type)));
        wire_put_unsigned(out, schemas->known[i].is_exact);
    }
    for (size_t i = 0; i < schemas->files.known_count; i++) {
        const FileFinding *finding = &schemas->files.known[i];
        if (!finding->text)
            continue;
        wire_put_bytes(out, bytes_of(finding->name));
        wire_put_bytes(out, bytes_of(finding->text));
        wire_put_unsigned(out, finding->is_of_stream);
    }
    arena_free(&arena);
}

void topic_schemas_replace(TopicSchemas *schemas, Bytes written) {
    topic_schemas_free(schemas);
    Arena *arena = &schemas->arena;
    FileSchemas *files = &schemas->files;
    WireReader reader = {.rest = arena_copy(arena, written)};
    for (uint64_t count = wire_unsigned(&reader); count; count--) {
        Error err;
        KnownSchema known = {.name = arena_string(arena, wire_bytes(&reader))};
        known.type = sql_parse_type(arena, wire_bytes(&reader), NO_POS, &err);
        known.is_exact = wire_unsigned(&reader);
        ASSERT(known.type);
        ARENA_PUSH(arena, schemas->known, schemas->known_count, known);
    }
    while (reader.rest.size) {
        FileFinding finding = {.name = arena_string(&files->arena, wire_bytes(&reader))};
        finding.text = arena_string(&files->arena, wire_bytes(&reader));
        finding.is_of_stream = wire_unsigned(&reader);
        ARENA_PUSH(&files->arena, files->known, files->known_count, finding);
    }
}
